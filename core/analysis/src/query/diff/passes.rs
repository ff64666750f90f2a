//! The pass after which two runs have other code for a function.

use std::hash::{DefaultHasher, Hash, Hasher};

use dagscope_passes::syntax::{parts, registers};
use dagscope_passes::{assembly, common, hunks};
use dagscope_trace::{Code, CodeForm, FunctionPasses, LineRole, PassPlace};
use rustc_hash::FxHashMap;

use super::spelling::stem;
use super::{Divergence, PassDivergence};

/// Where a pass is in the pipeline.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Part {
    Ir,
    /// SelectionDAG's own pass.
    Selection,
    Machine,
}

pub(super) fn divergence(
    both: [&FunctionPasses; 2],
    across_versions: bool,
) -> Option<(Divergence, Part)> {
    let names = |side: usize| {
        both[side].runs.iter().map(|run| {
            if run.title.contains("Instruction Selection") { "isel" } else { &*run.name }
        })
    };
    let mut pairs = Vec::from_iter(common(names(0), names(1)).into_iter().map(<[usize; 2]>::from));
    let ends = [both[0].runs.len().checked_sub(1)?, both[1].runs.len().checked_sub(1)?];
    // A pass that did not end left nothing to compare.
    pairs.extend(
        Some(ends)
            .filter(|ends| pairs.last() != Some(ends) && both.iter().all(|it| it.stop.is_none())),
    );
    pairs.retain(|runs| (0..2).all(|side| !both[side].runs[runs[side]].is_unfinished));
    let codes = |runs: [usize; 2]| [0, 1].map(|side| both[side].code_after(runs[side]));
    pairs.dedup_by_key(|runs| codes(*runs).map(|code| code.map(std::ptr::from_ref)));
    let read = |runs: [usize; 2], numbered: bool| {
        [0, 1].map(|side| {
            codes(runs)[side].map_or(Vec::new(), |code| {
                instructions(both[side], code, across_versions, numbered)
            })
        })
    };
    let differs = |at: &usize| {
        let [a, b] = read(pairs[*at], true);
        a.iter().map(|it| it.1).ne(b.iter().map(|it| it.1))
    };
    let lasting = (0..pairs.len()).rev().take_while(differs).last();
    let at = lasting.or_else(|| (0..pairs.len()).find(differs))?;

    // A pass that only one run has may come before the one that they share.
    let mut runs = pairs[at];
    let own = |side: usize| {
        (at.checked_sub(1).map_or(0, |at| pairs[at][side] + 1)..=runs[side])
            .find(|run| both[side].runs[*run].changed)
    };
    let side = [1, 0].into_iter().find(|side| own(*side).is_some_and(|run| run < runs[*side]));
    if let Some(side) = side {
        runs[side] = own(side)?;
    }
    let run = &both[side.unwrap_or(1)].runs[runs[side.unwrap_or(1)]];
    // One more register would shift the numbers of all that follow.
    let first_apart = |numbered: bool| {
        let lines = read(runs, numbered);
        let hunk = hunks(lines[0].iter().map(|it| it.1), lines[1].iter().map(|it| it.1))
            .into_iter()
            .next()?;
        Some([
            lines[0].get(hunk.before.start).map(|it| it.0),
            lines[1].get(hunk.after.start).map(|it| it.0),
        ])
    };
    let lines = first_apart(false).or_else(|| first_apart(true)).unwrap_or_default();
    let [said_of_a, said_of_b] = [0, 1].map(|side| match lines[side] {
        Some(line) => format!("has `{}`", both[side].line(line).text.trim().replace('\t', " ")),
        None => "has nothing there".to_owned(),
    });
    let later = if lasting.is_some() { "" } else { " They meet again later." };
    let message = format!(
        "The runs part in {} of {}: A {said_of_a}; B {said_of_b}.{later}",
        run.name, both[0].function
    );
    let part = match codes(runs)[1]?.form {
        CodeForm::Ir => Part::Ir,
        _ if run.title.contains("Instruction Selection") || &*run.name == "finalize-isel" => {
            Part::Selection
        }
        _ => Part::Machine,
    };
    let places = [0, 1].map(|side| PassPlace { run: runs[side], line: lines[side] });
    let pass =
        Some(PassDivergence { function: both[0].function.clone(), name: run.name.clone(), places });
    Some((
        Divergence { a: None, b: None, stage: None, pass, lasts: lasting.is_some(), message },
        part,
    ))
}

/// Each instruction's line, and a hash of what it does. If `numbered`, a value or a block is known by
/// when it is first mentioned, and else not at all.
fn instructions(
    passes: &FunctionPasses,
    code: &Code,
    across_versions: bool,
    numbered: bool,
) -> Vec<(u32, u64)> {
    let mut names: FxHashMap<&str, usize> = FxHashMap::default();
    let is_instruction = |line: &u32| {
        passes.line(*line).role == LineRole::Instruction
            && !passes.line(*line).text.contains("DBG_")
    };
    let hashed = code.lines().filter(is_instruction).map(|line| {
        let (text, mut hasher) = (&*passes.line(line).text, DefaultHasher::new());
        if code.form == CodeForm::Assembly {
            assembly::comparable(text).hash(&mut hasher);
            return (line, hasher.finish());
        }
        let ends =
            [" :: ", ", debug-location", ", !", "<regmask", ", implicit", " implicit", ", align "];
        let text = ends.iter().fold(text, |text, end| text.split(end).next().unwrap_or(text));
        let own = parts(text);
        (if across_versions && code.form == CodeForm::Machine {
            stem(own.opcode)
        } else {
            own.opcode
        })
        .hash(&mut hasher);
        for register in registers(text) {
            let count = names.len();
            match register.starts_with('$') || register.starts_with("%subreg.") {
                true => register.hash(&mut hasher),
                false => {
                    numbered.then(|| *names.entry(register).or_insert(count)).hash(&mut hasher)
                }
            }
        }
        // IR's constants and attributes are spelled anew in most versions.
        if !across_versions
            || code.form == CodeForm::Machine && !own.opcode.starts_with("INLINEASM")
        {
            let is_plain = |word: &&str| {
                !word.starts_with(['%', '$', '#'])
                    && (code.form == CodeForm::Ir || !word.starts_with(char::is_lowercase))
            };
            own.operands
                .split([' ', ','])
                .filter(|word| !word.is_empty())
                .filter(is_plain)
                .for_each(|word| word.hash(&mut hasher));
        }
        (line, hasher.finish())
    });
    hashed.collect()
}

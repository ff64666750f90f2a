//! GlobalISel's blocks as graphs, a step for each pass, so that they are drawn and checked as DAGs are.
//!
//! A node is an instruction, and has the number of the register that it defines. As in a DAG, the
//! instructions with effects are on a chain, and registers are read and written by copies.

mod graph;
mod instruction;
mod leaf;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use dagscope_trace::{
    Cause, Code, CodeForm, FunctionFacts, FunctionPasses, Interner, LineRole, Origin, Pass,
    PassRun, Recording, Stage, StageKind, TargetFacts,
};
use rustc_hash::{FxHashMap, FxHashSet};

use self::graph::BlockGraph;
use self::instruction::Instruction;

/// A function's machine code after one pass.
struct Function<'a> {
    blocks: Vec<Block<'a>>,
    /// Each virtual register's block, and its instruction there.
    definitions: FxHashMap<&'a str, (usize, usize)>,
    /// The registers that are used outside their block, or by a phi.
    escaping: FxHashSet<&'a str>,
}

struct Block<'a> {
    /// Such as `bb.1.entry`.
    label: &'a str,
    has_successors: bool,
    instructions: Vec<(u32, Instruction<'a>)>,
}

impl Block<'_> {
    fn number(&self) -> Option<u32> {
        self.label.split('.').nth(1)?.parse().ok()
    }
}

/// What all the graphs of a function share.
struct Context<'a> {
    passes: &'a FunctionPasses,
    pointers: &'a [(u32, u32)],
    interner: &'a mut Interner,
    /// For each line, the first form of its instruction, and the line of IR that that came from.
    firsts: Vec<(u32, Option<u32>)>,
    /// The last type that each register had. Selection takes it away.
    types: FxHashMap<&'a str, &'a str>,
    /// Labels from here on are free for the nodes that define no register.
    free_label: u32,
}

/// A recording for each block, from the first code that has a generic instruction through selection.
pub fn generic_recordings(
    passes: &FunctionPasses,
    facts: (&TargetFacts, &FunctionFacts),
    interner: &mut Interner,
) -> Vec<Recording> {
    let runs = generic_runs(passes);
    if runs.is_empty() {
        return Vec::new();
    }
    let numbers = passes
        .lines
        .iter()
        .flat_map(|line| crate::syntax::registers(&line.text))
        .filter_map(|it| it[1..].parse::<u32>().ok());
    let free_label = (numbers.max().unwrap_or(0) / 100 + 1).saturating_mul(100);
    let (firsts, types) = (firsts(passes), FxHashMap::default());
    let mut context =
        Context { passes, pointers: &facts.0.pointer_bits, interner, firsts, types, free_label };

    let mut graphs: BTreeMap<u32, BlockGraph> = BTreeMap::new();
    for (index, run) in passes.runs.iter().enumerate().take(runs.end).skip(runs.start) {
        let Some(function) = run.code.as_ref().map(|code| Function::read(passes, code)) else {
            continue;
        };
        let defined = function
            .blocks
            .iter()
            .flat_map(|block| &block.instructions)
            .flat_map(|(_, it)| &it.results);
        context.types.extend(defined.filter(|it| !it.ty.is_empty()).map(|it| (it.name, it.ty)));
        let kind = if index == runs.start { StageKind::Build } else { run.kind };
        let stage = stage_of(run, kind);
        let cause = Arc::new(Cause::new(run.name.clone(), format!("{}.", run.title)));
        for (at, block) in function.blocks.iter().enumerate() {
            let Some(number) = block.number() else { continue };
            let name = block.label.splitn(3, '.').nth(2).unwrap_or_default();
            let graph = graphs
                .entry(number)
                .or_insert_with(|| BlockGraph::new(passes.function.clone(), name, number, facts.1));
            graph.record(&mut context, &function, at, (&stage, &cause), !run.is_unfinished);
        }
    }
    let unfinished = Some(&passes.runs[runs.end - 1])
        .filter(|run| run.is_unfinished)
        .map(|run| stage_of(run, run.kind));
    graphs.into_values().map(|graph| graph.finish(unfinished.as_ref())).collect()
}

fn stage_of(run: &PassRun, kind: StageKind) -> Stage {
    Stage::Pass(Arc::new(Pass { kind, name: (*run.name).into() }))
}

/// GlobalISel's passes, as far as they leave code: it may give up, for SelectionDAG to start afresh.
fn generic_runs(passes: &FunctionPasses) -> Range<usize> {
    let is_generic = |code: &Code| {
        code.lines()
            .any(|line| crate::syntax::parts(&passes.line(line).text).opcode.starts_with("G_"))
    };
    let is_machine_code = |code: &Code| {
        code.form == CodeForm::Machine
            && code.lines().any(|line| passes.line(line).role == LineRole::Label)
    };
    let first = passes.runs.iter().position(|run| run.code.as_ref().is_some_and(is_machine_code));
    let Some(first) = first.filter(|at| {
        passes.runs[*at].kind == StageKind::Build || passes.code_after(*at).is_some_and(is_generic)
    }) else {
        return 0..0;
    };
    let goes_on = |run: &&PassRun| {
        run.code.as_ref().is_none_or(is_machine_code)
            && !run.title.contains("Instruction Selection")
    };
    let runs = &passes.runs[first..first + passes.runs[first..].iter().take_while(goes_on).count()];
    first
        ..first
            + runs
                .iter()
                .position(|run| run.kind == StageKind::Select)
                .map_or(runs.len(), |at| at + 1)
}

/// The number of each block that has a recording, with the lines of its last instructions.
pub(crate) fn last_lines(passes: &FunctionPasses) -> Vec<(u32, Vec<u32>)> {
    let Some(code) = generic_runs(passes).last().and_then(|run| passes.code_after(run)) else {
        return Vec::new();
    };
    let lines = |block: &Block<'_>| {
        Some((block.number()?, block.instructions.iter().map(|(line, _)| *line).collect()))
    };
    Function::read(passes, code).blocks.iter().filter_map(lines).collect()
}

fn firsts(passes: &FunctionPasses) -> Vec<(u32, Option<u32>)> {
    let mut firsts: Vec<(u32, Option<u32>)> = Vec::with_capacity(passes.lines.len());
    for (own, line) in (0..).zip(&passes.lines) {
        firsts.push(match line.origin {
            Origin::Renumbered(old) | Origin::Changed(old) => firsts[old as usize],
            Origin::Replaces(old) => (own, firsts[old as usize].1),
            Origin::Input(number) => (own, Some(number)),
            _ => (own, None),
        });
    }
    firsts
}

impl<'a> Function<'a> {
    fn read(passes: &'a FunctionPasses, code: &Code) -> Self {
        let mut blocks: Vec<Block<'a>> = Vec::new();
        for (number, line) in code.lines().map(|number| (number, passes.line(number))) {
            match (line.role, blocks.last_mut()) {
                (LineRole::Label, _) => {
                    let label = line.text.trim().split([':', ' ']).next().unwrap_or_default();
                    blocks.push(Block { label, has_successors: false, instructions: Vec::new() });
                }
                (LineRole::Instruction, Some(block)) => {
                    let instruction =
                        Some(Instruction::read(&line.text)).filter(|it| !it.is_debug_info());
                    block.instructions.extend(instruction.map(|it| (number, it)));
                }
                (LineRole::Other, Some(block)) => {
                    block.has_successors |= line.text.trim_start().starts_with("successors:")
                }
                _ => {}
            }
        }
        let all = || {
            blocks.iter().enumerate().flat_map(|(block, it)| {
                it.instructions.iter().enumerate().map(move |(at, it)| (block, at, &it.1))
            })
        };
        let defined = all().flat_map(|(block, at, it)| {
            it.results.iter().filter(|it| it.is_virtual()).map(move |it| (it.name, (block, at)))
        });
        let definitions: FxHashMap<&str, (usize, usize)> = defined.collect();
        let used = all()
            .flat_map(|(block, _, it)| it.used().map(move |used| (used.name, block, it.is_phi())));
        let escaping = used.filter(|(name, block, is_phi)| {
            *is_phi || definitions.get(name).is_some_and(|it| it.0 != *block)
        });
        let escaping = escaping.map(|(name, ..)| name).collect();
        Self { blocks, definitions, escaping }
    }
}

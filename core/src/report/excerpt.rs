//! The least of the input that a report can hold and still be run as it is pasted.

use dagscope_llvm::{extracted, is_mir};
use dagscope_trace::{Engine, FileRole, Finding, Monitor, Settings, Trace};

use crate::{EngineChoice, Input, Options, open};

pub(super) struct Excerpt {
    /// A name that needs no quoting, whatever the input was called.
    pub name: &'static str,
    pub text: String,
    /// Whether it is only the function, and was run to see that it shows the same.
    pub is_extracted: bool,
}

pub(super) fn of(
    trace: &Trace,
    function: Option<&str>,
    finding: Option<&Finding>,
    options: &Options,
    monitor: &Monitor,
) -> Option<Excerpt> {
    let whole = &trace.file_with_role(FileRole::Ir)?.text;
    let name = if is_mir(whole) { "bug.mir" } else { "bug.ll" };
    let has_others = whole
        .lines()
        .filter(|line| line.starts_with("define ") || line.starts_with("name:"))
        .count()
        > 1;
    let candidates = function.filter(|_| has_others).into_iter().flat_map(|function| {
        // What it calls and the values of globals can matter too.
        [false, true].into_iter().filter_map(move |with_all_it_uses| match name {
            "bug.mir" => with_all_it_uses.then(|| machine_function(whole, function)),
            _ => extracted(trace, function, with_all_it_uses, &options.llc, monitor),
        })
    });
    let mut candidates = candidates.map(|text| without_comments(&text));
    let text = candidates
        .find(|text| shows_the_same(trace, &Input::text(name, text), finding, options, monitor));
    Some(Excerpt {
        name,
        is_extracted: text.is_some(),
        text: text.unwrap_or_else(|| without_comments(whole)),
    })
}

/// A .mir file with its IR, and the document of one function.
fn machine_function(text: &str, function: &str) -> String {
    let is_another = |document: &&str| {
        document
            .lines()
            .filter_map(|line| line.strip_prefix("name:"))
            .any(|name| name.trim().trim_matches(['\'', '"']) != function)
    };
    Vec::from_iter(text.split("\n---").filter(|document| !is_another(document))).join("\n---")
}

/// Most of a test is for FileCheck, and the name of a source file is a local path.
fn without_comments(text: &str) -> String {
    let is_needed = |line: &&str| {
        !line.trim_start().starts_with(';')
            && !line.starts_with('#')
            && !line.starts_with("source_filename")
    };
    let mut lines =
        Vec::from_iter(text.lines().filter(is_needed).skip_while(|line| line.trim().is_empty()));
    lines.dedup_by(|one, other| one.trim().is_empty() && other.trim().is_empty());
    lines.iter().flat_map(|line| [line, "\n"]).collect()
}

fn shows_the_same(
    trace: &Trace,
    input: &Input,
    finding: Option<&Finding>,
    options: &Options,
    monitor: &Monitor,
) -> bool {
    let mut options = Options {
        skip_explanations: true,
        skip_miscompile_check: finding.is_none(),
        ..options.clone()
    };
    (options.llc.ignore_run_lines, options.llc.run_line) = (true, None);
    match &trace.source.settings {
        Some(Settings::Llc { .. })
            if let Ok(same) = dagscope_llvm::options_repeating(trace, &options.llc, monitor) =>
        {
            (options.engine, options.llc) = (EngineChoice::Llc, same);
        }
        // A target's or a rule's file is taken from the options alone.
        Some(Settings::Builtin { target, switches, .. })
            if trace.source.engine == Engine::Builtin =>
        {
            options.builtin.target = options
                .builtin
                .target
                .or(Some(target.clone()).filter(|name| !name.contains(['/', '.'])));
            (options.engine, options.builtin.switches) = (EngineChoice::Builtin, switches.clone());
        }
        _ => return false,
    }
    open(input, &options, monitor).is_ok_and(|again| match finding {
        Some(own) => again.findings.iter().any(|it| {
            (it.kind, &it.function, &it.culprit) == (own.kind, &own.function, &own.culprit)
        }),
        None => again.failure.is_none() && again.recordings.iter().all(|it| it.failure.is_none()),
    })
}

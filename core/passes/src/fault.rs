//! The pass and the instruction that a failure is about.

use dagscope_trace::{
    Failure, FailureKind, FunctionPasses, LineRole, Origin, PassPlace, PassRun, fatal,
};

use crate::syntax::{parts, registers};

/// Whether a pass only looks at the code, to verify or to print it.
pub fn is_a_check(run: &PassRun) -> bool {
    ["verify", "machineverifier", "machineinstr-printer", "print-function", "free-machinefunction"]
        .contains(&&*run.name)
}

/// `run` was running. If that is the verifier, the pass before it is to blame.
pub fn place_of_failure(passes: &FunctionPasses, run: usize, failure: &Failure) -> PassPlace {
    let run = passes.runs[..=run].iter().rposition(|run| !is_a_check(run)).unwrap_or(run);
    let line =
        fatal::named_instruction(&failure.message).and_then(|text| line_like(passes, run, text));
    let inferred = || match failure.kind {
        FailureKind::IllegalCopy => unexpanded_copy(passes, run),
        _ => unallocated(passes, run).filter(|_| failure.message.contains("registers")),
    };
    PassPlace { run, line: line.or_else(inferred) }
}

/// Copies are expanded in order, and the code is as it was when llc gave up.
fn unexpanded_copy(passes: &FunctionPasses, run: usize) -> Option<u32> {
    let code = passes.code_after(run).filter(|_| {
        &*passes.runs[run].name == "postrapseudos"
            && passes.runs[run].is_unfinished
            && !passes.is_inferred
    })?;
    code.lines().find(|line| parts(&passes.line(*line).text).opcode == "COPY")
}

/// Each printer has its own idea of how much to say of a register.
fn line_like(passes: &FunctionPasses, run: usize, text: &str) -> Option<u32> {
    fn essence(text: &str) -> (&str, Vec<&str>) {
        let code = text
            .split(" :: ")
            .next()
            .unwrap_or_default()
            .split(", debug-location")
            .next()
            .unwrap_or_default();
        (parts(code).opcode, registers(code).collect())
    }
    let lines = passes
        .code_after(run)?
        .lines()
        .filter(|line| passes.line(*line).role == LineRole::Instruction);
    let alike =
        Vec::from_iter(lines.filter(|line| essence(&passes.line(*line).text) == essence(text)));
    let exact =
        Vec::from_iter(alike.iter().copied().filter(|line| passes.line(*line).text.trim() == text));
    // Of twins, only one that this pass wrote can be told from the rest.
    let own = |lines: &[u32]| match lines {
        [only] => Some(*only),
        _ => lines.iter().copied().find(|line| passes.line(*line).run as usize == run),
    };
    own(&exact).or_else(|| own(&alike))
}

/// From LLVM 21, an allocator that gives up on a virtual register puts a physical one in its place at
/// once, where it otherwise leaves that to a later pass. `run` ends with its error.
fn unallocated(passes: &FunctionPasses, run: usize) -> Option<u32> {
    let rest = passes
        .runs
        .get(run + 1)
        .filter(|rest| rest.name == passes.runs[run].name)
        .map(|_| run + 1)?;
    let virtuals = |line: u32| {
        registers(&passes.line(line).text)
            .filter(|it| it[1..].starts_with(|c: char| c.is_ascii_digit()))
            .count()
    };
    let given_up = passes.written_by(rest).filter_map(|line| match passes.line(line).origin {
        Origin::Changed(old) if virtuals(line) < virtuals(old) => Some(old),
        _ => None,
    });
    given_up.min_by_key(|line| parts(&passes.line(*line).text).opcode == "COPY")
}

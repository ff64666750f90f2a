//! `cross-class-copy`: a plain copy between register classes of different widths.
//!
//! Most copies between classes are fine, so nothing is said of a class whose width is unknown.

use std::cell::LazyCell;

use dagscope_trace::{
    Culprit, Finding, FindingKind, FindingNode, OutputKind, PassPlace, Recording, RegisterClass,
    Severity, StageKind, Trace,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{name_maker, step_that_made};

/// One faulty pattern can make thousands.
const MAX_COPIES: usize = 50;

/// The copies among a recording's own instructions.
pub(super) fn find(trace: &Trace, dag: usize) -> Vec<Finding> {
    let recording = &trace.recordings[dag];
    let lines: Vec<&str> =
        recording.instructions.iter().map(|instruction| &*instruction.text).collect();
    let copies = faulty_copies(&lines, trace).into_iter();
    let mut findings: Vec<Finding> =
        copies.map(|(index, finding)| place(finding, recording, index)).collect();
    // Selection goes from the last instruction to the first.
    findings.sort_by_key(|finding| finding.step);
    findings
}

/// The copies in the machine IR that was printed for whole functions.
pub(super) fn find_in_outputs(trace: &Trace) -> Vec<Finding> {
    let has_own = trace.recordings.iter().filter(|recording| !recording.instructions.is_empty());
    let covered: FxHashSet<&str> = has_own.map(|recording| &*recording.function).collect();
    let mut findings = Vec::new();
    for output in trace.outputs.iter().filter(|output| output.kind == OutputKind::MachineIr) {
        let function = output.function.as_deref();
        if findings.len() >= MAX_COPIES
            || function.map_or(!covered.is_empty(), |f| covered.contains(f))
        {
            continue;
        }
        let lines: Vec<&str> = output.text.lines().collect();
        for (index, mut finding) in faulty_copies(&lines, trace) {
            let block = lines[..index].iter().rev().find_map(|line| block_number(line));
            let is_there = |recording: &Recording| {
                function.is_none_or(|function| *recording.function == *function)
            };
            let dags =
                || trace.recordings.iter().enumerate().filter(|(_, recording)| is_there(recording));
            let dag =
                dags().find(|(_, recording)| recording.block_number == block).or(dags().next());
            finding.function.clone_from(&output.function);
            finding.dag = dag.map(|(index, _)| index);
            finding.step = dag.and_then(|(_, recording)| recording.step_count().checked_sub(1));
            finding.stage =
                dag.and_then(|(_, recording)| Some(recording.stages().last()?.stage.clone()));
            findings.push(finding);
        }
    }
    findings
}

/// Each copy at the first pass that has it, unless selection's own finding tells of it.
pub(super) fn find_in_passes(trace: &Trace, known: &[Finding]) -> Vec<Finding> {
    let mut findings = Vec::new();
    for passes in &trace.passes {
        let mut faulty = FxHashSet::default();
        for (run, code) in
            passes.runs.iter().enumerate().filter_map(|(at, run)| Some((at, run.code.as_ref()?)))
        {
            let written = passes.written_by(run);
            if findings.len() >= MAX_COPIES
                || written.clone().all(|line| registers(&passes.line(line).text).is_none())
            {
                continue;
            }
            let (lines, texts): (Vec<u32>, Vec<&str>) =
                code.lines().map(|line| (line, &*passes.line(line).text)).unzip();
            for (index, mut finding) in faulty_copies(&texts, trace) {
                let mut forms = std::iter::successors(Some(lines[index]), |line| {
                    passes.line(*line).origin.earlier_line()
                });
                let is_old = forms.any(|form| faulty.contains(&form));
                faulty.insert(lines[index]);
                let is_told = |it: &Finding| {
                    it.kind == finding.kind
                        && it.function.as_ref().is_none_or(|name| *name == passes.function)
                };
                let is_selected = passes.runs[run].kind == StageKind::Select || passes.is_inferred;
                let is_harmless = !passes.is_inferred && is_dead(texts[index], &texts);
                if is_old || is_harmless || (is_selected && known.iter().any(is_told)) {
                    continue;
                }
                let name = &passes.runs[run].name;
                finding.message += &match passes.code_before(run) {
                    Some(_) => format!(" It is first there after `{name}`."),
                    None => " It is in the first code that is known.".to_owned(),
                };
                super::in_passes::put(
                    &mut finding,
                    trace,
                    passes,
                    PassPlace { run, line: Some(lines[index]) },
                );
                findings.push(finding);
            }
        }
    }
    findings
}

/// Such a copy is removed before it can do harm.
fn is_dead(copy: &str, function: &[&str]) -> bool {
    let name = registers(copy).and_then(|(to, _)| to.split(':').next());
    let mentions = function.iter().flat_map(|line| dagscope_passes::syntax::registers(line));
    mentions.filter(|own| Some(*own) == name).count() == 1
}

fn block_number(line: &str) -> Option<u32> {
    let rest = line.trim_ascii_start().strip_prefix("bb.")?;
    rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

/// Points at the step that selected the copy's node, or else at the one that emitted the copy.
fn place(mut finding: Finding, recording: &Recording, index: usize) -> Finding {
    let node = recording.instructions[index].node;
    let Some((id, step)) = node.and_then(|id| Some((id, step_that_made(recording, id)?))) else {
        let emitted = |step: &dagscope_trace::Step| {
            step.detail.as_ref().is_some_and(|d| d.emitted.contains(&index))
        };
        finding.step = recording.steps().position(emitted);
        return finding;
    };
    finding.nodes.extend(recording.dag_after(step).node(id).map(|node| FindingNode::new(id, node)));
    name_maker(&mut finding, recording, step);
    finding.step = Some(step);
    finding
}

/// A finding for each faulty copy, with the index of its line.
fn faulty_copies(lines: &[&str], trace: &Trace) -> Vec<(usize, Finding)> {
    let facts = &trace.source.facts;
    let declared = LazyCell::new(|| declared_classes(lines));
    let register = |operand| -> Option<(&str, &RegisterClass)> {
        let with_class = str::split_once(operand, ':');
        let (name, class) = with_class.or_else(|| Some((operand, *declared.get(operand)?)))?;
        Some((name, facts.register_classes.iter().find(|known| *known.name == *class)?))
    };
    let judged = lines.iter().enumerate().filter_map(|(index, line)| {
        let (to, from) = registers(line)?;
        Some((index, faulty_copy(line, register(to)?, register(from)?, trace)?))
    });
    judged.take(MAX_COPIES).collect()
}

fn faulty_copy(
    line: &str,
    (to, to_class): (&str, &RegisterClass),
    (from, from_class): (&str, &RegisterClass),
    trace: &Trace,
) -> Option<Finding> {
    if to_class.bank != from_class.bank || to_class.bits == from_class.bits {
        return None;
    }
    let facts = &trace.source.facts;
    // Some targets, such as VE, do take a register's low part by a plain copy.
    let may_be_meant =
        to_class.bits < from_class.bits && !facts.copies_keep_width && !to_class.is_assumed;
    if may_be_meant && !has_failed(trace) {
        return None;
    }
    let mut message = format!(
        "{to} ({}, {} bits) is a plain COPY of {from} ({}, {} bits)",
        to_class.name, to_class.bits, from_class.name, from_class.bits
    );
    if to_class.is_assumed {
        message += &format!(", going by the classes of LLVM's {} target", to_class.bank);
    }
    message += ". A copy cannot change the width of a value.";
    let severity = if facts.copies_keep_width { Severity::Error } else { Severity::Warning };
    let mut finding = Finding::new(FindingKind::CrossClassCopy, severity, message);
    finding.culprit = Culprit::Copy { to: to_class.name.clone(), from: from_class.name.clone() };
    finding.notes.push(format!("`{}`", line.trim_ascii()));
    finding.notes.push("use an instruction that converts the value, or a subregister".to_owned());
    Some(finding)
}

fn has_failed(trace: &Trace) -> bool {
    trace.failure.is_some() || trace.recordings.last().is_some_and(|last| last.failure.is_some())
}

/// The result and the operand of a copy between whole virtual registers.
fn registers(line: &str) -> Option<(&str, &str)> {
    // Until GlobalISel has selected it, a register has the width of its type.
    let (result, operand) =
        line.split_once(" = COPY ").filter(|(result, _)| !result.ends_with(')'))?;
    let to = result.split_ascii_whitespace().next_back()?;
    let from = operand.split_ascii_whitespace().find(|word| word.starts_with(['%', '$']))?;
    let [to, from] = [to, from].map(|word| word.split(['<', '(', ',', ';']).next().unwrap_or(word));
    let is_whole = |operand: &str| operand.starts_with('%') && !operand.contains('.');
    (is_whole(to) && is_whole(from)).then_some((to, from))
}

/// The class of each register, for machine IR that does not repeat it at each use.
fn declared_classes<'a>(lines: &[&'a str]) -> FxHashMap<&'a str, &'a str> {
    let results = lines.iter().filter_map(|line| Some(line.split_once(" = ")?.0));
    let words = results.flat_map(|results| results.split([' ', '\t', ',']));
    words.filter_map(|word| word.split_once(':')).collect()
}

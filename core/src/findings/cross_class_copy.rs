//! `cross-class-copy`: a plain copy between register classes of different widths.
//!
//! Most copies between classes are fine, so nothing is said of a class whose width is unknown.

use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{step_phrase, step_that_made};
use crate::trace::{
    Finding, FindingKind, FindingNode, OutputKind, Recording, Severity, TargetFacts, Trace,
};

/// One faulty pattern can make thousands.
const MAX_COPIES: usize = 50;

/// The target and the width of each of LLVM's classes that is known.
static CLASSES: LazyLock<FxHashMap<&str, (&str, u32)>> = LazyLock::new(|| {
    let classes = |line: &'static str| {
        let mut words = line.split_ascii_whitespace();
        let (target, bits) = (words.next()?, words.next()?.parse().ok()?);
        Some(words.map(move |class| (class, (target, bits))))
    };
    let table = include_str!("../../assets/register-classes.txt");
    table.lines().filter(|line| !line.starts_with('#')).filter_map(classes).flatten().collect()
});

/// Up to LLVM 5 the classes follow the instruction, as `SPERC:%vreg4 GPRC:%vreg2`.
static OLD_CLASS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(\w+):(%vreg[0-9]+)").expect("the pattern is valid"));

/// The copies among a recording's own instructions.
pub(super) fn find(trace: &Trace, dag: usize) -> Vec<Finding> {
    let recording = &trace.recordings[dag];
    let lines: Vec<&str> =
        recording.instructions.iter().map(|instruction| &*instruction.text).collect();
    let copies = faulty_copies(&lines, &trace.source.facts).into_iter();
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
        for (index, mut finding) in faulty_copies(&lines, &trace.source.facts) {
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
            finding.stage = dag.and_then(|(_, recording)| Some(recording.stages().last()?.stage));
            findings.push(finding);
        }
    }
    findings
}

fn block_number(line: &str) -> Option<u32> {
    let rest = line.trim_ascii_start().strip_prefix("bb.")?;
    rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

/// Points at the step that selected the copy's node, or else at the one that emitted the copy.
fn place(mut finding: Finding, recording: &Recording, index: usize) -> Finding {
    let node = recording.instructions[index].node;
    let Some((id, step)) = node.and_then(|id| Some((id, step_that_made(recording, id)?))) else {
        let emitted = |step: &crate::trace::Step| {
            step.detail.as_ref().is_some_and(|d| d.emitted.contains(&index))
        };
        finding.step = recording.steps().position(emitted);
        return finding;
    };
    finding.nodes.extend(recording.dag_after(step).node(id).map(|node| FindingNode::new(id, node)));
    finding.message += &format!(" It was made by {}.", step_phrase(recording, step));
    finding.location = recording.step(step).and_then(|step| step.cause.location.clone());
    finding.step = Some(step);
    finding
}

/// A finding for each faulty copy, with the index of its line.
fn faulty_copies(lines: &[&str], facts: &TargetFacts) -> Vec<(usize, Finding)> {
    let mut declared = None;
    let mut judge = |line: &str| {
        let (to, from) = registers(line)?;
        let mut class = |operand: &str| match operand.split_once(':') {
            Some((_, class)) => Some(class.to_owned()),
            None => declared.get_or_insert_with(|| declared_classes(lines)).get(operand).cloned(),
        };
        let (to_class, from_class) = (class(to)?, class(from)?);
        let (severity, [to_bits, from_bits], whose) = widths([&to_class, &from_class], facts)?;
        let name = |operand: &str| operand.split(':').next().unwrap_or_default().to_owned();
        let (to, from) = (name(to), name(from));
        let message = format!(
            "{to} ({to_class}, {to_bits} bits) is a plain COPY of {from} ({from_class}, {from_bits} \
             bits){whose}. A copy cannot change the width of a value."
        );
        let mut finding = Finding::new(FindingKind::CrossClassCopy, severity, message);
        finding.notes.push(format!("`{}`", line.trim_ascii()));
        finding
            .notes
            .push("use an instruction that converts the value, or a subregister".to_owned());
        Some(finding)
    };
    let judged = lines.iter().enumerate().filter_map(|(index, line)| Some((index, judge(line)?)));
    judged.take(MAX_COPIES).collect()
}

/// The result and the operand of a copy between whole virtual registers.
fn registers(line: &str) -> Option<(&str, &str)> {
    let (result, operand) = line.split_once(" = COPY ")?;
    let to = result.split_ascii_whitespace().next_back()?;
    let from = operand.split_ascii_whitespace().find(|word| word.starts_with(['%', '$']))?;
    let [to, from] = [to, from].map(|word| word.split(['<', '(', ',', ';']).next().unwrap_or(word));
    let is_whole = |operand: &str| operand.starts_with('%') && !operand.contains('.');
    (is_whole(to) && is_whole(from)).then_some((to, from))
}

/// The class of each register, for machine IR that does not repeat it at each use.
fn declared_classes(lines: &[&str]) -> FxHashMap<String, String> {
    let mut classes = FxHashMap::default();
    for line in lines {
        let results = line.split_once(" = ").map_or("", |(results, _)| results);
        let declared = results.split([' ', '\t', ',']).filter_map(|word| word.split_once(':'));
        classes.extend(declared.map(|(register, class)| (register.to_owned(), class.to_owned())));
        let old = OLD_CLASS.captures_iter(line);
        classes.extend(old.map(|found| (found[2].to_owned(), found[1].to_ascii_lowercase())));
    }
    classes
}

/// The widths of two classes if they differ, how certain that is, and where it comes from.
fn widths(classes: [&str; 2], facts: &TargetFacts) -> Option<(Severity, [u32; 2], String)> {
    if facts.class_widths.is_empty() {
        let [(target, one), (other_target, other)] =
            [CLASSES.get(classes[0])?, CLASSES.get(classes[1])?];
        let whose = || format!(", going by the classes of LLVM's {target} target");
        return (target == other_target && one != other)
            .then(|| (Severity::Warning, [*one, *other], whose()));
    }
    let width = |class: &str| {
        facts.class_widths.iter().find(|(name, _)| **name == *class).map(|(_, bits)| *bits)
    };
    let [one, other] = [width(classes[0])?, width(classes[1])?];
    (one != other).then(|| (Severity::Error, [one, other], String::new()))
}

//! Putting a finding outside the DAG on its pass and its instruction.

use dagscope_passes::syntax::{parts, registers};
use dagscope_passes::{LinkKind, Mark, Selected, difference, input_line, lineage, name_of};
use dagscope_trace::{
    Culprit, Failure, FailureKind, Finding, FindingKind, FindingNode, FindingPass, FunctionPasses,
    PassPlace, Severity, Stage, StageKind, Trace, fatal,
};

/// `bad-machine-code` from a run with the verifier, which was made only to explain a crash.
pub(super) fn objection(trace: &Trace, known: &[Finding]) -> Option<Finding> {
    let (passes, (failure, place)) =
        trace.passes.iter().find_map(|passes| Some((passes, passes.objection.as_ref()?)))?;
    // The verifier would only say the same of a copy.
    if known.iter().any(|it| {
        it.kind == FindingKind::CrossClassCopy && it.function.as_ref() == Some(&passes.function)
    }) {
        return None;
    }
    let mut finding = Finding::new(FindingKind::BadMachineCode, Severity::Error, "");
    finding.culprit =
        Culprit::Failure { reason: failure.reason.clone(), place: failure.pass.clone() };
    put(&mut finding, trace, passes, *place);
    word_objection(&mut finding, failure, Some((passes, *place)));
    finding
        .notes
        .insert(0, "llc fails later on, so it was run again with -verify-machineinstrs".to_owned());
    Some(finding)
}

/// `finding` is that of the trace's own failure.
pub(super) fn place_failure(finding: &mut Finding, failure: &Failure, trace: &Trace) {
    let stop = trace.passes.iter().find_map(|passes| Some((&**passes, passes.stop?)));
    match stop {
        Some((passes, place)) => put(finding, trace, passes, place),
        None => {
            let name =
                failure.pass.as_deref().map(name_of).filter(|name| name != "machineverifier");
            finding.pass = name.map(|name| FindingPass { name: name.into(), place: None });
        }
    }
    if finding.kind == FindingKind::BadMachineCode {
        return word_objection(finding, failure, stop);
    }
    let Some((passes, place)) = stop else { return };
    let name = &passes.runs[place.run].name;
    finding.notes.retain(|note| !note.starts_with("In pass "));
    let headline = finding.message.trim_end_matches('.');
    let headline = [", in pass '", " (in function: "]
        .iter()
        .fold(headline, |text, end| text.split(end).next().unwrap_or(text));
    finding.message = format!("{headline}, in `{name}`.");
    if let Some(line) = place.line {
        let text = passes.line(line).text.trim();
        match failure.kind {
            _ if fatal::named_instruction(&failure.message).is_some() => {
                show_on_graph(finding, trace, passes, line)
            }
            FailureKind::Crash | FailureKind::Rejected
                if passes.runs[place.run].kind == StageKind::Emit =>
            {
                finding.message += &format!(" It was printing `{text}`.");
            }
            FailureKind::IllegalCopy => {
                finding.message += &format!(" The first copy that it had not expanded is `{text}`.")
            }
            _ => {
                finding.message += &format!(
                    " The instruction, inferred from the register that it gave up on, is `{text}`."
                );
                finding.notes.extend(classes(text));
            }
        }
    }
    if passes.is_verified && passes.objection.is_none() {
        finding.notes.push("the verifier has no objection to the code before that pass".to_owned());
    }
    tell_history(finding, passes, place);
}

/// A finding on a block of GlobalISel is in the pass that its stage is.
pub(super) fn name_generic_passes(trace: &mut Trace) {
    for finding in trace.findings.iter_mut().filter(|finding| finding.pass.is_none()) {
        let Some(Stage::Pass(pass)) = &finding.stage else { continue };
        let passes =
            trace.passes.iter().find(|passes| finding.function.as_ref() == Some(&passes.function));
        let run =
            passes.and_then(|passes| passes.runs.iter().position(|run| *run.name == *pass.name));
        finding.pass = Some(FindingPass {
            name: (*pass.name).into(),
            place: run.map(|run| PassPlace { run, line: None }),
        });
    }
}

pub(super) fn put(finding: &mut Finding, trace: &Trace, passes: &FunctionPasses, place: PassPlace) {
    finding.function = Some(passes.function.clone()).filter(|name| !name.is_empty());
    finding.pass =
        Some(FindingPass { name: passes.runs[place.run].name.clone(), place: Some(place) });
    let Some(line) = place.line else { return };
    let of_node = || {
        let selected = Selected::behind(&Selected::all(trace, passes), passes, line)?;
        trace.recordings[selected.dag].last_form(selected.node(trace)?)?.ir_line()
    };
    finding.ir_line = finding.ir_line.or_else(|| input_line(passes, line)).or_else(of_node);
}

/// GlobalISel stops at an instruction of its last graph.
fn show_on_graph(finding: &mut Finding, trace: &Trace, passes: &FunctionPasses, line: u32) {
    let Some(selected) = Selected::all(trace, passes).into_iter().find(|it| it.line == line) else {
        return;
    };
    let recording = &trace.recordings[selected.dag];
    finding.dag = Some(selected.dag);
    finding.step = recording.step_count().checked_sub(1);
    finding.stage = recording.stages().last().map(|span| span.stage.clone());
    finding.nodes.extend(
        selected.node(trace).and_then(|id| Some(FindingNode::new(id, recording.last_form(id)?))),
    );
}

fn word_objection(
    finding: &mut Finding,
    failure: &Failure,
    stop: Option<(&FunctionPasses, PassPlace)>,
) {
    let reason = fatal::objection(&failure.message).unwrap_or_default().trim_end_matches('.');
    finding.message = match &finding.pass {
        Some(pass) if &*pass.name != dagscope_passes::UNNAMED => {
            format!("The verifier fails after `{}`: {reason}.", pass.name)
        }
        _ => format!("The verifier fails: {reason}."),
    };
    // Later lines are about other mistakes, or hold addresses on the heap.
    let first =
        failure.message.lines().skip(1).map_while(|line| line.strip_prefix("- ")?.split_once(':'));
    let fields = Vec::from_iter(
        first.map(|(name, value)| (name, value.split(" (0x").next().unwrap_or(value).trim())),
    );
    let operand = fields.iter().find(|(name, _)| name.starts_with("operand"));
    if let Some((name, value)) = operand {
        finding.message += &format!(" It objects to {name}, `{value}`.");
    }
    let others =
        fields.iter().filter(|(name, _)| *name != "function" && !name.starts_with("operand"));
    finding.notes = others.map(|(name, value)| format!("{name}: `{value}`")).collect();
    let Some((passes, place)) = stop else { return };
    if let Some(register) = operand.and_then(|(_, value)| registers(value).next()) {
        finding.notes.extend(lost_definition(passes, place, register));
    }
    tell_history(finding, passes, place);
}

/// The nearest instruction above the place that defined the register until this pass.
fn lost_definition(passes: &FunctionPasses, place: PassPlace, register: &str) -> Option<String> {
    let rows = difference(passes, place.run);
    let above = &rows[..rows.iter().position(|row| Some(row.line) == place.line)?];
    let nearest = above.iter().rfind(|row| {
        registers(parts(&passes.line(row.line).text).results).any(|own| own == register)
    })?;
    let (name, text) = (&passes.runs[place.run].name, passes.line(nearest.line).text.trim());
    (nearest.mark == Mark::Removed)
        .then(|| format!("`{name}` removes the definition of `{register}`: `{text}`"))
}

/// The last passes that made the instruction what it is, the latest first.
fn tell_history(
    finding: &mut Finding,
    passes: &FunctionPasses,
    PassPlace { run, line }: PassPlace,
) {
    const TOLD: usize = 3;
    let Some(line) = line else { return };
    let text = |line: u32| passes.line(line).text.trim();
    let links =
        lineage(passes, line).into_iter().rev().filter(|link| link.run <= run && link.line <= line);
    let told = links.filter_map(|link| {
        let (name, own) = (&passes.runs[link.run].name, text(link.line));
        match (link.kind, passes.line(link.line).origin.earlier_line().map(text)) {
            (LinkKind::Made, _) => Some(format!("`{name}` made `{own}`")),
            // Most changes are to the marks of liveness.
            (LinkKind::Changed, Some(old))
                if registers(old).ne(registers(own)) || parts(old).opcode != parts(own).opcode =>
            {
                Some(format!("`{name}` made `{own}` of `{old}`"))
            }
            (LinkKind::Replaced, Some(old)) => {
                Some(format!("`{name}` made `{own}`, in place of `{old}` (inferred)"))
            }
            _ => None,
        }
    });
    let told = Vec::from_iter(told.take(TOLD));
    finding.repeated_notes = told.len();
    finding.notes.extend(told);
}

fn classes(instruction: &str) -> Option<String> {
    let words = instruction.split([' ', ',', '(']).filter(|word| word.starts_with('%'));
    let mut classes = Vec::from_iter(
        words
            .filter_map(|word| word.split_once(':'))
            .map(|(name, class)| format!("`{name}` in `{class}`")),
    );
    classes.dedup();
    (!classes.is_empty()).then(|| format!("it needs {}", classes.join(" and ")))
}

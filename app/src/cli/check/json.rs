//! `check --json`

use std::path::Path;

use dagscope_core::Error;
use dagscope_core::internal::LineOutcome;
use dagscope_trace::{Diagnostic, Finding, FindingKind, Location, NodeClass, NodeId, Trace};
use serde_json::{Map, Value, json};

use super::report::Report;
use super::text;
use crate::wording::node_label;

pub(super) fn report(report: &Report) -> Value {
    let trace = &report.trace;
    let reasons = trace.checks.reasons().into_iter();
    let reasons: Map<String, Value> =
        reasons.map(|(reason, count)| (reason.to_string(), count.into())).collect();
    json!({
        "verdict": report.verdict().name(),
        "missing": report.missing(),
        "engine": trace.source.engine.name(),
        "source": trace.source.title,
        "target": trace.source.target,
        "run_line": report.run_line,
        "run_lines": report.lines.iter().map(line_json).collect::<Value>(),
        "dags": (0..trace.recordings.len()).map(|dag| dag_json(trace, dag)).collect::<Value>(),
        "findings": trace.findings.iter().map(|finding| finding_json(trace, finding)).collect::<Value>(),
        "checks": {
            "checked": trace.checks.checked,
            "unchecked": trace.checks.unchecked,
            "proved": trace.checks.proved,
            "reasons": reasons,
        },
        "diagnostics": report.diagnostics().into_iter().map(diagnostic_json).collect::<Value>(),
    })
}

/// A report as one of several, which begins with its file.
pub(super) fn of_file(path: &Path, mut report: Value) -> Value {
    if let Value::Object(keys) = &mut report {
        keys.shift_insert(0, "file".to_owned(), path.to_string_lossy().into());
    }
    report
}

/// For one of several files that cannot be opened.
pub(super) fn unusable(error: &Error) -> Value {
    json!({
        "verdict": null,
        "error": error.to_string(),
        "run_lines": [],
        "dags": [],
        "findings": [],
        "diagnostics": error.diagnostics().iter().map(diagnostic_json).collect::<Value>(),
    })
}

fn line_json(line: &LineOutcome) -> Value {
    let finding = |finding: &Finding| {
        json!({
            "kind": finding.kind.name(),
            "severity": finding.severity.name(),
            "function": finding.function,
            "message": finding.message,
        })
    };
    json!({
        "index": line.index,
        "line": line.run.line,
        "flags": line.run.flags,
        "expects_failure": line.run.expects_failure,
        "verdict": line.verdict.name(),
        "findings": line.findings.iter().map(finding).collect::<Value>(),
        "missing": line.missing,
        "checks": { "checked": line.checks.checked, "unchecked": line.checks.unchecked, "proved": line.checks.proved },
    })
}

fn dag_json(trace: &Trace, index: usize) -> Value {
    let recording = &trace.recordings[index];
    let dag = recording.last_dag();
    let is_defined =
        |id: &NodeId| dag.node(*id).is_some_and(|node| node.class() != NodeClass::Placeholder);
    let stages = recording.stages().iter().map(|span| {
        let checks = trace.checks.in_stage(index, &span.steps);
        json!({
            "name": span.stage.name(),
            "steps": span.steps.len(),
            "unexplained": span.unexplained,
            "complete": span.complete,
            "checked": checks.checked,
            "unchecked": checks.unchecked,
            "proved": checks.proved,
        })
    });
    json!({
        "function": recording.function,
        "block": recording.block,
        "nodes": dag.listed_nodes().into_iter().filter(is_defined).count(),
        "root": dag.root().and_then(|root| node_label(dag, root.node)),
        "partial": recording.partial,
        "stages": stages.collect::<Value>(),
    })
}

fn finding_json(trace: &Trace, finding: &Finding) -> Value {
    let nodes = finding
        .nodes
        .iter()
        .map(|node| json!({ "id": node.label.to_string(), "opcode": node.opcode }));
    let label_of = |id: NodeId| {
        finding.nodes.iter().find(|node| node.id == id).map(|node| node.label.to_string())
    };
    let cycle = finding.cycle.iter().map(|edge| {
        json!({
            "from": label_of(edge.user),
            "to": label_of(edge.value.node),
            "kind": edge.kind.name(),
            "reversed": edge.reversed,
        })
    });
    // A refusal is the fault of no rule, but of a line of the input.
    let refused =
        text::ir_location(trace, finding).filter(|_| finding.kind == FindingKind::Rejected);
    let location = finding.location.clone().or(refused);
    let cause = |step: usize| Some(&trace.recordings[finding.dag?].step(step)?.cause.name);
    let related = finding
        .related
        .iter()
        .map(|related| json!({ "step": related.step, "cause": cause(related.step), "role": related.role }));
    json!({
        "kind": finding.kind.name(),
        "severity": finding.severity.name(),
        "function": finding.function,
        "ir_line": text::ir_location(trace, finding).map(|location| location.line),
        "dag": finding.dag,
        "stage": finding.stage.as_ref().map(|stage| stage.name()),
        "pass": finding.pass.as_ref().map(|pass| &pass.name),
        "step": finding.step,
        "nodes": nodes.collect::<Value>(),
        "message": finding.message,
        "cause": finding.step.and_then(cause),
        "location": location.as_ref().map(Location::to_string),
        "notes": finding.notes,
        "cycle": cycle.collect::<Value>(),
        "period": finding.period.as_ref().map(|period| json!({ "first": period.start, "last": period.end - 1 })),
        "related": related.collect::<Value>(),
    })
}

fn diagnostic_json(diagnostic: &Diagnostic) -> Value {
    json!({
        "severity": diagnostic.severity.name(),
        "message": diagnostic.message,
        "location": diagnostic.location.as_ref().map(Location::to_string),
    })
}

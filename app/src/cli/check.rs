//! `dagscope check`

use std::io::{self, Write};

use annotate_snippets::{Group, Level};
use dagscope_core::trace::{
    Dag, Diagnostic, FileRole, Finding, Location, Node, NodeClass, NodeId, Recording, Severity,
    Trace,
};
use serde_json::{Value, json};

use super::arguments::InputArguments;
use super::messages::{self, printable};
use super::{Outcome, Verdict};
use crate::position::PositionRequest;
use crate::wording::{counted, grouped, tally};

#[derive(Debug, clap::Args)]
pub struct Check {
    /// Print JSON, with every DAG and its stages
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    input: InputArguments,
    #[command(flatten)]
    position: PositionRequest,
}

impl Check {
    pub(super) fn run(self, out: &mut dyn Write) -> Outcome {
        let trace = self.input.load()?;
        let mut findings: Vec<&Finding> = trace.findings.iter().collect();
        if self.position.names_a_dag() {
            let dags = self.position.matching_dags(&trace)?;
            findings.retain(|finding| finding.dag.is_none_or(|dag| dags.contains(&dag)));
        }
        if self.json {
            writeln!(out, "{:#}", report(&trace, &findings))?;
        } else {
            print(&trace, &findings, out)?;
        }
        let failed = findings.iter().any(|finding| finding.severity == Severity::Error);
        Ok(if failed { Verdict::Found } else { Verdict::Done })
    }
}

fn print(trace: &Trace, findings: &[&Finding], out: &mut dyn Write) -> io::Result<()> {
    for finding in findings {
        let title = messages::level(finding.severity).primary_title(&finding.message);
        let mut group = Group::with_title(title.id(finding.kind.name()));
        let origin = ir_location(trace, finding);
        let places =
            [(&origin, "lowered from here"), (&finding.location, "the step's rule or code")];
        for (location, label) in places {
            let Some(location) = location else { continue };
            let index = location.line.saturating_sub(1) as usize;
            let excerpt = trace.file(&location.file).and_then(|file| file.text.lines().nth(index));
            group = messages::at(group, location, excerpt, Some(label));
        }
        let moment = moment(trace, finding);
        let notes =
            moment.iter().chain(&finding.notes).map(|note| Level::NOTE.message(printable(note)));
        writeln!(out, "{}\n", messages::render_for_stdout(group.elements(notes)))?;
    }
    let tally = tally(findings.iter().map(|finding| finding.severity));
    let steps = trace.recordings.iter().map(|recording| recording.step_count()).sum();
    writeln!(
        out,
        "{} in {}, {} ({})",
        if tally.is_empty() { "no findings" } else { &tally },
        counted(trace.recordings.len(), "DAG"),
        counted(steps, "step"),
        printable(&trace.source.to_string()),
    )?;
    let (checked, unchecked) = (trace.checks.checked, trace.checks.unchecked);
    if checked + unchecked > 0 {
        let rewrites = counted(checked + unchecked, "rewrite");
        let (checked, unchecked) = (grouped(checked), grouped(unchecked));
        writeln!(out, "meaning checked for {checked} of {rewrites}; {unchecked} not checked")?;
    }
    Ok(())
}

/// The IR instruction that the culprit came from.
fn ir_location(trace: &Trace, finding: &Finding) -> Option<Location> {
    let node = trace.recordings[finding.dag?].last_form(finding.nodes.first()?.id)?;
    Some(Location::line(trace.file_with_role(FileRole::Ir)?.name.clone(), node.ir_line()?))
}

fn moment(trace: &Trace, finding: &Finding) -> Option<String> {
    let dag = finding.dag?;
    let stage = finding.stage.map(|stage| format!(", stage {stage}")).unwrap_or_default();
    let at = finding.step.map(|step| format!(" --at {step}")).unwrap_or_default();
    Some(format!("in {}{stage} (--dag {dag}{at})", trace.recordings[dag].title()))
}

fn report(trace: &Trace, findings: &[&Finding]) -> Value {
    json!({
        "engine": trace.source.engine.name(),
        "source": trace.source.title,
        "target": trace.source.target,
        "dags": trace.recordings.iter().map(|recording| dag_json(recording)).collect::<Value>(),
        "findings": findings.iter().map(|finding| finding_json(trace, finding)).collect::<Value>(),
        "checks": { "checked": trace.checks.checked, "unchecked": trace.checks.unchecked },
        "diagnostics": trace.diagnostics.iter().map(diagnostic_json).collect::<Value>(),
    })
}

fn dag_json(recording: &Recording) -> Value {
    let dag = recording.last_dag();
    let is_defined =
        |id: &NodeId| dag.node(*id).is_some_and(|node| node.class() != NodeClass::Placeholder);
    let stages = recording.stages().iter().map(|span| {
        json!({
            "name": span.stage.name(),
            "steps": span.steps.len(),
            "unexplained": span.unexplained,
            "complete": span.complete,
        })
    });
    json!({
        "function": recording.function,
        "block": recording.block,
        "nodes": dag.listed_nodes().into_iter().filter(is_defined).count(),
        "root": dag.root().and_then(|root| label(dag, root.node)),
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
    let cause = |step: usize| Some(&trace.recordings[finding.dag?].step(step)?.cause.name);
    let related = finding
        .related
        .iter()
        .map(|related| json!({ "step": related.step, "cause": cause(related.step), "role": related.role }));
    json!({
        "kind": finding.kind.name(),
        "severity": finding.severity.name(),
        "dag": finding.dag,
        "stage": finding.stage.map(|stage| stage.name()),
        "step": finding.step,
        "nodes": nodes.collect::<Value>(),
        "message": finding.message,
        "cause": finding.step.and_then(cause),
        "location": finding.location.as_ref().map(Location::to_string),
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

pub(super) fn label(dag: &Dag, id: NodeId) -> Option<String> {
    dag.node(id).map(Node::label).map(|label| label.to_string())
}

//! What `check` prints for a person.

use std::io::{self, Write};

use annotate_snippets::{Group, Level};
use dagscope_analysis::query::{SourceText, source_of};
use dagscope_core::internal::LineOutcome;
use dagscope_trace::{CheckCounts, Engine, FileRole, Finding, Location, Trace};

use super::report::Report;
use crate::cli::messages::{self, printable};
use crate::wording::{counted, grouped, tally};

/// The rest are in the JSON.
const REASONS_LISTED: usize = 5;

pub(super) fn report(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let trace = &report.trace;
    findings(report, out)?;
    if report.lines.len() > 1 {
        for line in &report.lines {
            writeln!(out, "{}", printable(&line_summary(report, line)))?;
        }
    }
    let tally = tally(trace.findings.iter().map(|finding| finding.severity));
    let steps = trace.recordings.iter().map(|recording| recording.step_count()).sum();
    let of_line = match report.run_line {
        Some(index) if report.lines.len() > 1 => format!(" of RUN line {index}"),
        _ => String::new(),
    };
    writeln!(
        out,
        "{}: {} in {}, {}{of_line} ({}){}",
        report.verdict().name(),
        if tally.is_empty() { "no findings" } else { &tally },
        counted(trace.recordings.len(), "DAG"),
        counted(steps, "step"),
        printable(&trace.source.to_string()),
        if trace.source.engine == Engine::Builtin { NOT_LLVM } else { "" },
    )?;
    if trace.recordings.is_empty() && !trace.passes.is_empty() && trace.failure.is_none() {
        writeln!(
            out,
            "followed the passes of {}; what they compute is not checked",
            counted(trace.passes.len(), "function")
        )?;
    }
    for what in report.missing() {
        writeln!(out, "missing: {}", printable(&what))?;
    }
    checks(trace.checks.counts(), out)?;
    for (reason, count) in trace.checks.reasons().into_iter().take(REASONS_LISTED) {
        writeln!(out, "{:>8}  {}", grouped(count), printable(&reason.to_string()))?;
    }
    Ok(())
}

pub(super) const NOT_LLVM: &str = "; this is not LLVM's result";

/// Such as `RUN line 1: faults (cannot-select): llc -mtriple=aarch64`, with a finding that
/// would otherwise go unsaid.
pub(super) fn line_summary(report: &Report, line: &LineOutcome) -> String {
    let mut kinds: Vec<&str> = line.findings.iter().map(|finding| finding.kind.name()).collect();
    kinds.sort_unstable();
    kinds.dedup();
    if line.run.expects_failure && !kinds.is_empty() {
        kinds.push("as lit expects");
    }
    let kinds = if kinds.is_empty() { String::new() } else { format!(" ({})", kinds.join(", ")) };
    let is_news = report.run_line != Some(line.index) && !line.run.expects_failure;
    let first = line.findings.first().filter(|_| is_news);
    let message = first.map(|finding| format!("\n  {}", finding.message)).unwrap_or_default();
    format!("RUN line {}: {}{kinds}: {}{message}", line.index, line.verdict.name(), line.run)
}

pub(super) fn checks(counts: CheckCounts, out: &mut dyn Write) -> io::Result<()> {
    let CheckCounts { checked, unchecked, proved } = counts;
    if checked + unchecked == 0 {
        return Ok(());
    }
    let rewrites = counted(checked + unchecked, "rewrite");
    let (checked, unchecked) = (grouped(checked), grouped(unchecked));
    let proved =
        if proved > 0 { format!(", {} of them proved", grouped(proved)) } else { String::new() };
    writeln!(out, "meaning checked for {checked} of {rewrites}{proved}; {unchecked} not checked")
}

pub(super) fn findings(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let trace = &report.trace;
    for finding in &trace.findings {
        let title = messages::level(finding.severity).primary_title(&finding.message);
        let mut group = Group::with_title(title.id(finding.kind.name()));
        let origin = source_location(trace, finding).or_else(|| ir_location(trace, finding));
        let places =
            [(&origin, "lowered from here"), (&finding.location, "the step's rule or code")];
        for (location, label) in places {
            let Some(location) = location else { continue };
            let index = location.line.saturating_sub(1) as usize;
            let excerpt = trace.file(&location.file).and_then(|file| file.text.lines().nth(index));
            group = messages::at(group, location, excerpt, Some(label));
        }
        let moment = moment(report, finding);
        let notes =
            moment.iter().chain(&finding.notes).map(|note| Level::NOTE.message(printable(note)));
        writeln!(out, "{}\n", messages::render_for_stdout(group.elements(notes)))?;
    }
    Ok(())
}

/// The line of the source file that the culprit came from.
fn source_location(trace: &Trace, finding: &Finding) -> Option<Location> {
    let source = SourceText::stored(trace)?;
    let line = source.line_of(&source_of(trace, finding)?)?;
    Some(Location::line(source.path.display().to_string(), line))
}

/// The IR instruction that the culprit came from.
pub(super) fn ir_location(trace: &Trace, finding: &Finding) -> Option<Location> {
    let of_culprit =
        || trace.recordings[finding.dag?].last_form(finding.nodes.first()?.id)?.ir_line();
    let line = of_culprit().or(finding.ir_line)?;
    Some(Location::line(trace.file_with_role(FileRole::Ir)?.name.clone(), line))
}

/// Where the finding is, with the options that lead there.
fn moment(report: &Report, finding: &Finding) -> Option<String> {
    let Some(dag) = finding.dag else {
        let function = finding.function.as_ref()?;
        return Some(match &finding.pass {
            Some(pass) if pass.place.is_some() => {
                format!(
                    "in {function}, pass {0} (`dagscope passes --function {function} --diff={0}`)",
                    pass.name
                )
            }
            _ => format!("in {function}, outside any DAG"),
        });
    };
    let run_line = report.run_line.filter(|index| *index > 0);
    let run_line = run_line.map(|index| format!("--run-line {index} ")).unwrap_or_default();
    let stage = finding.stage.as_ref().map(|stage| format!(", stage {stage}")).unwrap_or_default();
    let at = finding.step.map(|step| format!(" --at {step}")).unwrap_or_default();
    Some(format!(
        "in {}{stage} ({run_line}--dag {dag}{at})",
        report.trace.recordings[dag].readable_title()
    ))
}

//! A bug report in Markdown, ready for an LLVM issue, with its pictures beside it.

mod markdown;

use std::path::Path;

use dagscope_analysis::query;
use dagscope_picture::{Format, Request, Theme};
use dagscope_trace::files::StagedFile;
use dagscope_trace::{
    Engine, Error, Evidence, FileRole, Finding, FunctionPasses, OutputKind, Recording, Step, Trace,
    privacy,
};

use self::markdown::Document;
use crate::shell;

/// An issue holds some 65,000 characters, so long listings are cut.
const IR_LINES: usize = 400;
const DAG_LINES: usize = 120;
const OUTPUT_LINES: usize = 30;
const STACK_FRAMES: usize = 8;

/// Writes a report on the last step of `request` and on its finding to `path`. Two pictures go
/// beside it, named like it with `-before.png` and `-after.png`, or with a number as well where
/// that name is taken by a file that dagscope did not write.
///
/// With no finding, it is on `pass` instead, if there is one. Home folders are taken out of all paths.
pub fn write_report(
    trace: &Trace,
    request: &Request,
    pass: Option<(&FunctionPasses, usize)>,
    theme: Theme,
    path: &Path,
) -> Result<(), Error> {
    let trace = &privacy::without_home_folders(trace);
    let mut document = Document::default();
    let finding = request.finding.and_then(|index| trace.findings.get(index));
    let index = request.steps.end.saturating_sub(1);
    let place = trace
        .recordings
        .get(request.dag)
        .and_then(|recording| Some((recording, recording.step(index)?)));
    // A crash before the first DAG has no step to show.
    let finding = finding.or_else(|| trace.findings.iter().find(|finding| finding.dag.is_none()));
    // A failure outside any DAG has nothing to do with a step that happens to be at hand.
    let place = place.filter(|_| finding.is_none_or(|finding| finding.dag.is_some()));

    let own_pass = |finding: &Finding| {
        Some((
            &**trace.passes_of(finding.function.as_deref().unwrap_or_default())?,
            finding.pass.as_ref()?.place?.run,
        ))
    };
    let pass = finding.map_or(pass, own_pass);
    let place = place.filter(|_| finding.is_some() || pass.is_none());

    summary(&mut document, trace, finding, place.map(|(recording, _)| &**recording));
    reproduction(&mut document, trace);
    let mut pictures = Vec::new();
    if let Some((recording, step)) = place {
        guilty_step(&mut document, recording, index, step);
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let mut before = Request::new(request.dag, index..index);
        before.view = request.view.clone();
        for (side, request) in [("before", &before), ("after", request)] {
            let name = picture_name(path, &format!("{stem}-{side}"));
            if let Some(png) = picture(trace, request, step, theme) {
                document.image(&format!("The DAG {side} step {index}"), &name);
                pictures.push((path.with_file_name(name), png));
            }
        }
        whole_dags(&mut document, recording, index);
    }
    if let Some((passes, run)) = pass {
        guilty_pass(&mut document, passes, run);
    }
    for output in trace.outputs.iter().filter(|output| output.kind == OutputKind::Messages) {
        document.folded("Compiler output", "text", &output.text, OUTPUT_LINES);
    }
    document.paragraph(concat!("Written by dagscope ", env!("CARGO_PKG_VERSION"), "."));

    // All are written before any takes its place, so that a failure leaves the old set whole.
    let text = privacy::scrubbed(&document.into_text()).into_owned().into_bytes();
    let contents = pictures.into_iter().chain([(path.to_owned(), text)]);
    let staged = contents.map(|(path, bytes)| StagedFile::new(&path, |out| out.write_all(&bytes)));
    staged.collect::<Result<Vec<_>, _>>()?.into_iter().try_for_each(StagedFile::commit)
}

/// The first name for a picture beside `report` that is free, or is that of one of ours.
fn picture_name(report: &Path, stem: &str) -> String {
    let mut name = format!("{stem}.png");
    for number in 2.. {
        let path = report.with_file_name(&name);
        if path.symlink_metadata().is_err() || dagscope_picture::is_own_png(&path) {
            break;
        }
        name = format!("{stem}-{number}.png");
    }
    name
}

fn summary(
    document: &mut Document,
    trace: &Trace,
    finding: Option<&Finding>,
    recording: Option<&Recording>,
) {
    let target = if trace.source.target.is_empty() {
        String::new()
    } else {
        format!("[{}] ", trace.source.target)
    };
    let what = finding.map_or("A step of SelectionDAG lowering", |finding| finding.kind.name());
    let function = (finding.and_then(|finding| finding.function.as_deref()))
        .or(recording.map(|recording| &*recording.function))
        .filter(|name| !name.is_empty());
    let within = function
        .map(|name| format!(" in `{}`", dagscope_trace::demangled(name)))
        .unwrap_or_default();
    document.heading(1, &format!("{target}{what}{within}"));
    if let Some(finding) = finding {
        document.paragraph(&finding.message);
        document.list(finding.notes.iter().cloned());
    }
    document.list(trace.missing().into_iter().map(|what| format!("Not seen: {what}")));
    let caveat = match trace.source.engine {
        Engine::Builtin => ", which follows LLVM's algorithms but is not LLVM",
        Engine::Llc | Engine::Log => "",
    };
    document.paragraph(&format!("Source: {}{caveat}.", trace.source));
}

fn reproduction(document: &mut Document, trace: &Trace) {
    let ir = trace.file_with_role(FileRole::Ir);
    if ir.is_none() && trace.source.settings.is_none() {
        return;
    }
    document.heading(2, "To reproduce");
    // The reader has the IR below, not the folder it was in.
    let short = |name: &str| {
        Path::new(name).file_name().map_or(name.into(), |file| file.to_string_lossy().into_owned())
    };
    let words = trace.source.command().into_iter().map(|word| match ir {
        Some(ir) if *word == *ir.name => short(&word),
        _ => word,
    });
    let words: Vec<String> = words.map(|word| shell::quoted(&word)).collect();
    if !words.is_empty() {
        document.code("sh", &words.join(" "), usize::MAX);
    }
    if let Some(ir) = ir {
        document.paragraph(&format!("`{}`:", short(&ir.name)));
        document.code("llvm", &ir.text, IR_LINES);
        if ir.text.lines().count() > IR_LINES {
            document.paragraph("`dagscope reduce` makes the IR small enough to show whole.");
        }
    }
    let is_own = |role: FileRole, name: &str| {
        matches!(role, FileRole::Target | FileRole::Rules | FileRole::Meanings)
            && !name.starts_with("assets/")
    };
    for file in trace.files.iter().filter(|file| is_own(file.role, &file.name)) {
        document.folded(&file.name, "text", &file.text, IR_LINES);
    }
}

fn guilty_step(document: &mut Document, recording: &Recording, index: usize, step: &Step) {
    document.heading(2, &format!("Step {index}: `{}`", step.cause.name));
    let evidence = match step.evidence {
        Evidence::Observed | Evidence::Logged => "",
        Evidence::Inferred => " Part of this step is inferred from the log.",
        Evidence::Dump => " This change is known only from a dump.",
    };
    document.paragraph(&format!(
        "In stage {} of `{}`. {}{evidence}",
        recording.stage_of(index),
        recording.readable_title(),
        step.cause.reason
    ));
    let frames = step.cause.stack.iter().take(STACK_FRAMES).map(|frame| match &frame.location {
        Some(location) => format!("`{}` at `{location}`", frame.function),
        None => format!("`{}`", frame.function),
    });
    let rule = step.cause.location.iter().filter(|_| step.cause.stack.is_empty());
    document.list(frames.chain(rule.map(|location| format!("Written at `{location}`"))));

    let text = query::step_text(step, &recording.dag_before(index), &recording.dag_after(index));
    for (side, lines) in [("Before:", text.before), ("After:", text.after)] {
        if !lines.is_empty() {
            document.paragraph(side);
            let lines: Vec<String> = lines.into_iter().map(|(_, line)| line).collect();
            document.code("text", &lines.join("\n"), DAG_LINES);
        }
    }
}

fn guilty_pass(document: &mut Document, passes: &FunctionPasses, run: usize) {
    let own = &passes.runs[run];
    document.heading(2, &format!("Pass `{}`", own.name));
    let what = if own.changed { "What it changes" } else { "The code that it is given" };
    document.paragraph(&format!("{}, on `{}`. {what}:", own.title, passes.function));
    document.code("diff", &dagscope_passes::difference_text(passes, run), DAG_LINES);
    let changing = passes.runs[..run]
        .iter()
        .filter(|earlier| earlier.changed)
        .map(|earlier| format!("{}\n", earlier.name));
    document.folded(
        "The passes that changed the function before",
        "text",
        &changing.collect::<String>(),
        usize::MAX,
    );
}

fn whole_dags(document: &mut Document, recording: &Recording, index: usize) {
    for (side, dag) in
        [("before", recording.dag_before(index)), ("after", recording.dag_after(index))]
    {
        if dag.nodes().len() > 0 {
            document.folded(
                &format!("The whole DAG {side} step {index}"),
                "text",
                &dag.to_text(),
                DAG_LINES,
            );
        }
    }
}

/// A PNG of the DAG, or of the step's surroundings if the whole is too large to read.
fn picture(trace: &Trace, request: &Request, step: &Step, theme: Theme) -> Option<Vec<u8>> {
    let dag = trace.recordings[request.dag].dag_before(request.steps.end);
    let mut request = request.clone();
    if dag.listed_nodes().len() > DAG_LINES / 2 && request.view.focus.is_none() {
        let finding = request.finding.and_then(|index| trace.findings.get(index));
        let blamed = finding.iter().flat_map(|finding| &finding.nodes).map(|node| node.id);
        let nodes =
            blamed.chain(step.subject).chain(step.product()).filter(|id| dag.node(*id).is_some());
        request.view.focus = Some(dagscope_picture::Focus::new(nodes.collect()));
    }
    let scene =
        dagscope_picture::scene(trace, &request).ok().filter(|scene| !scene.nodes().is_empty())?;
    dagscope_picture::export(&scene, Format::Png, theme).ok()
}

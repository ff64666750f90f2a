//! A bug report in Markdown, ready for an LLVM issue, with its pictures beside it.

mod excerpt;
mod for_llvm;
mod markdown;

use std::path::Path;

use dagscope_analysis::query;
use dagscope_picture::{Format, Request, Theme};
use dagscope_trace::files::StagedFile;
use dagscope_trace::{
    Engine, Error, Evidence, FileRole, Finding, FunctionPasses, Monitor, OutputKind, Recording,
    Step, Trace, privacy,
};

use self::excerpt::Excerpt;
use self::markdown::Document;
use crate::Options;

/// An issue holds some 65,000 characters, so long listings are cut.
const MAX_INPUT_BYTES: usize = 40_000;
const DATA_LINES: usize = 400;
const DAG_LINES: usize = 120;
const OUTPUT_LINES: usize = 30;
const STACK_FRAMES: usize = 8;

/// What a report is on: the last step of `request` and its finding, or with no finding `pass`, if there is one.
#[allow(missing_docs, reason = "it is only for the dagscope program")]
pub struct Report<'a> {
    pub trace: &'a Trace,
    pub request: &'a Request,
    pub pass: Option<(&'a FunctionPasses, usize)>,
    pub theme: Theme,
    /// Those of the run, for trying the excerpt of the input.
    pub options: &'a Options,
}

impl Report<'_> {
    /// Two pictures go beside `path`, named like it with `-before.png` and `-after.png`, or with a number
    /// as well where that name is taken by a file that dagscope did not write.
    ///
    /// Home folders are taken out of all paths.
    pub fn write(&self, path: &Path, monitor: &Monitor) -> Result<(), Error> {
        let (trace, request) = (&privacy::without_home_folders(self.trace), self.request);
        let index = request.steps.end.saturating_sub(1);
        let place = trace
            .recordings
            .get(request.dag)
            .and_then(|recording| Some((recording, recording.step(index)?)));
        // A crash before the first DAG has no step to show.
        let finding = request.finding.and_then(|index| trace.findings.get(index));
        let finding =
            finding.or_else(|| trace.findings.iter().find(|finding| finding.dag.is_none()));
        let own_pass = |finding: &Finding| {
            Some((
                &**trace.passes_of(finding.function.as_deref().unwrap_or_default())?,
                finding.pass.as_ref()?.place?.run,
            ))
        };
        let pass = finding.map_or(self.pass, own_pass);
        // A failure outside any DAG has nothing to do with a step that happens to be at hand.
        let place =
            place.filter(|_| finding.map_or(pass.is_none(), |finding| finding.dag.is_some()));
        let function = finding.and_then(|finding| finding.function.as_deref());
        let function = function
            .or(pass.map(|(passes, _)| &*passes.function))
            .or(place.map(|(recording, _)| &*recording.function));
        let function = function.filter(|name| !name.is_empty());

        let mut document = Document::default();
        let is_generic = place.is_some_and(|(recording, _)| recording.is_generic());
        summary(&mut document, trace, finding, function, is_generic);
        monitor.report("Trying the function by itself", None);
        let excerpt = excerpt::of(self.trace, function, finding, self.options, monitor);
        let command = excerpt
            .as_ref()
            .map(|excerpt| for_llvm::command(trace, excerpt.name, &excerpt.text))
            .unwrap_or_default();
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let mut beside = Vec::new();
        if let Some(excerpt) = excerpt {
            let attached = reproduction(&mut document, trace, &excerpt, &command, || {
                free_name(path, &format!("{stem}-input"), "txt")
            });
            beside.extend(attached.map(|name| {
                (
                    path.with_file_name(name),
                    privacy::scrubbed(&excerpt.text).into_owned().into_bytes(),
                )
            }));
        }
        if let Some(messages) = trace.output(OutputKind::Messages) {
            document.heading(2, "Compiler output");
            document.code("text", &for_llvm::compiler_output(messages, &command), OUTPUT_LINES);
        }
        if let Some((recording, step)) = place {
            guilty_step(&mut document, recording, index, step);
            let before =
                Request { view: request.view.clone(), ..Request::new(request.dag, index..index) };
            let sides = [("before", &before), ("after", request)];
            // A step such as `emit` leaves the DAG as it was.
            let sides = &sides[usize::from(step.edits.is_empty())..];
            for (side, request) in sides {
                let name = free_name(path, &format!("{stem}-{side}"), "png");
                if let Some(png) = picture(trace, request, step, self.theme) {
                    document.image(&format!("The DAG {side} step {index}"), &name);
                    beside.push((path.with_file_name(name), png));
                }
            }
            for (side, request) in sides {
                let (title, dag) = (
                    format!("The whole DAG {side} step {index}"),
                    recording.dag_before(request.steps.end),
                );
                if dag.nodes().len() > 0 {
                    document.folded(&title, "text", &dag.to_text(), DAG_LINES);
                }
            }
        }
        if let Some((passes, run)) = pass {
            guilty_pass(&mut document, passes, run);
        }
        document.paragraph(concat!("Written by dagscope ", env!("CARGO_PKG_VERSION"), "."));

        // All are written before any takes its place, so that a failure leaves the old set whole.
        let text = privacy::scrubbed(&document.into_text()).into_owned().into_bytes();
        let contents = beside.into_iter().chain([(path.to_owned(), text)]);
        let staged =
            contents.map(|(path, bytes)| StagedFile::new(&path, |out| out.write_all(&bytes)));
        staged.collect::<Result<Vec<_>, _>>()?.into_iter().try_for_each(StagedFile::commit)
    }
}

/// The first name for a file beside `report` that is free, or is that of one of our pictures.
fn free_name(report: &Path, stem: &str, extension: &str) -> String {
    let mut name = format!("{stem}.{extension}");
    for number in 2.. {
        let path = report.with_file_name(&name);
        if path.symlink_metadata().is_err() || dagscope_picture::is_own_png(&path) {
            break;
        }
        name = format!("{stem}-{number}.{extension}");
    }
    name
}

fn summary(
    document: &mut Document,
    trace: &Trace,
    finding: Option<&Finding>,
    function: Option<&str>,
    is_generic: bool,
) {
    let tag = for_llvm::tag(&trace.source.target);
    let tag = if is_generic { format!("{}[GlobalISel] ", tag.trim_end()) } else { tag };
    let what = finding.map_or("A step of lowering", |finding| finding.kind.name());
    let within = function
        .map(|name| format!(" in `{}`", dagscope_trace::demangled(name)))
        .unwrap_or_default();
    document.title(&tag, &format!("{what}{within}"));
    if let Some(finding) = finding {
        // The compiler's own lines have their code block.
        let printed = trace.output(OutputKind::Messages).map_or("", |text| text);
        document.paragraph(&finding.message);
        document.list(
            finding
                .notes
                .iter()
                .filter(|note| !printed.contains(*note) && !note.starts_with("In pass "))
                .cloned(),
        );
    }
    document.list(trace.missing().into_iter().map(|what| format!("Not seen: {what}")));
    let caveat = match trace.source.engine {
        Engine::Builtin => ", which follows LLVM's algorithms but is not LLVM",
        Engine::Llc | Engine::Log => "",
    };
    document.paragraph(&format!("Source: {}{caveat}.", trace.source));
}

/// Returns the name of a file to attach, if the input is too long for an issue. One that is cut would not compile.
fn reproduction(
    document: &mut Document,
    trace: &Trace,
    excerpt: &Excerpt,
    command: &str,
    free_name: impl Fn() -> String,
) -> Option<String> {
    document.heading(2, "To reproduce");
    document.code("sh", command, usize::MAX);
    let attached = (excerpt.text.len() > MAX_INPUT_BYTES).then(free_name);
    let what = if excerpt.is_extracted {
        ", the function by itself, which was run and shows the same"
    } else {
        ""
    };
    match &attached {
        Some(name) => {
            document.paragraph(&format!("`{}`{what} is attached as `{name}`.", excerpt.name))
        }
        None => {
            document.paragraph(&format!("`{}`{what}:", excerpt.name));
            document.code(
                if excerpt.name.ends_with(".mir") { "yaml" } else { "llvm" },
                &excerpt.text,
                usize::MAX,
            );
        }
    }
    let is_own = |role: FileRole, name: &str| {
        matches!(role, FileRole::Target | FileRole::Rules | FileRole::Meanings)
            && !name.starts_with("assets/")
    };
    for file in trace.files.iter().filter(|file| is_own(file.role, &file.name)) {
        document.folded(&file.name, "text", &file.text, DATA_LINES);
    }
    attached
}

fn guilty_step(document: &mut Document, recording: &Recording, index: usize, step: &Step) {
    document.heading(2, &format!("Step {index}: `{}`", step.cause.name));
    let evidence = match step.evidence {
        Evidence::Observed | Evidence::Logged => "",
        Evidence::Inferred if step.cause.reason.contains("inferred") => "",
        Evidence::Inferred => " Part of this step is inferred.",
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

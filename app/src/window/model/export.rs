//! The kinds of file that the window writes.

use std::path::Path;
use std::sync::Arc;

use dagscope_analysis::check::{Checker, Rigour};
use dagscope_core::internal::Report;
use dagscope_core::{Error, Input, Monitor, Options};
use dagscope_picture::{Format, Request, Scene, Theme};
use dagscope_trace::files::write_file;
use dagscope_trace::{Engine, FunctionPasses, Trace};

use crate::reduce::reduce;
use crate::wording::counted;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExportKind {
    Picture(Format),
    Report,
    Stepper,
    Trace,
    Reduced,
    StepAsIr,
}

impl ExportKind {
    /// Each kind with its extension, its name and what it is good for.
    pub const ALL: [(Self, &str, &str, &str); 9] = [
        (Self::Picture(Format::Svg), "svg", "SVG picture", "The graph as shown, at any size"),
        (
            Self::Picture(Format::Png),
            "png",
            "PNG picture",
            "The graph as shown, for an issue or a chat",
        ),
        (Self::Report, "md", "Bug report", "Markdown for an LLVM issue, with pictures beside it"),
        (Self::Reduced, "ll", "Reduced IR", "The least IR that keeps the first finding"),
        (Self::StepAsIr, "ll", "Step as IR", "This step as @src and @tgt, for Alive2"),
        (Self::Stepper, "html", "Web page", "Steps through the range, or else this stage"),
        (Self::Trace, "dagtrace", "Trace", "The whole run, to open later or elsewhere"),
        (Self::Picture(Format::Dot), "dot", "Graphviz DOT", "The graph, for other tools"),
        (Self::Picture(Format::Json), "json", "Geometry JSON", "Where each box and edge is"),
    ];

    /// Of kinds that share an extension, `preferred` wins.
    pub fn of(path: &Path, preferred: Self) -> Option<Self> {
        let extension = path.extension()?;
        let mut kinds = [preferred].into_iter().chain(Self::ALL.map(|(kind, ..)| kind));
        kinds.find(|kind| extension.eq_ignore_ascii_case(kind.extension()))
    }

    pub fn extension(self) -> &'static str {
        Self::ALL.iter().find(|(kind, ..)| *kind == self).map_or("", |(_, extension, ..)| extension)
    }
}

/// All that an export may need, owned, so that it can be written off the UI thread.
pub struct ExportSource {
    pub trace: Arc<Trace>,
    pub request: Request,
    /// The picture on screen, so that the file has the layout that the user sees.
    pub scene: Option<Arc<Scene>>,
    pub finding: Option<usize>,
    /// The pass on show, if one is.
    pub pass: Option<(Arc<FunctionPasses>, usize)>,
    pub theme: Theme,
    pub input: Input,
    pub options: Options,
}

impl ExportSource {
    pub fn scene(&self) -> Result<Arc<Scene>, Error> {
        self.scene
            .clone()
            .map_or_else(|| dagscope_picture::scene(&self.trace, &self.request).map(Arc::new), Ok)
    }

    /// Returns a line for the user.
    pub fn write(&self, kind: ExportKind, path: &Path, monitor: &Monitor) -> Result<String, Error> {
        self.input.protect_from(path, &self.options, Some(&self.trace))?;
        let save = |bytes: &[u8]| write_file(path, |file| file.write_all(bytes));
        let mut remark = String::new();
        match kind {
            ExportKind::Picture(format) => {
                save(&dagscope_picture::export(&*self.scene()?, format, self.theme)?)?
            }
            ExportKind::Stepper => {
                save(&dagscope_picture::stepper(&self.trace, &self.stepper_request(), self.theme)?)?
            }
            ExportKind::Trace => {
                let mut trace = Trace::clone(&self.trace);
                if trace.source.engine == Engine::Llc
                    && trace.recordings.iter().any(|it| trace.passes_of(&it.function).is_none())
                {
                    match dagscope_llvm::gather_passes(&trace, None, &self.options.llc, monitor) {
                        Ok(all) => trace.passes.extend(
                            all.into_iter()
                                .filter(|it| self.trace.passes_of(&it.function).is_none()),
                        ),
                        Err(error) => remark = format!(", without the passes: {error}"),
                    }
                }
                write_file(path, |file| trace.write_to(file))?
            }
            ExportKind::Report => {
                let pass = self.pass.as_ref().map(|(passes, run)| (&**passes, *run));
                Report {
                    trace: &self.trace,
                    request: &self.report_request(),
                    pass,
                    theme: self.theme,
                    options: &self.options,
                }
                .write(path, monitor)?
            }
            ExportKind::StepAsIr => {
                let (dag, step) = (self.request.dag, self.request.steps.end.saturating_sub(1));
                save(
                    Checker::new(&self.trace, Rigour::Test, monitor)?
                        .step_as_ir(dag, step)?
                        .as_bytes(),
                )?
            }
            ExportKind::Reduced => {
                let ir = reduce(&self.input, &self.options, path, monitor)?;
                save(ir.as_bytes())?;
                let so_far = if monitor.is_cancelled() { ", the least so far" } else { "" };
                remark = format!(": {}{so_far}", counted(ir.lines().count(), "line"));
            }
        }
        Ok(format!("Wrote {}{remark}", path.display()))
    }

    /// The current finding at its own step, wherever the user has wandered since.
    fn report_request(&self) -> Request {
        let finding = self.finding.map(|index| &self.trace.findings[index]);
        let request = match finding.and_then(|finding| finding.dag.zip(finding.step)) {
            Some((dag, step)) => Request::new(dag, step..step + 1),
            None => self.request.clone(),
        };
        Request { finding: self.finding, ..request }
    }

    /// The range that the user marked, or else the whole stage.
    fn stepper_request(&self) -> Request {
        let mut request = Request { annotations: None, ..self.request.clone() };
        let recording = self.trace.recordings.get(request.dag).filter(|_| request.steps.len() == 1);
        if let Some(span) = recording.and_then(|recording| recording.span_of(request.steps.start)) {
            request.steps = span.steps.clone();
        }
        request
    }
}

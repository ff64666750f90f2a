//! `dagscope export`

use std::path::PathBuf;

use dagscope_analysis::check::{Checker, Rigour};
use dagscope_core::internal::Report;
use dagscope_core::{Error, Monitor};
use dagscope_picture::{Focus, Format, Reach, Request, Theme, View};
use dagscope_trace::Trace;

use super::arguments::{InputArguments, PictureArguments};
use super::load::load;
use super::outcome::{Outcome, Status};
use super::output::save;
use crate::position::{At, Position, PositionRequest};

#[derive(Debug, clap::Args)]
pub struct Export {
    /// The file to write: .svg .png .dot .json (geometry) .md (bug report) .html (stepper) .ll (the step, for Alive2)
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Cover the steps from here up to --at: a picture marks their net effect, a stepper holds them all
    #[arg(long, value_name = "N|STAGE")]
    from: Option<At>,
    #[command(flatten)]
    input: InputArguments,
    #[command(flatten)]
    position: PositionRequest,
    #[command(flatten)]
    picture: PictureArguments,
    /// Which way --focus looks
    #[arg(long, value_enum, default_value_t = ReachName::Around, requires = "focus")]
    reach: ReachName,
    /// How many edges far --focus looks [default: 2]
    #[arg(long, value_name = "N", requires = "focus")]
    depth: Option<usize>,
    /// Draw only chain and glue
    #[arg(long)]
    chain_only: bool,
    /// Draw the scheduler's view, in which glued nodes are one box
    #[arg(long)]
    merge_glue: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum ReachName {
    Around,
    Operands,
    Users,
    Path,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum ExportKind {
    Picture(Format),
    Report,
    Stepper,
    StepAsIr,
}

impl Export {
    pub(super) fn run(self) -> Outcome {
        let kind = self.kind()?;
        self.input.protect_from(&self.output, None)?;
        let trace = load(&self.input.input(), &self.input.options())?;
        self.input.protect_from(&self.output, Some(&trace))?;
        let theme = self.picture.theme().unwrap_or(Theme::Light);
        let bytes = match kind {
            ExportKind::Picture(format) => {
                let scene = dagscope_picture::scene(&trace, &self.request(&trace, kind)?)?;
                dagscope_picture::export(&scene, format, theme)?
            }
            ExportKind::Stepper => {
                dagscope_picture::stepper(&trace, &self.request(&trace, kind)?, theme)?
            }
            ExportKind::StepAsIr => {
                let Position { dag, step, .. } = self.position.resolve(&trace)?;
                let monitor = Monitor::default();
                Checker::new(&trace, Rigour::Test, &monitor)?.step_as_ir(dag, step)?.into_bytes()
            }
            ExportKind::Report => {
                let has_no_step = trace.recordings.is_empty() && !trace.findings.is_empty();
                let request =
                    if has_no_step { Request::new(0, 0..0) } else { self.request(&trace, kind)? };
                let report = Report {
                    trace: &trace,
                    request: &request,
                    pass: None,
                    theme,
                    options: &self.input.options(),
                };
                super::progress::run(|monitor| report.write(&self.output, monitor))?;
                return Ok(Status::Done);
            }
        };
        save(&self.output, |out| out.write_all(&bytes))?;
        Ok(Status::Done)
    }

    fn kind(&self) -> Result<ExportKind, Error> {
        let extension =
            self.output.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        match extension.as_str() {
            "svg" => Ok(ExportKind::Picture(Format::Svg)),
            "png" => Ok(ExportKind::Picture(Format::Png)),
            "dot" => Ok(ExportKind::Picture(Format::Dot)),
            "json" => Ok(ExportKind::Picture(Format::Json)),
            "md" => Ok(ExportKind::Report),
            "html" => Ok(ExportKind::Stepper),
            "ll" => Ok(ExportKind::StepAsIr),
            _ => Err(Error::new(format!(
                "cannot tell what to write to {}: end it in .svg, .png, .dot, .json, .md, .html or .ll",
                self.output.display()
            ))),
        }
    }

    fn request(&self, trace: &Trace, kind: ExportKind) -> Result<Request, Error> {
        let position = self.position.resolve(trace)?;
        let recording = &trace.recordings[position.dag];
        let mut end = position.step + 1;
        let is_about_a_step = match self.position.at {
            Some(At::Stage(_)) => false,
            Some(At::Step(_) | At::Finding) => true,
            None => position.finding.is_some(),
        };
        let start = match (self.from, kind) {
            (Some(At::Stage(stage)), _) if let Some(span) = recording.stage(stage) => {
                span.steps.start
            }
            (Some(at), _) => PositionRequest::at(position.dag, at).resolve(trace)?.step,
            (None, ExportKind::Stepper) => {
                // A loop is only seen to be one after a whole round.
                if self.position.at.is_none()
                    && let Some(index) = position.finding
                    && let Some(period) = &trace.findings[index].period
                {
                    end = period.end;
                }
                0
            }
            (None, ExportKind::Picture(_)) if !is_about_a_step => end,
            (None, _) => position.step,
        };
        if start > end {
            return Err(Error::new(format!(
                "--from is step {start}, which comes after step {}",
                position.step
            )));
        }
        let mut request = Request::new(position.dag, start..end);
        // A fault stays in the picture for as long as its nodes do.
        let earlier = trace.findings.iter().position(|finding| {
            finding.dag == Some(position.dag)
                && finding.step.is_some_and(|step| step <= position.step)
        });
        request.finding = position.finding.or(earlier);
        request.view = View {
            chain_only: self.chain_only,
            merge_glue: self.merge_glue,
            focus: self.focus(trace, &request)?,
            ..self.picture.view()
        };
        Ok(request)
    }

    fn focus(&self, trace: &Trace, request: &Request) -> Result<Option<Focus>, Error> {
        if self.picture.focus.is_empty() {
            return Ok(None);
        }
        let recording = &trace.recordings[request.dag];
        let after = recording.dag_before(request.steps.end);
        let before = recording.dag_before(request.steps.start);
        let mut nodes = Vec::new();
        for label in &self.picture.focus {
            let Some(id) = after.find(label).or_else(|| before.find(label)) else {
                return Err(Error::new(format!(
                    "{} has no node {label} after step {}; choose a step with --at",
                    recording.title(),
                    request.steps.end - 1
                )));
            };
            nodes.push(id);
        }
        let mut focus = Focus::new(nodes);
        focus.depth = self.depth.unwrap_or(focus.depth);
        focus.reach = match self.reach {
            ReachName::Around => Reach::Around,
            ReachName::Operands => Reach::Operands,
            ReachName::Users => Reach::Users,
            ReachName::Path if focus.nodes.len() == 2 => Reach::Path,
            ReachName::Path => {
                return Err(Error::new("--reach path needs two nodes, as in --focus t2,t41"));
            }
        };
        Ok(Some(focus))
    }
}

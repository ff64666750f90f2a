//! `dagscope export`

use std::path::PathBuf;

use dagscope_core::Error;
use dagscope_picture::{Focus, Format, Layout, Reach, Request, Theme, View};
use dagscope_trace::Trace;

use super::arguments::{InputArguments, LayoutName, PictureArguments, ThemeName};
use super::output::save;
use super::{Outcome, Status, interrupt};
use crate::position::{At, PositionRequest};

#[derive(Debug, clap::Args)]
pub struct Export {
    /// The file to write: .svg .png .dot .json (geometry) .md (bug report) .html (stepper)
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
enum Kind {
    Picture(Format),
    Report,
    Stepper,
}

impl Export {
    pub(super) fn run(self) -> Outcome {
        let kind = self.kind()?;
        self.input.protect_from(&self.output, None)?;
        let trace = self.input.load()?;
        self.input.protect_from(&self.output, Some(&trace))?;
        let theme =
            if self.picture.theme == Some(ThemeName::Dark) { Theme::Dark } else { Theme::Light };
        let bytes = match kind {
            Kind::Picture(format) => dagscope_picture::export(
                &dagscope_picture::scene(&trace, &self.request(&trace, kind)?)?,
                format,
                theme,
            )?,
            Kind::Stepper => {
                dagscope_picture::stepper(&trace, &self.request(&trace, kind)?, theme)?
            }
            Kind::Report => {
                let has_no_step = trace.recordings.is_empty() && !trace.findings.is_empty();
                let request =
                    if has_no_step { Request::new(0, 0..0) } else { self.request(&trace, kind)? };
                interrupt::uninterrupted(|| {
                    dagscope_core::internal::write_report(&trace, &request, theme, &self.output)
                })?;
                return Ok(Status::Done);
            }
        };
        save(&self.output, |out| out.write_all(&bytes))?;
        Ok(Status::Done)
    }

    fn kind(&self) -> Result<Kind, Error> {
        let extension =
            self.output.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        match extension.as_str() {
            "md" => Ok(Kind::Report),
            "html" => Ok(Kind::Stepper),
            other => Format::from_extension(other).map(Kind::Picture).ok_or_else(|| {
                let name = self.output.display();
                Error::new(format!("cannot tell what to write to {name}: end it in .svg, .png, .dot, .json, .md or .html"))
            }),
        }
    }

    fn request(&self, trace: &Trace, kind: Kind) -> Result<Request, Error> {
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
            (None, Kind::Stepper) => {
                // A loop is only seen to be one after a whole round.
                let period =
                    position.finding.and_then(|index| trace.findings[index].period.clone());
                end =
                    period.filter(|_| self.position.at.is_none()).map_or(end, |period| period.end);
                0
            }
            (None, Kind::Picture(_)) if !is_about_a_step => end,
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
        request.view = self.view(trace, &request)?;
        Ok(request)
    }

    fn view(&self, trace: &Trace, request: &Request) -> Result<View, Error> {
        let mut view = View::default();
        view.all_edges = self.picture.all_edges;
        view.chain_only = self.chain_only;
        view.merge_glue = self.merge_glue;
        view.layout = if self.picture.layout == LayoutName::Classic {
            Layout::Classic
        } else {
            Layout::Stable
        };
        if !self.picture.focus.is_empty() {
            let recording = &trace.recordings[request.dag];
            let dags = [request.steps.end, request.steps.start]
                .map(|applied| recording.dag_before(applied));
            let nodes = self.picture.focus.iter().map(|label| {
                dags.iter().find_map(|dag| dag.find(label)).ok_or_else(|| {
                    let step = request.steps.end - 1;
                    Error::new(format!(
                        "{} has no node {label} after step {step}; choose a step with --at",
                        recording.title()
                    ))
                })
            });
            let mut focus = Focus::new(nodes.collect::<Result<_, _>>()?);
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
            view.focus = Some(focus);
        }
        Ok(view)
    }
}

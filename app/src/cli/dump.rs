//! `dagscope dump`

use std::io::{self, Write};

use dagscope_trace::{Dag, DagStage, Recording, StageSpan};

use super::arguments::InputArguments;
use super::load::{chosen_dags, load, load_with_passes};
use super::messages::printable;
use super::outcome::{Outcome, Status};
use crate::position::{At, PositionRequest, runs_named};

#[derive(Debug, clap::Args)]
pub struct Dump {
    /// Print every DAG that --function and --block allow, not just one
    #[arg(long)]
    all: bool,
    /// Print each function, or the one of --function, after this pass; `input` is before any
    #[arg(long, value_name = "PASS", conflicts_with_all = ["at", "dag", "block"])]
    after: Option<String>,
    #[command(flatten)]
    input: InputArguments,
    #[command(flatten)]
    position: PositionRequest,
}

impl Dump {
    pub(super) fn run(self, out: &mut dyn Write) -> Outcome {
        if let Some(name) = &self.after {
            let trace = load_with_passes(&self.input, self.position.function.as_deref())?;
            for (passes, run) in runs_named(&trace, name)? {
                let text =
                    passes.code_after(run).map(|code| passes.text_of(code)).unwrap_or_default();
                let when = if passes.runs[run].is_unfinished { "in" } else { "after" };
                writeln!(
                    out,
                    "{}",
                    printable(&format!(
                        "# {} {when} {} ({name}):\n{text}",
                        passes.function, passes.runs[run].title
                    ))
                )?;
            }
            return Ok(Status::Done);
        }
        let trace = load(&self.input.input(), &self.input.options())?;
        for dag in chosen_dags(&trace, &self.position, self.all)? {
            let recording = &trace.recordings[dag];
            let Some(at) = self.position.at else {
                stage_ends(recording, out)?;
                continue;
            };
            let request = PositionRequest::at(dag, at);
            let step = match request.resolve(&trace) {
                Ok(position) => position.step,
                // Not every DAG has every stage.
                Err(_) if self.all => continue,
                Err(error) => return Err(error.into()),
            };
            let header = match at {
                At::Stage(stage) => {
                    recording.stage(stage).and_then(|span| recording.dump_header(span))
                }
                At::Step(_) | At::Finding => None,
            };
            let header = header.unwrap_or_else(|| header_after(recording, step));
            print(&header, &recording.dag_after(step), out)?;
        }
        Ok(Status::Done)
    }
}

fn stage_ends(recording: &Recording, out: &mut dyn Write) -> io::Result<()> {
    // Scheduling and emission leave the DAG as it is.
    let has_dump =
        |span: &&StageSpan| span.stage.in_dag().is_some_and(|it| it < DagStage::Schedule);
    for span in recording.stages().iter().filter(|span| has_dump(span) || recording.is_generic()) {
        let header = match recording.dump_header(span) {
            Some(header) => header,
            None if span.steps.is_empty() => continue,
            None => header_after(recording, span.steps.end - 1),
        };
        print(&header, &recording.dag_before(span.steps.end), out)?;
    }
    Ok(())
}

fn header_after(recording: &Recording, step: usize) -> String {
    let stage = recording.stage_of(step);
    format!("{} after step {step}, in stage {stage}:", recording.title())
}

fn print(header: &str, dag: &Dag, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{}\n{}", printable(header), printable(&dag.to_text()))
}

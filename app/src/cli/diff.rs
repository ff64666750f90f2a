//! `dagscope diff`

use std::io::{self, Write};
use std::path::PathBuf;

use dagscope_analysis::query::{self, Divergence, Side};
use dagscope_trace::Trace;
use serde_json::{Value, json};

use super::arguments::{EngineArguments, input};
use super::load::load;
use super::messages::{self, printable};
use super::outcome::{Outcome, Status};
use crate::wording::node_label;

#[derive(Debug, clap::Args)]
pub struct Diff {
    /// The first input or trace
    a: PathBuf,
    /// The second; it may be the same file, with --llc-b or --option-b
    b: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// The llc for B, if not the same as for A
    #[arg(long, value_name = "PATH")]
    llc_b: Option<PathBuf>,
    /// A further flag for B's llc
    #[arg(long, value_name = "FLAG", allow_hyphen_values = true)]
    flag_b: Vec<String>,
    /// A further switch of the built-in engine for B
    #[arg(long, value_name = "NAME=VALUE", value_parser = super::arguments::switch)]
    option_b: Vec<(String, String)>,
    #[command(flatten)]
    engine: EngineArguments,
}

impl Diff {
    pub(super) fn run(self, out: &mut dyn Write) -> Outcome {
        let mut options = self.engine.options();
        if !self.option_b.is_empty() {
            options.engine = dagscope_core::EngineChoice::Builtin;
        }
        options.llc.passes = dagscope_llvm::PassesOf::All;
        let a = load(&input(&self.a), &options)?;
        options.llc.path = self.llc_b.or(options.llc.path);
        options.llc.flags.extend(self.flag_b);
        options.builtin.switches.extend(self.option_b);
        let b = load(&input(&self.b), &options)?;

        // A failure outside any DAG shows in no step.
        for (name, trace) in [("A", &a), ("B", &b)] {
            for finding in trace.findings.iter().filter(|finding| finding.dag.is_none()) {
                messages::note(&format!("{name}: {}: {}", finding.kind.name(), finding.message));
            }
        }
        let divergence = query::first_divergence(&a, &b);
        let missing_from = |name: &'static str, trace: &Trace| {
            trace.missing().into_iter().map(move |what| format!("from {name}: {what}"))
        };
        let missing: Vec<String> = missing_from("A", &a).chain(missing_from("B", &b)).collect();
        match &divergence {
            _ if self.json => {
                let found = divergence.as_ref().map(|found| divergence_json(&a, &b, found));
                writeln!(out, "{:#}", json!({ "divergence": found, "missing": missing }))?;
            }
            None if missing.is_empty() => {
                writeln!(out, "The runs agree at the end of every stage.")?;
            }
            None => {
                writeln!(out, "The runs agree as far as they were seen.")?;
                for what in &missing {
                    writeln!(out, "missing {}", printable(what))?;
                }
            }
            Some(found) => {
                writeln!(out, "{}", printable(&found.message))?;
                for (name, trace, side) in [("A", &a, &found.a), ("B", &b, &found.b)] {
                    if let Some(side) = side {
                        print_side(name, trace, side, out)?;
                    }
                }
                for (side, (name, trace)) in [("A", &a), ("B", &b)].into_iter().enumerate() {
                    if let Some((pass, passes)) = found
                        .pass
                        .as_ref()
                        .and_then(|pass| Some((pass, trace.passes_of(&pass.function)?)))
                    {
                        let text = dagscope_passes::difference_text(passes, pass.places[side].run);
                        writeln!(
                            out,
                            "\n{name}: {}",
                            printable(&format!("{}\n{text}", trace.source))
                        )?;
                    }
                }
            }
        }
        Ok(if divergence.is_some() { Status::Found } else { Status::Done })
    }
}

fn print_side(name: &str, trace: &Trace, side: &Side, out: &mut dyn Write) -> io::Result<()> {
    let recording = &trace.recordings[side.dag];
    let source = trace.source.to_string();
    writeln!(out, "\n{name}: {} (--dag {} --at {})", printable(&source), side.dag, side.step)?;
    let after = recording.dag_after(side.step);
    match recording.step(side.step) {
        Some(step) if side.acted && !step.edits().is_empty() => {
            let text = query::step_text(step, &recording.dag_before(side.step), &after);
            for (sign, lines) in [('-', &text.before), ('+', &text.after)] {
                for (_, line) in lines {
                    writeln!(out, "{sign} {}", printable(line))?;
                }
            }
        }
        _ => {
            for line in side.nodes.iter().filter_map(|id| after.line(*id)) {
                writeln!(out, "  {}", printable(&line))?;
            }
        }
    }
    Ok(())
}

fn divergence_json(a: &Trace, b: &Trace, divergence: &Divergence) -> Value {
    json!({
        "stage": divergence.stage.map(|stage| stage.name()).or(divergence.pass.as_ref().map(|pass| &*pass.name)),
        "pass": divergence.pass.as_ref().map(|pass| &pass.name),
        "message": divergence.message,
        "a": divergence.a.as_ref().map(|side| side_json(a, side)),
        "b": divergence.b.as_ref().map(|side| side_json(b, side)),
    })
}

fn side_json(trace: &Trace, side: &Side) -> Value {
    let recording = &trace.recordings[side.dag];
    let after = recording.dag_after(side.step);
    json!({
        "dag": side.dag,
        "step": side.step,
        "cause": recording.step(side.step).filter(|_| side.acted).map(|step| &step.cause.name),
        "nodes": side.nodes.iter().map(|id| node_label(&after, *id)).collect::<Value>(),
    })
}

//! A divergence in words, so that the traces need not be kept.

use dagscope_analysis::query::{self, Divergence, Side};
use dagscope_trace::{Text, Trace};

#[derive(Clone, Debug)]
pub struct Parting {
    pub divergence: Divergence,
    /// The fold or the pass at which it begins.
    pub culprit: Option<Text>,
    pub sides: [PartingSide; 2],
}

#[derive(Clone, Debug, Default)]
pub struct PartingSide {
    /// The name of the step, if that made the difference.
    pub cause: Option<Text>,
    /// The labels of the nodes that the other run lacks.
    pub nodes: Vec<String>,
    /// A line on the run, and then what the step or the pass does.
    pub text: String,
}

impl Parting {
    pub fn new(divergence: Divergence, traces: [&Trace; 2]) -> Self {
        let sides =
            [0, 1].map(|index| match ([&divergence.a, &divergence.b][index], &divergence.pass) {
                (Some(side), _) => in_a_dag(traces[index], side),
                (None, Some(pass))
                    if let Some(passes) = traces[index].passes_of(&pass.function) =>
                {
                    let text = dagscope_passes::difference_text(passes, pass.places[index].run);
                    PartingSide {
                        text: format!("{}\n{text}", traces[index].source),
                        ..PartingSide::default()
                    }
                }
                (None, _) => PartingSide::default(),
            });
        Self { culprit: divergence.culprit(traces[0], traces[1]), divergence, sides }
    }
}

fn in_a_dag(trace: &Trace, side: &Side) -> PartingSide {
    let recording = &trace.recordings[side.dag];
    let (step, after) =
        (recording.step(side.step).filter(|_| side.acted), recording.dag_after(side.step));
    let mut text = format!("{} (--dag {} --at {})\n", trace.source, side.dag, side.step);
    match step.filter(|step| !step.edits().is_empty()) {
        Some(step) => {
            let lines = query::step_text(step, &recording.dag_before(side.step), &after);
            text.extend(lines.before.iter().map(|(_, line)| format!("- {line}\n")));
            text.extend(lines.after.iter().map(|(_, line)| format!("+ {line}\n")));
        }
        None => text.extend(
            side.nodes.iter().filter_map(|id| after.line(*id)).map(|line| format!("  {line}\n")),
        ),
    }
    let nodes =
        side.nodes.iter().filter_map(|id| Some(after.node(*id)?.label().to_string())).collect();
    PartingSide { cause: step.map(|step| step.cause.name.clone()), nodes, text }
}

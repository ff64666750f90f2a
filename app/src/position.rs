//! Which DAG and which step `--function`, `--block`, `--dag` and `--at` mean in a trace.

use std::fmt;
use std::str::FromStr;

use dagscope_core::Error;
use dagscope_trace::{DagStage, FunctionPasses, NodeId, Recording, Trace};

/// How many names an error lists before it says "and more".
const NAMES_LISTED: usize = 12;

/// A moment in a recording, as the user names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum At {
    /// After this step.
    Step(usize),
    /// At the end of this stage.
    Stage(DagStage),
    /// At the first finding.
    Finding,
}

impl FromStr for At {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text == "finding" {
            return Ok(Self::Finding);
        }
        if let Ok(step) = text.parse() {
            return Ok(Self::Step(step));
        }
        DagStage::from_name(text).map(Self::Stage).ok_or_else(|| {
            let stages: Vec<&str> = DagStage::all().skip(1).map(DagStage::name).collect();
            format!("expected a step number, `finding` or a stage: {}", stages.join(", "))
        })
    }
}

/// What the user asked to see. All of it is optional.
#[derive(Clone, Debug, Default, PartialEq, Eq, clap::Args)]
#[command(next_help_heading = "Which DAG, and when")]
pub struct PositionRequest {
    /// The function [default: the one with the first finding, else the first]
    #[arg(long, value_name = "F")]
    pub function: Option<String>,
    /// The block, by its IR name or as %bb.N
    #[arg(long, value_name = "B")]
    pub block: Option<String>,
    /// The DAG, by its index in `check --json`
    #[arg(long, value_name = "N")]
    pub dag: Option<usize>,
    /// After step N, at a stage's end, or at the first finding
    #[arg(long, value_name = "N|STAGE|finding")]
    pub at: Option<At>,
    /// Only the window opens on a pass.
    #[arg(skip)]
    pub pass: Option<PassName>,
}

/// As the options that ask for it.
impl fmt::Display for PositionRequest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let step = self.at.and_then(|at| if let At::Step(step) = at { Some(step) } else { None });
        let words = [
            self.function
                .as_ref()
                .map(|name| format!("--function {}", shlex::try_quote(name).unwrap_or_default())),
            self.dag.map(|dag| format!("--dag {dag}")),
            step.map(|step| format!("--at {step}")),
            self.pass.as_ref().map(|pass| match pass.instance {
                0 => format!("--pass {}", pass.name),
                instance => format!("--pass {},{instance}", pass.name),
            }),
        ];
        f.write_str(&Vec::from_iter(words.into_iter().flatten()).join(" "))
    }
}

/// One run of a pass, written as for llc's `-stop-after`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PassName {
    pub name: String,
    pub instance: usize,
}

impl FromStr for PassName {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (name, instance) = text.split_once(',').unwrap_or((text, "0"));
        Ok(Self {
            name: name.to_owned(),
            instance: instance.parse().map_err(|_| "expected a number after the comma")?,
        })
    }
}

/// A step of a trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    /// An index into the trace's recordings.
    pub dag: usize,
    /// The DAG is as this step left it.
    pub step: usize,
    /// The finding that is at this very step, as an index into the trace's findings.
    pub finding: Option<usize>,
}

impl Position {
    /// The node with this label here, or else at any other step.
    pub fn node(self, trace: &Trace, label: &str) -> Result<NodeId, Error> {
        let recording = &trace.recordings[self.dag];
        let found =
            recording.dag_after(self.step).find(label).or_else(|| first_labelled(recording, label));
        found.ok_or_else(|| Error::new(format!("{} has no node {label}", recording.title())))
    }
}

/// The first node that ever had this label.
pub fn first_labelled(recording: &Recording, label: &str) -> Option<NodeId> {
    let mut edits = recording.steps().flat_map(|step| step.edits());
    edits.find(|edit| edit.after().is_some_and(|node| node.label().to_string() == label))?.node_id()
}

impl PositionRequest {
    /// A moment of one DAG.
    pub fn at(dag: usize, at: At) -> Self {
        Self { dag: Some(dag), at: Some(at), ..Self::default() }
    }

    /// Whether it narrows down the DAG at all.
    pub fn names_a_dag(&self) -> bool {
        self.function.is_some() || self.block.is_some() || self.dag.is_some()
    }

    /// The recordings that the request allows, in order; at least one.
    pub fn matching_dags(&self, trace: &Trace) -> Result<Vec<usize>, Error> {
        let count = trace.recordings.len();
        let mut dags: Vec<usize> = match self.dag {
            _ if count == 0 && !trace.passes.is_empty() => {
                return Err(Error::new(
                    "the trace holds no DAG; `dagscope passes` shows its passes",
                ));
            }
            _ if count == 0 => return Err(Error::new("the trace holds no DAG")),
            Some(dag) if dag >= count => {
                let last = count - 1;
                return Err(Error::new(format!(
                    "there is no DAG {dag}: they run from 0 to {last}"
                )));
            }
            Some(dag) => vec![dag],
            None => (0..count).collect(),
        };
        if let Some(wanted) = &self.function {
            let wanted = wanted.strip_prefix('@').unwrap_or(wanted);
            let name = |recording: &Recording| recording.function.to_string();
            dags = narrow(trace, dags, "function", wanted, name, |r| &*r.function == wanted)?;
        }
        if let Some(wanted) = &self.block {
            let wanted = wanted.strip_prefix('%').unwrap_or(wanted);
            let numbered =
                |recording: &Recording| recording.block_number.map(|n| format!("bb.{n}"));
            let name = |recording: &Recording| match &*recording.block {
                "" => numbered(recording).unwrap_or_default(),
                block => block.to_owned(),
            };
            let is_wanted =
                |r: &Recording| &*r.block == wanted || numbered(r).as_deref() == Some(wanted);
            dags = narrow(trace, dags, "block", wanted, name, is_wanted)?;
        }
        Ok(dags)
    }

    /// The one step meant: by default the first finding, else the last state of the first DAG.
    pub fn resolve(&self, trace: &Trace) -> Result<Position, Error> {
        let dags = self.matching_dags(trace)?;
        let first_finding = trace.findings.iter().find_map(|finding| {
            let dag = finding.dag.filter(|dag| dags.binary_search(dag).is_ok())?;
            Some((dag, finding.step))
        });
        let first_finding = first_finding.or_else(|| Some((failed_dag(trace, &dags)?, None)));
        let dag = first_finding.map_or(dags[0], |(dag, _)| dag);
        let recording = &trace.recordings[dag];
        let last = recording.step_count().saturating_sub(1);
        let step = match (self.at, first_finding) {
            (None | Some(At::Finding), Some((_, step))) => step.unwrap_or(last),
            (None, None) => last,
            (Some(At::Finding), None) => return Err(Error::new("there is no finding to go to")),
            (Some(At::Step(step)), _) if step <= last => step,
            (Some(At::Step(step)), _) => {
                let title = recording.title();
                return Err(Error::new(format!(
                    "{title} has no step {step}: they run from 0 to {last}"
                )));
            }
            (Some(At::Stage(stage)), _) => end_of_stage(recording, stage)?,
        };
        let finding = trace
            .findings
            .iter()
            .position(|finding| finding.dag == Some(dag) && finding.step.unwrap_or(last) == step);
        Ok(Position { dag, step, finding })
    }
}

/// For a failure outside any DAG: the last of these DAGs that is of the function it names.
pub fn failed_dag(trace: &Trace, dags: &[usize]) -> Option<usize> {
    let mut outside = trace.findings.iter().filter(|finding| finding.dag.is_none());
    let function = outside.find_map(|finding| finding.function.as_ref())?;
    dags.iter().copied().rfind(|dag| trace.recordings[*dag].function == *function)
}

/// Each run of the pass with this name, on each function whose passes the trace has.
pub fn runs_named<'a>(
    trace: &'a Trace,
    name: &str,
) -> Result<Vec<(&'a FunctionPasses, usize)>, Error> {
    let all = trace
        .passes
        .iter()
        .flat_map(|passes| (0..passes.runs.len()).map(move |run| (&**passes, run)));
    let named =
        Vec::from_iter(all.clone().filter(|(passes, run)| *passes.runs[*run].name == *name));
    if named.is_empty() {
        let mut names = Vec::from_iter(
            all.filter(|(passes, run)| passes.is_of_interest(*run))
                .map(|(passes, run)| passes.runs[run].name.to_string()),
        );
        names.sort();
        return Err(Error::new(format!(
            "no pass `{name}` ran; these change something: {}",
            list(names.into_iter())
        )));
    }
    Ok(named)
}

fn end_of_stage(recording: &Recording, stage: DagStage) -> Result<usize, Error> {
    let span = recording.stage(stage).ok_or_else(|| {
        let ran = list(recording.stages().iter().map(|span| span.stage.to_string()));
        Error::new(format!("{stage} did not run on {}; these did: {ran}", recording.title()))
    })?;
    Ok(span.steps.end.saturating_sub(1))
}

fn narrow(
    trace: &Trace,
    dags: Vec<usize>,
    what: &str,
    wanted: &str,
    name: impl Fn(&Recording) -> String,
    is_wanted: impl Fn(&Recording) -> bool,
) -> Result<Vec<usize>, Error> {
    let kept: Vec<usize> =
        dags.iter().copied().filter(|dag| is_wanted(&trace.recordings[*dag])).collect();
    if kept.is_empty() {
        let names = list(dags.iter().map(|dag| name(&trace.recordings[*dag])));
        return Err(Error::new(format!("there is no {what} `{wanted}`; choose from: {names}")));
    }
    Ok(kept)
}

fn list(names: impl Iterator<Item = String>) -> String {
    let mut names: Vec<String> = names.collect();
    names.dedup();
    if names.len() > NAMES_LISTED {
        names.truncate(NAMES_LISTED);
        names.push("and more".to_owned());
    }
    names.join(", ")
}

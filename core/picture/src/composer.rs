//! Turns requests into scenes, and decides when a layout builds on the last one.

use dagscope_trace::{Error, StageKind, Trace};

use super::arrangement::{Arrangement, Arranger};
use super::caption::Caption;
use super::changes::Changes;
use super::diagram::Diagram;
use super::{Layout, Request, Scene, View};
use crate::layout::Places;

/// The most boxes in one picture.
const MAX_BOXES: usize = 150_000;
/// The same for [`Layout::Classic`], which needs about a second for them.
const MAX_CLASSIC_BOXES: usize = 120;
/// A layout that is this much more strained than a fresh one is given up for that.
const TOLERATED_STRAIN: f32 = 1.6;
/// The same at the end of a stage that builds or rebuilds much of the DAG.
const STRAIN_AFTER_REBUILDING: f32 = 1.05;
/// [`scene`] replays earlier steps until it has placed about this many nodes.
const REPLAY_BUDGET: usize = 40_000;

/// Lays out one scene after another, and keeps in place what did not change between them.
#[derive(Clone, Debug, Default)]
pub struct Composer {
    last: Option<LastLayout>,
}

#[derive(Clone, Debug)]
struct LastLayout {
    dag: usize,
    view: View,
    places: Places,
    /// The strain of the last fresh layout, whether or not it was used.
    fresh_strain: f32,
}

/// The scene of one request, with no [`Composer`] to keep.
///
/// A single step is laid out as if one had stepped to it, so that the pictures of successive steps
/// line up; in a long recording, only within runs of steps. Anything else, and any finding, is laid
/// out afresh.
pub fn scene(trace: &Trace, request: &Request) -> Result<Scene, Error> {
    let mut composer = Composer::default();
    let index = request.steps.start;
    if request.steps.len() == 1
        && request.finding.is_none()
        && request.view.layout == Layout::Stable
        && let Some(recording) = trace.recordings.get(request.dag)
        && index < recording.step_count()
    {
        let sizes =
            recording.stages().iter().map(|it| recording.dag_before(it.steps.end).nodes().len());
        let run = (REPLAY_BUDGET / sizes.fold(1, usize::max)).max(1);
        for earlier in index - index % run..index {
            composer.scene(trace, &Request { steps: earlier..earlier + 1, ..request.clone() })?;
        }
    }
    composer.scene(trace, request)
}

impl Composer {
    /// Lays out a request. It builds on the last one if that showed the same DAG in the same view,
    /// unless the result would be much more tangled than a fresh layout.
    ///
    /// Fails if there is no such DAG, or if it is too large for the layout that was asked for.
    pub fn scene(&mut self, trace: &Trace, request: &Request) -> Result<Scene, Error> {
        let Some(recording) = trace.recordings.get(request.dag) else {
            let (dag, count) = (request.dag, trace.recordings.len());
            return Err(Error::new(format!("there is no DAG {dag}: the trace has {count}")));
        };
        let steps = request.steps_in(trace);
        let end = steps.end;
        let finding = request.finding.and_then(|index| trace.findings.get(index));
        let in_this_dag = finding.filter(|finding| finding.dag == Some(request.dag));

        let dag = recording.dag_before(end);
        let changes = Changes::new(recording, steps.clone(), &dag);
        let diagram = Diagram::new(&dag, &changes, in_this_dag, &request.view);
        check_size(diagram.units.len(), request.view.layout)?;
        // What a finding says about values holds only at its own step.
        let at_finding = in_this_dag.filter(|it| it.step.is_none_or(|step| step + 1 == end));
        let of_finding = at_finding.map_or(&[][..], |finding| &finding.annotations);
        let annotations = request.annotations.as_deref().unwrap_or(of_finding);
        let arranger = Arranger::new(&diagram, annotations, &request.view);

        let is_rebuilt = recording.stages().iter().any(|span| {
            let rebuilds = matches!(span.stage.kind(), StageKind::Build | StageKind::Legalize);
            rebuilds && !span.steps.is_empty() && span.steps.end == end
        });
        let arrangement = self.arrange(&arranger, request, is_rebuilt)?;
        let caption = Caption::new(trace, recording, steps, finding, &diagram.omissions);
        let scene = arrangement.into_scene(&diagram, in_this_dag, caption);
        Ok(Scene { dag, ..scene })
    }

    fn arrange(
        &mut self,
        arranger: &Arranger,
        request: &Request,
        is_rebuilt: bool,
    ) -> Result<Arrangement, Error> {
        let mut view = request.view.clone();
        view.focus.iter_mut().for_each(|focus| focus.expanded.clear());
        let last = self.last.take().filter(|last| {
            last.dag == request.dag && last.view == view && arranger.can_build_on(&last.places)
        });
        if view.layout == Layout::Classic {
            return arranger.arrange_classic();
        }
        let mut chosen = arranger.arrange(last.as_ref().map(|last| &last.places))?;
        let strain = chosen.1.strain;
        let is_due = is_rebuilt && last.is_some();
        let tolerance = if is_due { STRAIN_AFTER_REBUILDING } else { TOLERATED_STRAIN };
        let mut fresh_strain = last.map_or(strain, |last| last.fresh_strain);
        if is_due || strain > tolerance * fresh_strain {
            let fresh = arranger.arrange(None)?;
            fresh_strain = fresh.1.strain;
            if strain > tolerance * fresh_strain {
                chosen = fresh;
            }
        }
        let (arrangement, places) = chosen;
        self.last = Some(LastLayout { dag: request.dag, view, places, fresh_strain });
        Ok(arrangement)
    }
}

fn check_size(boxes: usize, layout: Layout) -> Result<(), Error> {
    let (limit, what, remedy) = match layout {
        Layout::Classic => (MAX_CLASSIC_BOXES, "the classic layout", "use --layout stable, or "),
        Layout::Stable => (MAX_BOXES, "a picture", ""),
    };
    if boxes <= limit {
        return Ok(());
    }
    Err(Error::new(format!(
        "{what} is limited to {limit} nodes, and this one has {boxes}; \
         {remedy}show a part with --focus"
    )))
}

//! One open input, with all the panels that look at it.

mod apply;
mod jumping;
mod layout;
mod moves;
mod passes;
mod side_by_side;
mod state;

use dagscope_core::{Error, Input, Options};
use dagscope_trace::Location;

use self::passes::PassPanels;
use super::canvas::{CameraTarget, Canvas};
use super::model::block_run::Runner;
use super::model::changes::ChangeRow;
use super::model::comparison::{Comparison, FirstRun};
use super::model::cursor::Cursor;
use super::model::document::{Document, Loaded};
use super::model::export::ExportSource;
use super::model::filter::Filter;
use super::model::jumps::Jumps;
use super::model::navigation::{InitialView, Navigation};
use super::model::passes::Passes;
use super::model::patterns::PatternSource;
use super::model::proofs::Proofs;
use super::model::walk::Walk;
use super::panels::dag_list::DagList;
use super::panels::find_bar::FindBar;
use super::panels::node_view::NodeView;
use super::panels::step_list::StepList;
use super::panels::timeline::Timeline;
use super::panes::Panes;
use super::ui::list::List;
use crate::position::PositionRequest;

/// How long each step is shown while playing.
const PLAY_SECONDS: f64 = 0.55;

pub struct Session {
    pub document: Document,
    navigation: Navigation,
    pub filter: Filter,
    walk: Walk,
    runner: Runner,
    proofs: Proofs,
    patterns: PatternSource,
    pub passes: Passes,
    pass_panels: PassPanels,
    /// What the command line asked for, until there is a whole trace to look for its passes in.
    initial_position: Option<PositionRequest>,
    /// While playing, when the next step is due, on egui's clock.
    next_step_at: Option<f64>,
    pub canvas: Canvas,
    comparison: Option<(Comparison, Canvas)>,
    /// The functions that differ, once for each new pair of traces.
    pub new_rows: Option<Vec<ChangeRow>>,
    /// Which of the listed changes is open, and how many there are.
    pub place_in_changes: Option<(Option<usize>, usize)>,
    assembly_diff: List,
    jumps: Jumps,
    dags: DagList,
    steps: StepList,
    node: NodeView,
    timeline: Timeline,
    find: FindBar,
    pub panes: Panes,
}

impl Session {
    pub fn open(
        ctx: &egui::Context,
        input: Input,
        options: Options,
        initial_view: InitialView,
    ) -> Self {
        Self {
            document: Document::open(ctx, input, options),
            initial_position: Some(initial_view.position.clone())
                .filter(|it| *it != PositionRequest::default()),
            navigation: Navigation::new(initial_view),
            passes: Passes::default(),
            pass_panels: PassPanels::default(),
            filter: Filter::default(),
            walk: Walk::default(),
            runner: Runner::default(),
            proofs: Proofs::default(),
            patterns: PatternSource::default(),
            next_step_at: None,
            canvas: Canvas::default(),
            comparison: None,
            new_rows: None,
            place_in_changes: None,
            assembly_diff: List::default(),
            jumps: Jumps::default(),
            dags: DagList::default(),
            steps: StepList::default(),
            node: NodeView::default(),
            timeline: Timeline::default(),
            find: FindBar::default(),
            panes: Panes::default(),
        }
    }

    /// `None` until there is a trace.
    pub fn cursor(&self) -> Option<&Cursor> {
        self.navigation.cursor.as_ref()
    }

    /// The run that the inspector, the text pane and exports are about.
    pub fn inspected(&self) -> Option<(&Cursor, &Canvas)> {
        inspected_other(&self.comparison).or(Some((self.cursor()?, &self.canvas)))
    }

    pub fn comparison(&self) -> Option<&Comparison> {
        self.comparison.as_ref().map(|(comparison, _)| comparison)
    }

    pub fn compare(&mut self, comparison: Comparison) {
        self.comparison = Some((comparison, Canvas::default()));
    }

    /// Takes both runs to where this function parts, or with none the one that differs first.
    pub fn open_divergence(&mut self, function: Option<dagscope_trace::Text>) {
        self.jumps_from_here();
        if let Some(((comparison, _), function)) = self.comparison.as_mut().zip(function) {
            comparison.open_on(function);
        }
    }

    /// Takes in what workers have finished, and plays on.
    pub fn update(&mut self, ctx: &egui::Context) -> Result<(), Error> {
        let mut loaded = self.document.poll(ctx);
        if let Some(Loaded::Whole(trace)) = &loaded
            && let Some(error) = self.navigation.error_that_drops_function(trace)
        {
            self.document.error = Some(error);
            loaded = None;
        }
        // Places are numbers, which mean something else in another run.
        if self.document.loads > 1 && matches!(loaded, Some(Loaded::Whole(_))) {
            self.jumps = Jumps::default();
        }
        let adopted = loaded.map_or(Ok(()), |loaded| self.navigation.adopt(loaded));
        self.play(ctx);
        self.proofs.poll();
        let function = self.function();
        if let Some(cursor) = &mut self.navigation.cursor {
            self.filter.update(ctx, cursor);
            if let Some((comparison, canvas)) = &mut self.comparison {
                let (options, is_whole) =
                    (&self.document.options().llc, self.document.progress().is_none());
                let (rows, has_moved) = comparison.update(
                    ctx,
                    FirstRun { cursor, passes: &mut self.passes, function, options, is_whole },
                );
                self.new_rows = rows.or(self.new_rows.take());
                if has_moved {
                    [self.canvas.camera_target, canvas.camera_target] = comparison
                        .differing
                        .each_ref()
                        .map(|nodes| nodes.first().copied().map(CameraTarget::Node));
                    self.navigation.cursor_to_move();
                }
            }
        }
        if let Some(cursor) = inspected_mut(&mut self.comparison, &mut self.navigation) {
            self.runner.update(ctx, cursor);
            self.panes.follow(cursor);
        }
        adopted.and(self.update_passes(ctx))
    }

    /// Whether the file of this place in the program was found.
    pub fn show_source(&mut self, place: &Location) -> bool {
        let inspected = inspected_other(&self.comparison).map(|(cursor, _)| cursor);
        let cursor = inspected.or(self.navigation.cursor.as_ref());
        cursor.is_some_and(|cursor| self.panes.show_source(cursor, place))
    }

    pub fn export_source(&self, ctx: &egui::Context) -> Option<ExportSource> {
        let (cursor, canvas) = self.inspected()?;
        Some(ExportSource {
            trace: cursor.trace().clone(),
            request: cursor.request(),
            scene: canvas.scene_of(cursor).cloned(),
            finding: self.finding_at_pass().or(cursor.current_finding()),
            pass: self.passes.cursor.as_ref().map(|at| (at.passes.clone(), at.run)),
            theme: super::canvas::paint::scene_theme(ctx),
            input: self.document.input().clone(),
            options: self
                .comparison()
                .filter(|it| it.is_inspected)
                .and_then(|it| it.document.as_ref())
                .unwrap_or(&self.document)
                .options()
                .clone(),
        })
    }

    /// Playing stops at the end, at a finding and at a breakpoint.
    fn play(&mut self, ctx: &egui::Context) {
        let (Some(due), now) = (self.next_step_at, ctx.time()) else { return };
        if now >= due
            && let Some(cursor) = self.navigation.cursor_to_move()
        {
            let breakpoint = self.filter.next_after(cursor.step_index());
            cursor.seek(cursor.step_index() + 1);
            let step = Some(cursor.step_index());
            let at_finding =
                cursor.trace().findings.iter().any(|finding| cursor.step_of(finding) == step);
            let stops = step == breakpoint || step == Some(cursor.last_step()) || at_finding;
            self.next_step_at = if stops { None } else { Some(now + PLAY_SECONDS) };
        }
        if let Some(due) = self.next_step_at {
            ctx.request_repaint_after_secs((due - now) as f32);
        }
    }
}

/// Run B, if that is the one being inspected.
fn inspected_other(comparison: &Option<(Comparison, Canvas)>) -> Option<(&Cursor, &Canvas)> {
    let (comparison, canvas) = comparison.as_ref().filter(|(other, _)| other.is_inspected)?;
    Some((comparison.cursor.as_ref()?, canvas))
}

fn inspected_mut<'a>(
    comparison: &'a mut Option<(Comparison, Canvas)>,
    navigation: &'a mut Navigation,
) -> Option<&'a mut Cursor> {
    let other = comparison.as_mut().filter(|(other, _)| other.is_inspected);
    other.and_then(|(other, _)| other.cursor.as_mut()).or(navigation.cursor.as_mut())
}

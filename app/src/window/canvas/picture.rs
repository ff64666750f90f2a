//! Keeps a scene of the cursor's DAG, laid out off the UI thread.
//!
//! One layout runs at a time, for the newest request, so holding a key down queues nothing. The
//! last scene stays on screen until the next is ready.

use std::sync::Arc;

use dagscope_core::{Error, Monitor};
use dagscope_picture::{Composer, Request, Scene};

use crate::window::model::cursor::Cursor;
use crate::window::model::memo::PATIENCE;
use crate::window::model::worker::Worker;

/// What a scene is of.
#[derive(Clone, PartialEq)]
pub struct Subject {
    pub trace: u64,
    /// The DAG's name which, unlike its index, outlasts a reload.
    pub title: String,
    pub request: Request,
}

impl Subject {
    fn of(cursor: &Cursor) -> Self {
        Self {
            trace: cursor.key().trace,
            title: cursor.recording().title(),
            request: cursor.request(),
        }
    }

    /// Whether both are of one DAG, in one run or in two.
    pub fn is_same_dag(&self, other: &Self) -> bool {
        self.title == other.title
            && (self.trace != other.trace || self.request.dag == other.request.dag)
    }
}

pub struct Shown {
    pub subject: Subject,
    pub scene: Result<Arc<Scene>, Error>,
}

type Layout = Worker<(Composer, Result<Scene, Error>)>;

#[derive(Default)]
pub struct Picture {
    /// Lent to the worker while it runs.
    composer: Composer,
    layout: Option<(Subject, Layout)>,
    shown: Option<Shown>,
}

impl Picture {
    pub fn shown(&self) -> Option<&Shown> {
        self.shown.as_ref()
    }

    pub fn scene(&self) -> Option<&Arc<Scene>> {
        self.shown.as_ref()?.scene.as_ref().ok()
    }

    /// The scene, unless it lags behind the cursor.
    pub fn scene_of(&self, cursor: &Cursor) -> Option<&Arc<Scene>> {
        self.scene().filter(|_| self.is_of(&Subject::of(cursor)))
    }

    pub fn is_busy(&self) -> bool {
        self.layout.is_some()
    }

    /// Works towards the cursor's scene. When a new scene arrives, returns what it replaces.
    pub fn update(&mut self, ctx: &egui::Context, cursor: &Cursor) -> Option<Option<Shown>> {
        let wanted = Subject::of(cursor);
        // A long layout of a DAG that the user has left is not waited for.
        self.layout.take_if(|(subject, _)| !subject.is_same_dag(&wanted));
        let is_new = self.layout.is_none();
        if is_new {
            if self.is_of(&wanted) {
                return None;
            }
            let (trace, request) = (Arc::clone(cursor.trace()), wanted.request.clone());
            let mut composer = std::mem::take(&mut self.composer);
            let lay_out = move |_: &Monitor| {
                let scene = composer.scene(&trace, &request);
                Ok((composer, scene))
            };
            self.layout = Some((wanted.clone(), Worker::spawn(ctx, Monitor::default(), lay_out)));
        }
        let (_, worker) = self.layout.as_ref()?;
        let result = if is_new { worker.wait(PATIENCE) } else { worker.poll() }?;
        let (subject, _) = self.layout.take()?;
        if subject != wanted {
            ctx.request_repaint();
        }
        let scene = result.and_then(|(composer, scene)| {
            self.composer = composer;
            scene.map(Arc::new)
        });
        Some(self.shown.replace(Shown { subject, scene }))
    }

    fn is_of(&self, subject: &Subject) -> bool {
        self.shown.as_ref().is_some_and(|shown| shown.subject == *subject)
    }
}

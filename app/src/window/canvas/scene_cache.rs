//! Keeps a scene of the cursor's DAG, laid out off the UI thread.
//!
//! One layout runs at a time, for the newest request, so holding a key down queues nothing. The
//! last scene stays on screen until the next is ready.

use std::sync::Arc;

use dagscope_core::{Error, Monitor};
use dagscope_picture::{Composer, Request, Scene};

use crate::window::model::cursor::Cursor;
use crate::window::model::memo::MAX_WAIT;
use crate::window::model::worker::Worker;

/// What a scene is of.
#[derive(Clone, PartialEq)]
pub struct SceneKey {
    pub trace: u64,
    /// The DAG's name which, unlike its index, outlasts a reload.
    pub title: String,
    pub request: Request,
}

impl SceneKey {
    fn of(cursor: &Cursor) -> Self {
        Self {
            trace: cursor.key().trace,
            title: cursor.recording().readable_title(),
            request: cursor.request(),
        }
    }

    /// Whether both are of one DAG, in one run or in two.
    pub fn is_same_dag(&self, other: &Self) -> bool {
        self.title == other.title
            && (self.trace != other.trace || self.request.dag == other.request.dag)
    }
}

pub struct BuiltScene {
    pub key: SceneKey,
    pub scene: Result<Arc<Scene>, Error>,
}

type LayoutWorker = Worker<(Composer, Result<Scene, Error>)>;

#[derive(Default)]
pub struct SceneCache {
    /// Lent to the worker while it runs.
    composer: Composer,
    layout: Option<(SceneKey, LayoutWorker)>,
    pub shown: Option<BuiltScene>,
}

impl SceneCache {
    /// The scene, unless it lags behind the cursor.
    pub fn scene_of(&self, cursor: &Cursor) -> Option<&Arc<Scene>> {
        let shown = self.shown.as_ref().filter(|shown| shown.key == SceneKey::of(cursor))?;
        shown.scene.as_ref().ok()
    }

    pub fn is_busy(&self) -> bool {
        self.layout.is_some()
    }

    /// Works towards the cursor's scene. When a new scene arrives, returns what it replaces.
    pub fn update(&mut self, ctx: &egui::Context, cursor: &Cursor) -> Option<Option<BuiltScene>> {
        let wanted = SceneKey::of(cursor);
        // A long layout of a DAG that the user has left is not waited for.
        self.layout.take_if(|(key, _)| !key.is_same_dag(&wanted));
        let is_new = self.layout.is_none();
        if is_new {
            if self.shown.as_ref().is_some_and(|shown| shown.key == wanted) {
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
        let result = if is_new { worker.wait(MAX_WAIT) } else { worker.poll() }?;
        let (key, _) = self.layout.take()?;
        if key != wanted {
            ctx.request_repaint();
        }
        let scene = result.and_then(|(composer, scene)| {
            self.composer = composer;
            scene.map(Arc::new)
        });
        Some(self.shown.replace(BuiltScene { key, scene }))
    }
}

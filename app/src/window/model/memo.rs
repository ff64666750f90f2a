//! An answer that is worked out off the UI thread, once for each question.

use std::time::Duration;

use dagscope_core::{Error, Monitor, Progress};

use super::document::PROGRESS_INTERVAL;
use super::worker::Worker;

/// A quick answer is waited for, so that it appears in the frame that asked.
pub const MAX_WAIT: Duration = Duration::from_millis(10);

pub struct Memo<K, V> {
    question: Option<K>,
    worker: Option<Worker<V>>,
    answer: Option<Result<V, Error>>,
}

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self { question: None, worker: None, answer: None }
    }
}

impl<K: PartialEq, V: Send + 'static> Memo<K, V> {
    /// The answer to `question`, or `None` while `work` is still finding it.
    pub fn ask(
        &mut self,
        ctx: &egui::Context,
        question: K,
        work: impl FnOnce(&Monitor) -> Result<V, Error> + Send + 'static,
    ) -> Option<&Result<V, Error>> {
        if self.question.as_ref() == Some(&question) {
            if let Some(answer) = self.worker.as_ref().and_then(Worker::poll) {
                self.answer = Some(answer);
                self.worker = None;
            }
            return self.answer.as_ref();
        }
        self.question = None;
        self.answer = None;
        // Not all work can be cancelled, and typing asks a question for each key, so one at a time.
        if let Some(outdated) = &self.worker {
            outdated.monitor().cancel();
            let _outdated_answer = outdated.poll()?;
        }
        let worker = Worker::spawn(ctx, Monitor::default(), work);
        self.answer = worker.wait(MAX_WAIT);
        self.worker = if self.answer.is_none() { Some(worker) } else { None };
        self.question = Some(question);
        self.answer.as_ref()
    }

    /// How far the work has come. The window is woken to ask again.
    pub fn progress(&self, ctx: &egui::Context) -> Progress {
        ctx.request_repaint_after(PROGRESS_INTERVAL);
        self.worker.as_ref().map(|worker| worker.monitor().progress()).unwrap_or_default()
    }

    pub fn cancel(&self) {
        self.worker.iter().for_each(|worker| worker.monitor().cancel());
    }

    /// The answer to the last question, if there is one.
    pub fn value(&self) -> Option<&V> {
        self.answer.as_ref()?.as_ref().ok()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::channel;

    use super::*;

    #[test]
    fn questions_asked_meanwhile_are_skipped_for_the_last() {
        let (ctx, mut memo) = (egui::Context::default(), Memo::default());
        let (release, held) = channel::<()>();
        assert!(memo.ask(&ctx, 1, move |_| Ok(held.recv().map_or(1, |()| 0))).is_none());
        assert!(memo.ask(&ctx, 2, |_| Ok(2)).is_none());
        drop(release);
        while memo.ask(&ctx, 3, |_| Ok(3)).is_none() {
            std::thread::yield_now();
        }
        assert_eq!(memo.value(), Some(&3));
    }
}

//! One input: loading it off the UI thread, and loading it again when its files are saved.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use dagscope_core::internal::engine_that_ran;
use dagscope_core::{Error, Input, Monitor, Options, Progress};
use dagscope_trace::{Engine, FileKind, FileRole, Trace};

use super::run_lines::{RunLines, input_ir};
use super::watch::Watch;
use super::worker::Worker;

/// How often a run in progress is asked for news.
pub const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

/// What a run has produced.
pub enum Loaded {
    Partial(Trace),
    Whole(Trace),
}

pub struct Document {
    input: Input,
    options: Options,
    run: Option<(Worker<Trace>, Instant)>,
    watch: Option<Watch>,
    /// The files that the runs since the last good one read, beside the input.
    dependencies: BTreeSet<(PathBuf, FileKind)>,
    /// Why the last run gave no trace.
    pub error: Option<Error>,
    /// Why saves will not be noticed.
    pub watch_error: Option<String>,
    /// How many runs have given a whole trace, and how long the last one took.
    pub loads: usize,
    pub load_time: Duration,
    /// Whether the user stopped the last run.
    pub cancelled: bool,
    pub run_lines: RunLines,
    /// Whether something other than the choice of a line has changed since they were tried.
    run_lines_are_stale: bool,
}

impl Document {
    pub fn open(ctx: &egui::Context, input: Input, options: Options) -> Self {
        let mut document = Self {
            input,
            options,
            run: None,
            watch: None,
            dependencies: BTreeSet::new(),
            error: None,
            watch_error: None,
            loads: 0,
            load_time: Duration::ZERO,
            cancelled: false,
            run_lines: RunLines::default(),
            run_lines_are_stale: true,
        };
        document.start(ctx);
        document
    }

    pub fn input(&self) -> &Input {
        &self.input
    }

    pub fn options(&self) -> &Options {
        &self.options
    }

    pub fn path(&self) -> Option<&Path> {
        match &self.input {
            Input::File(path) => Some(path),
            _ => None,
        }
    }

    /// Whether a compiler has to turn the input into IR.
    pub fn is_source(&self) -> bool {
        self.path().and_then(dagscope_llvm::SourceKind::of).is_some()
    }

    /// The input's name without its folder.
    pub fn name(&self) -> String {
        let file = self.path().and_then(Path::file_name);
        file.map_or_else(|| self.input.name(), |name| name.to_string_lossy().into_owned())
    }

    pub fn can_reload(&self) -> bool {
        self.input != Input::Stdin
    }

    pub fn reload(&mut self, ctx: &egui::Context) {
        if self.can_reload() {
            self.run_lines_are_stale = true;
            self.start(ctx);
        }
    }

    /// `None` compiles the file as it is.
    pub fn choose_run_line(&mut self, ctx: &egui::Context, index: Option<usize>) {
        self.options.llc.run_line = index;
        self.options.llc.ignore_run_lines = index.is_none();
        self.start(ctx);
    }

    pub fn set_options(&mut self, ctx: &egui::Context, options: Options) {
        self.options = options;
        self.reload(ctx);
    }

    pub fn add_llc_flags(&mut self, ctx: &egui::Context, flags: Vec<String>) {
        self.options.llc.flags.extend(flags);
        self.reload(ctx);
    }

    /// Ends the run early. It still gives every step so far.
    pub fn cancel(&mut self) {
        if let Some((worker, _)) = &self.run {
            worker.monitor().cancel();
            self.cancelled = true;
        }
    }

    /// What the run in progress is doing, and for how long it has run.
    pub fn progress(&self) -> Option<(Progress, Duration)> {
        self.run.as_ref().map(|(worker, start)| (worker.monitor().progress(), start.elapsed()))
    }

    /// Notices saves, and hands over what the run has produced since the last call.
    pub fn poll(&mut self, ctx: &egui::Context) -> Option<Loaded> {
        if self.watch.as_ref().is_some_and(Watch::take_change) {
            self.reload(ctx);
        }
        let Some((worker, start)) = &self.run else {
            self.run_lines.poll(ctx);
            return None;
        };
        let Some(result) = worker.poll() else {
            ctx.request_repaint_after(PROGRESS_INTERVAL);
            return worker.monitor().take_partial().map(Loaded::Partial);
        };
        self.load_time = start.elapsed();
        // A run that failed may have stopped before it came to some of them.
        if result.as_ref().is_ok_and(|trace| !trace.recordings.is_empty()) {
            self.dependencies.clear();
        }
        self.dependencies.extend(worker.monitor().dependencies());
        self.run = None;
        self.error = result.as_ref().err().cloned();
        if let Ok(trace) = &result {
            self.loads += 1;
            self.note_files(trace);
            // A saved trace is of one compile, and one that was stopped asks for no more.
            if engine_that_ran(&self.input, trace) != Some(Engine::Llc) || self.cancelled {
                self.run_lines = RunLines::default();
            } else {
                let is_stale = std::mem::take(&mut self.run_lines_are_stale);
                self.run_lines.note_run(trace, &self.options, is_stale);
                self.run_lines.poll(ctx);
            }
        }
        self.watch_files(ctx);
        result.ok().map(Loaded::Whole)
    }

    fn start(&mut self, ctx: &egui::Context) {
        self.run = None;
        self.cancelled = false;
        // Watching first, so that a save during the run is not missed.
        self.watch_files(ctx);
        let (input, options) = (self.input.clone(), self.options.clone());
        let open = move |monitor: &Monitor| dagscope_core::open(&input, &options, monitor);
        self.run = Some((Worker::spawn(ctx, Monitor::streaming(), open), Instant::now()));
    }

    fn note_files(&mut self, trace: &Trace) {
        // Standard input cannot be read twice, but the IR that came through it is in the trace.
        if let (Input::Stdin, Some(ir)) = (&self.input, input_ir(trace)) {
            self.input = Input::text(self.input.name(), &ir.text);
        }
        let is_data = |role: FileRole| matches!(role, FileRole::Target | FileRole::Rules);
        let data = trace.files.iter().filter(|file| is_data(file.role));
        let paths = data.map(|file| PathBuf::from(&*file.name)).filter(|path| path.is_file());
        self.dependencies.extend(paths.map(|path| (path, FileKind::Text)));
    }

    fn watch_files(&mut self, ctx: &egui::Context) {
        let mut texts = Vec::from_iter(self.path().map(Path::to_owned));
        texts.extend(self.options.builtin.rules.iter().chain(&self.options.meanings).cloned());
        // A target, or the place of an error, need not be a file.
        let blamed = self.error.iter().flat_map(Error::diagnostics);
        let blamed = blamed.filter_map(|diagnostic| Some(&*diagnostic.location.as_ref()?.file));
        let names = blamed.chain(self.options.builtin.target.as_deref());
        texts.extend(names.map(PathBuf::from).filter(|file| file.is_file()));

        let mut files = Vec::from_iter(self.dependencies.iter().cloned());
        files.extend(texts.into_iter().map(|file| (file, FileKind::Text)));
        // A pipe's writer counts as a change, yet what it wrote cannot be read again.
        files.retain(|(file, _)| file.is_file() || !file.exists());

        let watched = match &mut self.watch {
            Some(watch) => watch.set(&files),
            None => Watch::new(ctx).and_then(|watch| self.watch.insert(watch).set(&files)),
        };
        self.watch_error = watched.err().map(|error| error.to_string());
    }
}

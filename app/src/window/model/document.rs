//! One input: loading it off the UI thread, and loading it again when its files are saved.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use dagscope_core::{Error, Input, Monitor, Options, Progress};
use dagscope_trace::{Engine, FileRole, Trace};

use super::run_lines::RunLines;
use super::watch::{PROGRAM_QUIET, TEXT_QUIET, Watch};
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
    /// The files that the last good run read, beside the input.
    dependencies: Vec<(PathBuf, Duration)>,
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
            dependencies: Vec::new(),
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
        (self.options.llc.run_line, self.options.llc.ignore_run_lines) = (index, index.is_none());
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
        if self.watch.as_ref().is_some_and(|watch| watch.take_change(ctx)) {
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
        self.run = None;
        self.error = result.as_ref().err().cloned();
        if let Ok(trace) = &result {
            self.loads += 1;
            self.note_files(trace);
            // A saved trace is of one compile, and one that was stopped asks for no more.
            if !self.has_run_llc(trace) || self.cancelled {
                self.run_lines = RunLines::default();
            } else {
                let is_stale = std::mem::take(&mut self.run_lines_are_stale);
                self.run_lines.take_in(trace, &self.options, is_stale);
                self.run_lines.poll(ctx);
            }
        }
        self.watch_files(ctx);
        result.ok().map(Loaded::Whole)
    }

    fn start(&mut self, ctx: &egui::Context) {
        (self.run, self.cancelled) = (None, false);
        // Watching first, so that a save during the run is not missed.
        self.watch_files(ctx);
        let (input, options) = (self.input.clone(), self.options.clone());
        let open = move |monitor: &Monitor| dagscope_core::open(&input, &options, monitor);
        self.run = Some((Worker::spawn(ctx, Monitor::streaming(), open), Instant::now()));
    }

    /// Whether llc made this trace from the input just now, which it did not for a saved one.
    fn has_run_llc(&self, trace: &Trace) -> bool {
        trace.source.engine == Engine::Llc && trace.file(&self.input.name()).is_some()
    }

    fn note_files(&mut self, trace: &Trace) {
        // Standard input cannot be read twice, but the IR that came through it is in the trace.
        let ir = trace.file_with_role(FileRole::Test).or(trace.file_with_role(FileRole::Ir));
        if let (Input::Stdin, Some(ir)) = (&self.input, ir) {
            self.input = Input::text(self.input.name(), &ir.text);
        }
        let read = trace
            .files
            .iter()
            .filter(|file| matches!(file.role, FileRole::Target | FileRole::Rules));
        let mut files: Vec<_> = read.map(|file| (PathBuf::from(&*file.name), TEXT_QUIET)).collect();
        if trace.source.engine == Engine::Llc {
            files.extend(
                trace.source.command().first().and_then(program).map(|llc| (llc, PROGRAM_QUIET)),
            );
        }
        files.retain(|(file, _)| file.is_file());
        self.dependencies = files;
    }

    fn watch_files(&mut self, ctx: &egui::Context) {
        let builtin = &self.options.builtin;
        let target = builtin.target.iter().map(PathBuf::from);
        let blamed = self.error.iter().flat_map(Error::diagnostics);
        let blamed = blamed
            .filter_map(|diagnostic| Some(PathBuf::from(&*diagnostic.location.as_ref()?.file)));
        let named =
            self.path().map(Path::to_owned).into_iter().chain(builtin.rules.iter().cloned());
        let mut files = self.dependencies.clone();
        files.extend(
            named
                .chain(target.chain(blamed).filter(|file| file.is_file()))
                .map(|file| (file, TEXT_QUIET)),
        );
        files.extend(
            self.options.llc.path.iter().filter_map(program).map(|llc| (llc, PROGRAM_QUIET)),
        );
        // A pipe's writer counts as a change, yet what it wrote cannot be read again.
        files.retain(|(file, _)| file.is_file() || !file.exists());

        let watched = match &mut self.watch {
            Some(watch) => watch.set(&files),
            None => Watch::new(ctx).and_then(|watch| self.watch.insert(watch).set(&files)),
        };
        self.watch_error = watched.err().map(|error| error.to_string());
    }
}

/// The file that running `name` would start.
pub fn program(name: impl AsRef<Path>) -> Option<PathBuf> {
    let name = name.as_ref();
    if name.components().count() > 1 {
        return Some(name.to_owned());
    }
    let path = std::env::var_os("PATH")?;
    std::env::split_paths(&path).map(|folder| folder.join(name)).find(|file| file.is_file())
}

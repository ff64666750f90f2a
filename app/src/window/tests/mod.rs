//! The window driven as a user would drive it, with no display. The harness also fails on a
//! missing glyph and on a control with no accessible name.

mod changes;
mod exporting;
mod jumping;
mod opening;
mod passes;
mod questions;
mod reloading;
mod sources;
mod stepping;
mod values;
mod verdicts;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use dagscope_core::{EngineChoice, Input};
use dagscope_trace::DagStage;
use egui::{Event, Key, Modifiers};
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use tempfile::TempDir;

use super::App;
use super::action::Action;
use super::command::Command;
use super::model::cursor::Cursor;
use super::model::settings::Settings;
use crate::window::Launch;

/// Only a hang takes this long, however busy the machine.
const PATIENCE: Duration = Duration::from_secs(60);

const GLUE_CYCLE: &str = include_str!("../../../sample_inputs/avr-glue-cycle.ll");

const TWO_FUNCTIONS: &str = "\
define i32 @first(i32 %a) {
  ret i32 %a
}
define i32 @_Z5scalexi(i64 %wide, i32 %x) {
  %m = mul i32 %x, 8
  %s = add i64 %wide, 5000000000
  %h = lshr i64 %s, 32
  %t = trunc i64 %h to i32
  %r = xor i32 %m, %t
  ret i32 %r
}
";

struct Window {
    harness: Harness<'static, App>,
    folder: TempDir,
}

impl Window {
    fn launch(folder: TempDir, mut launch: Launch) -> Self {
        if launch.options.llc.path.is_none() {
            launch.options.engine = EngineChoice::Builtin;
        }
        let data = folder.path().join("data");
        let harness = Harness::builder().with_size([1280.0, 720.0]).build_eframe(|creation| {
            App::new(&creation.egui_ctx, Settings::default(), launch, data)
        });
        Self { harness, folder }
    }

    fn empty() -> Self {
        Self::launch(TempDir::new().unwrap(), Launch::default())
    }

    /// On a file `input.ll` with this text, once its picture is there.
    fn on(text: &str) -> Self {
        Self::on_with(text, Launch::default())
    }

    fn on_with(text: &str, mut launch: Launch) -> Self {
        let folder = TempDir::new().unwrap();
        let path = folder.path().join("input.ll");
        std::fs::write(&path, text).unwrap();
        launch.input = Some(Input::File(path));
        let mut window = Self::launch(folder, launch);
        window.settle();
        window
    }

    fn on_llc(text: &str) -> Self {
        let mut launch = Launch::default();
        launch.options.llc.path = Some("llc-22".into());
        Self::on_with(text, launch)
    }

    /// On the second of [`TWO_FUNCTIONS`], as it was built.
    fn on_second_function() -> Self {
        let mut window = Self::on(TWO_FUNCTIONS);
        window.press(Key::PageDown);
        window
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn cursor(&self) -> &Cursor {
        self.harness.state().cursor().unwrap()
    }

    fn step(&self) -> usize {
        self.cursor().step_index()
    }

    fn stage(&self) -> DagStage {
        self.cursor().stage().in_dag().unwrap()
    }

    fn selected_opcode(&self) -> Option<&str> {
        Some(self.cursor().node(self.cursor().selection()?)?.opcode())
    }

    fn until(&mut self, what: &str, is_done: impl Fn(&Self) -> bool) {
        let start = Instant::now();
        self.harness.step();
        while !is_done(self) {
            assert!(start.elapsed() < PATIENCE, "gave up waiting for {what}");
            std::thread::sleep(Duration::from_millis(25));
            self.harness.step();
        }
    }

    /// Runs until the picture has caught up and has stopped gliding.
    fn settle(&mut self) {
        self.until("the picture", |window| window.harness.state().shows_run(1));
        self.harness.run_steps(2);
    }

    fn shows(&self, text: &str) -> bool {
        self.harness.query_all_by_label_contains(text).next().is_some()
    }

    fn wait_for(&mut self, text: &str) {
        self.until(text, |window| window.shows(text));
        self.harness.step();
    }

    fn click(&mut self, label: &str) {
        self.wait_for(label);
        self.harness.get_all_by_label_contains(label).next().unwrap().click_accesskit();
        self.harness.run_steps(3);
    }

    fn press(&mut self, key: Key) {
        self.chord(Modifiers::NONE, key);
    }

    fn chord(&mut self, modifiers: Modifiers, key: Key) {
        self.harness.key_press_modifiers(modifiers, key);
        self.harness.run_steps(3);
    }

    fn type_text(&mut self, text: &str) {
        self.harness.event(Event::Text(text.to_owned()));
        self.harness.run_steps(2);
    }

    fn act(&mut self, action: Action) {
        let ctx = self.harness.ctx.clone();
        self.harness.state_mut().apply(&ctx, action);
        self.harness.run_steps(2);
    }

    fn run(&mut self, command: Command) {
        self.act(Action::Run(command));
    }

    /// Selects the one node whose line matches, by the search field.
    fn find(&mut self, pattern: &str) {
        self.press(Key::Slash);
        self.type_text(pattern);
        self.wait_for("1 found");
        self.press(Key::Enter);
        self.settle();
    }
}

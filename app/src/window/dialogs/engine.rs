//! Which engine lowers the IR, and its settings. Nothing runs until they are applied.

use std::path::PathBuf;

use dagscope_core::internal::asked_engine;
use dagscope_core::{BuiltinOptions, EngineChoice, Options};
use dagscope_llvm::RunLine;
use dagscope_trace::{Engine, Trace};
use egui::{ComboBox, ScrollArea, Ui};

use super::form::{Purpose, confirm, field, hint, text_input, typed_path};
use crate::window::action::{Action, Actions};
use crate::window::model::run_lines::input_ir;
use crate::window::panels::diagnostics::target_menu;
use crate::window::ui::theme::Colors;
use crate::window::ui::widgets;

/// The flags that have a field of their own: its label, the flag and an example.
const NAMED_FLAGS: [(&str, &str, &str); 3] = [
    ("Triple", "-mtriple=", "as the file says, or such as riscv32"),
    ("CPU", "-mcpu=", "as the file says, or such as atmega328p"),
    ("Features", "-mattr=", "as the file says, or such as +m,-c"),
];
const UNSET: &str = "as the file says";
/// The room beside a text input for its menu of suggestions.
const MENU_ROOM: f32 = 86.0;

pub struct EngineDialog {
    pub purpose: Purpose,
    options: Options,
    /// Whether the automatic choice last fell on llc.
    auto_is_llc: bool,
    target: String,
    rules: String,
    meanings: String,
    /// `None` unless the input is source.
    compiler: Option<String>,
    llc: String,
    llvm_source: String,
    named: [String; 3],
    flags: String,
    installed: Vec<PathBuf>,
    run_lines: Vec<RunLine>,
}

impl EngineDialog {
    pub fn new(
        purpose: Purpose,
        options: &Options,
        trace: Option<&Trace>,
        is_source: bool,
    ) -> Self {
        let mut flags = options.llc.flags.clone();
        let named = NAMED_FLAGS.map(|(_, flag, _)| {
            let given = flags.extract_if(.., |word| word.starts_with(flag));
            given.map(|word| word[flag.len()..].to_owned()).collect::<Vec<_>>().join(",")
        });
        let listed = |paths: &[PathBuf]| {
            joined(&paths.iter().map(|path| path.display().to_string()).collect::<Vec<String>>())
        };
        let ir = trace.and_then(input_ir);
        let asks_for_llc = is_source || asked_engine(options) == Ok(EngineChoice::Llc);
        Self {
            purpose,
            options: options.clone(),
            auto_is_llc: trace.map_or(asks_for_llc, |trace| trace.source.engine == Engine::Llc),
            target: options.builtin.target.clone().unwrap_or_default(),
            rules: listed(&options.builtin.rules),
            meanings: listed(&options.meanings),
            llc: options.llc.path.clone().unwrap_or_default().display().to_string(),
            llvm_source: options.llc.llvm_source.clone().unwrap_or_default().display().to_string(),
            compiler: is_source.then(|| joined(&options.llc.compiler)),
            named,
            flags: joined(&flags),
            installed: dagscope_llvm::installed(),
            run_lines: ir.map(|ir| dagscope_llvm::run_lines(&ir.text)).unwrap_or_default(),
        }
    }

    pub fn show(&mut self, ui: &mut Ui, actions: &mut Actions) {
        if let Some(compiler) = &mut self.compiler {
            field(ui, "Compiler", |ui| text_input(ui, compiler, "clang -O2, or rustc -O", 0.0));
            hint(ui, "A command such as clang -O2 --target=avr, or a compile_commands.json.");
        }
        field(ui, "Engine", |ui| {
            ui.spacing_mut().item_spacing.x = 2.0;
            for (engine, name) in [
                (EngineChoice::Auto, "Automatic"),
                (EngineChoice::Builtin, "Built-in pipeline"),
                (EngineChoice::Llc, "llc"),
            ] {
                ui.selectable_value(&mut self.options.engine, engine, name);
            }
        });
        ui.separator();
        ScrollArea::vertical().max_height(ui.available_height() - 70.0).show(ui, |ui| {
            if self.uses_llc() { self.llc_fields(ui) } else { self.builtin_fields(ui) }
        });
        let options = self.edited();
        if options.is_none() {
            ui.colored_label(Colors::of(ui).error, "A quote is not closed.");
        }
        let verb = if self.purpose == Purpose::Open { "Apply" } else { "Compare" };
        if confirm(ui, verb, options.is_some())
            && let Some(options) = options
        {
            actions.push(match self.purpose {
                Purpose::Open => Action::SetOptions(Box::new(options)),
                Purpose::Compare => Action::CompareUnder(Box::new(options)),
            });
            ui.close();
        }
    }

    fn uses_llc(&self) -> bool {
        self.options.engine == EngineChoice::Llc
            || (self.options.engine == EngineChoice::Auto && self.auto_is_llc)
    }

    fn builtin_fields(&mut self, ui: &mut Ui) {
        field(ui, "Target", |ui| {
            text_input(ui, &mut self.target, "as the file says, or a .target file", MENU_ROOM);
            ui.menu_button("Built in…", |ui| {
                if let Some(name) = target_menu(ui) {
                    self.target = name.to_owned();
                }
            });
        });
        field(ui, "Rule files", |ui| {
            text_input(ui, &mut self.rules, "tried before the built-in rules", 0.0)
        });
        ui.add_space(2.0);
        widgets::caption(ui, "Switches");
        let settings = &mut self.options.builtin.switches;
        for switch in dagscope_builtin::switches() {
            let was = settings
                .iter()
                .rfind(|(name, _)| name == switch.name)
                .map(|(_, value)| value.clone());
            let mut chosen = was.as_deref();
            ui.scope(|ui| {
                ui.spacing_mut().item_spacing.y = 3.0;
                field(ui, switch.name, |ui| {
                    ui.spacing_mut().item_spacing.x = 2.0;
                    ui.selectable_value(&mut chosen, None, "unset").on_hover_text(format!(
                        "As the file says, else {}.",
                        switch.default_value()
                    ));
                    for value in switch.values {
                        ui.selectable_value(&mut chosen, Some(value.name), value.name)
                            .on_hover_text(value.description);
                    }
                });
                let value = switch.values.iter().find(|value| Some(value.name) == chosen);
                hint(ui, value.map_or(switch.description, |value| value.description));
            });
            if chosen != was.as_deref() {
                settings.retain(|(name, _)| name != switch.name);
                settings.extend(chosen.map(|value| (switch.name.to_owned(), value.to_owned())));
            }
        }
    }

    fn llc_fields(&mut self, ui: &mut Ui) {
        field(ui, "llc", |ui| {
            text_input(ui, &mut self.llc, "the best on PATH", MENU_ROOM);
            ui.add_enabled_ui(!self.installed.is_empty(), |ui| {
                ui.menu_button("Installed…", |ui| {
                    for path in self.installed.iter().map(|path| path.display().to_string()) {
                        if ui.button(&path).clicked() {
                            self.llc = path;
                        }
                    }
                });
            });
        });
        field(ui, "LLVM source", |ui| {
            text_input(ui, &mut self.llvm_source, "that of llc's build tree", 0.0)
        });
        // The open run's line is chosen in the top bar.
        if self.purpose == Purpose::Compare && !self.run_lines.is_empty() {
            field(ui, "RUN line", |ui| self.run_line_chooser(ui));
        }
        for ((label, _, example), value) in NAMED_FLAGS.into_iter().zip(&mut self.named) {
            field(ui, label, |ui| text_input(ui, value, example, 0.0));
        }
        field(ui, "Other flags", |ui| {
            text_input(ui, &mut self.flags, "such as -O1 -fast-isel=false", 0.0)
        });
        hint(ui, "These replace the RUN line's flags of the same name. No shell runs them.");
        field(ui, "Meanings", |ui| {
            text_input(
                ui,
                &mut self.meanings,
                "files that say what your target's nodes compute",
                0.0,
            )
        });
    }

    fn run_line_chooser(&mut self, ui: &mut Ui) {
        let chosen = &mut self.options.llc.run_line;
        let text = self.run_lines.get(chosen.unwrap_or(0)).map_or(UNSET.into(), RunLine::to_string);
        let chooser = ComboBox::from_id_salt("run line").width(ui.available_width()).truncate();
        chooser.selected_text(text).show_ui(ui, |ui| {
            for (index, line) in self.run_lines.iter().enumerate() {
                ui.selectable_value(chosen, Some(index), line.to_string());
            }
        });
    }

    /// The options as edited, without those of the engine that is not used, which would imply it.
    fn edited(&self) -> Option<Options> {
        let mut options = self.options.clone();
        let given =
            |text: &str| Some(typed_path(text.trim())).filter(|path| !path.as_os_str().is_empty());
        if let Some(compiler) = &self.compiler {
            let expanded = |word: &String| typed_path(word).display().to_string();
            options.llc.compiler = shlex::split(compiler)?.iter().map(expanded).collect();
        }
        if self.uses_llc() {
            options.llc.llvm_source = given(&self.llvm_source);
            let named =
                NAMED_FLAGS.iter().zip(&self.named).filter(|(_, value)| !value.trim().is_empty());
            options.llc.flags =
                named.map(|((_, flag, _), value)| format!("{flag}{}", value.trim())).collect();
            options.llc.flags.extend(shlex::split(&self.flags)?);
            options.llc.path = given(&self.llc);
            options.llc.ignore_run_lines &= options.llc.run_line.is_none();
            options.meanings =
                shlex::split(&self.meanings)?.iter().map(|path| typed_path(path)).collect();
            options.builtin = BuiltinOptions::default();
        } else {
            options.builtin.target = given(&self.target).map(|target| target.display().to_string());
            options.builtin.rules =
                shlex::split(&self.rules)?.iter().map(|path| typed_path(path)).collect();
            options.llc.path = None;
            options.llc.flags.clear();
        }
        Some(options)
    }
}

/// shlex would quote every flag that has a `=`.
fn joined(words: &[String]) -> String {
    let is_plain = |word: &str| shlex::split(word).is_some_and(|split| split == [word]);
    let quoted = words.iter().map(|word| {
        if is_plain(word) { word.into() } else { shlex::try_quote(word).unwrap_or_default() }
    });
    quoted.collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flags_survive_the_fields() {
        let mut options = Options::default();
        options.llc.flags = ["-mtriple=avr", "-mattr=+mul", "-O1", "-fast-isel=false", "-x=a b"]
            .map(String::from)
            .to_vec();
        let dialog = EngineDialog::new(Purpose::Open, &options, None, false);
        assert_eq!(dialog.flags, "-O1 -fast-isel=false '-x=a b'");
        assert_eq!(dialog.named, ["avr", "", "+mul"]);
        assert_eq!(dialog.edited(), Some(options));
    }
}

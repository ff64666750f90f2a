//! Every command, DAG and sample, by typing part of its name.

use dagscope_trace::demangled;
use egui::{Key, Modifiers, Ui, vec2};

use crate::samples::Sample;
use crate::window::action::{Action, Actions};
use crate::window::command::Command;
use crate::window::model::cursor::Cursor;
use crate::window::ui::list::{self, List};
use crate::window::ui::theme::{self, Colors};
use crate::window::ui::widgets::{self, INSET};

const ROW_HEIGHT: f32 = 26.0;
const ROWS: usize = 12;

struct Choice {
    label: String,
    hint: String,
    action: Action,
    /// A command that cannot run now is listed last, so that it can be discovered.
    enabled: bool,
}

#[derive(Default)]
pub struct Palette {
    text: String,
    /// What matches the text; `None` when that has changed.
    choices: Option<Vec<Choice>>,
    current: usize,
    list: List,
}

impl Palette {
    pub fn show(&mut self, ui: &mut Ui, cursor: Option<&Cursor>, actions: &mut Actions) {
        let [up, down, enter] = [Key::ArrowUp, Key::ArrowDown, Key::Enter]
            .map(|key| ui.input_mut(|input| input.consume_key(Modifiers::NONE, key)));
        let field = widgets::search_field(
            ui,
            &mut self.text,
            "Type a command, a function or a step number",
        );
        field.request_focus();
        if field.changed() {
            (self.choices, self.current) = (None, 0);
        }
        let choices =
            self.choices.get_or_insert_with(|| choices(ui.ctx(), &self.text, cursor, actions));
        if choices.is_empty() {
            widgets::note(ui, "Nothing matches.");
            return;
        }
        self.current =
            (self.current + choices.len() + usize::from(down) - usize::from(up)) % choices.len();
        self.list.follow(Some(self.current));

        let mut chosen = enter.then_some(self.current);
        ui.allocate_ui(
            vec2(ui.available_width(), choices.len().min(ROWS) as f32 * ROW_HEIGHT),
            |ui| {
                self.list.show(ui, "choices", choices.len(), ROW_HEIGHT, |ui, index, place| {
                    let (choice, colors) = (&choices[index], Colors::of(ui));
                    if list::row(ui, index, place, index == self.current, &choice.label).clicked() {
                        chosen = Some(index);
                    }
                    let room = widgets::paint_right(
                        ui,
                        place.shrink2(vec2(INSET, 0.0)),
                        &choice.hint,
                        theme::small(),
                        colors.weak,
                    );
                    widgets::paint_left(
                        ui,
                        room,
                        &choice.label,
                        theme::body(),
                        if choice.enabled { colors.text } else { colors.weak },
                    );
                });
            },
        );
        if let Some(index) = chosen.filter(|index| choices[*index].enabled) {
            actions.push(choices[index].action.clone());
            ui.close();
        }
    }
}

fn choices(
    ctx: &egui::Context,
    text: &str,
    cursor: Option<&Cursor>,
    actions: &Actions,
) -> Vec<Choice> {
    let choice = |label: String, hint: &str, action| Choice {
        label,
        hint: hint.to_owned(),
        enabled: !matches!(action, Action::Run(command) if !actions.state(command).enabled),
        action,
    };
    let commands = Command::all().filter(|command| *command != Command::Palette);
    let mut all: Vec<Choice> = commands
        .map(|command| {
            choice(command.label().to_owned(), &command.keys_text(ctx), Action::Run(command))
        })
        .collect();
    if let Some(cursor) = cursor {
        let step = text.trim().parse().ok().filter(|step| *step <= cursor.last_step());
        all.splice(
            0..0,
            step.map(|step| choice(format!("Go to step {step}"), "step", Action::Seek(step))),
        );
        all.extend(cursor.recording().stages().iter().map(|span| {
            choice(
                format!("Go to the end of {}", span.stage),
                "stage",
                Action::Seek(span.steps.end.saturating_sub(1)),
            )
        }));
        all.extend(cursor.trace().recordings.iter().enumerate().map(|(dag, recording)| {
            choice(
                format!("Go to {} {}", demangled(&recording.function), recording.block),
                "DAG",
                Action::ShowDag(dag),
            )
        }));
    }
    all.extend(Sample::all().map(|sample| {
        choice(format!("Open {}", sample.name), "sample", Action::OpenSample(sample))
    }));

    let text = text.to_lowercase();
    all.retain(|choice| {
        let label = choice.label.to_lowercase();
        text.split_whitespace().all(|word| label.contains(word))
    });
    all.sort_by_key(|choice| !choice.enabled);
    all
}

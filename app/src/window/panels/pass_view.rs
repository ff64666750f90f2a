//! One pass, and the history of the line that is being followed.

use dagscope_passes::{LinkKind, Selected, input_line};
use dagscope_trace::{FileRole, PassPlace, StageKind};
use egui::{Color32, RichText, Ui};

use super::diagnostics::location_link;
use super::step_view::section;
use crate::window::action::{Action, Actions};
use crate::window::command::Command;
use crate::window::model::cursor::Cursor;
use crate::window::model::pass_cursor::{PassCursor, PassTarget};
use crate::window::model::settings::Pane;
use crate::window::panes::without_debug_info;
use crate::window::ui::theme::Colors;
use crate::window::ui::widgets;

pub fn show(ui: &mut Ui, at: &PassCursor, cursor: &Cursor, actions: &mut Actions) {
    let (colors, Some(run)) = (Colors::of(ui), at.passes.runs.get(at.run)) else { return };
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing = egui::vec2(4.0, 2.0);
        widgets::caption(ui, "Pass ");
        match (run.is_unfinished, cursor.trace().failure.is_some()) {
            (true, true) => drop(widgets::badge(ui, "did not finish", colors.error)),
            (true, false) => drop(widgets::badge(ui, "still running", colors.changed)),
            _ if at.passes.is_inferred => {
                widgets::badge(ui, "from a dump", colors.changed).on_hover_text(
                    "A change may be the work of an earlier pass that the text does not show.",
                );
            }
            _ => {}
        }
    });
    widgets::title(ui, &run.name);
    widgets::prose(ui, &run.title);
    if run.is_unfinished {
        widgets::note(
            ui,
            if run.code.is_some() {
                "This is the code as it left it."
            } else {
                "This is the code that went in."
            },
        );
    } else if !run.changed && at.passes.code_before(at.run).is_some() {
        widgets::note(ui, "It changes nothing.");
    }
    if matches!(run.kind, StageKind::Build | StageKind::Select)
        && actions.state(Command::Passes).enabled
    {
        actions.on_click(&ui.button("Show the graphs"), || Action::Run(Command::Passes));
    }
    if !run.remarks.is_empty() {
        section(ui, "It says");
        widgets::folded_rows(ui, "remarks", run.remarks.len(), 8, |ui, index| {
            widgets::code_entry(ui, ("", colors.weak), &run.remarks[index], colors.bar);
        });
    }
    match at.chosen {
        Some(line) => history(ui, at, line, cursor, actions),
        None => {
            ui.add_space(10.0);
            ui.label(RichText::new("Click an instruction for its history.").small().weak());
        }
    }
}

fn history(ui: &mut Ui, at: &PassCursor, line: u32, cursor: &Cursor, actions: &mut Actions) {
    let (colors, passes, trace) = (Colors::of(ui), &*at.passes, cursor.trace());
    ui.add_space(6.0);
    section(ui, "History of the instruction");
    let selected = Selected::behind(&at.selected, passes, line);
    let node = selected
        .and_then(|it| Some((it, it.node(trace)?)))
        .and_then(|(it, id)| Some((it, id, trace.recordings[it.dag].last_form(id)?)));
    if let Some(place) = node.and_then(|(.., node)| node.location()?.own()) {
        actions.on_click(&location_link(ui, &place), || Action::ShowSource(place));
    }
    let ir_line = input_line(passes, line).or(node.and_then(|(.., node)| node.ir_line()));
    if let Some((number, ir)) = ir_line.zip(trace.file_with_role(FileRole::Ir)) {
        let key = egui::Id::unique("line of input").with((cursor.key().trace, number));
        let read = || {
            ir.text
                .lines()
                .nth(number.saturating_sub(1) as usize)
                .unwrap_or_default()
                .trim()
                .to_owned()
        };
        let text: String = ui.data_mut(|data| data.get_temp_mut_or_insert_with(key, read).clone());
        let entry = widgets::code_entry(ui, ("In", colors.accent), &text, Color32::TRANSPARENT);
        actions.on_click(&entry, || Action::ShowLine(Pane::Ir, number));
    }
    if let Some((selected, id, node)) = node {
        let recording = &trace.recordings[selected.dag];
        let how = if recording.is_generic() { "" } else { " (inferred)" };
        let link = widgets::link(
            ui,
            &format!("Node {} {} and its steps{how}", node.label(), node.opcode()),
        );
        if link.clicked() {
            let step = recording
                .edits_of(id)
                .rfind(|(_, edit)| edit.after().is_some())
                .map_or(0, |(step, _)| step);
            actions.queue.extend([Action::GoTo { dag: selected.dag, step }, Action::Reveal(id)]);
        }
    }
    widgets::folded_rows(ui, "links", at.links.len(), 24, |ui, index| {
        let link = at.links[index];
        let inferred = if link.is_inferred { " (inferred)" } else { "" };
        ui.add_space(4.0);
        widgets::note(
            ui,
            &format!("`{}` {}{inferred}", passes.runs[link.run].name, link.kind.verb()),
        );
        let ground = match link.kind {
            _ if link.run == at.run => colors.selected,
            LinkKind::Removed => colors.error.gamma_multiply(0.08),
            _ => colors.bar,
        };
        let text = passes.line(link.line).text.trim();
        let entry = widgets::code_entry(
            ui,
            ("", colors.weak),
            &without_debug_info(text).as_deref().unwrap_or(text).replace('\t', " "),
            ground,
        );
        actions.on_click(&entry, || {
            Action::ShowPasses(
                passes.function.clone(),
                PassTarget::Place(PassPlace { run: link.run, line: Some(link.line) }),
            )
        });
    });
}

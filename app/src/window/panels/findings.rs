//! Findings: the one at this step in full, and a line for each of the others.

use dagscope_analysis::query;
use dagscope_trace::{Finding, FindingKind};
use egui::{RichText, Ui};

use super::diagnostics::{code_link, location_link};
use super::why_not;
use crate::window::action::{Action, Actions};
use crate::window::command::Command;
use crate::window::model::cursor::Cursor;
use crate::window::model::pass_cursor::PassTarget;
use crate::window::model::settings::Pane;
use crate::window::ui::icons::Icon;
use crate::window::ui::theme::{self, Colors};
use crate::window::ui::widgets;
use crate::wording;

fn headline(kind: FindingKind) -> &'static str {
    match kind {
        FindingKind::GlueCycle => "Pseudo-cycle",
        FindingKind::Cycle => "Cycle",
        FindingKind::CombinerLoop => "The combiner loops",
        FindingKind::LegalizerLoop => "The legalizer loops",
        FindingKind::CannotSelect => "Cannot select",
        FindingKind::LegalizerAbort => "The legalizer gave up",
        FindingKind::IllegalAfterLegalization => "Illegal after legalization",
        FindingKind::SetccType => "Wrong setcc type",
        FindingKind::CrossClassCopy => "Copy across classes",
        FindingKind::Miscompile => "Miscompile",
        FindingKind::IllFormed => "Ill-formed node",
        FindingKind::MorePoison => "More poison",
        FindingKind::Rejected => "llc refuses the input",
        FindingKind::BadMachineCode => "Bad machine code",
        FindingKind::Crash => "Crash",
        FindingKind::Limit => "Limit reached",
        _ => kind.name(),
    }
}

pub fn card(ui: &mut Ui, cursor: &Cursor, finding: &Finding, actions: &mut Actions) {
    let card = widgets::card(Colors::of(ui).severity(finding.severity));
    card.show(ui, |ui| details(ui, cursor, finding, actions));
}

fn details(ui: &mut Ui, cursor: &Cursor, finding: &Finding, actions: &mut Actions) {
    let color = Colors::of(ui).severity(finding.severity);
    ui.take_available_width();
    ui.horizontal_wrapped(|ui| {
        widgets::icon(ui, Icon::Warning, color);
        ui.label(RichText::new(headline(finding.kind)).font(theme::bold(14.0)).color(color))
            .on_hover_text(format!("{}[{}]", finding.severity.name(), finding.kind.name()));
    });
    widgets::prose(ui, &finding.message);
    if !finding.nodes.is_empty() {
        nodes(ui, finding, actions);
    }
    if let (Some(line), []) = (finding.ir_line, &finding.nodes[..]) {
        let link = widgets::link(ui, &format!("Line {line} of the IR"));
        actions.on_click(&link, || Action::ShowLine(Pane::Ir, line));
    }
    if let Some((pass, place)) = finding.pass.as_ref().and_then(|pass| Some((pass, pass.place?)))
        && actions.state(Command::Passes).on == Some(false)
    {
        let link = widgets::link(ui, &format!("Show the pass {}", pass.name));
        actions.on_click(&link, || {
            Action::ShowPasses(
                finding.function.clone().unwrap_or_default(),
                PassTarget::Place(place),
            )
        });
    }
    // With no node to begin at, the whole trace is searched.
    let key = egui::Id::unique("source of finding").with((cursor.key().trace, &finding.message));
    let source = ui.data_mut(|data| {
        data.get_temp_mut_or_insert_with(key, || query::source_of(cursor.trace(), finding)).clone()
    });
    if let Some(place) = source {
        actions.on_click(&location_link(ui, &place), || Action::ShowSource(place));
    }
    // The step below links to its own code.
    let own = cursor.step().and_then(|step| step.cause.location.as_ref());
    if let Some(location) = finding.location.as_ref().filter(|location| Some(*location) != own) {
        code_link(ui, cursor, location, actions);
    }
    related_steps(ui, cursor, finding, actions);
    let notes = finding.notes.len() - finding.repeated_notes;
    if notes > 0 {
        // The notes of a cycle or a loop spell out what the graph and the period show.
        let few = if finding.cycle.is_empty() && finding.period.is_none() { 4 } else { 0 };
        widgets::folded_rows(ui, "Show the details", notes, few, |ui, index| {
            widgets::note(ui, &finding.notes[index]);
            ui.add_space(2.0);
        });
    }
    let failure = cursor.recording().failure.as_ref();
    if let Some(failure) =
        failure.filter(|failure| failure.node == finding.nodes.first().map(|node| node.id))
    {
        if !failure.remedies.is_empty() {
            why_not::feature_changes(ui, cursor, &failure.remedies, actions);
        }
        let mut named =
            failure.attempts.iter().flat_map(|it| it.matched.iter().chain(&it.stopped_at));
        let step = if named.all(|id| cursor.dag().node(*id).is_some()) {
            cursor.step_index()
        } else {
            cursor.last_step()
        };
        why_not::attempts(
            ui,
            cursor,
            ("Nearest misses", 2),
            &failure.attempts,
            failure.node.map(|node| (step, node)),
            actions,
        );
    }
    ui.horizontal_wrapped(|ui| {
        actions.button(ui, Command::Report, Command::Report.label());
        if actions.state(Command::Reduce).enabled && cursor.finding_on_show() == Some(0) {
            actions.button(ui, Command::Reduce, Command::Reduce.label());
        }
    });
}

fn nodes(ui: &mut Ui, finding: &Finding, actions: &mut Actions) {
    /// The graph shows the rest.
    const LISTED: usize = 8;
    let color = Colors::of(ui).severity(finding.severity);
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing = egui::vec2(4.0, 4.0);
        for node in finding.nodes.iter().take(LISTED) {
            let chip = widgets::chip(ui, None, &format!("{} {}", node.label, node.opcode), color);
            actions.on_click(&chip, || Action::Reveal(node.id));
        }
        if finding.nodes.len() > LISTED {
            ui.weak(format!("and {} more", wording::grouped(finding.nodes.len() - LISTED)));
        }
    });
}

fn related_steps(ui: &mut Ui, cursor: &Cursor, finding: &Finding, actions: &mut Actions) {
    if !finding.related.is_empty() {
        widgets::folded_rows(ui, "related", finding.related.len(), 4, |ui, index| {
            let related = &finding.related[index];
            let link = widgets::link(ui, &format!("Step {} {}", related.step, related.role));
            actions.on_click(&link, || Action::Seek(related.step));
            ui.add_space(2.0);
        });
    }
    if let Some(period) = finding.period.as_ref().filter(|period| !period.is_empty()) {
        widgets::caption(ui, "One period of the loop");
        widgets::folded_rows(ui, "period", period.len(), 6, |ui, offset| {
            let index = period.start + offset;
            let name = cursor.recording().step(index).map_or("", |step| &step.cause.name);
            let entry = widgets::text_entry(
                ui,
                &index.to_string(),
                [name, ""],
                index == cursor.step_index(),
            );
            actions.on_click(&entry, || Action::Seek(index));
        });
    }
}

/// A line for each finding but `except`.
pub fn others(ui: &mut Ui, cursor: &Cursor, except: Option<usize>, actions: &mut Actions) {
    let trace = cursor.trace();
    let listed: Vec<usize> =
        (0..trace.findings.len()).filter(|index| Some(*index) != except).collect();
    if listed.is_empty() {
        return;
    }
    widgets::folded_rows(ui, "findings", listed.len(), 3, |ui, row| {
        let finding = &trace.findings[listed[row]];
        let text = format!("{}{}", headline(finding.kind), whereabouts(cursor, finding));
        let color = Colors::of(ui).severity(finding.severity);
        let chip = widgets::chip(ui, Some(Icon::Warning), &text, color);
        actions
            .on_click(&chip.on_hover_text(&finding.message), || Action::ShowFinding(listed[row]));
        ui.add_space(2.0);
    });
    ui.add_space(4.0);
}

fn whereabouts(cursor: &Cursor, finding: &Finding) -> String {
    let other_dag = finding.dag.filter(|dag| *dag != cursor.dag_index());
    if let Some(recording) = other_dag.and_then(|dag| cursor.trace().recordings.get(dag)) {
        format!(" in {}", recording.readable_title())
    } else if let Some(pass) = finding.pass.as_ref().filter(|_| finding.dag.is_none()) {
        format!(" in {}", pass.name)
    } else if let Some(step) = finding.step {
        format!(" at step {step}")
    } else {
        finding.function.as_ref().map(|name| format!(" in {name}")).unwrap_or_default()
    }
}

//! What the selected node computes: its value, its known bits, and where its lanes come from.

use std::sync::Arc;

use dagscope_analysis::check::{Checker, KnownBits, LaneValue, NodeFacts, Rigour};
use dagscope_trace::{NodeId, Value};
use egui::{Label, RichText, Ui};

use super::step_view::section;
use crate::window::action::Actions;
use crate::window::command::Command;
use crate::window::model::cursor::{Cursor, DagKey};
use crate::window::model::memo::Memo;
use crate::window::ui::theme::{self, Colors};
use crate::window::ui::widgets;

const LANES_SHOWN: usize = 16;

#[derive(Default)]
pub struct NodeValue(Memo<(DagKey, usize, NodeId), NodeFacts>);

impl NodeValue {
    pub fn show(&mut self, ui: &mut Ui, cursor: &Cursor, id: NodeId, actions: &mut Actions) {
        let (trace, key, step) = (Arc::clone(cursor.trace()), cursor.key(), cursor.step_index());
        let work = move |monitor: &_| {
            Ok(Checker::new(&trace, Rigour::Test, monitor)?.node_facts(key.dag, step, id))
        };
        let facts = match self.0.ask(ui.ctx(), (key, step, id), work) {
            Some(Ok(facts)) => facts,
            Some(Err(error)) => return widgets::note(ui, &error.to_string()),
            None => return widgets::note(ui, "Working out its bits…"),
        };
        let results = cursor.node(id).map_or(0, |node| node.types().len() as u32);
        for value in (0..results).map(|result| Value::new(id, result)) {
            let of_result = if value.result > 0 {
                format!(" of result {}", value.result)
            } else {
                String::new()
            };
            if let Some((_, known)) = facts.known.iter().find(|(own, _)| *own == value) {
                section(ui, &format!("Known bits{of_result}"));
                known_bits(ui, known);
            }
            let lanes = cursor.values().and_then(|values| values.of(value)).unwrap_or_default();
            let origins = if value.result == 0 { &facts.lane_origins[..] } else { &[] };
            if !lanes.is_empty() || !origins.is_empty() {
                section(
                    ui,
                    &format!(
                        "{}{of_result}",
                        if lanes.len().max(origins.len()) > 1 { "Lanes" } else { "Value" }
                    ),
                );
                list_lanes(ui, lanes, origins);
            }
        }
        if !cursor.run.is_on {
            ui.add_space(4.0);
            actions.button(ui, Command::Values, "Run the block on inputs");
        }
    }
}

fn known_bits(ui: &mut Ui, known: &KnownBits) {
    code(ui, &known.pattern());
    let sign_bits = crate::wording::counted(known.sign_bits as usize, "sign bit");
    widgets::note(ui, &format!("{sign_bits} of {}, whatever the inputs.", known.width));
}

fn list_lanes(ui: &mut Ui, lanes: &[LaneValue], origins: &[String]) {
    let (count, widest) =
        (lanes.len().max(origins.len()), origins.iter().map(String::len).max().unwrap_or(0));
    widgets::folded_rows(ui, "lanes", count, LANES_SHOWN, |ui, index| {
        let number = if count > 1 { format!("{index:>2}  ") } else { String::new() };
        let origin =
            origins.get(index).map(|origin| format!("← {origin:<widest$}  ")).unwrap_or_default();
        code(
            ui,
            &format!(
                "{number}{origin}{}",
                lanes.get(index).map(LaneValue::in_full).unwrap_or_default()
            ),
        );
    });
}

fn code(ui: &mut Ui, text: &str) {
    ui.add(
        Label::new(RichText::new(text.trim_end()).font(theme::code()).color(Colors::of(ui).text))
            .wrap(),
    );
}

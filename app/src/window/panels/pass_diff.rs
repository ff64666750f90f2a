//! What a pass did to the function's text, beside the graph of its blocks.

use dagscope_passes::{Mark, Row};
use dagscope_trace::LineRole;
use egui::text::CCursor;
use egui::{Color32, Frame, Margin, Panel, Rect, Role, Sense, Ui, WidgetInfo, vec2};

use super::block_graph;
use crate::window::action::{Action, Actions};
use crate::window::model::pass_cursor::PassCursor;
use crate::window::panes::{is_for_a_debugger, without_debug_info};
use crate::window::ui::list::List;
use crate::window::ui::theme::{self, Colors};
use crate::window::ui::{syntax, widgets};
use crate::wording;

const LINE_HEIGHT: f32 = 18.0;
const GUTTER: f32 = 26.0;
/// How many lines are kept around a change. A function of fewer than `SHORT` is shown whole.
const CONTEXT: usize = 4;
const SHORT: usize = 40;
/// In less room than this, the text gets it all.
const WIDTH_FOR_BLOCKS: f32 = 560.0;

#[derive(Clone, Copy, PartialEq)]
enum Item {
    Row(usize),
    /// So many lines that the pass leaves alone.
    Gap(usize),
}

#[derive(Default)]
pub struct PassDiff {
    list: List,
    blocks: List,
    shows_all: bool,
    items: Vec<Item>,
    /// The passes, the run, the chosen row and `shows_all` that `items` are for.
    built_for: Option<(usize, usize, Option<usize>, bool)>,
    left: f32,
    widest: f32,
}

impl PassDiff {
    pub fn show(&mut self, ui: &mut Ui, at: &PassCursor, actions: &mut Actions) {
        let colors = Colors::of(ui);
        let key = Some((std::sync::Arc::as_ptr(&at.passes).addr(), at.run, at.row, self.shows_all));
        if self.built_for != key {
            if self.built_for.map(|old| (old.0, old.1)) != key.map(|new| (new.0, new.1)) {
                self.list = List::default();
            }
            (self.built_for, self.items) = (key, items(at, self.shows_all));
        }
        let frame = Frame::new().fill(colors.bar).inner_margin(Margin::symmetric(10, 3));
        Panel::top(ui.scope_id().with("pass heading"))
            .resizable(false)
            .frame(frame)
            .show(ui, |ui| self.heading(ui, at));
        let row = at.row.or_else(|| at.rows.iter().position(|row| row.mark != Mark::Kept));
        if at.blocks.len() > 1 && ui.available_width() > WIDTH_FOR_BLOCKS {
            let panel = Panel::left(ui.scope_id().with("blocks"))
                .resizable(false)
                .exact_size(block_graph::WIDTH);
            panel.frame(Frame::new().fill(colors.panel)).show(ui, |ui| {
                let current = at
                    .blocks
                    .iter()
                    .position(|block| row.is_some_and(|row| block.rows.contains(&row)));
                let clicked = block_graph::show(ui, &mut self.blocks, &at.blocks, current);
                actions.queue.extend(clicked.map(|block| {
                    Action::ChooseLine(Some(at.rows[at.blocks[block].rows.start].line))
                }));
            });
        }
        let area = ui.available_rect_before_wrap();
        if ui.rect_contains_pointer(area) {
            self.left -= ui.input(|input| input.smooth_scroll_delta().x);
        }
        self.left = self.left.clamp(0.0, (self.widest - area.width() + 60.0).max(0.0));
        self.list
            .follow(row.and_then(|row| self.items.iter().position(|item| *item == Item::Row(row))));
        ui.add_space(4.0);
        let Self { list, items, shows_all, left, widest, .. } = self;
        list.show(ui, "code", items.len(), LINE_HEIGHT, |ui, index, place| {
            let response = ui.interact(place, ui.scope_id().with(index), Sense::CLICK);
            match items[index] {
                Item::Row(row) => {
                    let line = at.rows[row].line;
                    response.widget_info(|| {
                        WidgetInfo::labeled(Role::Button, true, at.passes.line(line).text.trim())
                    });
                    actions.on_click(&response, || {
                        Action::ChooseLine(Some(line).filter(|_| at.row != Some(row)))
                    });
                    *widest = widest.max(paint_row(ui, place, at, row, *left, response.hovered()));
                }
                Item::Gap(count) => {
                    let text = format!("{} unchanged", wording::counted(count, "line"));
                    response.widget_info(|| WidgetInfo::labeled(Role::Button, true, &text));
                    ui.painter().rect_filled(
                        place,
                        0,
                        colors.control.gamma_multiply(if response.hovered() { 0.9 } else { 0.45 }),
                    );
                    widgets::paint_left(
                        ui,
                        place.with_min_x(place.left() + GUTTER),
                        &text,
                        theme::small(),
                        colors.weak,
                    );
                    *shows_all |= response.clicked();
                }
            }
        });
    }

    fn heading(&mut self, ui: &mut Ui, at: &PassCursor) {
        let (function, Some(run)) =
            (dagscope_trace::demangled(&at.passes.function), at.passes.runs.get(at.run))
        else {
            return;
        };
        let when = if run.is_unfinished { "in" } else { "after" };
        let title = match &*run.name {
            dagscope_passes::INPUT => format!("{function}, as it was given"),
            name => format!("{function} {when} {name}"),
        };
        let can_fold = self.shows_all || self.items.iter().any(|item| matches!(item, Item::Gap(_)));
        widgets::sides(
            ui,
            |ui| widgets::short_title(ui, title.trim_start()),
            |ui| {
                if can_fold {
                    ui.toggle_value(&mut self.shows_all, "Whole function");
                }
                ui.weak(at.tally(at.run)).on_hover_text("Lines added (+), removed (-) and moved (~). A new number for a register or a block is no change.");
            },
        );
    }
}

fn items(at: &PassCursor, shows_all: bool) -> Vec<Item> {
    let is_changed = |row: &Row| row.mark != Mark::Kept;
    let shows_all = shows_all || at.rows.len() < SHORT || !at.rows.iter().any(is_changed);
    let mut items = Vec::new();
    for (index, row) in at.rows.iter().enumerate() {
        let (near, line) = (
            index.saturating_sub(CONTEXT)..at.rows.len().min(index + CONTEXT + 1),
            at.passes.line(row.line),
        );
        let is_shown = shows_all
            || at.row.is_some_and(|chosen| near.contains(&chosen))
            || at.rows[near].iter().any(is_changed);
        let heads_a_change = || {
            line.role == LineRole::Label
                && at
                    .blocks
                    .binary_search_by_key(&index, |it| it.rows.start)
                    .is_ok_and(|block| at.blocks[block].is_changed)
        };
        match items.last_mut() {
            _ if is_for_a_debugger(&line.text) && at.row != Some(index) => {}
            _ if is_shown || heads_a_change() => items.push(Item::Row(index)),
            Some(Item::Gap(count)) => *count += 1,
            _ => items.push(Item::Gap(1)),
        }
    }
    items
}

/// Returns the width of its text.
fn paint_row(
    ui: &Ui,
    place: Rect,
    at: &PassCursor,
    index: usize,
    left: f32,
    is_hovered: bool,
) -> f32 {
    let (colors, row) = (Colors::of(ui), at.rows[index]);
    let shown = |line: u32| {
        let text = &at.passes.line(line).text;
        syntax::without_tabs(without_debug_info(text).as_deref().unwrap_or(text), 8)
    };
    let (sign, ink) = match row.mark {
        Mark::Kept => ("", Color32::TRANSPARENT),
        Mark::Removed => ("−", colors.error),
        Mark::Added => ("+", colors.added),
        Mark::Moved => ("~", colors.changed),
    };
    let is_at_fault = at.passes.places().any(|it| it.run == at.run && it.line == Some(row.line));
    let ground = match () {
        () if at.row == Some(index) => colors.selected,
        () if is_hovered => colors.control.gamma_multiply(0.6),
        () => ink.gamma_multiply(0.1),
    };
    ui.painter().rect_filled(place, 0, ground);
    let (sign, ink) = if is_at_fault { ("!", colors.error) } else { (sign, ink) };
    widgets::paint_right(
        ui,
        place.with_max_x(place.left() + GUTTER - 8.0),
        sign,
        theme::code(),
        ink,
    );

    let text = shown(row.line);
    let galley = ui.painter().layout_job(syntax::highlight(&text, colors));
    let (corner, width) =
        (place.left_center() + vec2(GUTTER - left, -galley.size().y / 2.0), galley.size().x);
    let painter = ui.painter_at(place.with_min_x(place.left() + GUTTER - 2.0));
    // A changed line stands right under its old form.
    let is_pair = |old: usize| {
        let both = at.rows.get(old).zip(at.rows.get(old + 1));
        both.is_some_and(|(old, new)| {
            old.mark == Mark::Removed
                && at.passes.line(new.line).origin == dagscope_trace::Origin::Changed(old.line)
        })
    };
    if let Some(other) = Some(index + 1)
        .filter(|_| is_pair(index))
        .or(index.checked_sub(1).filter(|old| is_pair(*old)))
    {
        for span in differing_words(&text, &shown(at.rows[other].line)) {
            let [start, end] = [span.start, span.end]
                .map(|at| corner.x + galley.pos_from_cursor(CCursor::new(at)).left());
            painter.rect_filled(
                Rect::from_x_y_ranges(start..=end, place.y_range().shrink(1.0)),
                2,
                ink.gamma_multiply(0.2),
            );
        }
    }
    painter.galley(corner, galley, colors.text);
    width
}

/// The characters of the words that `other` lacks.
fn differing_words(text: &str, other: &str) -> Vec<std::ops::Range<usize>> {
    let words = |text| Vec::from_iter(str::split_inclusive(text, [' ', ',']));
    let (own, others) = (words(text), words(other));
    let start = |word: usize| own[..word].iter().map(|word| word.chars().count()).sum();
    let hunks = dagscope_passes::hunks(
        own.iter().map(|word| word.trim_end_matches([' ', ','])),
        others.iter().map(|word| word.trim_end_matches([' ', ','])),
    );
    hunks
        .into_iter()
        .filter(|hunk| !hunk.before.is_empty())
        .map(|hunk| start(hunk.before.start)..start(hunk.before.end))
        .collect()
}

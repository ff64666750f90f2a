//! The inside of a box: operand slots above, the node's text, and result ports below.
//!
//! Places are relative to the box's top left corner. Cells are an even number of units wide, so
//! that ports fall on whole numbers.

use dagscope_trace::isd::Vt;
use dagscope_trace::{EdgeKind, NodeClass, NodeId, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::diagram::{Diagram, Member, Unit};
use super::{Font, Point, operands, wording};

pub(super) const PORT_HEIGHT: f32 = 16.0;
pub(super) const PORT_TEXT_SIZE: f32 = 10.0;
const TITLE_HEIGHT: f32 = 18.0;
const DETAIL_HEIGHT: f32 = 13.0;
const BODY_PADDING: Point = Point::new(10.0, 3.0);
const CELL_PADDING: f32 = 5.0;
const WORD_GAP: f32 = 6.0;
const MAX_OPCODE_CHARS: usize = 40;
const MAX_TEXT_CHARS: usize = 28;

/// What an operand slot or a result port holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Content {
    /// The operand's number or the result's type. Its edges are all drawn.
    Port,
    /// A leaf, in its short form.
    Leaf,
    /// As `Port`, but some edge is not drawn. A slot names its operand instead.
    Stub,
}

/// An operand slot or a result port.
#[derive(Clone, Debug)]
pub(super) struct Cell {
    pub owner: NodeId,
    /// The number of the operand or the result.
    pub index: usize,
    pub value: Value,
    pub kind: EdgeKind,
    pub content: Content,
    pub text: String,
    pub is_changed: bool,
    /// Whether `text` ends in what the finding says about the value.
    pub is_annotated: bool,
    pub left: f32,
    pub width: f32,
}

impl Cell {
    pub fn middle(&self) -> f32 {
        self.left + self.width / 2.0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Label,
    Opcode,
    MachineOpcode,
    Flags,
    Divergent,
    Detail,
}

impl Role {
    pub fn font(self) -> (Font, f32) {
        match self {
            Self::Opcode | Self::MachineOpcode => (Font::MonoBold, 13.0),
            Self::Label | Self::Flags => (Font::Mono, 11.0),
            Self::Divergent => (Font::MonoBold, 10.0),
            Self::Detail => (Font::Mono, 10.0),
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Word {
    pub owner: NodeId,
    pub text: String,
    pub role: Role,
    pub center: Point,
}

impl Word {
    fn advance(&self) -> f32 {
        let (font, size) = self.role.font();
        font.width(&self.text, size) + WORD_GAP
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Card {
    pub width: f32,
    pub height: f32,
    pub slots: Vec<Cell>,
    pub words: Vec<Word>,
    pub results: Vec<Cell>,
}

/// What the cards of one picture need to know beyond their own nodes.
pub(super) struct CardMaker<'a> {
    pub diagram: &'a Diagram<'a>,
    /// The operands whose edges are drawn in full.
    pub drawn: FxHashSet<(NodeId, usize)>,
    /// The values with a use that is not.
    pub stubbed: FxHashSet<Value>,
    pub annotations: FxHashMap<Value, &'a str>,
}

impl CardMaker<'_> {
    pub fn card(&self, index: usize) -> Card {
        let unit = &self.diagram.units[index];
        let mut card = Card::default();
        for member in &unit.members {
            self.add_slots(&mut card, member, index);
            self.add_results(&mut card, member, unit);
        }
        card.height = BODY_PADDING.y + if card.slots.is_empty() { 0.0 } else { PORT_HEIGHT };
        unit.members.iter().for_each(|member| card.add_text(member));
        card.height += BODY_PADDING.y + if card.results.is_empty() { 0.0 } else { PORT_HEIGHT };

        let total = |cells: &[Cell]| cells.iter().map(|cell| cell.width).sum::<f32>();
        card.width = even(card.width.max(total(&card.slots)).max(total(&card.results)));
        for cells in [&mut card.slots, &mut card.results] {
            let spare = card.width - total(cells);
            spread(cells, spare);
        }
        card.words.iter_mut().for_each(|word| word.center.x += card.width / 2.0);
        card
    }

    fn add_slots(&self, card: &mut Card, member: &Member, unit: usize) {
        let before = member.before_change();
        let is_merged = self.diagram.units[unit].members.len() > 1;
        for (index, &value) in member.node.operands().iter().enumerate() {
            let is_drawn = self.drawn.contains(&(member.id, index));
            let (content, text) = match self.diagram.node(value.node) {
                _ if is_drawn && is_merged => {
                    (Content::Port, format!("{}·{index}", member.node.label()))
                }
                _ if is_drawn => (Content::Port, index.to_string()),
                _ if self.diagram.unit_of.get(&value.node) == Some(&unit) => continue,
                None => (Content::Leaf, "<null>".to_owned()),
                Some(node) if node.is_leaf() => {
                    let operand =
                        |at: usize| self.diagram.node(member.node.operands().get(at)?.node);
                    (
                        Content::Leaf,
                        operands::name(member.node, index, &operand)
                            .unwrap_or_else(|| wording::leaf(node)),
                    )
                }
                Some(node) if value.result == 0 => (Content::Stub, node.label().to_string()),
                Some(node) => (Content::Stub, format!("{}:{}", node.label(), value.result)),
            };
            let mut cell = self.cell(member.id, index, value, content, text);
            cell.is_changed = before.is_some_and(|it| it.operands().get(index) != Some(&value));
            if content == Content::Leaf {
                self.annotate(&mut cell);
            }
            card.slots.push(cell);
        }
    }

    fn add_results(&self, card: &mut Card, member: &Member, unit: &Unit) {
        let is_last = unit.members.last().is_some_and(|last| last.id == member.id);
        for (index, ty) in member.node.type_names().enumerate() {
            if !is_last && member.node.types()[index] == Vt::Glue {
                continue;
            }
            let value = Value::new(member.id, index as u32);
            let content = if self.stubbed.contains(&value) { Content::Stub } else { Content::Port };
            let mut text = wording::elide(ty, MAX_TEXT_CHARS);
            if unit.members.len() > 1 {
                text = format!("{} {text}", member.node.label());
            }
            let mut cell = self.cell(member.id, index, value, content, text);
            self.annotate(&mut cell);
            card.results.push(cell);
        }
    }

    fn cell(
        &self,
        owner: NodeId,
        index: usize,
        value: Value,
        content: Content,
        text: String,
    ) -> Cell {
        Cell {
            owner,
            index,
            value,
            kind: self.diagram.kind_of(value),
            content,
            width: cell_width(&text),
            text,
            is_changed: false,
            is_annotated: false,
            left: 0.0,
        }
    }

    fn annotate(&self, cell: &mut Cell) {
        if let Some(note) = self.annotations.get(&cell.value) {
            let note = wording::elide(note.trim_start_matches(['=', ' ']), MAX_TEXT_CHARS);
            cell.text = format!("{} = {note}", cell.text);
            cell.width = cell_width(&cell.text);
            cell.is_annotated = true;
        }
    }
}

impl Card {
    pub fn slot(&self, user: NodeId, operand: usize) -> Option<&Cell> {
        position(&self.slots, user, operand).map(|at| &self.slots[at])
    }

    /// Where the edges of a value start. A placeholder has no ports, so its edges share the middle.
    pub fn outlet(&self, value: Value) -> (u32, f32) {
        let position = self.results.iter().position(|cell| cell.value == value);
        position.map_or((u32::MAX, self.width / 2.0), |at| (at as u32, self.results[at].middle()))
    }

    /// The node whose text is nearest to a height.
    pub fn node_at(&self, y: f32) -> Option<NodeId> {
        let distance = |word: &Word| (word.center.y - y).abs();
        self.words.iter().min_by(|a, b| distance(a).total_cmp(&distance(b))).map(|word| word.owner)
    }

    fn add_text(&mut self, member: &Member) {
        let node = member.node;
        let label = (Role::Label, node.label().to_string());
        if node.class() == NodeClass::Placeholder {
            let remark = (Role::Flags, "not in the dump".to_owned());
            return self.add_line(member.id, [label, remark], TITLE_HEIGHT);
        }
        let role =
            if node.class() == NodeClass::Machine { Role::MachineOpcode } else { Role::Opcode };
        let opcode = (role, wording::elide(node.opcode(), MAX_OPCODE_CHARS));
        let flags = (Role::Flags, wording::elide(node.flag_list(), MAX_TEXT_CHARS));
        self.add_line(member.id, [label, opcode, flags], TITLE_HEIGHT);
        if node.is_divergent() {
            self.add_line(member.id, [(Role::Divergent, "divergent".to_owned())], DETAIL_HEIGHT);
        }
        for line in wording::details(node).into_iter().chain(wording::location(node)) {
            self.add_line(member.id, [(Role::Detail, line)], DETAIL_HEIGHT);
        }
    }

    /// Centres a line on `x` = 0, as the width of the card is not known yet.
    fn add_line(
        &mut self,
        owner: NodeId,
        words: impl IntoIterator<Item = (Role, String)>,
        height: f32,
    ) {
        let words = words.into_iter().filter(|(_, text)| !text.is_empty());
        let first = self.words.len();
        self.words.extend(words.map(|(role, text)| Word {
            owner,
            text,
            role,
            center: Point::default(),
        }));
        let total: f32 = self.words[first..].iter().map(Word::advance).sum();
        let mut left = -total / 2.0;
        for word in &mut self.words[first..] {
            word.center = Point::new(left + word.advance() / 2.0, self.height + height / 2.0);
            left += word.advance();
        }
        self.width = self.width.max(total - WORD_GAP + 2.0 * BODY_PADDING.x);
        self.height += height;
    }
}

/// Where a node's operand or result is in a row. Unless nodes are merged, that is at its number.
pub(super) fn position(cells: &[Cell], owner: NodeId, index: usize) -> Option<usize> {
    let is_it = |cell: &Cell| cell.owner == owner && cell.index == index;
    if cells.get(index).is_some_and(is_it) { Some(index) } else { cells.iter().position(is_it) }
}

fn even(width: f32) -> f32 {
    (width / 2.0).ceil() * 2.0
}

fn cell_width(text: &str) -> f32 {
    even(Font::Mono.width(text, PORT_TEXT_SIZE) + 2.0 * CELL_PADDING - 0.01)
}

/// Lays cells side by side, and shares the spare width among them.
fn spread(cells: &mut [Cell], mut spare: f32) {
    let count = cells.len();
    let mut left = 0.0;
    for (index, cell) in cells.iter_mut().enumerate() {
        let extra = even(spare / (count - index) as f32);
        cell.left = left;
        cell.width += extra;
        left += cell.width;
        spare -= extra;
    }
}

//! Saying what a step did: which operations went and which came, less the plumbing around them.

use std::fmt::Write;

use dagscope_trace::isd::Op;
use dagscope_trace::{Dag, Node, NodeClass, NodeId, Recorder};
use smallvec::SmallVec;

/// How many kinds of node each side of a sentence names.
const MAX_KINDS: usize = 3;
/// Instructions that only move a value between registers.
const MOVES: [&str; 5] =
    ["COPY_TO_REGCLASS", "EXTRACT_SUBREG", "INSERT_SUBREG", "SUBREG_TO_REG", "IMPLICIT_DEF"];

/// The step that is open in a recorder.
pub(super) struct Rewrite<'a> {
    pub recorder: &'a Recorder,
    /// The node that it is about, as it was.
    pub subject: (NodeId, &'a Node),
    /// What took its place, and whether this step made that.
    pub product: Option<(NodeId, bool)>,
    /// The users that were given new operands. One that is gone has merged with its twin.
    pub rewired: &'a [NodeId],
}

/// Opcodes, each with how many nodes have it.
#[derive(Default, PartialEq)]
struct Tally<'a>(SmallVec<[(&'a str, usize); 4]>);

impl Rewrite<'_> {
    /// Such as "4 vector_shuffle nodes become X86ISD::PSHUFB."
    pub fn sentence(&self) -> String {
        let (dag, (id, before)) = (self.recorder.dag(), self.subject);
        let Some(after) = dag.node(self.product.map_or(id, |(product, _)| product)) else {
            return String::new();
        };
        let (mut gone, mut came) = self.changes();
        let old = before.opcode();
        if came.0.is_empty() {
            match self.product {
                Some(_) if matches!(after.op(), Some(Op::Constant | Op::ConstantFp)) => {
                    return format!("The {old} folds to a constant.");
                }
                Some((product, false)) => {
                    let is_operand = before.operands().iter().any(|value| value.node == product);
                    let whose = if is_operand { "its operand, the" } else { "an existing" };
                    return format!("The {old} is replaced by {whose} {}.", after.opcode());
                }
                None if old == after.opcode() => return format!("The {old} is changed in place."),
                _ => came.add(after.opcode()),
            }
        }
        if gone.0.is_empty() {
            gone.add(old);
        }
        if gone == came && gone.0[..] == [(old, 1)] {
            let made = self.recorder.open_edits().filter(|(_, was, _)| was.is_none());
            let twin = made.filter_map(|(.., node)| node).find(|node| node.opcode() == old);
            let after = twin.unwrap_or(after);
            return if before.types() != after.types() {
                format!("The {old} of {} becomes one of {}.", before.type_list(), after.type_list())
            } else if before.operands() != after.operands() {
                format!("The {old} is made anew, with other operands.")
            } else {
                format!("The {old} is made anew, with other flags or details.")
            };
        }
        let verb = if matches!(gone.0[..], [(_, 1)]) { "becomes" } else { "become" };
        let article = if gone.0[0].1 == 1 { "The " } else { "" };
        format!("{article}{} {verb} {}.", gone.listed(), came.listed())
    }

    /// The operations that went and those that came, the last made first: nearest the result.
    fn changes(&self) -> (Tally<'_>, Tally<'_>) {
        let dag = self.recorder.dag();
        let edits: SmallVec<[_; 16]> = self.recorder.open_edits().collect();
        let (mut gone, mut came) = (Tally::default(), Tally::default());
        for (id, before, after) in edits.into_iter().rev() {
            let is_merged = || self.rewired.len() < 64 && self.rewired.contains(&id);
            if before.map(Node::opcode) == after.map(Node::opcode) || is_merged() {
                continue;
            }
            before.filter(|node| !is_plumbing(node, dag)).inspect(|node| gone.add(node.opcode()));
            after.filter(|node| !is_plumbing(node, dag)).inspect(|node| came.add(node.opcode()));
        }
        let subject = gone.0.iter().position(|(opcode, _)| *opcode == self.subject.1.opcode());
        gone.0[..subject.map_or(0, |at| at + 1)].rotate_right(subject.map_or(0, |_| 1));
        (gone, came)
    }
}

/// Whether a node only passes a value on, or only supplies a constant.
fn is_plumbing(node: &Node, dag: &Dag) -> bool {
    use Op::{Bitcast, BuildVector, CopyFromReg, EntryToken, Load, MergeValues, TokenFactor};
    // Those that are gone went with it, having no other use.
    let operands = || node.operands().iter().filter_map(|value| dag.node(value.node));
    match node.op() {
        _ if node.is_leaf() && node.class() != NodeClass::Machine => true,
        Some(Bitcast | TokenFactor | MergeValues | EntryToken | CopyFromReg) => true,
        Some(BuildVector) => operands().all(Node::is_leaf),
        Some(Load) => node.details().contains("from constant-pool"),
        _ if node.class() == NodeClass::Machine => MOVES.contains(&node.opcode()),
        _ => node.is_target_node() && node.unqualified_opcode().starts_with("Wrapper"),
    }
}

impl<'a> Tally<'a> {
    fn add(&mut self, opcode: &'a str) {
        match self.0.iter_mut().find(|(known, _)| *known == opcode) {
            Some((_, count)) => *count += 1,
            None => self.0.push((opcode, 1)),
        }
    }

    /// Such as `or, 2 shl nodes and srl`.
    fn listed(&self) -> String {
        let (named, others) = self.0.split_at(self.0.len().min(MAX_KINDS));
        let mut text = String::new();
        for (at, (opcode, count)) in named.iter().enumerate() {
            if at > 0 {
                text += if at + 1 == self.0.len() { " and " } else { ", " };
            }
            let _ = match count {
                1 => write!(text, "{opcode}"),
                _ => write!(text, "{count} {opcode} nodes"),
            };
        }
        if !others.is_empty() {
            let more: usize = others.iter().map(|(_, count)| count).sum();
            let _ = write!(text, " and {more} more");
        }
        text
    }
}

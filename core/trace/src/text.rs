//! Nodes and DAGs in the text form of LLVM's dumps.

use std::fmt::Write;

use rustc_hash::FxHashSet;

use super::{Dag, DebugLocation, Node, NodeClass, NodeId, Recording, StageSpan, Value};
use crate::{demangled, demangled_label};

/// Indentation is cosmetic; without a cap a deep chain would print in quadratic space.
const MAX_INDENT: usize = 40;

#[doc(hidden)]
impl Node {
    /// The form a leaf takes inside its user's line, such as `Constant:i16<-1>`.
    pub fn inline_text(&self) -> String {
        format!("{}:{}{}", self.opcode(), self.type_list(), self.suffix())
    }

    fn suffix(&self) -> String {
        let space = if self.flag_list().is_empty() { "" } else { " " };
        format!("{space}{}{}", self.flag_list(), self.details())
    }
}

impl Dag {
    /// A node's line, such as `t9: i32 = add nuw t2, Constant:i32<4>`. Of its debug location it has
    /// one short place.
    pub fn line(&self, id: NodeId) -> Option<String> {
        let mut line = self.line_without_location(id)?;
        if let Some(place) = self.node(id)?.location().and_then(DebugLocation::short) {
            let _ = write!(line, ", {place}");
        }
        Some(line)
    }

    #[doc(hidden)]
    pub fn line_without_location(&self, id: NodeId) -> Option<String> {
        let node = self.node(id)?;
        if node.class() == NodeClass::Placeholder {
            return Some(format!("{}: used, but not defined in the input", node.label()));
        }
        let mut line =
            format!("{}: {} = {}{}", node.label(), node.type_list(), node.opcode(), node.suffix());
        for (index, operand) in node.operands().iter().enumerate() {
            line.push_str(if index == 0 { " " } else { ", " });
            line.push_str(&self.operand_text(*operand));
        }
        Some(line)
    }

    /// The whole DAG as LLVM dumps it, from `SelectionDAG has N nodes:` on.
    pub fn to_text(&self) -> String {
        let count = self.nodes().filter(|(_, node)| node.class() != NodeClass::Placeholder).count();
        let mut text = format!("SelectionDAG has {count} nodes:\n");
        for (id, depth) in self.dump_order() {
            let indent = 2 + 2 * depth.min(MAX_INDENT);
            let line = self.line_without_location(id).unwrap_or_default();
            let location = self.nodes[&id].debug_location();
            let comma = if location.is_empty() { "" } else { ", " };
            let _ = writeln!(text, "{:indent$}{line}{comma}{location}", "");
        }
        text
    }
}

#[doc(hidden)]
impl Dag {
    /// An operand as LLVM prints it: `t7`, `t7:1` or `Constant:i32<4>`.
    pub fn operand_text(&self, value: Value) -> String {
        match self.node(value.node) {
            None => "<null>".to_owned(),
            Some(node) if node.is_leaf() => node.inline_text(),
            Some(node) if value.result == 0 => node.label().to_string(),
            Some(node) => format!("{}:{}", node.label(), value.result),
        }
    }

    /// The nodes in the order of LLVM's dump, each with its depth of indentation: a node with one
    /// use stands above its user, one level deeper, and the root comes last.
    pub fn dump_order(&self) -> Vec<(NodeId, usize)> {
        let users = self.users();
        let root = self.root.map(|root| root.node);
        let listed: FxHashSet<NodeId> = self
            .listed_nodes()
            .into_iter()
            .filter(|id| self.node(*id).is_some_and(|node| node.class() != NodeClass::Placeholder))
            .collect();
        let is_nested = |id: NodeId| users.of(id).len() == 1 && Some(id) != root;

        let mut seen = FxHashSet::default();
        let mut tree_of = |top: NodeId| -> Vec<(NodeId, usize)> {
            let mut tree = Vec::new();
            let mut pending = vec![(top, 0)];
            while let Some((id, depth)) = pending.pop() {
                if listed.contains(&id) && seen.insert(id) {
                    tree.push((id, depth));
                    let operands = self.nodes[&id].operands().iter().map(|value| value.node);
                    pending.extend(operands.filter(|id| is_nested(*id)).map(|id| (id, depth + 1)));
                }
            }
            tree.reverse();
            tree
        };
        let ids = || self.nodes.keys().copied();
        let last = root.map(&mut tree_of).unwrap_or_default();
        let mut order: Vec<(NodeId, usize)> =
            ids().filter(|id| !is_nested(*id)).flat_map(&mut tree_of).collect();
        // What is left lies on a cycle of single uses.
        order.extend(ids().flat_map(&mut tree_of));
        order.extend(last);
        order
    }
}

impl Recording {
    /// `function:block`, or as much of it as is known.
    pub fn title(&self) -> String {
        match (&*self.function, &*self.block, self.block_number) {
            ("", "", _) => "DAG".to_owned(),
            (function, "", Some(number)) => format!("{function}:%bb.{number}"),
            (name, "", None) | ("", name, _) => name.to_owned(),
            (function, block, _) => format!("{function}:{block}"),
        }
    }
}

#[doc(hidden)]
impl Recording {
    /// The function and the block as people would write them.
    pub fn readable_title(&self) -> String {
        let (function, title) = (&*self.function, self.title());
        match title.strip_prefix(function).and_then(|rest| rest.strip_prefix(':')) {
            Some(block) => format!("{}:{}", demangled(function), demangled_label(block)),
            None => demangled_label(&title).into_owned(),
        }
    }

    /// The line that LLVM prints above its dump of a stage's end, if it dumps that stage. It
    /// claims that the stage ran to its end, so an unfinished one gets none.
    pub fn dump_header(&self, span: &StageSpan) -> Option<String> {
        let stage = span.stage.in_dag().filter(|_| span.complete)?;
        Some(format!(
            "{} selection DAG: %bb.{} '{}:{}'",
            stage.dump_title()?,
            self.block_number.unwrap_or(0),
            self.function,
            self.block
        ))
    }
}

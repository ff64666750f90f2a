//! The left side of a rule, as a list of checks on numbered slots.
//!
//! Slot 0 is the root. A check of a node fills the slots of its operands, which later checks read.

use std::ops::Range;

use dagscope_semantics::syntax::{Form, Parsed, Tree};
use dagscope_trace::isd::Op;

use super::expression::{self, Expression, Scope, TypeName};
use super::item::Kind;
use crate::target::{Operation, Role};

/// Each commutative node doubles the worst case of a match.
const MAX_NODES: usize = 12;

const LEAVES: [(&str, Leaf); 4] = [
    ("const", Leaf::Integer),
    ("fpconst", Leaf::Float),
    ("symbol", Leaf::Symbol),
    ("frame", Leaf::Frame),
];

#[derive(Debug, Default)]
pub(crate) struct Pattern {
    pub checks: Vec<(usize, Check)>,
    /// What each slot is known to hold.
    pub slots: Vec<Kind>,
}

#[derive(Debug)]
pub(crate) enum Check {
    Node {
        operation: Operation,
        is_chained: bool,
        operands: Range<usize>,
    },
    /// A base, in this slot, plus a constant, in the next; failing that, anything plus 0.
    Address(usize),
    Leaf(Leaf),
    Type(TypeName),
    /// The value in that other slot.
    Same(usize),
    Literal(Expression),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Leaf {
    Integer,
    Float,
    Symbol,
    Frame,
}

impl Leaf {
    pub fn opcodes(self) -> &'static [Op] {
        use Op::*;
        match self {
            Self::Integer => &[Constant],
            Self::Float => &[ConstantFp],
            Self::Symbol => &[
                GlobalAddress,
                ExternalSymbol,
                ConstantPool,
                TargetGlobalAddress,
                TargetExternalSymbol,
            ],
            Self::Frame => &[FrameIndex],
        }
    }

    pub fn kind(self) -> Kind {
        match self {
            Self::Integer | Self::Float => Kind::Constant,
            Self::Symbol => Kind::Symbol,
            Self::Frame => Kind::Frame,
        }
    }
}

impl Pattern {
    /// Reads a pattern and binds its names in `scope`.
    pub fn compile(tree: &Tree, scope: &mut Scope<'_>) -> Parsed<Self> {
        let mut pattern = Self { checks: Vec::new(), slots: vec![Kind::Value] };
        scope.bind_root(Kind::Value);
        pattern.add(tree, 0, scope)?;
        if pattern.root_opcodes().is_empty() {
            let message =
                "a pattern starts with a node such as `(add x y)`, or a leaf such as `c:const`";
            return Err(tree.head.mistake(message));
        }
        Ok(pattern)
    }

    /// The opcodes of the nodes that it can match.
    pub fn root_opcodes(&self) -> &[Op] {
        match self.checks.first().map(|(_, check)| check) {
            Some(Check::Node { operation, .. }) => std::slice::from_ref(&operation.op),
            Some(Check::Leaf(leaf)) => leaf.opcodes(),
            Some(Check::Literal(Expression::Integer(_))) => Leaf::Integer.opcodes(),
            Some(Check::Literal(Expression::Float(_))) => Leaf::Float.opcodes(),
            _ => &[],
        }
    }

    pub fn is_chained(&self) -> bool {
        matches!(self.checks.first(), Some((_, Check::Node { is_chained: true, .. })))
    }

    /// How many operands of the root it names.
    pub fn named_operands(&self) -> usize {
        match self.checks.first() {
            Some((_, Check::Node { operands, .. })) => operands.len(),
            _ => 0,
        }
    }

    /// How much of a DAG it pins down. The larger of two selection patterns is tried first.
    pub fn size(&self) -> usize {
        let size = |(_, check): &(usize, Check)| match check {
            Check::Node { .. } | Check::Address(_) => 5,
            Check::Literal(_) => 4,
            Check::Leaf(_) | Check::Same(_) => 2,
            Check::Type(_) => 0,
        };
        self.checks.iter().map(size).sum()
    }

    fn add(&mut self, tree: &Tree, slot: usize, scope: &mut Scope<'_>) -> Parsed<()> {
        let head = &tree.head;
        match tree.form {
            Form::Call => Err(head.mistake("a pattern cannot call a function; put it after `if`")),
            Form::Node => self.add_node(tree, slot, scope),
            Form::Word => {
                if let Some((literal, kind)) = expression::literal(&head.text) {
                    let kind = if kind == Kind::Number { Kind::Constant } else { kind };
                    expression::check(tree, kind, self.slots[slot])?;
                    self.checks.push((slot, Check::Literal(literal)));
                    return self.add_notes(tree, slot, scope);
                }
                self.add_notes(tree, slot, scope)?;
                match scope.slot(&head.text) {
                    Some(other) => self.checks.push((slot, Check::Same(other))),
                    None => scope.bind(head, Expression::Slot(slot), self.slots[slot])?,
                }
                Ok(())
            }
        }
    }

    fn add_node(&mut self, tree: &Tree, slot: usize, scope: &mut Scope<'_>) -> Parsed<()> {
        let (head, first) = (&tree.head, self.slots.len());
        if self.checks.iter().filter(|(_, check)| check.has_operands()).count() == MAX_NODES {
            return Err(head.mistake(format!("a pattern has at most {MAX_NODES} nodes")));
        }
        if self.slots[slot] != Kind::Glue {
            expression::check(tree, self.slots[slot], Kind::Value)?;
        }
        if &*head.text == "address" {
            tree.expect_operands(2)?;
            let offset = &tree.children[1];
            if offset.form != Form::Word || !offset.notes.is_empty() {
                return Err(offset.head.mistake("the offset of an address is a plain name"));
            }
            self.slots.extend([Kind::Base, Kind::Number]);
            self.checks.push((slot, Check::Address(first)));
            self.add(&tree.children[0], first, scope)?;
            return scope.bind(&offset.head, Expression::Slot(first + 1), Kind::Number);
        }
        let operation = Operation::parse(head, scope.target)?;
        let is_chained = operation.is_chained(scope.target);
        if operation.op.is_machine() {
            return Err(
                head.mistake(format!("`{}` is an instruction; it belongs after `=>`", head.text))
            );
        }
        if is_chained && slot != 0 {
            let message =
                format!("`{}` has a chain, so it can only be the top of a pattern", head.text);
            return Err(head.mistake(message));
        }
        let roles: Vec<Role> = expression::roles(operation, tree, scope.target)?;
        self.slots.extend(roles.into_iter().map(Kind::of));
        let operands = first..self.slots.len();
        self.checks.push((slot, Check::Node { operation, is_chained, operands }));
        self.add_notes(tree, slot, scope)?;
        if let Some(name) = &tree.name {
            scope.bind(name, Expression::Slot(slot), self.slots[slot])?;
        }
        (first..).zip(&tree.children).try_for_each(|(slot, child)| self.add(child, slot, scope))
    }

    fn add_notes(&mut self, tree: &Tree, slot: usize, scope: &Scope<'_>) -> Parsed<()> {
        if let Some(note) = tree.notes.get(2) {
            return Err(note.mistake("a value takes one kind and one type at most"));
        }
        for note in &tree.notes {
            expression::check(tree, self.slots[slot], Kind::Value)?;
            let check = match LEAVES.iter().find(|row| row.0 == &*note.text) {
                Some(&(_, leaf)) => {
                    self.slots[slot] = leaf.kind();
                    Check::Leaf(leaf)
                }
                None => Check::Type(scope.type_name(note)?),
            };
            self.checks.push((slot, check));
        }
        Ok(())
    }
}

impl Check {
    fn has_operands(&self) -> bool {
        matches!(self, Self::Node { .. } | Self::Address(_))
    }
}

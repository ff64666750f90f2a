//! Matches one rule against one node, and can say in words why it did not match.

use std::fmt::Write;

use dagscope_semantics::eval::from_f64;
use dagscope_trace::isd::{Flags, Op, Vt};
use dagscope_trace::{Cause, NodeId, Value};
use smallvec::SmallVec;

use super::expression::{Expression, TypeName};
use super::functions::Body;
use super::item::Item;
use super::pattern::{Check, Leaf};
use super::rule::{Guard, Phrase, Rule};
use crate::dag::{Dag, Payload};
use crate::target::{Operation, Target};

/// The value in each slot. `None` is the offset 0 of an address that had none.
type Slots = SmallVec<[Option<Value>; 8]>;

/// A rule, and the values that its pattern has bound.
pub(super) struct Match<'a> {
    pub dag: &'a Dag,
    pub target: &'a Target,
    pub rule: &'a Rule,
    pub slots: Slots,
    /// The most checks and guards that passed in any order of operands, and the slots then.
    furthest: Option<(usize, Slots)>,
    keeps_misses: bool,
}

impl<'a> Match<'a> {
    /// `keeps_misses` is needed for [`Self::explain`], and costs a little.
    pub fn new(
        dag: &'a Dag,
        target: &'a Target,
        rule: &'a Rule,
        id: NodeId,
        keeps_misses: bool,
    ) -> Self {
        let slots = SmallVec::from_elem(Some(Value::new(id, 0)), rule.pattern.slots.len());
        Self { dag, target, rule, slots, furthest: None, keeps_misses }
    }

    /// Whether the checks from number `at` on, and then the guards, pass.
    pub fn passes_from(&mut self, at: usize) -> bool {
        let (dag, rule) = (self.dag, self.rule);
        let Some((slot, check)) = rule.pattern.checks.get(at) else {
            let failed = rule.guards.iter().position(|guard| !self.holds(guard));
            return failed.is_none_or(|guard| self.miss(at + guard));
        };
        let Some(value) = self.slots[*slot] else { return self.miss(at) };
        let node = &dag[value];
        let passes = match check {
            Check::Node { operation, is_chained, operands } => {
                let own = node.operands.get(usize::from(*is_chained)..).unwrap_or_default();
                let is_it = node.op == operation.op
                    && value.result == 0
                    && own.len() >= operands.len()
                    && operation.covers(Operation::of(dag, value.node));
                if !is_it {
                    return self.miss(at);
                }
                operands.clone().zip(own).for_each(|(slot, own)| self.slots[slot] = Some(*own));
                if self.passes_from(at + 1) {
                    return true;
                }
                if !node.op.is_commutative() && !matches!(node.op, Op::Adde | Op::Fma) {
                    return false;
                }
                self.slots.swap(operands.start, operands.start + 1);
                true
            }
            Check::Address(base) => {
                let adds =
                    node.op == Op::Add || node.op == Op::Or && node.flags.contains(Flags::DISJOINT);
                if adds && dag[node.operands[1]].op == Op::Constant {
                    self.slots[*base] = Some(node.operands[0]);
                    self.slots[base + 1] = Some(node.operands[1]);
                    if self.passes_from(at + 1) {
                        return true;
                    }
                }
                self.slots[*base] = Some(value);
                self.slots[base + 1] = None;
                true
            }
            Check::Leaf(leaf) => leaf.opcodes().contains(&node.op),
            Check::Type(name) => self.type_named(*name) == dag.ty(value),
            Check::Same(other) => self.slots[*other] == Some(value),
            Check::Literal(literal) => self.is_literal(value, literal),
        };
        if passes { self.passes_from(at + 1) } else { self.miss(at) }
    }

    fn is_literal(&self, value: Value, literal: &Expression) -> bool {
        let (op, ty) = (self.dag[value].op, self.dag.ty(value));
        match *literal {
            Expression::Integer(number) => {
                op == Op::Constant && Item::of(self.dag, value).equals(Item::plain(number))
            }
            Expression::Float(number) => {
                op == Op::ConstantFp
                    && self.dag[value].payload == Payload::Bits(from_f64(number, ty))
            }
            Expression::Keyword(keyword) => Item::of(self.dag, value).keyword == Some(keyword),
            _ => op == Op::Undef,
        }
    }

    fn miss(&mut self, passed: usize) -> bool {
        if self.keeps_misses && self.furthest.as_ref().is_none_or(|(best, _)| passed > *best) {
            self.furthest = Some((passed, self.slots.clone()));
        }
        false
    }

    fn holds(&self, guard: &Guard) -> bool {
        (self.item(&guard.test).bits != 0) != guard.is_negated
    }

    pub fn type_named(&self, name: TypeName) -> Vt {
        match name {
            TypeName::Fixed(ty) => ty,
            TypeName::Like(slot) => self.item(&Expression::Slot(slot)).ty.unwrap_or(Vt::Untyped),
        }
    }

    /// The value of an expression that makes no node.
    pub fn item(&self, expression: &Expression) -> Item {
        match expression {
            Expression::Slot(slot) => match self.slots[*slot] {
                Some(value) => Item::of(self.dag, value),
                None => Item::wrapped(0, Some(self.target.pointer)),
            },
            Expression::Call(function, arguments) => {
                let items: SmallVec<[Item; 3]> = arguments.iter().map(|a| self.item(a)).collect();
                match function.body {
                    Body::Pure(body) => body(&items),
                    Body::OnDag(body) => body(self.dag, self.target, &items),
                }
            }
            Expression::Integer(number) => Item::plain(*number),
            Expression::Float(number) => Item::wrapped(number.to_bits().into(), Some(Vt::F64)),
            Expression::Keyword(keyword) => (*keyword).into(),
            _ => Item::default(),
        }
    }

    /// The rule's name, place and reason, with the braces filled in.
    pub fn cause(&self) -> Cause {
        let reason = match self.rule.reason.as_slice() {
            [Phrase::Words(words)] => words.clone(),
            phrases => {
                let mut reason = String::new();
                for phrase in phrases {
                    let _ = match phrase {
                        Phrase::Words(words) => reason.write_str(words),
                        Phrase::Value(value) => {
                            write!(reason, "{}", self.item(value).display(self.dag))
                        }
                    };
                }
                reason.into()
            }
        };
        let location = Some(self.rule.location.clone());
        Cause { location, ..Cause::new(self.rule.name.clone(), reason) }
    }

    /// After a miss: how many checks and guards passed.
    pub fn progress(&self) -> usize {
        self.furthest.as_ref().map_or(0, |(passed, _)| *passed)
    }

    /// After a miss: whether the rule is for another form of access, type or condition altogether.
    pub fn is_far_miss(&self) -> bool {
        match self.rule.pattern.checks.get(self.progress()) {
            Some((_, Check::Type(_) | Check::Literal(Expression::Keyword(_)))) => true,
            Some((slot, _)) => *slot == 0,
            None => false,
        }
    }

    /// After a miss: what failed, in the order of operands that came nearest.
    pub fn explain(mut self) -> String {
        let (passed, slots) = self.furthest.take().unwrap_or((0, self.slots.clone()));
        self.slots = slots;
        let checks = &self.rule.pattern.checks;
        let Some((slot, check)) = checks.get(passed) else {
            return self.explain_guard(&self.rule.guards[passed - checks.len()]);
        };
        let item = self.item(&Expression::Slot(*slot));
        let shown = item.display(self.dag);
        let wanted = match check {
            Check::Type(name) => {
                let ty = item.ty.unwrap_or(Vt::Untyped);
                return format!("{shown} has type {ty}, not {}", self.type_named(*name));
            }
            Check::Node { operation, .. } => format!("`{}`", operation.display(self.target)),
            Check::Address(_) => "an address".to_owned(),
            Check::Leaf(Leaf::Float) => "a floating-point constant".to_owned(),
            Check::Leaf(leaf) => leaf.kind().noun().to_owned(),
            Check::Same(other) => {
                self.item(&Expression::Slot(*other)).display(self.dag).to_string()
            }
            Check::Literal(Expression::Undef) => "undef".to_owned(),
            Check::Literal(literal) => self.item(literal).display(self.dag).to_string(),
        };
        match item.value.filter(|value| !self.dag[*value].is_leaf()) {
            Some(value) if !matches!(check, Check::Same(_)) => {
                let found = Operation::of(self.dag, value.node).display(self.target);
                format!("{shown} is `{found}`, not {wanted}")
            }
            _ => format!("{shown} is not {wanted}"),
        }
    }

    fn explain_guard(&self, guard: &Guard) -> String {
        let Expression::Call(function, arguments) = &guard.test else {
            return "its guard does not hold".to_owned();
        };
        let shown = |argument| self.item(argument).display(self.dag).to_string();
        if guard.is_negated || function.denial.is_empty() {
            let arguments: Vec<String> = arguments.iter().map(shown).collect();
            let outcome = if guard.is_negated { "holds" } else { "does not hold" };
            return format!("{}({}) {outcome}", function.name, arguments.join(", "));
        }
        let fill = |text: String, (mark, argument)| text.replace(mark, &shown(argument));
        ["{0}", "{1}"].into_iter().zip(arguments).fold(function.denial.to_owned(), fill)
    }
}

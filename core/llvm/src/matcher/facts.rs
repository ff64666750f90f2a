//! The checks that the DAG alone decides.

use std::cell::OnceCell;

use dagscope_trace::isd::{Op, Vt, mask};
use dagscope_trace::{Dag, Node, NodeId, Payload, TargetFacts, Users, Value};

use super::spelling::{has_opcode, printed_type};
use super::table::{Check, Test};

/// A node that patterns are tried on.
pub(super) struct Site<'a> {
    pub dag: &'a Dag,
    pub root: NodeId,
    pointer: Option<Vt>,
    users: OnceCell<Users>,
}

impl<'a> Site<'a> {
    pub fn new(dag: &'a Dag, root: NodeId, facts: &TargetFacts) -> Self {
        let pointer =
            facts.pointer_bits.iter().find(|(space, _)| *space == 0).map(|it| Vt::Int(it.1));
        Self { dag, root, pointer, users: OnceCell::new() }
    }

    pub fn value_at(&self, place: &[u8]) -> Option<Value> {
        let operand = |user: Value, index: &u8| {
            self.dag.node(user.node)?.operands().get(usize::from(*index)).copied()
        };
        place.iter().try_fold(Value::new(self.root, 0), operand)
    }

    pub fn node_at(&self, place: &[u8]) -> Option<&'a Node> {
        self.dag.node(self.value_at(place)?.node)
    }

    /// `None` if it takes more than the DAG to tell.
    pub fn judge(&self, check: &Check) -> Option<bool> {
        let place = check.place.as_deref()?;
        let (Some(value), Some(node)) = (self.value_at(place), self.node_at(place)) else {
            return Some(false);
        };
        Some(match &check.test {
            Test::Exists => true,
            Test::Opcode(name) => has_opcode(self.dag, node, name),
            Test::Type { result, names } => {
                let value = Value::new(value.node, result.unwrap_or(value.result));
                let actual = self.dag.type_name(value).unwrap_or_default();
                // Of the types that the modes choose among, only one is legal.
                return names
                    .iter()
                    .map(|name| self.is_type(actual, name))
                    .reduce(|a, b| Some(a? || b?))?;
            }
            Test::Integer(wanted) => node.payload().integer() == Some((*wanted).into()),
            Test::Condition(name) => node.opcode() == name,
            Test::ValueType(name) => {
                return self.is_type(node.details().trim_start_matches(':'), name);
            }
            Test::Same(other) => self.value_at(other.as_ref()?) == Some(value),
            Test::Mask { is_and, bits } => return self.has_mask(node, *is_and, *bits),
            Test::Splat { of_ones } => self.is_splat(node, *of_ones),
            Test::OneUse => self.uses(value) <= 1,
            Test::Foldable if self.shared_on_the_way(place).is_some() => false,
            Test::Foldable | Test::ChainsJoin | Test::Ask { .. } => return None,
        })
    }

    pub fn uses(&self, value: Value) -> usize {
        self.users().of(value.node).iter().filter(|used| used.value == value).count()
    }

    /// A node between the root and this place that something else uses too.
    pub fn shared_on_the_way(&self, place: &[u8]) -> Option<NodeId> {
        let between =
            (1..place.len()).filter_map(|depth| Some(self.value_at(&place[..depth])?.node));
        let is_data = |value: Value| self.dag.type_of(value) != Some(Vt::Chain);
        between
            .into_iter()
            .find(|id| self.users().of(*id).iter().filter(|used| is_data(used.value)).count() > 1)
    }

    fn users(&self) -> &Users {
        self.users.get_or_init(|| self.dag.users())
    }

    fn is_type(&self, actual: &str, wanted: &str) -> Option<bool> {
        match (wanted, Vt::named(actual)) {
            ("iPTR", actual @ Vt::Int(_)) => Some(actual == self.pointer?),
            _ => Some(actual.eq_ignore_ascii_case(printed_type(wanted))),
        }
    }

    /// A constant that lacks some of the bits will do if those are known to make no difference.
    fn has_mask(&self, node: &Node, is_and: bool, wanted: u64) -> Option<bool> {
        let constant =
            node.operands().get(1).and_then(|it| self.dag.node(it.node)?.payload().integer());
        let (Some(actual), true) = (constant, node.is(if is_and { Op::And } else { Op::Or }))
        else {
            return Some(false);
        };
        let all = mask(node.result_type(0)?.bits().min(128));
        let (actual, wanted) = (actual.cast_unsigned() & all, u128::from(wanted) & all);
        (actual == wanted || actual & !wanted != 0).then_some(actual == wanted)
    }

    fn is_splat(&self, mut node: &'a Node, of_ones: bool) -> bool {
        let first = |node: &Node| self.dag.node(node.operands().first()?.node);
        // A faulty DAG may have a cycle of them.
        for _ in 0..8 {
            node = first(node).filter(|_| node.is(Op::Bitcast)).unwrap_or(node);
        }
        let lane = mask(node.result_type(0).map_or(0, |ty| ty.element().bits().min(128)));
        let is_wanted = |operand: &Node| {
            let bits = match operand.payload() {
                Payload::Float(bits) => *bits,
                payload => payload.integer().map(i128::cast_unsigned),
            };
            bits.is_some_and(|bits| bits & lane == if of_ones { lane } else { 0 })
        };
        let operands = node.operands().iter().filter_map(|it| self.dag.node(it.node));
        let mut defined = operands.filter(|it| !it.is(Op::Undef) && !it.is(Op::Poison)).peekable();
        (node.is(Op::BuildVector) || node.is(Op::SplatVector))
            && defined.peek().is_some()
            && defined.all(is_wanted)
    }
}

//! What the combiner and the legalizers work with, and how they hand in a rewrite.

use dagscope_trace::isd::{CondCode, Op, Vt};
use dagscope_trace::{Cause, DagStage, Failure, NodeId, Text, Value};

use super::budget::Budget;
use super::dag::{Dag, Extension, Operands, cause};
use super::emit::MachineFunction;
use super::function::FunctionInfo;
use super::rules::{RuleKind, Rules};
use super::switches::Switches;
use super::target::{Action, Target};

/// One DAG with its surroundings.
pub(super) struct Context<'a> {
    pub dag: &'a mut Dag,
    pub target: &'a Target,
    pub rules: &'a Rules,
    pub function: &'a mut FunctionInfo,
    pub code: &'a mut MachineFunction,
    pub switches: &'a Switches,
    pub budget: Budget<'a>,
    /// Whether a fold that does not apply says why, which takes time.
    pub explains_misses: bool,
}

/// New values for the results of a node. The nodes are made, but nothing uses them yet.
#[derive(Clone)]
pub(super) struct Rewrite {
    pub values: Operands,
    /// Values of other nodes that are replaced along with it, each with its replacement.
    pub others: Vec<(Value, Value)>,
    pub cause: Cause,
}

impl Rewrite {
    /// A rewrite located at the caller's line.
    #[track_caller]
    pub fn new(name: &str, reason: impl Into<Text>, values: &[Value]) -> Self {
        Self { values: values.into(), others: Vec::new(), cause: cause(name, reason) }
    }

    /// Whether it would do anything to `id`, whose results it is to replace.
    pub fn changes(&self, id: NodeId) -> bool {
        !self.others.is_empty() || self.values.iter().any(|value| value.node != id)
    }

    pub fn replacing(mut self, old: Value, new: Value) -> Self {
        self.others.push((old, new));
        self
    }
}

impl Context<'_> {
    /// Replaces the results of `id` and records the step.
    pub fn commit(&mut self, id: NodeId, rewrite: Rewrite) -> Result<(), Box<Failure>> {
        self.dag.replace_node_and(id, &rewrite.values, &rewrite.others);
        self.dag.step_with(rewrite.cause, Some(id), None);
        self.budget.spend(self.dag)
    }

    /// The rewrite by the first rule of this kind that matches.
    pub fn apply_rules(&mut self, kind: RuleKind, id: NodeId) -> Option<Rewrite> {
        let (values, cause) = self.rules.apply(self.dag, self.target, kind, id)?;
        Some(Rewrite { values, others: Vec::new(), cause })
    }

    pub fn may_use(&self, ty: Vt) -> bool {
        self.target.may_use(ty, self.dag.stage())
    }

    pub fn may_emit(&self, op: Op, ty: Vt) -> bool {
        self.target.may_emit(op, ty, self.dag.stage())
    }

    pub fn has_condition(&self, condition: CondCode, ty: Vt) -> bool {
        let action = self.target.condition_action(condition, ty).action;
        matches!(action, Action::Legal | Action::Custom)
    }

    /// Whether the target can load a `memory` and extend it to a `ty` in one instruction.
    pub fn has_load(&self, extension: Extension, ty: Vt, memory: Vt) -> bool {
        self.target.is_legal_type(ty)
            && self.target.load_action(extension, ty, memory).action == Action::Legal
    }

    /// The type of a new compare of two values of type `ty`.
    pub fn boolean_type(&self, ty: Vt) -> Vt {
        if self.dag.stage() < DagStage::LegalizeTypes { Vt::I1 } else { self.target.setcc_type(ty) }
    }

    pub fn compare(&mut self, condition: CondCode, a: Value, b: Value) -> Value {
        let ty = self.boolean_type(self.dag.ty(a));
        self.dag.setcc(ty, a, b, condition)
    }

    /// A node like `id`, with these result types and operands.
    pub fn remake(&mut self, id: NodeId, types: &[Vt], operands: &[Value]) -> Operands {
        let node = &self.dag[id];
        let (op, flags, payload) = (node.op, node.flags, node.payload.clone());
        if let ([ty], None) = (types, node.memory()) {
            return [self.dag.get_flagged(op, *ty, operands, flags)][..].into();
        }
        let new = self.dag.node_with(op, types, operands, payload, flags);
        self.dag.results(new)
    }

    /// A node like `id`, with one operand changed.
    pub fn with_operand(&mut self, id: NodeId, index: usize, operand: Value) -> Operands {
        let (types, mut operands) = (self.dag[id].types.clone(), self.dag[id].operands.clone());
        operands[index] = operand;
        self.remake(id, &types, &operands)
    }
}

/// What may stand on the right of a binary operation in [`make`]: a value, or a number.
pub(super) trait RightOperand {
    /// Its value as an operand of `op`, whose left operand is `left`.
    fn beside(self, dag: &mut Dag, op: Op, left: Value) -> Value;
}

impl RightOperand for Value {
    fn beside(self, _: &mut Dag, _: Op, _: Value) -> Value {
        self
    }
}

macro_rules! numbers_are_operands {
    ($($number:ty),*) => {$(
        impl RightOperand for $number {
            fn beside(self, dag: &mut Dag, op: Op, left: Value) -> Value {
                dag.constant_beside(op, left, self as u128)
            }
        }
    )*};
}
numbers_are_operands!(i32, u32, u128);

/// Makes the nodes of an expression written as in a rule: `make!(cx, (Sub (Xor x sign) sign))`.
///
/// An opcode is a variant of `Op` or `[an expression]`; `(Compare [condition] a b)` makes a
/// `setcc`. An operand is a name, a number, `{an expression}` or another operation.
macro_rules! make {
    ($cx:expr, (Select $condition:tt $yes:tt $no:tt)) => {{
        let (condition, yes, no) = (make!($cx, $condition), make!($cx, $yes), make!($cx, $no));
        $cx.dag.select(condition, yes, no)
    }};
    ($cx:expr, (Compare [$condition:expr] $a:tt $b:tt)) => {{
        let (a, b) = (make!($cx, $a), make!($cx, $b));
        let b = $crate::context::RightOperand::beside(b, $cx.dag, Op::Setcc, a);
        $cx.compare($condition, a, b)
    }};
    ($cx:expr, (Negate $a:tt)) => {{
        let a = make!($cx, $a);
        $cx.dag.negate(a)
    }};
    ($cx:expr, ([$op:expr] $a:tt)) => {{
        let a = make!($cx, $a);
        $cx.dag.unary($op, a)
    }};
    ($cx:expr, ([$op:expr] $a:tt $b:tt)) => {{
        let (a, b) = (make!($cx, $a), make!($cx, $b));
        let b = $crate::context::RightOperand::beside(b, $cx.dag, $op, a);
        $cx.dag.binary($op, a, b)
    }};
    ($cx:expr, ($op:ident $($operand:tt)+)) => { make!($cx, ([Op::$op] $($operand)+)) };
    ($cx:expr, { $value:expr }) => { $value };
    ($cx:expr, $value:expr) => { $value };
}
pub(super) use make;

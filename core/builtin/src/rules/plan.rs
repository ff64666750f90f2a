//! Works out the nodes and types of a matched rule's result before any node is made, so that a
//! result whose types do not fit leaves the DAG untouched.

use dagscope_semantics::eval::from_f64;
use dagscope_trace::isd::{Flags, Op, Vt};
use dagscope_trace::{DagStage, NodeId, Value};
use smallvec::{SmallVec, smallvec};

use super::expression::{Expression, NodeExpression};
use super::item::{Keyword, Kind};
use super::matcher::Match;
use crate::dag::{Dag, Operands, Payload, Register, Types};
use crate::target::{Definition, Place, Role, Standard};

/// Why a result cannot be made, in words.
type Typed<T> = Result<T, String>;

/// The nodes that a rule will make, operands first.
#[derive(Debug, Default)]
pub(crate) struct Plan {
    nodes: Vec<Planned>,
    /// What takes the place of each result of the matched node.
    results: SmallVec<[Source; 3]>,
}

#[derive(Debug)]
struct Planned {
    op: Op,
    types: Types,
    operands: SmallVec<[Source; 4]>,
    payload: Payload,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Source {
    Matched(Value),
    Planned { node: usize, result: usize },
}

impl Plan {
    /// Makes the nodes, and returns the values that are to replace the results of `root`.
    pub fn build(&self, dag: &mut Dag, root: NodeId) -> Operands {
        let made = make(dag, root, &self.nodes);
        self.results.iter().map(|source| resolve(*source, &made)).collect()
    }

    /// Puts the result in the place of `root`, which keeps its identity if it can.
    pub fn select(&self, dag: &mut Dag, root: NodeId) {
        let is_own = |(result, source): (usize, &Source)| {
            *source == Source::Planned { node: self.nodes.len().wrapping_sub(1), result }
        };
        match self.nodes.split_last() {
            Some((top, below))
                if top.op.is_machine() && self.results.iter().enumerate().all(is_own) =>
            {
                let made = make(dag, root, below);
                let operands: Operands =
                    top.operands.iter().map(|at| resolve(*at, &made)).collect();
                dag.morph(root, top.op, &top.types, &operands, top.payload.clone());
            }
            _ => {
                let values = self.build(dag, root);
                dag.replace_node(root, &values);
            }
        }
    }
}

/// The first result of each node.
fn make(dag: &mut Dag, root: NodeId, nodes: &[Planned]) -> SmallVec<[Value; 8]> {
    dag.work_on(root);
    let fast = dag[root].flags & Flags::FAST;
    let mut made = SmallVec::new();
    for Planned { op, types, operands, payload } in nodes {
        let operands: Operands = operands.iter().map(|source| resolve(*source, &made)).collect();
        let flags =
            if types[0].element().is_float() && !operands.is_empty() { fast } else { Flags::NONE };
        let is_generic = !matches!(op, Op::Target(_) | Op::Machine(_));
        made.push(match (op, payload) {
            (Op::Constant, Payload::Bits(bits)) => dag.constant(*bits, types[0]),
            _ if is_generic && types.len() == 1 && !operands.is_empty() => {
                dag.get_flagged(*op, types[0], &operands, flags)
            }
            _ => Value::new(dag.node_with(*op, types, &operands, payload.clone(), flags), 0),
        });
    }
    made
}

fn resolve(source: Source, made: &[Value]) -> Value {
    match source {
        Source::Matched(value) => value,
        Source::Planned { node, result } => {
            Value::new(made[node].node, made[node].result + result as u32)
        }
    }
}

pub(super) fn plan(matched: &Match<'_>, root: NodeId) -> Typed<Plan> {
    let mut planner = Planner { matched, root, plan: Plan::default(), chain: None };
    let wanted = &matched.dag[root].types;
    let results = &matched.rule.results;
    let mut sources: SmallVec<[Source; 3]> = SmallVec::new();
    for (result, ty) in results.iter().zip(wanted) {
        let whole = (results.len() == 1).then_some(wanted.as_slice());
        sources.push(match result {
            Expression::Node(node) => planner.node(node, Some(*ty), whole)?,
            _ => planner.operand(result, Role::Same, Some(*ty))?,
        });
    }
    let (given, top) = (results.len(), sources[0]);
    for (index, ty) in wanted.iter().enumerate().skip(given) {
        let source = match top {
            _ if *ty == Vt::Chain => planner.chain,
            Source::Planned { node, .. } if given == 1 => {
                let types = &planner.plan.nodes[node].types;
                let result = if *ty == Vt::Glue { types.len() - 1 } else { index };
                (result < types.len()).then_some(Source::Planned { node, result })
            }
            _ => None,
        };
        sources.extend(source);
    }
    let types: Types = sources.iter().map(|source| planner.ty(*source)).collect();
    if types != *wanted || given > wanted.len() {
        let list = |types: &Types| types.iter().map(Vt::to_string).collect::<Vec<_>>().join(",");
        return Err(format!(
            "it matches, but gives {} where the node has {}",
            list(&types),
            list(wanted)
        ));
    }
    Ok(Plan { results: sources, ..planner.plan })
}

struct Planner<'a> {
    matched: &'a Match<'a>,
    root: NodeId,
    plan: Plan,
    /// The chain that the result gives.
    chain: Option<Source>,
}

impl Planner<'_> {
    fn ty(&self, source: Source) -> Vt {
        match source {
            Source::Matched(value) => self.matched.dag.ty(value),
            Source::Planned { node, result } => self.plan.nodes[node].types[result],
        }
    }

    fn leaf(&mut self, op: Op, ty: Vt, payload: Payload) -> Source {
        self.plan.nodes.push(Planned {
            op,
            types: smallvec![ty],
            operands: SmallVec::new(),
            payload,
        });
        Source::Planned { node: self.plan.nodes.len() - 1, result: 0 }
    }

    /// The type that an expression has whatever stands around it.
    fn own_type(&self, expression: &Expression) -> Option<Vt> {
        match expression {
            Expression::Slot(_) => self.matched.item(expression).ty,
            Expression::Node(node) => self.own_node_type(node),
            _ => None,
        }
    }

    fn own_node_type(&self, node: &NodeExpression) -> Option<Vt> {
        let named = node.ty.map(|name| self.matched.type_named(name));
        named.or_else(|| self.type_of_first(node, |role| role == Role::Same))
    }

    fn type_of_first(&self, node: &NodeExpression, chosen: impl Fn(Role) -> bool) -> Option<Vt> {
        let operands = node.operands.iter().filter(|(role, _)| chosen(*role));
        operands.filter_map(|(_, operand)| self.own_type(operand)).next()
    }

    fn operand(&mut self, expression: &Expression, role: Role, hint: Option<Vt>) -> Typed<Source> {
        let (dag, target) = (self.matched.dag, self.matched.target);
        if let Expression::Node(node) = expression {
            return self.node(node, hint, None);
        }
        let item = self.matched.item(expression);
        let ty = hint.or(item.ty).unwrap_or(target.pointer);
        if let (Expression::Slot(slot), Some(value)) = (expression, item.value) {
            let is_address =
                matches!(self.matched.rule.pattern.slots[*slot], Kind::Frame | Kind::Base);
            let folded = match (role, dag[value].op) {
                (Role::Immediate | Role::Register(_), Op::FrameIndex) if is_address => {
                    Op::TargetFrameIndex
                }
                (Role::Immediate, Op::Constant) => Op::TargetConstant,
                (Role::Immediate, Op::ConstantFp) => Op::TargetConstantFp,
                (Role::Immediate, Op::GlobalAddress) => Op::TargetGlobalAddress,
                (Role::Immediate, Op::ExternalSymbol) => Op::TargetExternalSymbol,
                (Role::Immediate, Op::ConstantPool) => Op::TargetConstantPool,
                _ => return Ok(Source::Matched(value)),
            };
            return Ok(self.leaf(folded, dag.ty(value), dag[value].payload.clone()));
        }
        let (op, ty, payload) = match (expression, item.keyword) {
            (_, Some(Keyword::Condition(cc))) => (Op::Condition, Vt::Chain, Payload::Condition(cc)),
            (_, Some(Keyword::Type(named))) => (Op::ValueType, Vt::Chain, Payload::Type(named)),
            (Expression::Undef, _) => (Op::Undef, ty, Payload::None),
            (Expression::Register(register), _) => {
                (Op::Register, ty, Payload::Register(Register::Physical(*register)))
            }
            (Expression::Index(index), _) => {
                (Op::TargetConstant, Vt::I32, Payload::Bits((*index).into()))
            }
            _ if role == Role::Immediate => {
                let ty = item.ty.map_or(ty, Vt::as_integer);
                (Op::TargetConstant, ty, Payload::Bits(item.bits & ty.mask()))
            }
            (Expression::Float(number), _) if ty.element().is_float() => {
                (Op::Constant, ty, Payload::Bits(from_f64(*number, ty.element())))
            }
            (Expression::Float(number), _) => {
                return Err(format!("it matches, but {number:?} is no {ty}"));
            }
            _ if !ty.is_data() => return Err(format!("it matches, but a constant is no {ty}")),
            _ => (Op::Constant, ty, Payload::Bits(item.bits)),
        };
        Ok(self.leaf(op, ty, payload))
    }

    /// `whole` holds the types of the matched node, if this one node is to replace it.
    fn node(
        &mut self,
        node: &NodeExpression,
        hint: Option<Vt>,
        whole: Option<&[Vt]>,
    ) -> Typed<Source> {
        let (dag, target) = (self.matched.dag, self.matched.target);
        let (op, name) = (node.operation.op, node.operation.display(target));
        let definition = target.definition(op);
        let is_chained = node.operation.is_chained(target);
        let peer = self.type_of_first(node, |role| role == Role::Peer);
        let ty = self.own_node_type(node).or(hint.filter(|ty| ty.is_data()));
        let ty = ty.or(peer.filter(|_| op == Op::Setcc).map(|peer| target.setcc_type(peer)));
        let mut types = match definition {
            Some(definition) => self.defined_types(definition, ty, whole),
            None if is_chained => Some(Types::new()),
            None => ty.map(|ty| self.generic_types(op, ty, whole)),
        }
        .ok_or_else(|| {
            format!("it matches, but the type of `{name}` is unknown; write it after a colon")
        })?;
        let ty = types.first().copied();

        let mut operands: SmallVec<[Source; 4]> = SmallVec::new();
        for (role, expression) in &node.operands {
            let source = self.operand(expression, *role, self.hint(node, *role, ty, peer))?;
            let found = self.ty(source);
            let fits = match *role {
                Role::Same => Some(found) == ty,
                Role::Peer => peer.is_none_or(|peer| found == peer),
                Role::Boolean => found.element().is_int(),
                Role::Glue => found == Vt::Glue,
                Role::Register(class) => {
                    found.bits() == target.registers.classes[usize::from(class)].bits()
                }
                _ => true,
            };
            if !fits {
                let place = operands.len() + 1;
                return Err(format!(
                    "it matches, but operand {place} of `{name}` cannot have type {found}"
                ));
            }
            operands.push(source);
        }
        if let Some(ty) = ty {
            self.check_signature(node, ty, &operands)?;
        }

        let root = &dag[self.root];
        let mut payload = Payload::None;
        if is_chained {
            let takes_glue = node.operands.last().is_some_and(|(role, _)| *role == Role::Glue);
            let glue = if takes_glue { operands.pop() } else { None };
            let named = 1 + self.matched.rule.pattern.named_operands();
            let unnamed = if root.memory().is_some() { &[][..] } else { &root.operands[named..] };
            let (glues, registers): (Operands, Operands) =
                unnamed.iter().copied().partition(|value| dag.ty(*value) == Vt::Glue);
            operands.extend(registers.into_iter().map(Source::Matched));
            let place = if op.is_machine() { operands.len() } else { 0 };
            operands.insert(place, Source::Matched(root.operands[0]));
            operands.extend(glue.or(glues.first().copied().map(Source::Matched)));
            payload = root.payload.clone();
            self.chain = Some(Source::Planned { node: self.plan.nodes.len(), result: types.len() });
            types.push(Vt::Chain);
        }
        let wants_glue =
            hint == Some(Vt::Glue) || whole.is_some_and(|whole| whole.contains(&Vt::Glue));
        let has_glue = match definition {
            Some(own) => own.is_call() || own.sets_flags() && (wants_glue || types.is_empty()),
            None => matches!(op, Op::Addc | Op::Adde | Op::Subc | Op::Sube),
        };
        if has_glue {
            types.push(Vt::Glue);
        }
        if types.is_empty() {
            return Err(format!("it matches, but `{name}` has no result"));
        }
        let result = if hint == Some(Vt::Glue) { types.len() - 1 } else { 0 };
        self.plan.nodes.push(Planned { op, types, operands, payload });
        Ok(Source::Planned { node: self.plan.nodes.len() - 1, result })
    }

    fn check_signature(&self, node: &NodeExpression, ty: Vt, operands: &[Source]) -> Typed<()> {
        let op = node.operation.op;
        let types: SmallVec<[Vt; 5]> = operands.iter().map(|source| self.ty(*source)).collect();
        let type_operand = node.operands.iter().find(|(role, _)| *role == Role::Type);
        let named = type_operand.and_then(|(_, operand)| self.matched.item(operand).ty);
        // A conversion to the same type is folded away as it is made.
        if op.accepts(ty, &types, named) || op.is_conversion() && types[..] == [ty] {
            return Ok(());
        }
        let shown = types.iter().copied().filter(|ty| ty.is_data()).chain(named);
        let shown: Vec<String> = shown.map(|ty| ty.to_string()).collect();
        Err(format!("it matches, but `{}` cannot give {ty} from {}", op.name(), shown.join(", ")))
    }

    /// The type for an operand that has none of its own.
    fn hint(
        &self,
        node: &NodeExpression,
        role: Role,
        ty: Option<Vt>,
        peer: Option<Vt>,
    ) -> Option<Vt> {
        let target = self.matched.target;
        match role {
            Role::Same => ty,
            Role::Peer => peer,
            Role::Amount => ty.map(|ty| target.shift_type(ty)),
            Role::Boolean => {
                let untouched = self.matched.dag.stage() < DagStage::LegalizeTypes;
                let lanes = ty.filter(|_| node.operation.op == Op::Vselect).unwrap_or(Vt::I1);
                Some(if untouched { lanes.with_element(Vt::I1) } else { target.setcc_type(lanes) })
            }
            Role::Glue => Some(Vt::Glue),
            Role::Register(class) => Some(target.registers.classes[usize::from(class)].types[0]),
            Role::Immediate => ty.filter(|ty| ty.is_int() && ty.bits() >= 8),
            Role::Free if node.operation.op == Standard::InsertSubreg.op() => ty,
            Role::Free if node.operands.len() == 1 || node.operation.op.is_machine() => None,
            Role::Free => ty.or_else(|| self.type_of_first(node, |role| role == Role::Free)),
            _ => None,
        }
    }

    fn generic_types(&self, op: Op, ty: Vt, whole: Option<&[Vt]>) -> Types {
        let second = whole.and_then(|whole| whole.get(1).copied());
        match op {
            Op::SmulLohi | Op::UmulLohi => smallvec![ty, ty],
            _ if op.reports_overflow() => {
                smallvec![ty, second.unwrap_or(self.matched.target.setcc_type(ty))]
            }
            _ => smallvec![ty],
        }
    }

    /// The types of the values that a target node or an instruction gives.
    fn defined_types(
        &self,
        definition: &Definition,
        first: Option<Vt>,
        whole: Option<&[Vt]>,
    ) -> Option<Types> {
        let classes = &self.matched.target.registers.classes;
        let ty = |(index, place): (usize, Place)| {
            let wanted =
                if index == 0 { first } else { whole.and_then(|whole| whole.get(index).copied()) };
            match place {
                Place::Class(class) => {
                    let held = &classes[usize::from(class)].types;
                    wanted.filter(|wanted| held.contains(wanted)).or(Some(held[0]))
                }
                Place::Type(ty) => Some(ty),
                _ => wanted,
            }
        };
        definition.value_places().enumerate().map(ty).collect()
    }
}

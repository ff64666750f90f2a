//! From a DAG's nodes to a tape. A node that is not understood becomes opaque.

mod explained;
mod libcall;
mod memory;
mod operations;
mod vector;

use dagscope_semantics::eval;
use dagscope_trace::isd::{Flags, Op, Vt};
use dagscope_trace::{Dag, EdgeKind, Node, NodeClass, NodeId, Payload, Unchecked, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use self::libcall::glued_above;
use super::tape::{AccessSet, Kind, Output, Slot, Tape};
use super::{Target, key};

/// Ordering them costs their number squared.
const MAX_ACCESSES: usize = 4096;
/// Stands in for a type that has no bits we can hold, such as a long vector.
const UNKNOWN_TYPE: Vt = Vt::I128;

/// Nodes that compute nothing.
const ONLY_ORDER: [Op; 5] =
    [Op::TokenFactor, Op::CallseqStart, Op::CallseqEnd, Op::LifetimeStart, Op::LifetimeEnd];

type Slots = SmallVec<[Slot; 5]>;

/// Fails for a DAG that cannot be run: one with no root, a cycle, a missing node or too many memory
/// accesses. The nodes after `last_built` were made by a rewrite.
pub(super) fn translate(
    dag: &Dag,
    last_built: Option<NodeId>,
    target: &Target<'_>,
) -> Result<Tape, Unchecked> {
    let mut translator = Translator {
        dag,
        last_built,
        target,
        tape: Tape::default(),
        predecessors: Predecessors::default(),
        lanes: FxHashMap::default(),
        libcall_arguments: FxHashSet::default(),
    };
    // `None` marks a node whose operands are still being translated.
    let mut predecessors_of: FxHashMap<NodeId, Option<Predecessors>> = FxHashMap::default();
    let mut pending = vec![(dag.root().ok_or(Unchecked::BrokenDag)?.node, false)];
    while let Some((id, operands_done)) = pending.pop() {
        let node = dag.node(id).filter(|node| node.class() != NodeClass::Placeholder);
        let node = node.ok_or(Unchecked::BrokenDag)?;
        if operands_done {
            for operand in node.operands() {
                let Some(Some(predecessors)) = predecessors_of.get(&operand.node) else {
                    return Err(Unchecked::BrokenDag);
                };
                translator.predecessors.join(predecessors);
                // A libcall hangs on no chain, and using its result puts nothing after it.
                if dag.edge_kind(*operand) != EdgeKind::Data {
                    translator.predecessors.calls =
                        translator.predecessors.calls.max(predecessors.calls);
                }
            }
            translator.node(id, node).ok_or(Unchecked::BrokenDag)?;
            if translator.tape.accesses.len() > MAX_ACCESSES {
                return Err(Unchecked::TooLarge);
            }
            predecessors_of.insert(id, Some(std::mem::take(&mut translator.predecessors)));
        } else if let std::collections::hash_map::Entry::Vacant(entry) = predecessors_of.entry(id) {
            entry.insert(None);
            pending.push((id, true));
            pending.extend(node.operands().iter().rev().map(|operand| (operand.node, false)));
        }
    }
    let Translator { mut tape, libcall_arguments, .. } = translator;
    tape.outputs.retain(|output| !libcall_arguments.contains(&output.node));
    tape.outputs.sort_by_key(|output| output.node);
    Ok(tape)
}

/// What must have happened before a node runs.
#[derive(Clone, Debug, Default)]
struct Predecessors {
    accesses: AccessSet,
    calls: u32,
    /// The results of LLVM's libcalls are no free inputs: a later step may still put one in the
    /// place of the operation that it stands for.
    has_libcall: bool,
    has_opaque_store: bool,
}

impl Predecessors {
    /// Takes in all but the count of calls.
    fn join(&mut self, other: &Self) {
        self.accesses.extend(&other.accesses);
        self.has_libcall |= other.has_libcall;
        self.has_opaque_store |= other.has_opaque_store;
    }
}

struct Translator<'a> {
    dag: &'a Dag,
    last_built: Option<NodeId>,
    target: &'a Target<'a>,
    tape: Tape,
    predecessors: Predecessors,
    /// The lanes of each vector that is understood.
    lanes: FxHashMap<Slot, Slots>,
    /// The copies that feed a routine whose result is computed. Nothing else sees their values.
    libcall_arguments: FxHashSet<NodeId>,
}

/// A node with its operands sorted out.
struct NodeParts<'a> {
    id: NodeId,
    node: &'a Node,
    /// The operands that are neither chain nor glue.
    data: SmallVec<[Value; 5]>,
    operands: Slots,
    glue: Option<Slot>,
    /// The types of the results that are neither chain nor glue; `None` where not understood.
    types: SmallVec<[Option<Vt>; 2]>,
}

/// What a node gives: its data results, then what its glue carries.
type Results = (Slots, Option<Slot>);

/// Whether nodes with this opcode have a meaning on scalars, whatever the target.
pub(super) fn has_meaning(op: Op) -> bool {
    op.is_basic() || ONLY_ORDER.contains(&op) || op == Op::PtrAdd
}

/// The type, if it is a scalar that can be computed with.
pub(super) fn scalar(ty: Vt) -> Option<Vt> {
    Some(ty).filter(|ty| eval::supports(*ty) && (ty.is_int() || ty.is_float()))
}

impl<'a> Translator<'a> {
    fn node(&mut self, id: NodeId, node: &'a Node) -> Option<()> {
        let facts = self.target.facts;
        self.predecessors.has_libcall |=
            !facts.libcalls_are_regular && matches!(node.payload(), Payload::Symbol { .. });
        let is_data = |ty: &Vt| EdgeKind::of_type(*ty) == EdgeKind::Data;
        let types = node.types().iter().copied().filter(is_data).map(scalar).collect();
        let mut parts =
            NodeParts { id, node, data: smallvec![], operands: smallvec![], glue: None, types };
        for &operand in node.operands() {
            // Conditions, types and blocks are leaves that have the type of a chain.
            match (self.dag.edge_kind(operand), self.tape.slots.get(&operand)) {
                (EdgeKind::Glue, slot) => parts.glue = slot.copied(),
                (_, Some(slot)) => {
                    parts.data.push(operand);
                    parts.operands.push(*slot);
                }
                (EdgeKind::Data, None) => return None,
                (_, None) => {}
            }
        }
        if node.operands().is_empty() && !self.target.meanings.contains_key(node.opcode()) {
            if let Some(slot) = self.leaf(node) {
                self.tape.slots.insert(Value::new(id, 0), slot);
                return Some(());
            } else if node.is(Op::EntryToken) {
                return Some(());
            }
        }
        let (results, glue) = match self.target.meanings.get(node.opcode()) {
            Some(meaning) => self.explained(&parts, meaning),
            None => (self.libcall(&parts))
                .or_else(|| self.vector(&parts))
                .or_else(|| self.generic(&parts)),
        }
        .filter(|(results, _)| results.len() == parts.types.len())
        .unwrap_or_else(|| self.opaque(&parts));

        let mut results = results.into_iter();
        for (result, ty) in (0..).zip(node.types()) {
            let slot = match EdgeKind::of_type(*ty) {
                EdgeKind::Data => results.next(),
                EdgeKind::Glue => glue,
                _ => None,
            };
            self.tape.slots.extend(slot.map(|slot| (Value::new(id, result), slot)));
        }
        Some(())
    }

    fn slot_of(&self, value: Value) -> Option<Slot> {
        self.tape.slots.get(&value).copied()
    }

    fn leaf(&mut self, node: &Node) -> Option<Slot> {
        match node.payload() {
            Payload::Condition(condition) => {
                return Some(self.push(Kind::Condition(*condition), Vt::Untyped));
            }
            _ if node.is(Op::BasicBlock) => {
                return Some(self.push(Kind::Constant(key(node.details()).into()), Vt::I64));
            }
            Payload::Type(named) => {
                let unknown = || Kind::Opaque { key: key(named), operands: smallvec![] };
                let kind = scalar(*named).map_or_else(unknown, Kind::Type);
                return Some(self.push(kind, Vt::Untyped));
            }
            _ => {}
        }
        let ty = scalar(node.result_type(0)?)?;
        let kind = match (node.op()?, node.payload()) {
            (_, number @ Payload::Integer(_)) => {
                Kind::Constant(number.integer()? as u128 & ty.mask())
            }
            (_, Payload::Float(bits)) => Kind::Constant((*bits)? & ty.mask()),
            (
                Op::GlobalAddress | Op::TargetGlobalAddress,
                Payload::Global { name, offset, target_flags: 0 },
            ) => Kind::Symbol { key: key(name), offset: *offset as u128, on_stack: false },
            // The objects with negative numbers lie at fixed distances, which the DAG does not show.
            (_, Payload::FrameIndex(index @ 0..)) => {
                Kind::Symbol { key: key(*index as u128), offset: 0, on_stack: true }
            }
            (_, Payload::Register { name, is_virtual: false }) if self.is_zero_register(name) => {
                Kind::Constant(0)
            }
            (Op::Undef, _) => Kind::Undefined,
            (Op::Poison, _) => Kind::Poison,
            _ => return None,
        };
        Some(self.push(kind, ty))
    }

    fn is_zero_register(&self, name: &str) -> bool {
        self.target.facts.zero_registers.iter().any(|zero| name.strip_prefix('$') == Some(zero))
    }

    /// A node that acts on the outside is an output, and may read any memory.
    fn opaque(&mut self, parts: &NodeParts<'_>) -> Results {
        let node = parts.node;
        self.tape.opaque_nodes.insert(parts.id);
        let mut operands = parts.operands.clone();
        operands.extend(parts.glue);
        let writes = node.is(Op::Store) || node.memory().is_some_and(|access| access.writes());
        self.predecessors.has_opaque_store |= writes;
        self.tape.has_opaque_store |= writes;
        let identity = key((node.opcode(), node.details()));
        let mut result = |number: usize, ty: Vt| {
            self.push(Kind::Opaque { key: key((identity, number)), operands: operands.clone() }, ty)
        };
        let types = parts.types.iter().enumerate();
        let results =
            types.map(|(number, ty)| result(number, ty.unwrap_or(UNKNOWN_TYPE))).collect();
        let summary = result(usize::MAX, Vt::I64);
        if node.types().contains(&Vt::Chain) {
            self.tape.outputs.push(Output { node: parts.id, value: summary });
            // These are no calls, whatever their type, and a store may move past them.
            self.predecessors.calls +=
                u32::from(!matches!(node.op(), Some(Op::Load | Op::Store | Op::CopyFromReg)));
            return (results, None);
        }
        (results, Some(summary))
    }

    fn generic(&mut self, parts: &NodeParts<'_>) -> Option<Results> {
        let none = Some((smallvec![], None));
        let op = match parts.node.op()? {
            op if ONLY_ORDER.contains(&op) => {
                self.tape.ends_a_lifetime |= op == Op::LifetimeEnd;
                return none;
            }
            Op::MergeValues => return Some((parts.operands.clone(), None)),
            Op::PtrAdd => Op::Add,
            op if op.is_basic() => op,
            _ => return None,
        };
        match (op, parts.operands.as_slice()) {
            (Op::CopyFromReg, _) => self.register_read(parts),
            (Op::CopyToReg, &[_, value]) => {
                if !matches!(self.tape.operations[value].kind, Kind::Undefined | Kind::Poison) {
                    self.tape.outputs.push(Output { node: parts.id, value });
                }
                none
            }
            (Op::Load, &[base, offset]) => self.load(parts, base, offset),
            (Op::Store, &[value, base, offset]) => self.store(parts, value, base, offset),
            (Op::Br, &[block]) => {
                let always = self.constant(1, Vt::I1);
                self.branch(always, block).and(none)
            }
            (Op::Brcond, &[condition, block]) => self.branch(condition, block).and(none),
            (Op::BrCc, &[condition, left, right, block]) => {
                let taken = self.operation(
                    Op::Setcc,
                    Vt::I1,
                    0,
                    Flags::NONE,
                    smallvec![left, right, condition],
                );
                self.branch(taken, block).and(none)
            }
            _ => self.arithmetic(parts, op),
        }
    }

    fn register_read(&mut self, parts: &NodeParts<'_>) -> Option<Results> {
        let ty = (*parts.types.first()?)?;
        if let Some(result) = self.libcall_result(parts, ty) {
            return Some((smallvec![result], None));
        }
        let leaf = self.dag.node(parts.data.first()?.node)?;
        let is_virtual = matches!(leaf.payload(), Payload::Register { is_virtual: true, .. });
        let register = leaf.details();
        let calls_are_regular = self.target.facts.libcalls_are_regular;
        let follows_a_call = glued_above(self.dag, parts.node)
            .find(|(_, node)| !node.is(Op::CopyFromReg))
            .is_some_and(|(_, node)| calls_are_regular || node.is(Op::CallseqEnd));
        let is_late = !calls_are_regular && self.last_built.is_some_and(|last| parts.id > last);
        let kind = if is_late {
            // A rewrite reads a register in the place of some value, such as a libcall's result.
            Kind::Opaque { key: key(parts.id), operands: smallvec![] }
        } else if is_virtual {
            Kind::Input(key(register))
        } else if follows_a_call && !self.predecessors.has_libcall {
            Kind::Input(key((register, self.predecessors.calls)))
        } else {
            // A target node may have set it, or it may always hold zero, or be an aligned stack
            // pointer.
            let operands = parts.glue.into_iter().collect();
            Kind::Opaque { key: key((register, self.predecessors.calls)), operands }
        };
        Some((smallvec![self.push(kind, ty)], None))
    }

    fn branch(&mut self, condition: Slot, block: Slot) -> Option<()> {
        let Kind::Constant(block) = self.tape.operations[block].kind else { return None };
        self.tape.branches.push((condition, block as u64));
        Some(())
    }

    fn arithmetic(&mut self, parts: &NodeParts<'_>, op: Op) -> Option<Results> {
        let is_understood = |used: &Value| {
            self.dag.type_of(*used).is_some_and(|ty| ty == Vt::Chain || scalar(ty).is_some())
        };
        let is_pure = !parts.data.is_empty() && !parts.node.types().contains(&Vt::Chain);
        if !is_pure || !parts.data.iter().all(is_understood) {
            return None;
        }
        let mut operands = parts.operands.clone();
        if matches!(op, Op::Adde | Op::Sube) {
            operands.push(parts.glue?);
        }
        self.computed(parts.node, op, &parts.types, operands)
    }

    /// The results of `op` on scalars, with the flags of `node`.
    fn computed(
        &mut self,
        node: &Node,
        op: Op,
        types: &[Option<Vt>],
        mut operands: Slots,
    ) -> Option<Results> {
        let first = (*types.first()?)?;
        let flags = node.flags();
        let compared = operands.first().map_or(first, |slot| self.type_of(*slot));
        if op == Op::FpRound {
            operands.truncate(1);
        }
        let mut results = Slots::new();
        for (result, ty) in types.iter().enumerate() {
            let is_truth = (op == Op::Setcc) || (result == 1 && op.reports_overflow());
            let slot = self.operation(
                op,
                if op == Op::Setcc { Vt::I1 } else { first },
                result,
                flags,
                operands.clone(),
            );
            let content = self.target.facts.booleans.comparing(compared);
            results.push(if is_truth {
                self.push(Kind::Boolean { truth: slot, content }, (*ty)?)
            } else {
                slot
            });
        }
        let carries = matches!(op, Op::Addc | Op::Adde | Op::Subc | Op::Sube);
        Some((results, carries.then(|| self.operation(op, first, 1, flags, operands))))
    }
}

//! A DAG flattened into simple operations in running order, to be run on many inputs.

use dagscope_trace::isd::{CondCode, Flags, Op, Vt};
use dagscope_trace::{BooleanContent, NodeId, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

/// The index of an operation, and of the value it gives.
pub(super) type Slot = usize;

#[derive(Clone, Debug, Default)]
pub(super) struct Tape {
    pub operations: Vec<Operation>,
    pub accesses: Vec<MemoryAccess>,
    /// The values that leave the block, by the node that takes them, in rising order of that.
    pub outputs: Vec<Output>,
    /// A condition and a block each; the first that holds is taken.
    pub branches: Vec<(Slot, u64)>,
    /// Whether a stack object dies in the block, so that stores to it may be dropped.
    pub ends_a_lifetime: bool,
    /// Whether a node that is not understood writes memory, so that the stores are not all known.
    pub has_opaque_store: bool,
    /// The nodes that are not understood.
    pub opaque_nodes: FxHashSet<NodeId>,
    /// Where each value of the DAG is computed.
    pub slots: FxHashMap<Value, Slot>,
}

impl Tape {
    /// The cost of one run, in operations.
    pub fn work(&self) -> usize {
        self.operations.len() + 8 * self.accesses.len() + self.accesses.len().pow(2) / 16
    }

    /// Whether this is a symbol's address, or a short sum that has one among its terms.
    pub fn is_offset_from_symbol(&self, address: Slot) -> bool {
        const MAX_TERMS: usize = 8;
        let mut terms: SmallVec<[Slot; MAX_TERMS]> = SmallVec::from_slice(&[address]);
        for _ in 0..MAX_TERMS {
            let Some(term) = terms.pop() else { break };
            match &self.operations[term].kind {
                _ if matches!(self.base(term), Base::Symbol { .. }) => return true,
                Kind::Compute { op: Op::Add, operands, .. } => terms.extend_from_slice(operands),
                _ => {}
            }
        }
        false
    }

    /// What an address is a constant distance from: a symbol's key, or else a slot.
    pub fn base(&self, mut slot: Slot) -> Base {
        loop {
            match &self.operations[slot].kind {
                Kind::Compute { op: Op::Add | Op::Or | Op::Sub, operands, .. }
                    if operands.len() == 2
                        && matches!(self.operations[operands[1]].kind, Kind::Constant(_)) =>
                {
                    slot = operands[0];
                }
                Kind::Symbol { key, on_stack, .. } => {
                    return Base::Symbol { key: *key, on_stack: *on_stack };
                }
                Kind::Constant(_) => return Base::Absolute,
                _ => return Base::Slot(slot),
            }
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Operation {
    pub kind: Kind,
    pub ty: Vt,
}

#[derive(Clone, Debug)]
pub(super) enum Kind {
    Constant(u128),
    Condition(CondCode),
    Type(Vt),
    /// A register's value on entry, or after a call.
    Input(u64),
    /// The address of a global or a stack object.
    Symbol {
        key: u64,
        offset: u128,
        on_stack: bool,
    },
    Undefined,
    Poison,
    /// Result number `result` of a generic node whose first result has type `first`.
    Compute {
        op: Op,
        first: Vt,
        result: usize,
        flags: Flags,
        operands: SmallVec<[Slot; 5]>,
    },
    /// A truth value, widened to a type whose upper bits the target defines.
    Boolean {
        truth: Slot,
        content: BooleanContent,
    },
    /// Some function of its operands that is not understood.
    Opaque {
        key: u64,
        operands: SmallVec<[Slot; 5]>,
    },
    /// Its operand, which may not be what the compiler takes it for.
    Doubtful(Slot),
    /// An index into the tape's accesses. A store gives no value.
    Access(usize),
}

#[derive(Clone, Debug)]
pub(super) struct MemoryAccess {
    pub address: Slot,
    pub base: Base,
    pub bytes: u32,
    pub stored: Option<Slot>,
    /// How many calls come before it; each may look at memory.
    pub epoch: u32,
    /// The accesses that the DAG orders before it.
    pub earlier: AccessSet,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Base {
    Absolute,
    Symbol { key: u64, on_stack: bool },
    Slot(Slot),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Output {
    pub node: NodeId,
    pub value: Slot,
}

/// A set of indices into a tape's accesses.
#[derive(Clone, Debug, Default)]
pub(super) struct AccessSet(SmallVec<[u64; 2]>);

impl AccessSet {
    pub fn contains(&self, index: usize) -> bool {
        self.0.get(index / 64).is_some_and(|word| word >> (index % 64) & 1 == 1)
    }

    pub fn insert(&mut self, index: usize) {
        self.0.resize(self.0.len().max(index / 64 + 1), 0);
        self.0[index / 64] |= 1 << (index % 64);
    }

    pub fn extend(&mut self, other: &Self) {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        self.0.iter_mut().zip(&other.0).for_each(|(mine, theirs)| *mine |= theirs);
    }
}

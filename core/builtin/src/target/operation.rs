//! Opcodes as rules name them, and what each expects of its operands.
//!
//! Rules leave chains out. A load or store goes by a name that also tells its form, as in
//! TableGen: `sextloadi8`, `truncstorei16`, `post_inc_load`.

use std::fmt;

use dagscope_semantics::syntax::{Parsed, Token};
use dagscope_trace::NodeId;
use dagscope_trace::isd::{Op, Vt};

use super::{ParameterKind, Place, Target};
use crate::dag::{Dag, Extension, Indexing};
use crate::names::{data_type, opcode};

const INDEXINGS: [(&str, Option<Indexing>); 3] =
    [("pre_inc_", Some(Indexing::Pre)), ("post_inc_", Some(Indexing::Post)), ("", None)];

const ACCESSES: [(&str, Op, Option<Extension>); 6] = [
    ("load", Op::Load, None),
    ("extload", Op::Load, Some(Extension::Any)),
    ("sextload", Op::Load, Some(Extension::Sign)),
    ("zextload", Op::Load, Some(Extension::Zero)),
    ("store", Op::Store, None),
    ("truncstore", Op::Store, Some(Extension::Any)),
];

/// An opcode and, for a load or store, its form.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Operation {
    pub op: Op,
    /// Set if the type in memory is narrower than the value; `Any` for a store.
    pub extension: Option<Extension>,
    /// That narrower type; `None` stands for any.
    pub memory: Option<Vt>,
    pub indexing: Option<Indexing>,
}

/// What an operand is for, which also tells its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// It has the type of the result.
    Same,
    /// It has the type of the node's other peers.
    Peer,
    /// Any type will do.
    Free,
    Amount,
    Boolean,
    Pointer,
    Condition,
    Type,
    Block,
    Glue,
    /// A register of this class.
    Register(u16),
    Immediate,
    Class,
    Subregister,
}

impl From<Op> for Operation {
    fn from(op: Op) -> Self {
        Self { op, extension: None, memory: None, indexing: None }
    }
}

impl Operation {
    /// The generic node, target node or instruction that a word names.
    pub fn parse(word: &Token, target: &Target) -> Parsed<Self> {
        Self::find(&word.text, target).ok_or_else(|| {
            let generic = Op::BASIC.iter().map(|op| op.name());
            let own = target.nodes.iter().chain(&target.instructions).map(|own| &*own.name);
            word.unknown("opcode or instruction", generic.chain(own))
        })
    }

    pub fn find(name: &str, target: &Target) -> Option<Self> {
        let plain = || opcode(name).or_else(|| target.definitions.get(name).copied());
        Self::access(name).or_else(|| plain().map(Self::from))
    }

    fn access(name: &str) -> Option<Self> {
        let (name, indexing) =
            INDEXINGS.iter().find_map(|row| Some((name.strip_prefix(row.0)?, row.1)))?;
        let (suffix, op, extension) =
            ACCESSES.iter().find_map(|row| Some((name.strip_prefix(row.0)?, row.1, row.2)))?;
        let memory = match suffix {
            "" => None,
            _ => Some(extension.and(data_type(suffix))?),
        };
        Some(Self { op, extension, memory, indexing })
    }

    /// A load or store that moves a `value` to or from a `memory`.
    pub fn of_access(op: Op, extension: Extension, value: Vt, memory: Vt) -> Self {
        if value == memory {
            return op.into();
        }
        Self { extension: Some(extension), memory: Some(memory), ..op.into() }
    }

    /// What a node does.
    pub fn of(dag: &Dag, id: NodeId) -> Self {
        let node = &dag[id];
        let (value, memory) = match (node.op, node.memory()) {
            (Op::Load, Some(memory)) => (node.types[0], memory),
            (Op::Store, Some(memory)) => (dag.ty(node.operands[1]), memory),
            _ => return node.op.into(),
        };
        let access = Self::of_access(node.op, memory.extension, value, memory.ty);
        Self { indexing: memory.indexing, ..access }
    }

    /// Whether it is `other`, or the same with the type in memory left open.
    pub fn covers(self, other: Self) -> bool {
        Self { memory: self.memory.or(other.memory), ..self } == other
    }

    pub fn is_access(self) -> bool {
        matches!(self.op, Op::Load | Op::Store)
    }

    /// Whether it takes a chain and gives one.
    pub fn is_chained(self, target: &Target) -> bool {
        use Op::*;
        matches!(self.op, Load | Store | Br | Brcond | BrCc | Trap)
            || target.definition(self.op).is_some_and(|definition| definition.is_chained)
    }

    /// One role for each operand but the chain; `None` if rules cannot spell this node.
    pub fn roles(self, target: &Target) -> Option<Vec<Role>> {
        use Op::*;
        use Role::{Amount, Block, Boolean, Free, Glue, Peer, Pointer, Same};
        if let Some(definition) = target.definition(self.op) {
            let like = definition.outputs.first().copied();
            let role = |(index, kind): (usize, &ParameterKind)| match *kind {
                ParameterKind::Any if like == Some(Place::Like(index)) => Same,
                ParameterKind::Any => Free,
                ParameterKind::Register(class, _) => Role::Register(class),
                ParameterKind::Immediate(_) => Role::Immediate,
                ParameterKind::Condition => Role::Condition,
                ParameterKind::Block => Block,
                ParameterKind::Flags => Glue,
                ParameterKind::Class => Role::Class,
                ParameterKind::Subregister => Role::Subregister,
            };
            return Some(definition.parameters.iter().enumerate().map(role).collect());
        }
        let count = self.op.arity().filter(|count| *count > 0)?;
        let pointers = vec![Pointer; 1 + usize::from(self.indexing.is_some())];
        Some(match self.op {
            Load => pointers,
            Store => [vec![Free], pointers].concat(),
            Br => vec![Block],
            Brcond => vec![Boolean, Block],
            BrCc => vec![Role::Condition, Peer, Peer, Block],
            Trap => Vec::new(),
            Setcc => vec![Peer, Peer, Role::Condition],
            Select | Vselect => vec![Boolean, Same, Same],
            SelectCc => vec![Peer, Peer, Same, Same, Role::Condition],
            Adde | Sube => vec![Same, Same, Glue],
            Fshl | Fshr => vec![Same, Same, Free],
            Fcopysign | VecreduceSeqFadd | VecreduceSeqFmul => vec![Same, Free],
            SignExtendInreg | AssertSext | AssertZext => vec![Same, Role::Type],
            FpToSintSat | FpToUintSat => vec![Free, Role::Type],
            Scmp | Ucmp | BuildPair => vec![Peer, Peer],
            ExtractElement | ExtractSubvector | ExtractVectorElt => vec![Free, Pointer],
            InsertVectorElt => vec![Same, Free, Pointer],
            VectorShuffle => return None,
            Truncate | Bitcast | FpExtend | FpRound | FpToSint | FpToUint | SintToFp | UintToFp => {
                vec![Free]
            }
            op if op.is_extension() || op.reduced_with().is_some() => vec![Free],
            op if op.is_shift() => vec![Same, Amount],
            _ => vec![Same; count],
        })
    }

    /// Its name, as a rule would write it.
    pub fn display(self, target: &Target) -> impl fmt::Display {
        fmt::from_fn(move |f| {
            let indexing = INDEXINGS.iter().find(|row| row.1 == self.indexing);
            let access = ACCESSES.iter().find(|row| (row.1, row.2) == (self.op, self.extension));
            f.write_str(indexing.map_or("", |row| row.0))?;
            f.write_str(access.map_or(target.opcode_name(self.op), |row| row.0))?;
            self.memory.map_or(Ok(()), |ty| write!(f, "{ty}"))
        })
    }
}

//! Functions, instructions and their operands.

use dagscope_trace::Extension;
use dagscope_trace::isd::{CondCode, Flags, Op};

use super::{GlobalId, Span, TypeId};

/// A function's definition.
#[derive(Debug)]
pub(crate) struct Function {
    /// Without the `@`.
    pub name: String,
    /// From `define` to the end of the parameter list.
    pub header: Span,
    pub signature: Signature,
    /// The parameters, then the results of instructions.
    pub locals: Vec<Local>,
    /// The blocks that the entry reaches, in the file's order.
    pub blocks: Vec<Block>,
}

/// What a function takes and gives, at its definition or at one call.
#[derive(Clone, Debug)]
pub(crate) struct Signature {
    pub result: Passing,
    pub parameters: Vec<Passing>,
}

/// The type of a parameter or result, with the attributes that decide how it travels.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Passing {
    pub ty: TypeId,
    pub extension: Extension,
    /// `byval(T)`: the callee gets its own copy of the `T` that the pointer points to.
    pub by_value: Option<TypeId>,
    pub align: Option<u64>,
}

/// An index into [`Function::locals`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct LocalId(pub u32);

impl LocalId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A parameter or an instruction's result.
#[derive(Debug)]
pub(crate) struct Local {
    /// Without the `%`.
    pub name: Box<str>,
    pub ty: TypeId,
}

/// An index into [`Function::blocks`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct BlockId(pub u32);

impl BlockId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Phis, then other instructions, then one terminator.
#[derive(Debug, Default)]
pub(crate) struct Block {
    /// Empty when the block is only numbered.
    pub name: Box<str>,
    pub instructions: Vec<Instruction>,
}

impl Block {
    /// Where its terminator may go. A block may be listed more than once.
    pub fn successors(&self) -> &[BlockId] {
        self.instructions.last().map_or(&[], |terminator| &terminator.blocks)
    }

    pub fn phis(&self) -> impl Iterator<Item = &Instruction> {
        self.instructions.iter().take_while(|instruction| matches!(instruction.opcode, Opcode::Phi))
    }
}

/// An instruction, or the operation of a constant expression.
#[derive(Clone, Debug)]
pub(crate) struct Instruction {
    pub opcode: Opcode,
    /// The type of its result.
    pub ty: TypeId,
    /// In the order in which IR writes them.
    pub operands: Vec<Operand>,
    /// A terminator's targets; or, in rising order, where each of a phi's operands comes from.
    pub blocks: Vec<BlockId>,
    pub flags: Flags,
    pub result: Option<LocalId>,
    /// Its text, without metadata.
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) enum Opcode {
    /// With the node that it becomes.
    Binary(Op),
    FNeg,
    /// `icmp` or `fcmp`.
    Compare(CondCode),
    Cast(CastOp),
    Select,
    Freeze,
    Phi,
    /// Its one operand, if it has any, is the count.
    Alloca {
        element: TypeId,
        align: Option<u64>,
    },
    Load(Access),
    Store(Access),
    GetElementPtr {
        source: TypeId,
    },
    ExtractElement,
    InsertElement,
    /// For each lane of the result, a lane of the two operands laid end to end, or poison.
    ShuffleVector(Box<[Option<u32>]>),
    ExtractValue(Box<[u64]>),
    InsertValue(Box<[u64]>),
    /// The operands are the arguments, less any that are metadata.
    Call(Box<Call>),
    Ret,
    /// With a condition and two targets, or with one target.
    Br,
    /// Operand 0 is the value and block 0 the default; each later operand goes with its block.
    Switch,
    Unreachable,
}

impl Opcode {
    pub fn is_terminator(&self) -> bool {
        matches!(self, Self::Ret | Self::Br | Self::Switch | Self::Unreachable)
    }
}

/// How a load or a store reaches memory.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Access {
    pub align: Option<u64>,
    pub is_volatile: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Call {
    pub callee: Operand,
    pub signature: Signature,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CastOp {
    /// One that always becomes this node.
    Node(Op),
    PtrToInt,
    IntToPtr,
    AddrSpaceCast,
}

/// A value with its type.
#[derive(Clone, Debug)]
pub(crate) struct Operand {
    pub ty: TypeId,
    pub value: Value,
}

impl Operand {
    /// The bits of a constant integer, float or null pointer.
    pub fn bits(&self) -> Option<u128> {
        match self.value {
            Value::Bits(bits) => Some(bits),
            _ => None,
        }
    }

    pub fn local(&self) -> Option<LocalId> {
        match self.value {
            Value::Local(id) => Some(id),
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Value {
    Local(LocalId),
    /// The address of a global.
    Global(GlobalId),
    /// A scalar's bit pattern, cut to its width.
    Bits(u128),
    /// A vector or aggregate of zeros.
    Zero,
    /// `undef` or `poison`, which lower alike.
    Undef,
    /// The members of a vector, array or struct.
    Members(Box<[Operand]>),
    /// An array of `i8` written as a string.
    Bytes(Box<[u8]>),
    /// A vector with this in every lane.
    Splat(Box<Operand>),
    Expression(Box<Instruction>),
    /// A constant of an initializer that the built-in pipeline has no value for.
    Unknown,
}

impl Instruction {
    /// Every parameter and instruction result that it reads.
    pub fn used_locals(&self) -> impl Iterator<Item = LocalId> {
        let callee = match &self.opcode {
            Opcode::Call(call) => Some(&call.callee),
            _ => None,
        };
        self.operands.iter().chain(callee).filter_map(Operand::local)
    }

    /// A phi's value when control comes from `predecessor`.
    pub fn incoming(&self, predecessor: BlockId) -> Option<&Operand> {
        let at = self.blocks.binary_search_by_key(&predecessor.0, |block| block.0).ok()?;
        self.operands.get(at)
    }
}

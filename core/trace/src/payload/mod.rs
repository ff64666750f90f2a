//! What a node's details mean. They are read here, once for each shape, and nowhere else.
//!
//! LLVM prints them in `SDNode::print_details`.

mod memory;
mod pool;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::sync::LazyLock;

use num_bigint::BigInt;
use regex::Regex;

pub use self::memory::{Extension, Indexing, MemoryAccess, MemoryOperand};
pub use self::pool::PoolEntry;
use crate::isd::{CondCode, Op, Vt};
use crate::scan::pattern;

/// Reading a number costs the square of its digits. This is enough for 65,536 bits.
const MAX_DIGITS: usize = 20_000;

/// What tells a node from others with the same opcode, types and operands.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Payload {
    None,
    /// Signed, as LLVM prints it.
    Integer(BigInt),
    /// Its encoding; `None` if the source gave only rounded digits.
    Float(Option<u128>),
    Condition(CondCode),
    /// In bytes.
    Alignment(u64),
    Type(Vt),
    /// The name has its `%` or `$`.
    Register {
        name: Box<str>,
        is_virtual: bool,
    },
    /// A variable or function, without its `@`. A target flag makes it only part of an address.
    Global {
        name: Box<str>,
        offset: i64,
        target_flags: u32,
    },
    /// A routine that is called by name.
    Symbol {
        name: Box<str>,
        target_flags: u32,
    },
    /// Negative for an object at a fixed place, such as an argument.
    FrameIndex(i32),
    /// The name is empty if the block has none.
    Block {
        name: Box<str>,
        id: BlockId,
    },
    /// For each lane, the lane of the joined operands that it takes, if it is defined.
    Shuffle(Box<[Option<u32>]>),
    Memory(Box<MemoryAccess>),
    Pool(Box<PoolEntry>),
    /// Any other details, without heap addresses.
    Other(Box<str>),
}

/// What tells a block from others of its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BlockId {
    /// The `N` of `%bb.N`.
    Number(u32),
    /// The order in which the probe first saw it.
    Ordinal(u32),
    /// A heap address, which differs from run to run.
    Address,
}

impl Payload {
    pub(crate) fn read(op: Option<Op>, details: &str) -> Self {
        use Op::*;
        let known = match op {
            _ if details.is_empty() => Some(Self::None),
            Some(Constant | TargetConstant | OpaqueConstant | OpaqueTargetConstant) => {
                integer(details)
            }
            Some(AssertAlign) => {
                in_brackets(details).and_then(|it| it.parse().ok()).map(Self::Alignment)
            }
            Some(ConstantFp | TargetConstantFp) => Some(Self::Float(printed_encoding(details))),
            Some(ValueType) => details.strip_prefix(':').map(|name| Self::Type(Vt::named(name))),
            Some(Register) => Some(register(details)),
            Some(
                GlobalAddress | TargetGlobalAddress | GlobalTlsAddress | TargetGlobalTlsAddress,
            ) => global(details),
            Some(ExternalSymbol | TargetExternalSymbol) => symbol(details),
            Some(FrameIndex | TargetFrameIndex) => frame_index(details),
            Some(ConstantPool | TargetConstantPool) => pool_entry(details),
            Some(BasicBlock) => block(details),
            Some(VectorShuffle) => shuffle(details),
            _ => MemoryAccess::read(details).map(|access| Self::Memory(Box::new(access))),
        };
        known.unwrap_or_else(|| Self::Other(without_heap_addresses(details).into()))
    }

    /// The bits of an integer constant of up to 128 bits, extended by its sign.
    pub fn integer(&self) -> Option<i128> {
        let Self::Integer(number) = self else { return None };
        // Old versions print some constants as unsigned.
        i128::try_from(number).ok().or(u128::try_from(number).ok().map(u128::cast_signed))
    }
}

/// The details without the marks that any node may have, and whether one calls it divergent.
pub(crate) fn without_marks(details: &str) -> (Cow<'_, str>, bool) {
    static MARKS: LazyLock<Regex> = LazyLock::new(|| pattern(r" \[(ORD|ID)=-?\d+\]| # D:[01]"));
    (MARKS.replace_all(details, ""), details.contains(" # D:1"))
}

fn without_heap_addresses(details: &str) -> Cow<'_, str> {
    static ADDRESS: LazyLock<Regex> = LazyLock::new(|| pattern("0x[0-9a-f]{6,}>"));
    ADDRESS.replace_all(details, ">")
}

fn in_brackets(details: &str) -> Option<&str> {
    details.strip_prefix('<')?.strip_suffix('>')
}

fn integer(details: &str) -> Option<Payload> {
    let digits = in_brackets(details).filter(|digits| digits.len() <= MAX_DIGITS)?;
    digits.parse().ok().map(Payload::Integer)
}

/// All floats but `f32` and `f64` print as their bits: `<APFloat(15360)>`.
fn printed_encoding(details: &str) -> Option<u128> {
    in_brackets(details)?.strip_prefix("APFloat(")?.strip_suffix(')')?.parse().ok()
}

fn register(name: &str) -> Payload {
    let is_virtual = name.strip_prefix('%').is_some_and(|number| number.parse::<u32>().is_ok());
    Payload::Register { name: name.into(), is_virtual }
}

/// Splits ` [TF=3]` off the end.
fn target_flags(details: &str) -> Option<(&str, u32)> {
    match details.strip_suffix(']').and_then(|rest| rest.rsplit_once(" [TF=")) {
        Some((rest, flags)) => Some((rest, flags.parse().ok()?)),
        None => Some((details, 0)),
    }
}

/// `<ptr @table> + 4`
fn global(details: &str) -> Option<Payload> {
    let (details, target_flags) = target_flags(details)?;
    let (typed_name, offset) = details.rsplit_once('>')?;
    Some(Payload::Global {
        name: typed_name.split_once('@')?.1.into(),
        offset: offset.trim_start_matches([' ', '+']).parse().ok()?,
        target_flags,
    })
}

/// `'memcpy'`
fn symbol(details: &str) -> Option<Payload> {
    let (quoted, target_flags) = target_flags(details)?;
    let name = quoted.strip_prefix('\'')?.strip_suffix('\'')?.into();
    Some(Payload::Symbol { name, target_flags })
}

fn pool_entry(details: &str) -> Option<Payload> {
    let (details, target_flags) = target_flags(details)?;
    PoolEntry::read(details, target_flags).map(|entry| Payload::Pool(Box::new(entry)))
}

fn frame_index(details: &str) -> Option<Payload> {
    in_brackets(details)?.parse().ok().map(Payload::FrameIndex)
}

/// `<loop 0x55d0c8a0>` from LLVM, `<loop 0x2>` from the probe, `<loop %bb.2>` from our own pipeline.
fn block(details: &str) -> Option<Payload> {
    const LOWEST_HEAP_ADDRESS: u32 = 0x10_0000;
    let inner = in_brackets(details)?;
    let (name, place) = inner.rsplit_once(' ').unwrap_or(("", inner));
    let address = place.strip_prefix("0x").and_then(|hex| u32::from_str_radix(hex, 16).ok());
    let id = match (place.strip_prefix("%bb."), address) {
        (Some(number), _) => BlockId::Number(number.parse().ok()?),
        (None, Some(small @ ..LOWEST_HEAP_ADDRESS)) => BlockId::Ordinal(small),
        (None, _) => BlockId::Address,
    };
    Some(Payload::Block { name: name.into(), id })
}

/// `<0,u,3,1>`
fn shuffle(details: &str) -> Option<Payload> {
    let lane = |pick: &str| if pick == "u" { Some(None) } else { pick.parse().ok().map(Some) };
    in_brackets(details)?.split(',').map(lane).collect::<Option<_>>().map(Payload::Shuffle)
}

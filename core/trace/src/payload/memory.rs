//! The details of a node that touches memory: `<(load (s8) from %ir.p), zext from i8, <post-inc>>`,
//! or of an instruction, `<Mem:(load (s32) from @g) (store (s32) into @g)>`.

use crate::isd::{Op, Vt};
use crate::scan::balanced;

/// How a node reads or writes memory.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct MemoryAccess {
    /// At least one. Only an instruction has more.
    pub operands: Box<[MemoryOperand]>,
    /// The type in memory, if it is narrower than the value.
    pub narrow_type: Option<Vt>,
    /// How a load widens that type.
    pub extension: Extension,
    pub indexing: Option<Indexing>,
    /// All that follows the operands, for display, such as `zext from i8, post-inc`.
    pub manner: Box<str>,
}

/// One `MachineMemOperand`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct MemoryOperand {
    /// Without its parentheses: `load (s8) from %ir.p, !tbaa !6`.
    pub text: Box<str>,
    pub writes: bool,
    pub is_volatile: bool,
    /// Nothing writes this memory while the function runs.
    pub is_invariant: bool,
    /// The size, if it is known and fixed.
    pub bits: Option<u32>,
    pub address_space: u32,
    /// In bytes; `None` where that is the size.
    pub alignment: Option<u64>,
    /// The compiler knows bounds on the value that the text does not show.
    pub has_range: bool,
}

/// How a narrow value fills a wider type.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Extension {
    /// The upper bits are undefined. A float keeps its value.
    #[default]
    Any,
    Sign,
    Zero,
}

/// How an access moves its pointer by its offset operand. The new pointer is an extra result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Indexing {
    pub before_access: bool,
    pub downwards: bool,
}

impl Extension {
    /// The node that extends an integer in this way.
    pub fn op(self) -> Op {
        match self {
            Self::Any => Op::AnyExtend,
            Self::Sign => Op::SignExtend,
            Self::Zero => Op::ZeroExtend,
        }
    }

    pub fn of(op: Op) -> Option<Self> {
        [Self::Any, Self::Sign, Self::Zero].into_iter().find(|extension| extension.op() == op)
    }
}

impl MemoryAccess {
    pub fn writes(&self) -> bool {
        self.operands.iter().any(|operand| operand.writes)
    }

    pub(super) fn read(details: &str) -> Option<Self> {
        let inner = details.strip_prefix('<')?;
        let mut rest = inner.strip_prefix("Mem:").unwrap_or(inner);
        let mut operands = Vec::new();
        while rest.starts_with('(')
            && let Some(length) = balanced(rest, b'(', b')')
        {
            operands.push(MemoryOperand::read(&rest[1..length - 1]));
            rest = rest[length..].trim_start();
        }
        if operands.is_empty() {
            return None;
        }
        let manner = rest.trim_start_matches([',', ' ']).replace(['<', '>'], "");
        let mut access = Self {
            operands: operands.into(),
            narrow_type: None,
            extension: Extension::Any,
            indexing: None,
            manner: manner.as_str().into(),
        };
        manner.split(", ").for_each(|phrase| access.take_phrase(phrase));
        Some(access)
    }

    fn take_phrase(&mut self, phrase: &str) {
        match phrase.split([' ', '-']).collect::<Vec<&str>>()[..] {
            [how @ ("anyext" | "sext" | "zext" | "trunc"), "from" | "to", ty, ..] => {
                self.narrow_type = Some(Vt::named(ty));
                self.extension = match how {
                    "sext" => Extension::Sign,
                    "zext" => Extension::Zero,
                    _ => Extension::Any,
                };
            }
            [when @ ("pre" | "post"), way, ..] => {
                self.indexing =
                    Some(Indexing { before_access: when == "pre", downwards: way == "dec" });
            }
            _ => {}
        }
    }
}

impl MemoryOperand {
    fn read(text: &str) -> Self {
        // Names may hold anything, so the words before the place and after it are read apart.
        let before_place =
            text.split(' ').take_while(|word| !["from", "into", "on"].contains(word));
        let has = |wanted: &str| before_place.clone().any(|word| word == wanted);
        let mut remarks = text.rsplit('"').next().unwrap_or(text).split(", ").skip(1);
        Self {
            text: text.into(),
            writes: has("store"),
            is_volatile: has("volatile"),
            is_invariant: has("invariant"),
            bits: before_place.clone().find_map(size),
            address_space: (remarks.clone())
                .find_map(|it| it.strip_prefix("addrspace ")?.parse().ok())
                .unwrap_or(0),
            alignment: remarks.clone().find_map(|it| it.strip_prefix("align ")?.parse().ok()),
            has_range: remarks.any(|remark| remark.starts_with("!range")),
        }
    }
}

/// `(s32)`, which LLVM 23 writes as `(i32)`.
fn size(word: &str) -> Option<u32> {
    word.strip_prefix('(')?.strip_prefix(['s', 'i'])?.split(')').next()?.parse().ok()
}

//! What a source knows about its target and about its own compiler.
//!
//! Analysis asks for a fact by name, and never who made the trace. The default of each is "not
//! known", which makes a finding less certain or leaves a step unchecked.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::isd::Vt;
use crate::{Meaning, Text};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct TargetFacts {
    /// The major version of the LLVM that made the nodes.
    pub llvm_version: Option<u32>,
    /// The sum of the offsets at which the opcodes begin in the matcher's table; 0 if that was never
    /// used. With none, it is not known which nodes went to the table.
    pub matcher_checksum: Option<u64>,
    /// The types that have a register class.
    pub legal_types: Vec<Vt>,
    /// The types that a conditional branch accepts as its condition.
    pub branch_condition_types: Vec<Vt>,
    pub register_classes: Vec<RegisterClass>,
    /// The registers that always hold zero, without `$`.
    pub zero_registers: Vec<Text>,
    /// Whether the most significant byte comes first in memory.
    pub big_endian: Option<bool>,
    /// Each address space in use, with the width of its pointers in bits.
    pub pointer_bits: Vec<(u32, u32)>,
    pub booleans: Booleans,
    /// What the target's own nodes and instructions compute.
    pub meanings: Arc<[Meaning]>,

    /// Float arithmetic rounds as IEEE 754 says, unless a node's own flags or its function's
    /// [`FloatOptions`] relax it.
    pub floats_are_strict: bool,
    /// An operation is replaced by its libcall in one step. The copies of its arguments and results
    /// are glued to the call in order, least significant part first.
    pub libcalls_are_regular: bool,
    /// The compiler assumes nothing about where a symbol lies, and memory heeds every bit of an
    /// address.
    pub addresses_are_opaque: bool,
    /// No instruction can copy between registers of different widths.
    pub copies_keep_width: bool,
}

/// What holds for the function of one DAG.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct FunctionFacts {
    pub floats: FloatOptions,
    /// The least and the greatest value that vscale may have.
    pub vscale: Option<(u32, u32)>,
    /// The frame objects with negative numbers that the DAG uses, each with its offset.
    pub fixed_objects: Vec<(i32, i64)>,
}

/// What llc's options and a function's attributes allow for all of its float arithmetic.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct FloatOptions {
    pub no_nans: bool,
    pub no_infinities: bool,
    pub no_signed_zeros: bool,
    /// Operations may be fused, reordered or approximated.
    pub is_inexact: bool,
    pub flushes_denormals: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RegisterClass {
    /// As machine IR names it, such as `gr32`.
    pub name: Text,
    pub bits: u32,
    /// Names the classes whose registers are parts of one another. A plain copy within a bank
    /// should keep the width; one between banks is an instruction that may well change it.
    pub bank: Text,
    /// Whether the class is known only by its name, as one of LLVM's. `bank` is then its target.
    pub is_assumed: bool,
}

/// What the result of a compare holds, by the type that is compared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Booleans {
    pub integer: BooleanContent,
    pub float: BooleanContent,
    pub vector: BooleanContent,
}

/// The bits of a truth value above the lowest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum BooleanContent {
    #[default]
    Unknown,
    Undefined,
    ZeroOrOne,
    ZeroOrNegativeOne,
}

impl Booleans {
    pub fn all(content: BooleanContent) -> Self {
        Self { integer: content, float: content, vector: content }
    }

    pub fn comparing(self, ty: Vt) -> BooleanContent {
        match ty {
            Vt::Vector { .. } => self.vector,
            Vt::Float(_) => self.float,
            _ => self.integer,
        }
    }
}

impl RegisterClass {
    /// The well-known classes of LLVM's targets, for a log, which gives no widths.
    pub fn assumed() -> Vec<Self> {
        let mut classes = Vec::new();
        for line in include_str!("../register-classes.txt").lines() {
            let words: Vec<&str> = line.split_ascii_whitespace().collect();
            if let [target, bits, names @ ..] = &words[..]
                && let Ok(bits) = bits.parse()
            {
                let class = |name: &&str| Self {
                    name: (*name).into(),
                    bits,
                    bank: (*target).into(),
                    is_assumed: true,
                };
                classes.extend(names.iter().map(class));
            }
        }
        classes
    }
}

//! What is known of the target, and the ways that it may be where something is not.

use dagscope_semantics::Assumptions;
use dagscope_semantics::meanings::{Forms, Meanings};
use dagscope_trace::isd::Op;
use dagscope_trace::{
    BooleanContent, Booleans, Error, FileRole, FunctionFacts, Meaning, Node, TargetFacts, Trace,
};
use rustc_hash::FxHashMap;

pub(super) struct Target<'a> {
    pub facts: &'a TargetFacts,
    /// AArch64's combines count on an any-extending load being selected as a zero-extending one.
    pub may_fill_loads_with_zeros: bool,
    /// Those that the source itself gives.
    given: FxHashMap<&'a str, &'a Meaning>,
    meanings: Meanings,
}

/// Where the meaning of an opcode comes from.
#[derive(Clone, Copy)]
pub(super) enum Definition<'a> {
    Given(&'a Meaning),
    Generic(Op),
    Declared(Forms<'a>),
}

impl<'a> Target<'a> {
    /// Fails if one of the trace's files of meanings has a mistake.
    pub fn of(trace: &'a Trace) -> Result<Self, Error> {
        let facts = &trace.source.facts;
        let files = trace.files.iter().filter(|file| file.role == FileRole::Meanings);
        let given = facts.meanings.iter().map(|meaning| (&*meaning.opcode, meaning)).collect();
        let triple = &*trace.source.target;
        let may_be_aarch64 =
            triple.is_empty() || triple.starts_with("aarch64") || triple.starts_with("arm64");
        let may_fill_loads_with_zeros = may_be_aarch64 && facts.meanings.is_empty();
        Ok(Self {
            facts,
            may_fill_loads_with_zeros,
            given,
            meanings: Meanings::new(triple, files)?,
        })
    }

    /// Whether the source says what its instructions compute.
    pub fn explains_instructions(&self) -> bool {
        !self.given.is_empty()
    }

    pub fn definition(&self, node: &Node) -> Option<Definition<'_>> {
        match node.op() {
            Some(op) => Some(Definition::Generic(op)),
            // Such a source uses LLVM's names for nodes of its own.
            None if self.explains_instructions() => {
                self.given.get(node.opcode()).map(|it| Definition::Given(it))
            }
            None => self.meanings.of(node.opcode()).map(Definition::Declared),
        }
    }

    /// Each byte order and each kind of booleans that the target may have. The likeliest is first.
    pub fn variants(&self, function: &FunctionFacts) -> Vec<Assumptions> {
        use BooleanContent::{Undefined, Unknown, ZeroOrNegativeOne, ZeroOrOne};
        const KINDS: [(BooleanContent, BooleanContent); 5] = [
            (ZeroOrOne, ZeroOrNegativeOne),
            (Undefined, Undefined),
            (ZeroOrNegativeOne, ZeroOrNegativeOne),
            (ZeroOrOne, ZeroOrOne),
            (Undefined, ZeroOrNegativeOne),
        ];
        let mut floats = function.floats;
        if !self.facts.floats_are_strict {
            (floats.is_inexact, floats.no_nans, floats.no_infinities, floats.no_signed_zeros) =
                (true, true, true, true);
        }
        let (known, mut variants) = (self.facts.booleans, Vec::new());
        for big_endian in self.facts.big_endian.map_or(vec![false, true], |known| vec![known]) {
            for (scalar, vector) in KINDS {
                let or = |known: BooleanContent, other: BooleanContent| {
                    if known == Unknown { other } else { known }
                };
                let booleans = Booleans {
                    integer: or(known.integer, scalar),
                    float: or(known.float, scalar),
                    vector: or(known.vector, vector),
                };
                let variant =
                    Assumptions { big_endian, booleans, vscale: vscales(function)[0], floats };
                if !variants.contains(&variant) {
                    variants.push(variant);
                }
            }
        }
        variants
    }
}

/// The values of vscale that are tried.
pub(super) fn vscales(function: &FunctionFacts) -> Vec<u32> {
    match function.vscale {
        Some((least, greatest)) => [least.max(1), least.saturating_mul(2)]
            .into_iter()
            .filter(|it| *it <= greatest.max(least).max(1))
            .collect(),
        None => vec![1, 2, 4],
    }
}

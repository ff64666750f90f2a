//! The shapes and debug locations that the probe defines, by their numbers.

use std::borrow::Cow;
use std::sync::Arc;

use dagscope_trace::isd::Op;
use dagscope_trace::{DebugLocation, Interner, NodeClass, NodeText, Shape};
use rustc_hash::FxHashMap;

use super::event::Printed;

#[derive(Default)]
pub(super) struct Texts {
    pub interner: Interner,
    shapes: Vec<Arc<Shape>>,
    locations: Vec<Option<DebugLocation>>,
    /// Small numbers for the addresses that LLVM prints in the current function.
    addresses: FxHashMap<String, usize>,
}

impl Texts {
    pub fn enter_function(&mut self) {
        self.addresses.clear();
    }

    pub fn add_shape(&mut self, text: &Printed<'_>) {
        let (flags, details) = split_flags(&text.suffix);
        let has_address =
            matches!(Op::parse(&text.opcode), Some(Op::BasicBlock | Op::SrcValue | Op::MdNode));
        let details = if has_address { self.without_address(details) } else { details.into() };
        self.shapes.push(self.interner.shape(NodeText {
            opcode: &text.opcode,
            types: text.types,
            flags,
            details: &details,
            class: if text.is_machine { NodeClass::Machine } else { NodeClass::Ordinary },
            float_bits: text.float_bits,
        }));
    }

    pub fn add_location(&mut self, text: &str) {
        self.locations.push(self.interner.location(text));
    }

    pub fn get(&self, numbers: (usize, usize)) -> Option<(Arc<Shape>, Option<DebugLocation>)> {
        let (shape, location) = numbers;
        Some((Arc::clone(self.shapes.get(shape)?), self.locations.get(location).cloned().flatten()))
    }

    /// Puts a small number in place of an address in llc's heap, which differs from run to run.
    fn without_address<'a>(&mut self, details: &'a str) -> Cow<'a, str> {
        let Some((before, address)) = details.strip_suffix('>').and_then(|it| it.rsplit_once("0x"))
        else {
            return details.into();
        };
        let next = self.addresses.len() + 1;
        format!("{before}{:#x}>", self.addresses.entry(address.to_owned()).or_insert(next)).into()
    }
}

/// Splits ` nuw nsw<…>` after its last flag. Details never begin with a space and a letter.
fn split_flags(suffix: &str) -> (&str, &str) {
    let is_letter = |c: char| c.is_ascii_lowercase();
    let mut details = suffix;
    while let Some(flag) = details.strip_prefix(' ').filter(|rest| rest.starts_with(is_letter)) {
        details = flag.trim_start_matches(is_letter);
    }
    (suffix[..suffix.len() - details.len()].trim_start(), details)
}

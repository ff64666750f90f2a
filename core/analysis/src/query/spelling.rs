//! Reading nodes so that what differs only in print, between runs or versions, reads the same.

use std::hash::{DefaultHasher, Hash};

use dagscope_trace::isd::{Flags, Op};
use dagscope_trace::{Node, Payload};

/// Opcodes that LLVM has renamed, or split off with the same meaning.
const RENAMED: [(&str, &str); 6] = [
    ("ptradd", "add"),
    ("poison", "undef"),
    ("addcarry", "uaddo_carry"),
    ("subcarry", "usubo_carry"),
    ("RET_FLAG", "RET_GLUE"),
    ("RETI_FLAG", "RETI_GLUE"),
];

/// A node's opcode, without its target's prefix and under its present name.
pub(super) fn opcode(node: &Node) -> &str {
    let unqualified = node.unqualified_opcode();
    RENAMED.iter().find(|(old, _)| *old == unqualified).map_or(unqualified, |row| row.1)
}

/// Hashes what a node does: its opcode, types, constant or symbol, and kind of access.
pub(super) fn structure(node: &Node, hasher: &mut DefaultHasher) {
    opcode(node).hash(hasher);
    // The entry token gained a glue result.
    if !node.is(Op::EntryToken) {
        node.types().hash(hasher);
    }
    match node.payload() {
        Payload::Memory(access) => {
            let is_volatile = access.operands.iter().any(|operand| operand.is_volatile);
            (is_volatile, &access.manner).hash(hasher);
        }
        // Blocks are renumbered more often than renamed.
        Payload::Block { name, .. } if !name.is_empty() => name.hash(hasher),
        // A log has the digits alone.
        Payload::Float(_) => node.details().hash(hasher),
        payload => payload.hash(hasher),
    }
}

/// Hashes that, and what the compiler knows besides: flags and alignments.
pub(super) fn structure_and_flags(node: &Node, hasher: &mut DefaultHasher) {
    structure(node, hasher);
    // `inbounds` goes with `ptradd`, and says nothing that `add` could.
    node.flags().without(Flags::INBOUNDS).hash(hasher);
    for operand in node.memory().iter().flat_map(|access| &access.operands) {
        operand.alignment.hash(hasher);
    }
}

//! Reading nodes so that what differs only in print, between runs or versions, reads the same.

use std::borrow::Cow;
use std::hash::{DefaultHasher, Hash};
use std::sync::LazyLock;

use regex::Regex;

use crate::trace::Node;

/// Opcodes that LLVM has renamed, or split off with the same meaning.
const RENAMED: [(&str, &str); 6] = [
    ("ptradd", "add"),
    ("poison", "undef"),
    ("addcarry", "uaddo_carry"),
    ("subcarry", "usubo_carry"),
    ("RET_FLAG", "RET_GLUE"),
    ("RETI_FLAG", "RETI_GLUE"),
];

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// A node's opcode, without its target's prefix and under its present name.
pub(super) fn opcode(node: &Node) -> &str {
    let unqualified = node.opcode().rsplit("::").next().unwrap_or_default();
    RENAMED.iter().find(|(old, _)| *old == unqualified).map_or(unqualified, |row| row.1)
}

/// Hashes what a node does: its opcode, types, constant or symbol, and kind of access.
pub(super) fn structure(node: &Node, hasher: &mut DefaultHasher) {
    static SYMBOL_TYPE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^<[^@]*@"));
    let opcode = opcode(node);
    opcode.hash(hasher);
    // The entry token gained a glue result.
    if opcode != "EntryToken" {
        node.types().for_each(|ty| ty.hash(hasher));
    }
    let details = steady(node.details());
    match details.rsplit_once(')') {
        Some((operand, access)) if details.starts_with("<(") || details.starts_with("<Mem:") => {
            (operand.contains("volatile "), access).hash(hasher);
        }
        _ if details.starts_with("<Mem:") => {}
        _ => SYMBOL_TYPE.replace(&details, "").hash(hasher),
    }
}

/// Hashes that, and what the compiler knows besides: flags and alignments.
pub(super) fn structure_and_flags(node: &Node, hasher: &mut DefaultHasher) {
    static ALIGNMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r", align \d+"));
    structure(node, hasher);
    // It goes with `ptradd`, and says nothing that `add` could.
    node.flags()
        .split(' ')
        .filter(|flag| !["inbounds", ""].contains(flag))
        .for_each(|flag| flag.hash(hasher));
    ALIGNMENT.find_iter(node.details()).for_each(|found| found.as_str().hash(hasher));
}

/// Details without the addresses and marks that change from run to run.
fn steady(details: &str) -> Cow<'_, str> {
    static UNSTEADY: LazyLock<Regex> =
        LazyLock::new(|| pattern(r" ?(0x[0-9a-f]{6,}|%bb\.\d+)>| \[(ORD|ID)=-?\d+\]| # D:[01]"));
    UNSTEADY.replace_all(details, "")
}

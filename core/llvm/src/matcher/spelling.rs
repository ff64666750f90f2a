//! Names as TableGen prints them, as a .td file has them, and as a DAG does.

use dagscope_trace::isd::Vt;
use dagscope_trace::{Dag, Node};

/// The generic opcodes that LLVM prints by another name than their own.
const PRINTED_AS: [(&str, &str); 10] = [
    ("MLOAD", "masked_load"),
    ("MSTORE", "masked_store"),
    ("MGATHER", "masked_gather"),
    ("MSCATTER", "masked_scatter"),
    ("Constant", "OpaqueConstant"),
    ("TargetConstant", "OpaqueTargetConstant"),
    ("MDNODE_SDNODE", "MDNode"),
    ("PREALLOCATED_SETUP", "call_setup"),
    ("PREALLOCATED_ARG", "call_alloc"),
    ("VECTOR_FIND_LAST_ACTIVE", "find_last_active"),
];

/// Whether a node has the opcode that C++ calls `name`.
pub(super) fn has_opcode(dag: &Dag, node: &Node, name: &str) -> bool {
    let printed = node.opcode();
    let Some(generic) = name.strip_prefix("ISD::") else {
        // AMDGPU prints its own nodes without their namespace.
        let is_bare = node.op().is_none() && name.rsplit("::").next() == Some(printed);
        return printed == name || is_bare;
    };
    if is_intrinsic(node) {
        let has_chain =
            node.operands().first().is_some_and(|it| dag.type_of(*it) == Some(Vt::Chain));
        return generic
            == match node.result_type(0) {
                _ if !has_chain => "INTRINSIC_WO_CHAIN",
                Some(Vt::Chain) => "INTRINSIC_VOID",
                _ => "INTRINSIC_W_CHAIN",
            };
    }
    let letters = |text: &'_ str| {
        Vec::from_iter(text.bytes().filter(|c| *c != b'_').map(|c| c.to_ascii_lowercase()))
    };
    let may_be_equal =
        printed.get(..1).zip(generic.get(..1)).is_some_and(|(a, b)| a.eq_ignore_ascii_case(b));
    may_be_equal && letters(printed) == letters(generic)
        || PRINTED_AS.contains(&(generic, printed))
        || generic == "CONDCODE" && node.operands().is_empty() && printed.starts_with("set")
}

pub(super) fn is_intrinsic(node: &Node) -> bool {
    node.opcode().starts_with("llvm.")
}

/// An opcode of C++, about as a DAG prints it.
pub(super) fn printed_opcode(name: &str) -> String {
    match name.strip_prefix("ISD::") {
        Some(generic) if generic.starts_with("INTRINSIC") => "an intrinsic".to_owned(),
        Some(generic) if generic.contains(char::is_lowercase) => generic.to_owned(),
        Some(generic) => generic.to_ascii_lowercase(),
        None => name.to_owned(),
    }
}

/// A type of C++ as a DAG prints it. `iPTR` stays.
pub(super) fn printed_type(name: &str) -> &str {
    match name {
        "Other" => "ch",
        "Glue" => "glue",
        name => name,
    }
}

/// TableGen prints a pattern with a set of types on each node, and with each fragment spelt out
/// and then named in a predicate. This drops the types and puts the names back.
pub(super) fn as_written(printed: &str) -> String {
    let (mut written, mut open, mut rest) = (String::new(), Vec::new(), printed);
    while let Some(character) = rest.chars().next() {
        let skip_to = |end: &str| rest.split_once(end).map_or("", |(_, after)| after);
        if rest.starts_with(":{") {
            rest = skip_to("}");
        } else if rest.starts_with("<<") {
            rest = skip_to(">>");
        } else if let Some(scoped) = rest.strip_prefix(":$pred:") {
            rest = &scoped[scoped.find([',', ')']).unwrap_or(scoped.len())..];
        } else {
            rest = &rest[character.len_utf8()..];
            written.push(character);
            match character {
                '(' => open.push(written.len()),
                ')' if let Some(start) = open.pop() => name_fragment(&mut written, start, rest),
                _ => {}
            }
        }
    }
    written
}

/// The node that begins at `start` has just been closed, and `after` begins with its predicates.
fn name_fragment(written: &mut String, start: usize, mut after: &str) {
    let mut name = None;
    while let Some((note, rest)) = after.strip_prefix("<<").and_then(|it| it.split_once(">>")) {
        name = note
            .split_once("Predicate_")
            .map(|it| it.1)
            .filter(|it| !it.starts_with("anonymous"))
            .or(name);
        after = rest;
    }
    let operands = written[start..].find(' ').map(|at| start + at);
    if let Some(name) = name {
        written.replace_range(start..operands.unwrap_or(written.len() - 1), name);
    }
    if operands.is_none() {
        written.pop();
        written.remove(start - 1);
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn fragments_get_their_names_back() {
        for (printed, written) in [
            (
                "(add:{ *:[i32] } GPR:{ *:[i32] }:$a, (imm:{ *:[i32] m1:[i64] })<<P:Predicate_simm12>><<X:neg>>:$b)",
                "(add GPR:$a, simm12:$b)",
            ),
            (
                "(or:{ *:[i8] } (ld:{ *:[i8] } P:{ *:[i8] }:$p:$pred:2:op)<<P:Predicate_unindexedload>><<P:Predicate_load>>, 1:{ *:[i8] })<<P:2:Predicate_disjoint>>",
                "(disjoint (load P:$p), 1)",
            ),
            ("é)(:{", "é)("),
        ] {
            assert_eq!(super::as_written(printed), written);
        }
    }
}

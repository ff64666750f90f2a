//! LLVM's text, made short and safe enough for a box.

use dagscope_trace::isd::{Op, Vt};
use dagscope_trace::{BlockId, MemoryOperand, Node, Payload, demangled_label};

const MAX_LEAF_CHARS: usize = 20;
const MAX_DETAIL_CHARS: usize = 36;
/// How many lines may tell how memory is touched.
const MAX_PHRASE_LINES: usize = 2;

/// At most `limit` characters on one line, all of which XML allows.
pub(super) fn elide(text: &str, limit: usize) -> String {
    if text.len() <= limit && text.bytes().all(|byte| (b' '..=b'~').contains(&byte)) {
        return text.to_owned();
    }
    let printable = |c: char| match c {
        '\t' | '\n' | '\r' => ' ',
        // Marks that reorder the text around them, and code points that are no characters.
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}' => '?',
        _ if c.is_control() => '?',
        _ => c,
    };
    if text.chars().nth(limit).is_none() {
        return text.chars().map(printable).collect();
    }
    text.chars().take(limit - 1).map(printable).chain(['…']).collect()
}

/// Splits a message at the backticks that mark code, into prose and code by turns. LLVM's own text
/// has backticks too: they stay as they are inside code, or if they do not pair up.
pub fn code_spans(text: &str) -> Vec<&str> {
    let mut spans = Vec::new();
    let mut start = 0;
    let mut depth = 0_usize;
    for (at, _) in text.match_indices('`') {
        let opens = depth == 0 || text[..at].ends_with(' ');
        depth = if opens { depth + 1 } else { depth - 1 };
        if depth == usize::from(opens) {
            spans.push(&text[start..at]);
            start = at + 1;
        }
    }
    if depth > 0 {
        return vec![text];
    }
    spans.push(&text[start..]);
    spans
}

/// A leaf as it stands in an operand slot: `<4>`, `$x10`, `@puts`. A leading `T` is for `Target`.
pub(super) fn leaf(node: &Node) -> String {
    let details = node.details().trim();
    let target = if node.op().is_some_and(Op::is_target_leaf) { "T" } else { "" };
    let text = match node.payload() {
        _ if details.is_empty() => node.opcode().to_owned(),
        Payload::Integer(_) if node.is(Op::OpaqueConstant) || node.is(Op::OpaqueTargetConstant) => {
            format!("{}{details}", node.opcode())
        }
        Payload::Integer(_) | Payload::Float(_) | Payload::Symbol { .. } => {
            format!("{target}{details}")
        }
        Payload::Register { name, .. } => name.to_string(),
        // The name of a target's own type is kept only as text.
        Payload::Type(Vt::Other(_)) => details.trim_start_matches(':').to_owned(),
        Payload::Type(ty) => ty.to_string(),
        Payload::FrameIndex(index) => format!("{target}FI<{index}>"),
        Payload::Block { name, id } => match (&**name, id) {
            ("", BlockId::Number(number)) => format!("bb %bb.{number}"),
            ("", _) => "bb".to_owned(),
            (name, _) => format!("bb {}", demangled_label(name)),
        },
        Payload::Global { name, offset, target_flags } => {
            let offset = match offset {
                0 => String::new(),
                1.. => format!(" + {offset}"),
                _ => format!(" {offset}"),
            };
            let flags = if *target_flags == 0 { "" } else { &format!(" [TF={target_flags}]") };
            format!("{target}@{name}{offset}{flags}")
        }
        _ => format!("{}{}", node.opcode(), node.details()),
    };
    elide(&text, MAX_LEAF_CHARS)
}

/// A node's details in a few lines: what memory it touches, then how. Metadata is left out.
pub(super) fn details(node: &Node) -> Vec<String> {
    let Some(access) = node.memory() else {
        let text = node.details().split(" # D:").next().unwrap_or_default().trim();
        return Vec::from_iter((!text.is_empty()).then(|| elide(text, MAX_DETAIL_CHARS)));
    };
    let (mut lines, mut phrases) =
        (Vec::new(), Vec::from_iter(access.manner.split(", ").map(str::to_owned)));
    for operand in access.operands.iter().take(2) {
        let (place, own) = place_and_phrases(operand, node.opcode());
        lines.push(elide(&place, MAX_DETAIL_CHARS));
        phrases
            .extend(own.into_iter().filter(|phrase| !phrases.contains(phrase)).collect::<Vec<_>>());
    }
    let places = lines.len();
    for phrase in phrases.iter().filter(|phrase| !phrase.is_empty()) {
        match lines[places..]
            .last_mut()
            .filter(|line| line.len() + phrase.len() + 2 <= MAX_DETAIL_CHARS)
        {
            Some(line) => line.extend([", ", &elide(phrase, MAX_DETAIL_CHARS)]),
            None => lines.push(elide(phrase, MAX_DETAIL_CHARS)),
        }
    }
    lines.truncate(places + MAX_PHRASE_LINES);
    lines
}

/// Such as `(s32) from %ir.p`, and all else that is said of the access, the weightiest first.
fn place_and_phrases(operand: &MemoryOperand, opcode: &str) -> (String, Vec<String>) {
    let mut parts = operand.text.split(", ");
    let first = parts.next().unwrap_or_default();
    let size = first
        .match_indices('(')
        .map(|(at, _)| at)
        .find(|at| *at == 0 || first[..*at].ends_with(' '));
    let (words, place) = first.split_at(size.or(first.find("unknown-size")).unwrap_or(0));
    let (verbs, adjectives): (Vec<&str>, _) =
        words.split_whitespace().partition(|word| ["load", "store"].contains(word));
    // The opcode may already say whether it loads or stores.
    let place = verbs
        .into_iter()
        .filter(|verb| *verb != opcode)
        .flat_map(|verb| [verb, " "])
        .chain([place])
        .collect();
    let mut phrases = Vec::from_iter(
        adjectives
            .into_iter()
            .chain(parts.filter(|part| !part.starts_with('!')))
            .map(str::to_owned),
    );
    phrases.sort_by_key(|phrase| {
        (
            ["dereferenceable", "basealign"].iter().any(|it| phrase.starts_with(it)),
            !phrase.starts_with("addrspace"),
        )
    });
    (place, phrases)
}

/// The file and the line that a node comes from. A long name loses its beginning.
pub(super) fn location(node: &Node) -> Option<String> {
    let place = node.location()?.short()?;
    let excess = place.file.chars().count().saturating_sub(MAX_LEAF_CHARS);
    let name: String = place.file.chars().skip(excess).collect();
    let dots = if excess > 0 { "…" } else { "" };
    Some(elide(&format!("{dots}{name}:{}", place.line), MAX_DETAIL_CHARS))
}

#[cfg(test)]
mod tests {
    use dagscope_trace::{Interner, Label, NodeText};

    use super::*;

    fn node(opcode: &str, details: &str) -> Node {
        let shape = Interner::default().shape(NodeText { opcode, details, ..NodeText::default() });
        Node::new(Label::Unknown, shape, &[], Default::default())
    }

    #[test]
    fn leaves_are_short() {
        for (opcode, details, short) in [
            ("Constant", "<-1>", "<-1>"),
            ("TargetConstant", "<4>", "T<4>"),
            ("Register", " $x10", "$x10"),
            ("undef", "", "undef"),
            ("ValueType", ":i8", "i8"),
            ("TargetFrameIndex", "<2>", "TFI<2>"),
            ("GlobalAddress", "<ptr @table> 0", "@table"),
            ("TargetGlobalAddress", "<ptr @table> + 8", "T@table + 8"),
            ("BasicBlock", "<loop 0x55d0>", "bb loop"),
            ("TargetJumpTable", "<0>", "TargetJumpTable<0>"),
        ] {
            assert_eq!(leaf(&node(opcode, details)), short);
        }
    }

    #[test]
    fn details_keep_the_manner_of_an_access() {
        let store = node("store", "<(store (s8) into %ir.out, !tbaa !6), trunc to i8, <post-inc>>");
        assert_eq!(details(&store), ["(s8) into %ir.out", "trunc to i8, post-inc"]);
        assert_eq!(details(&node("LW", "<Mem:(load (s32) from @g)>")), ["load (s32) from @g"]);
        let argument =
            "<(dereferenceable invariant load (s32) from %ir.u, align 8, addrspace 4)> # D:1";
        assert_eq!(
            details(&node("load", argument)),
            ["(s32) from %ir.u", "addrspace 4, invariant, align 8", "dereferenceable"]
        );
        assert_eq!(details(&node("add", " # D:1")), [""; 0]);
        assert_eq!(details(&node("vector_shuffle", "<0,u>")), ["<0,u>"]);
    }

    #[test]
    fn backticks_inside_code_and_stray_ones_stay() {
        assert_eq!(
            code_spans("A makes `store into `ptr 1`)`."),
            ["A makes ", "store into `ptr 1`)", "."]
        );
        assert_eq!(code_spans("Assertion `x' failed"), ["Assertion `x' failed"]);
    }

    #[test]
    fn elision_counts_characters_and_drops_controls() {
        assert_eq!(elide("äöü", 3), "äöü");
        assert_eq!(elide("äöüß", 3), "äö…");
        assert_eq!(elide("a\0b\nc", 9), "a?b c");
    }
}

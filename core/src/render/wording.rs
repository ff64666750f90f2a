//! LLVM's text, made short and safe enough for a box.

use crate::trace::Node;

const MAX_LEAF_CHARS: usize = 20;
const MAX_DETAIL_CHARS: usize = 32;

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
    let (mut spans, mut start, mut depth) = (Vec::new(), 0, 0_usize);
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
    let (target, kind) = match node.opcode().strip_prefix("Target") {
        Some(kind) => ("T", kind),
        None => ("", node.opcode()),
    };
    let text = match kind {
        _ if details.is_empty() => node.opcode().to_owned(),
        "Constant" | "ConstantFP" | "ExternalSymbol" => format!("{target}{details}"),
        "Register" | "ValueType" => details.trim_start_matches(':').to_owned(),
        "FrameIndex" => format!("{target}FI{details}"),
        "BasicBlock" => {
            let name = details.trim_matches(['<', '>']).split(' ').next().unwrap_or_default();
            if name.starts_with("0x") { "bb".to_owned() } else { format!("bb {name}") }
        }
        "GlobalAddress" | "GlobalTLSAddress" if details.contains('@') => {
            let named = &details[details.find('@').unwrap_or(0)..];
            let (name, rest) = named.rsplit_once('>').unwrap_or((named, ""));
            format!("{target}{name}{}", rest.strip_prefix(" 0").unwrap_or(rest))
        }
        _ => format!("{}{}", node.opcode(), node.details()),
    };
    elide(&text, MAX_LEAF_CHARS)
}

/// A node's details in up to two lines: what memory it touches, then how. Metadata is left out.
pub(super) fn details(node: &Node) -> Vec<String> {
    let details = node.details().trim();
    if details.is_empty() {
        return Vec::new();
    }
    let Some((access, manner)) = memory_access(details) else {
        return vec![elide(details, MAX_DETAIL_CHARS)];
    };
    let access = access.split(", !").next().unwrap_or(access);
    // The opcode already says whether it loads or stores.
    let words: Vec<&str> = access.split(' ').filter(|word| *word != node.opcode()).collect();
    let manner = manner.trim_start_matches([',', ' ']).replace(['<', '>'], "");
    let lines = [words.join(" "), manner].into_iter().filter(|line| !line.is_empty());
    lines.map(|line| elide(&line, MAX_DETAIL_CHARS)).collect()
}

/// Splits `<(load (s8) from %p), zext from i8>` after the first pair of parentheses.
fn memory_access(details: &str) -> Option<(&str, &str)> {
    let inner = details.strip_prefix('<')?.strip_suffix('>')?;
    let inner = inner.strip_prefix("Mem:").unwrap_or(inner).strip_prefix('(')?;
    let mut depth = 1;
    let end = inner.find(|c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        depth == 0
    })?;
    Some((&inner[..end], &inner[end + 1..]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trace::{Interner, Label, NodeText};

    fn node(opcode: &str, details: &str) -> Node {
        let shape = Interner::default().shape(NodeText { opcode, details, ..NodeText::default() });
        Node::new(Label::Unknown, shape, &[], None)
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

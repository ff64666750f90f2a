//! The words with which a compiler stops, under any wrapper.

use std::sync::LazyLock;

use regex::Regex;

use crate::trace::FailureKind;

/// What comes before the node that could not be selected.
pub(in crate::log) const CANNOT_SELECT: [&str; 2] = ["Cannot select:", "Cannot yet select:"];

/// Each pattern's first group is the message. They are strict, as prose mentions crashes too.
const PATTERNS: [(FailureKind, &str); 9] = [
    (
        FailureKind::CannotSelect,
        r"(Cannot (?:yet )?select: (?:t\d+: |0x[0-9a-f]+: |[0-9A-F]{16}: |intrinsic |target intrinsic |unknown intrinsic ).*)",
    ),
    (
        FailureKind::LegalizerAbort,
        r"(?:^|ERROR: |backend: )(Do(?: not|n't) know how to (?:custom )?(?:promote|expand|soften|soft promote|scalarize|split|widen|legalize|type legalize|lower) .*!)",
    ),
    (FailureKind::IllegalCopy, r"(illegal \w+ to \w+ copy$|^Impossible reg-to-reg copy)"),
    (FailureKind::Limit, r"(?:ERROR: |backend: )(out of memory.*)"),
    (
        FailureKind::Limit,
        r"^(?:.*: line \d+: +\d+ )?(Killed|Terminated|CPU time limit exceeded)(?:$|  |: \d| \()",
    ),
    (FailureKind::Crash, r"(?:LLVM ERROR: |error in backend: )(.+)"),
    (
        FailureKind::Crash,
        r"(Assertion [`'].*failed\.?$|Assertion failed: .*|UNREACHABLE executed.*|^\*\*\* Scheduling failed! \*\*\*)",
    ),
    (
        FailureKind::Crash,
        r"^(?:.*: line \d+: +\d+ )?(Segmentation fault|Illegal instruction|Bus error|Aborted)(?:$|  |: \d| \()",
    ),
    (FailureKind::Crash, r"^(Stack dump):$"),
];

/// Every pattern holds one of these.
const HINTS: &str = "select: |now how to |copy$|ERROR: |backend: |Killed|Terminated|CPU time|Assertion|\
                     UNREACHABLE|failed!|Segmentation|Illegal instr|Bus error|Aborted|Stack dump";

/// How the compiler stopped and in what words, if this line says so.
pub(in crate::log) fn stop(line: &str) -> Option<(FailureKind, &str)> {
    static HINT: LazyLock<Regex> = LazyLock::new(|| super::pattern(HINTS));
    static STOPS: LazyLock<[(FailureKind, Regex); 9]> =
        LazyLock::new(|| PATTERNS.map(|(kind, pattern)| (kind, super::pattern(pattern))));
    if !HINT.is_match(line) {
        return None;
    }
    let (kind, words) =
        STOPS.iter().find_map(|(kind, pattern)| Some((*kind, pattern.captures(line)?.get(1)?)))?;
    Some((
        kind,
        if words.as_str() == "Stack dump" { "The compiler crashed" } else { words.as_str() },
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_stops_from_prose() {
        let kind = |line| stop(line).map(|(kind, _)| kind);
        let wrapped = "rustc-LLVM ERROR: Cannot select: t3: i8 = add t1, t2";
        assert_eq!(kind(wrapped), Some(FailureKind::CannotSelect));
        let abort =
            "fatal error: error in backend: Do not know how to split this operator's operand!";
        assert_eq!(kind(abort), Some(FailureKind::LegalizerAbort));
        assert_eq!(kind("Segmentation fault (core dumped)"), Some(FailureKind::Crash));
        assert_eq!(kind("run.sh: line 3:  41 Killed      llc a.ll"), Some(FailureKind::Limit));
        for prose in ["Cannot select: why?", "Aborted runs are rare", "the Assertion triggers"] {
            assert_eq!(kind(prose), None);
        }
    }
}

//! The words with which LLVM gives up or warns, under any wrapper. llc's runs and logs are both
//! read by this.

use std::sync::LazyLock;

use regex::Regex;

use crate::scan::pattern;
use crate::{Diagnostic, Failure, FailureKind, NodeId, Reason, Severity};

/// What comes before the node that could not be selected.
pub const CANNOT_SELECT: [&str; 2] = ["Cannot select:", "Cannot yet select:"];

/// A line that says why a compile fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Complaint<'a> {
    pub kind: FailureKind,
    /// The line without its wrapper.
    pub words: &'a str,
    pub form: Form,
    /// Whether it is `llvm_unreachable`'s, whose reason stands on the line before.
    pub is_unreachable: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// `LLVM ERROR: …`, which ends the run.
    Fatal,
    /// `error: …`, after which llc goes on to the end and then fails.
    Diagnostic,
    /// Words that speak for themselves, such as a failed assertion or the shell's report of a signal.
    Bare,
}

/// Messages whose kind is known, by how they begin, as LLVM 14 to 22 word them.
const KINDS: [(FailureKind, &[&str]); 5] = [
    (FailureKind::CannotSelect, &["Cannot (?:yet )?select: ", "cannot select: "]),
    (
        FailureKind::LegalizerAbort,
        &[
            "[Dd]o(?: not|n't) know how to (?:custom )?(?:type )?\
             (?:promote|expand|soften|soft promote|scalarize|split|widen|legalize|lower|extract) ",
            "no libcall available ",
            "[Uu]nsupported library call operation",
            "unable to legalize instruction",
            "Scalarization of scalable vectors",
            "Cannot scalarize scalable vector",
            "Unable to (?:widen vector|promote scalable types|widen scalable)",
            "Generating widen scalable ",
            "Expanding .* for scalable vectors is undefined",
            "Cannot (?:expand|currently handle) .* scalable vectors",
            "Attempt at an invalid promotion-related conversion",
            "softening fp extending atomic load",
        ],
    ),
    (
        FailureKind::IllegalCopy,
        &[
            r"illegal \w+ to \w+ copy$",
            "(?:Impossible|[Uu]nimplemented|Unexpected) reg-to-reg copy",
            "Cannot emit (?:physreg|SR) copy instruction",
            "Unable to copy EFLAGS physical register",
            "Copy one register into another with a different width",
            "Impossible to implement partial COPY",
            "Bad register copy$",
            "nop VSX copy$",
        ],
    ),
    (FailureKind::Limit, &["out of memory"]),
    (
        FailureKind::Rejected,
        &[
            "ran out of registers",
            "no registers from class available",
            "inline assembly requires more registers",
            "Error parsing inline asm",
        ],
    ),
];

/// Lines that need no wrapper. The first group is the message. They are strict, as prose mentions
/// crashes too.
const BARE: [(FailureKind, &str); 9] = [
    (
        FailureKind::CannotSelect,
        r"(Cannot (?:yet )?select: (?:t\d+: |0x[0-9a-f]+: |[0-9A-F]{16}: |intrinsic |target intrinsic |unknown intrinsic ).*)",
    ),
    (FailureKind::IllegalCopy, r"(illegal \w+ to \w+ copy)$"),
    (
        FailureKind::Limit,
        r"^(?:.*: line \d+: +\d+ )?(Killed|Terminated|CPU time limit exceeded)(?:$|  |: \d| \()",
    ),
    (
        FailureKind::Crash,
        r"(Assertion [`'].*failed\.?$|Assertion failed: .*|UNREACHABLE executed.*|^\*\*\* (?:Scheduling failed!|Bad machine code: .*) \*\*\*|^Detected cycle in SelectionDAG$)",
    ),
    (
        FailureKind::Crash,
        r"^(?:.*: line \d+: +\d+ )?(Segmentation fault|Illegal instruction|Bus error|Aborted|Floating point exception|Trace/breakpoint trap)(?:$|  |: \d| \()",
    ),
    (
        FailureKind::Crash,
        r"^(?:zsh:|\[\d+\] +\d+) (segmentation fault|abort|illegal hardware instruction|bus error|trace trap|floating point exception)(?:  | \()",
    ),
    (FailureKind::Limit, r"^(terminate called after throwing an instance of 'std::bad_alloc')$"),
    (
        FailureKind::Crash,
        r"(^terminate called (?:after|without) .*|ERROR: \w+Sanitizer: .*|unable to execute command: (?:Segm|Abort|Illegal|Bus|Trace|Float).*)",
    ),
    (FailureKind::Crash, r"^(Stack dump:$|PLEASE submit a bug report)"),
];

/// A line of a log that holds none of these says nothing of a failure. Most lines hold none.
const HINTS: &str = "select: |now how to |copy|COPY|ERROR: |rror: |backend: |Killed|Terminated|CPU time|\
    Assertion|UNREACHABLE|failed!|Segmentation|Illegal instr|Bus error|Aborted|Stack dump|calable|\
    Bad machine|Detected cycle|Unable to|libcall avail|library call|Floating point|breakpoint|zsh: |\
    fault  |fault [(]|abort  |abort [(]|terminate called|PLEASE";

/// What may stand before `error: ` or `warning: `: the program's name, or a place.
const PLACE: &str = r"^(?:\S*llc\S*: |<[^>]*>:[\d:]* |\S+:\d+:\d+: )?";

/// How the compiler failed and in what words, if this line says so.
pub fn complaint(line: &str) -> Option<Complaint<'_>> {
    static HINT: LazyLock<Regex> = LazyLock::new(|| pattern(HINTS));
    static FATAL: LazyLock<Regex> =
        LazyLock::new(|| pattern("(?:LLVM ERROR: |error in backend: )(.+)"));
    static DIAGNOSTIC: LazyLock<Regex> =
        LazyLock::new(|| pattern(&format!(r"{PLACE}error: (?:<unknown>:0:0: )?(.+)")));
    static BARE_LINES: LazyLock<[(FailureKind, Regex); 9]> =
        LazyLock::new(|| BARE.map(|(kind, text)| (kind, pattern(text))));
    if !HINT.is_match(line) {
        return None;
    }
    let message_in = |wrapper: &Regex| Some(wrapper.captures(line)?.get(1)?.as_str().trim_end());
    if let Some(words) = message_in(&FATAL) {
        let otherwise =
            if is_a_refusal(words) { FailureKind::Rejected } else { FailureKind::Crash };
        let kind = kind_of(words).unwrap_or(otherwise);
        return Some(Complaint { kind, words, form: Form::Fatal, is_unreachable: false });
    }
    if let Some(words) = message_in(&DIAGNOSTIC) {
        let kind = kind_of(after_function(words)).unwrap_or(FailureKind::Rejected);
        return Some(Complaint { kind, words, form: Form::Diagnostic, is_unreachable: false });
    }
    // A linker that compiles passes LLVM's errors on among its own.
    let passed_on = line.split_once(": error: ").filter(|(tool, _)| !tool.contains(' '));
    if let Some((_, words)) = passed_on
        && let Some(kind) = kind_of(after_function(words))
    {
        return Some(Complaint { kind, words, form: Form::Diagnostic, is_unreachable: false });
    }
    // `llvm_unreachable` prints its reason alone on a line.
    let reason = kind_of(line)
        .filter(|kind| matches!(kind, FailureKind::LegalizerAbort | FailureKind::IllegalCopy));
    let (kind, words) = (BARE_LINES.iter())
        .find_map(|(kind, bare)| Some((*kind, message_in(bare)?)))
        .or(reason.map(|kind| (kind, line)))?;
    let words = if words.starts_with("Stack dump") || words.starts_with("PLEASE") {
        "The compiler crashed"
    } else {
        words
    };
    let is_unreachable = words.starts_with("UNREACHABLE");
    Some(Complaint { kind, words, form: Form::Bare, is_unreachable })
}

fn kind_of(words: &str) -> Option<FailureKind> {
    static PATTERNS: LazyLock<[(FailureKind, Regex); 5]> = LazyLock::new(|| {
        KINDS.map(|(kind, starts)| (kind, pattern(&format!("^(?:{})", starts.join("|")))))
    });
    PATTERNS.iter().find(|(_, starts)| starts.is_match(words)).map(|(kind, _)| *kind)
}

/// Targets refuse what they do not support with the same fatal error as they report their own
/// faults with, so only the wording tells the two apart.
fn is_a_refusal(words: &str) -> bool {
    static REFUSAL: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            "(?i)unsupported|unimplemented|(?:not|n't|only)(?: yet| currently)? \
             (?:support|implemented|allowed)|out of range|invalid|requires|must (?:be|have)|\
             cannot have|to be enabled",
        )
    });
    // These two are LLVM's words for a misuse of its own types.
    let is_internal = words.starts_with("Invalid size request") || words.contains("TypeSize");
    !is_internal && REFUSAL.is_match(words)
}

impl Failure {
    /// A failure that LLVM tells in its own words.
    pub fn reported(kind: FailureKind, words: &str, node: Option<NodeId>) -> Self {
        Self { reason: reason(words), ..Self::new(kind, words, node) }
    }
}

/// What a complaint, and the lines that belong to it, come to.
pub(crate) fn reason(words: &str) -> Reason {
    static NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern("0x[0-9a-f]+|[0-9]+"));
    static FUNCTION: LazyLock<Regex> = LazyLock::new(|| pattern(r" \(?[io]n function.*"));
    let headline = after_function(words.lines().next().unwrap_or_default().trim());
    if words.contains("illegal type") {
        Reason::IllegalType
    } else if let Some(opcode) = headline.strip_prefix("no libcall available for ") {
        Reason::NoLibcall(opcode.into())
    } else {
        Reason::Message(NUMBER.replace_all(&FUNCTION.replace(headline, ""), "#").into())
    }
}

/// The end of `in function f void (i32): message`.
fn after_function(words: &str) -> &str {
    let rest = words.split_once("in function ").and_then(|(_, rest)| rest.split_once("): "));
    rest.map_or(words, |(_, message)| message)
}

/// Whether this line says that memory ran out, in the words of LLVM, C++, the loader or Python.
pub fn is_out_of_memory(line: &str) -> bool {
    line.starts_with("LLVM ERROR: out of memory")
        || line.starts_with("MemoryError")
        || [
            "'std::bad_alloc'",
            "Cannot allocate memory",
            "failed to map segment from shared object",
        ]
        .iter()
        .any(|end| line.ends_with(end))
}

/// The words of a warning, if this line is one.
pub fn warning(line: &str) -> Option<&str> {
    static WARNING: LazyLock<Regex> = LazyLock::new(|| {
        pattern(&format!(
            r"{PLACE}warning: (?:<unknown>:0:0: )?(.+)|^(.*\((?:ignoring|ignored) [-\w ]+\))$"
        ))
    });
    if !line.contains("warning: ") && !line.contains("(ignor") {
        return None;
    }
    let found = WARNING.captures(line)?;
    Some(found.get(1).or(found.get(2))?.as_str())
}

/// Adds words of llc's to the remarks on a run, once.
pub fn pass_on(severity: Severity, words: &str, remarks: &mut Vec<Diagnostic>) {
    /// The rest are in the text that llc printed.
    const MAX_REMARKS: usize = 20;
    let remark = Diagnostic::new(severity, format!("llc: {words}"));
    if remarks.len() < MAX_REMARKS && !remarks.contains(&remark) {
        remarks.push(remark);
    }
}

/// The function that a complaint, and the text after it, says the failure is in.
pub fn named_function(text: &str) -> Option<&str> {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r#"(?m)^- function: +(.+?) *$|^In function: (.+?) *$|\(in function: (.+)\) *$|[io]n function '@?"?([^'"]+)"?'|in function (\S+) .*\): "#,
        )
    });
    NAME.captures(text)?.iter().skip(1).flatten().next().map(|name| name.as_str())
}

/// The machine instruction that the verifier or GlobalISel complains of.
pub fn named_instruction(text: &str) -> Option<&str> {
    static INSTRUCTION: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?m)^- instruction: (?:\d+B\s+)?(.+?) *$|(?:unable to \w+ instruction|cannot select): (.+?)(?: \(in function: .*)? *$",
        )
    });
    INSTRUCTION.captures(text)?.iter().skip(1).flatten().next().map(|found| found.as_str().trim())
}

/// What the machine verifier objects to, if these are its words.
pub fn objection(text: &str) -> Option<&str> {
    text.lines().next()?.strip_prefix("*** Bad machine code: ")?.strip_suffix(" ***")
}

/// The pass that the report of a crash names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RunningPass<'a> {
    /// Such as `'X86 DAG->DAG Instruction Selection' on function '@f'`.
    pub words: &'a str,
    pub title: &'a str,
    pub function: Option<&'a str>,
}

impl<'a> RunningPass<'a> {
    pub(crate) fn read(words: &'a str) -> Option<Self> {
        let title = words.split_once(" on function")?.0.trim_matches(['\'', '"']);
        Some(Self { words, title, function: named_function(words) })
    }
}

pub fn running_pass(text: &str) -> Option<RunningPass<'_>> {
    text.lines()
        .rev()
        .find_map(|line| RunningPass::read(line.split_once("Running pass ")?.1.trim()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use FailureKind::{CannotSelect, Crash, IllegalCopy, LegalizerAbort, Limit, Rejected};

    #[test]
    fn a_reason_does_not_depend_on_the_input() {
        let in_f = reason("<unknown>:0:0: in function f void (i32): stack size 4096 is too large");
        assert_eq!(in_f, reason("stack size 80 is too large in function 'g'\n  t3: i1 = add"));
        assert_ne!(in_f, reason("stack size 80 is odd"));
        assert_eq!(reason("no libcall available for fexp2"), Reason::NoLibcall("fexp2".into()));
    }

    #[test]
    fn each_message_has_its_kind_under_any_wrapper() {
        for (line, kind) in [
            ("rustc-LLVM ERROR: Cannot select: t3: i8 = add t1, t2", CannotSelect),
            ("LLVM ERROR: Cannot select: intrinsic %llvm.x86.aesni.aesimc", CannotSelect),
            ("LLVM ERROR: cannot select: %1:gpr(s32) = G_ADD (in function: f)", CannotSelect),
            (
                "fatal error: error in backend: Do not know how to split this operand!",
                LegalizerAbort,
            ),
            (
                "LLVM ERROR: Don't know how to widen the operands for INSERT_SUBVECTOR",
                LegalizerAbort,
            ),
            ("LLVM ERROR: Scalarization of scalable vectors is not supported.", LegalizerAbort),
            ("LLVM ERROR: unable to legalize instruction: G_BRJT", LegalizerAbort),
            ("error: no libcall available for fexp", LegalizerAbort),
            ("Don't know how to custom expand this", LegalizerAbort),
            ("error: <unknown>:0:0: in function f void (): illegal VGPR to SGPR copy", IllegalCopy),
            ("LLVM ERROR: Cannot emit physreg copy instruction", IllegalCopy),
            ("unimplemented reg-to-reg copy", IllegalCopy),
            ("error: <inline asm>:1:2: invalid instruction mnemonic 'bogus'", Rejected),
            ("<inline asm>:1:2: error: invalid instruction mnemonic 'bogus'", Rejected),
            ("<unknown>:0: error: Undefined temporary symbol .Lnowhere", Rejected),
            ("LLVM ERROR: ran out of registers during register allocation", Rejected),
            ("LLVM ERROR: Calling convention X is unsupported on Darwin.", Rejected),
            ("LLVM ERROR: Invalid size request on a scalable vector.", Crash),
            ("LLVM ERROR: something new", Crash),
            ("Detected cycle in SelectionDAG", Crash),
            ("*** Bad machine code: Using an undefined physical register ***", Crash),
            ("llc: a.cpp:3: void f(): Assertion `x && \"no\"' failed.", Crash),
            ("Segmentation fault (core dumped)", Crash),
            ("zsh: segmentation fault (core dumped)  llc a.ll", Crash),
            ("Floating point exception (core dumped)", Crash),
            ("clang: error: unable to execute command: Segmentation fault (core dumped)", Crash),
            ("==12==ERROR: AddressSanitizer: heap-use-after-free", Crash),
            ("PLEASE submit a bug report to the tracker", Crash),
            ("ld.lld: error: ran out of registers during register allocation", Rejected),
            ("terminate called after throwing an instance of 'std::bad_alloc'", Limit),
            ("LLVM ERROR: out of memory", Limit),
            ("run.sh: line 3:  41 Killed      llc a.ll", Limit),
        ] {
            assert_eq!(complaint(line).map(|found| found.kind), Some(kind), "{line}");
        }
    }

    #[test]
    fn prose_and_names_are_no_complaint() {
        for line in [
            "Cannot select: why?",
            "Aborted runs are rare",
            "the Assertion triggers",
            "I get this error: a copy",
            "clang: error: linker command failed with exit code 1",
            "In function: throw_bad_alloc",
        ] {
            assert_eq!((complaint(line), is_out_of_memory(line)), (None, false), "{line}");
        }
    }

    #[test]
    fn the_function_is_the_one_that_llvm_names() {
        for text in [
            "*** Bad machine code: no ***\n- function:    gate\n- basic block: %bb.0",
            "2.\tRunning pass 'X86 Assembly Printer' on function '@gate'",
            "error: <unknown>:0:0: in function gate void (i32): unsupported call",
            "error: ran out of registers during register allocation in function 'gate'",
            "LLVM ERROR: cannot select: %1 = G_ADD (in function: gate)",
        ] {
            assert_eq!(named_function(text), Some("gate"), "{text}");
        }
        assert_eq!(named_function("error: Undefined temporary symbol"), None);
    }

    #[test]
    fn a_flag_that_llc_ignores_is_a_warning() {
        let line = "'a5x' is not a recognized processor for this target (ignoring processor)";
        assert_eq!(warning(line), Some(line));
        assert_eq!(warning("warning: <unknown>:0:0: large frame"), Some("large frame"));
        assert_eq!(warning("; a warning: in a comment"), None);
    }
}

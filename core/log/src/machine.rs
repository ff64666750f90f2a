//! Machine IR: the function that a log prints after selection, or instructions that were pasted.

use std::ops::Range;
use std::sync::LazyLock;

use dagscope_trace::scan::pattern;
use dagscope_trace::{
    Cause, DagStage, Evidence, Instruction, Recorder, Recording, StepDetail, Text, old_spelling,
};
use regex::Regex;

/// An instruction that defines a virtual register, up to its opcode. This also matches the older
/// `%vreg3<def> = COPY`.
pub(super) const DEFINITION: &str = r"(?:(?:dead|undef|early-clobber) )*%(?:vreg)?[0-9]+(?:\.\w+)?(?::\w+)?(?:\([\w <>]+\))?(?:<def[\w,-]*>)?(?:, (?:dead )?%[\w:]+)* = (?:[a-z-]+ )*[a-z]?[0-9]?[A-Z]\w*";

/// The lines of one function, or of one run of pasted instructions.
#[derive(Debug, Default)]
pub(super) struct MachineCode {
    pub function: Text,
    pub text: String,
    lines: Range<u32>,
}

impl MachineCode {
    pub fn new(function: &str, line: u32) -> Self {
        Self { function: function.into(), lines: line..line, ..Self::default() }
    }

    pub fn push(&mut self, text: &str, line: u32) {
        self.text.push_str(&old_spelling::instruction(text));
        self.text.push('\n');
        self.lines.end = line.saturating_add(1);
    }

    pub fn is_next(&self, line: u32) -> bool {
        line <= self.lines.end.saturating_add(1)
    }

    /// A recording with no nodes, and one step that emits the instructions.
    pub fn into_recording(self) -> Recording {
        let instructions: Vec<Instruction> = (self.text.lines().filter_map(instruction))
            .filter(|text| !text.starts_with("DBG_"))
            .map(|text| Instruction { text: text.into(), ..Instruction::default() })
            .collect();
        let mut recorder = Recorder::new(self.function, "");
        let emitted = 0..instructions.len();
        recorder.recording_mut().instructions = instructions;
        recorder.begin_stage(DagStage::Emit);
        recorder.set_evidence(Evidence::Logged);
        let detail = StepDetail { log_lines: Some(self.lines), emitted, ..StepDetail::default() };
        let cause = Cause::new("machine-ir", "The text shows machine code, and no DAG for it.");
        recorder.commit(cause, None, Some(detail));
        recorder.end_stage();
        recorder.finish()
    }
}

/// The function whose machine code starts on this line.
pub(super) fn function_start(line: &str) -> Option<&str> {
    let rest = line.strip_prefix("# Machine code for function ")?;
    Some(rest.rsplit_once(':').map_or(rest, |(name, _)| name))
}

pub(super) fn is_function_end(line: &str) -> bool {
    line.starts_with("# End machine code for function")
}

/// Whether the line is certainly an instruction.
pub(super) fn defines_register(line: &str) -> bool {
    static STARTS: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("^{DEFINITION}")));
    STARTS.is_match(without_slot_index(line))
}

/// The instruction on a line that stands among machine code.
pub(super) fn instruction(line: &str) -> Option<&str> {
    static STARTS: LazyLock<Regex> = LazyLock::new(|| {
        let results = r"(?:[a-z-]+ )*[$%][\w:.<>(),$% -]+ = \w";
        let opcode = r"(?:[a-z-]+ )*[a-z]?[0-9]?[A-Z][A-Z0-9_]\w*(?:$| (?:[$%@&<0-9-]|implicit|killed|renamable|undef|target-))";
        pattern(&format!("^(?:{results}|{opcode})"))
    });
    Some(without_slot_index(line)).filter(|line| STARTS.is_match(line))
}

pub(super) fn without_slot_index(line: &str) -> &str {
    let line = line.trim_ascii();
    let rest = line.trim_start_matches(|c: char| c.is_ascii_digit());
    rest.strip_prefix('B').filter(|_| rest.len() < line.len()).map_or(line, str::trim_ascii_start)
}

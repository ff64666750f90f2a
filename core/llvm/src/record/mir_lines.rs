//! Finding the lines of a .mir file's instructions, which LLVM prints in its own way.

use dagscope_passes::syntax::{parts, role};
use dagscope_trace::{CodeForm, LineRole};
use rustc_hash::FxHashMap;

/// For each function, the number and the opcode of each line that holds an instruction.
#[derive(Default)]
pub(super) struct MirLines(FxHashMap<String, Vec<(u32, String)>>);

impl MirLines {
    pub fn new(text: &str) -> Self {
        let (mut functions, mut name, mut is_body) =
            (FxHashMap::<String, Vec<_>>::default(), "", false);
        for (number, line) in (1..).zip(text.lines()) {
            if let Some(own) = line.strip_prefix("name:") {
                name = own.trim().trim_matches(['\'', '"']);
            }
            if line.starts_with(|c: char| c.is_ascii_alphabetic() || "-.".contains(c)) {
                is_body = line.starts_with("body:");
            } else if is_body && role(line, CodeForm::Machine) == LineRole::Instruction {
                functions
                    .entry(name.to_owned())
                    .or_default()
                    .push((number, parts(line).opcode.to_owned()));
            }
        }
        Self(functions)
    }

    /// The line of each of the function's instructions.
    pub fn find(&self, function: &str, instructions: &[&str]) -> Vec<Option<u32>> {
        let written = self.0.get(function).map_or(&[][..], Vec::as_slice);
        let opcodes = instructions.iter().map(|text| parts(text).opcode);
        let mut lines = vec![None; instructions.len()];
        for (own, printed) in
            dagscope_passes::common(written.iter().map(|(_, opcode)| opcode.as_str()), opcodes)
        {
            lines[printed] = Some(written[own].0);
        }
        lines
    }
}

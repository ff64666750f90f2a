//! Where a function's passes meet the assembly of its whole module.

use dagscope_trace::{CodeForm, FunctionPasses, LineRole};

use crate::assembly;

/// The function that has line `index` of the assembly, from 0, and which of its instructions that is.
pub fn instruction_at<'a>(
    text: &'a str,
    index: usize,
    defined: &dyn Fn(&str) -> bool,
) -> Option<(&'a str, usize)> {
    let (function, lines) =
        assembly::functions(text, defined).into_iter().find(|(_, lines)| lines.contains(&index))?;
    let roles = Vec::from_iter(text.lines().take(index + 1).skip(lines.start).map(assembly::role));
    let earlier = roles.strip_suffix(&[LineRole::Instruction])?;
    Some((function, earlier.iter().filter(|role| **role == LineRole::Instruction).count()))
}

/// The line of that instruction among the passes. Those may be of another run, with other labels.
pub fn printed_line(passes: &FunctionPasses, instruction: usize) -> Option<u32> {
    let code =
        passes.code_before(passes.runs.len()).filter(|code| code.form == CodeForm::Assembly)?;
    code.lines().filter(|line| passes.line(*line).role == LineRole::Instruction).nth(instruction)
}

//! Finding the line of an IR instruction, of which LLVM knows only its place in its function.

use std::ops::Range;

use dagscope_trace::Text;

/// The words that begin an instruction with no result.
const WITHOUT_RESULT: &[&str] = &[
    "store",
    "br",
    "ret",
    "call",
    "tail",
    "musttail",
    "notail",
    "switch",
    "indirectbr",
    "invoke",
    "callbr",
    "resume",
    "unreachable",
    "fence",
    "catchret",
    "cleanupret",
];

/// The lines that begin instructions, for each function that the text defines.
#[derive(Default)]
pub(super) struct IrLines {
    text: Text,
    functions: Vec<Vec<(u32, Range<usize>)>>,
    current: usize,
    /// Whether LLVM counted as many instructions in the current function as we did.
    counts_agree: bool,
}

impl IrLines {
    pub fn new(text: Text) -> Self {
        let mut functions: Vec<Vec<(u32, Range<usize>)>> = Vec::new();
        let mut offset = 0;
        for (number, line) in (1..).zip(text.split_inclusive('\n')) {
            offset += line.len();
            let code = without_label(line.trim_start());
            let first = code.split_whitespace().next().unwrap_or_default();
            if first == "define" {
                functions.push(Vec::new());
            } else if let Some(body) = functions.last_mut()
                && (WITHOUT_RESULT.contains(&first) || assigns_a_value(code))
                && !code.contains("@llvm.dbg.")
            {
                body.push((number, offset - code.len()..offset));
            }
        }
        Self { text, functions, ..Self::default() }
    }

    /// Turns to definition number `index`, from 1, in which LLVM read `size` instructions.
    pub fn enter_function(&mut self, index: usize, size: usize) {
        self.current = index.wrapping_sub(1);
        self.counts_agree = self.functions.get(self.current).is_some_and(|body| body.len() == size);
    }

    /// The line and the text of an instruction. Where LLVM's reader has added or dropped
    /// instructions, as it does for old intrinsics, only a name nearby can be trusted.
    pub fn find(&self, ordinal: u32, name: &str) -> Option<(u32, &str)> {
        const NEARBY: usize = 64;
        let body = self.functions.get(self.current)?;
        let read = |(line, span): &(u32, Range<usize>)| (*line, self.text[span.clone()].trim_end());
        if self.counts_agree {
            return body.get(ordinal as usize).map(read);
        }
        let nearby = body.iter().skip((ordinal as usize).saturating_sub(NEARBY)).take(2 * NEARBY);
        nearby.map(read).find(|(_, code)| {
            let result = code.strip_prefix('%').and_then(|rest| rest.split_once('='));
            result.is_some_and(|(result, _)| result.trim().trim_matches('"') == name)
        })
    }
}

fn assigns_a_value(code: &str) -> bool {
    let value = code.strip_prefix('%').and_then(|rest| rest.split_once('='));
    value.is_some_and(|(_, rest)| !rest.trim_start().starts_with("type "))
}

fn without_label(code: &str) -> &str {
    let is_label = |name: &str| name.chars().all(|c| c.is_alphanumeric() || "._-$".contains(c));
    code.split_once(':')
        .filter(|(name, _)| is_label(name))
        .map_or(code, |(_, rest)| rest.trim_start())
}

#[cfg(test)]
mod tests {
    use super::*;

    const IR: &str = "define void @first() {
  ret void
}
%pair = type { i8, i8 }
define i8 @second(i8 %x) {
entry: %y = add i8 %x, 1 ; store
  call void @llvm.dbg.value(metadata i8 %y)
  switch i8 %y, label %ret [
    i8 0, label %ret
  ]
ret:
  ret i8 %y
}
";

    #[test]
    fn instructions_are_counted_as_llvm_counts_them() {
        let mut lines = IrLines::new(IR.into());
        lines.enter_function(2, 3);
        assert_eq!(lines.find(0, "y"), Some((6, "%y = add i8 %x, 1 ; store")));
        assert_eq!(lines.find(2, ""), Some((12, "ret i8 %y")));
    }

    #[test]
    fn when_the_counts_differ_only_names_are_trusted() {
        let mut lines = IrLines::new(IR.into());
        lines.enter_function(2, 5);
        assert_eq!(lines.find(2, "y").map(|(line, _)| line), Some(6));
        assert_eq!(lines.find(1, ""), None);
    }
}

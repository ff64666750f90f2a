//! Folding away what debug info adds to machine code.

/// The text without the lines and the remarks that only a debugger needs.
pub fn folded(text: &str) -> String {
    let mut is_in_a_debug_section = false;
    let mut is_kept = |line: &&str| {
        let code = line.trim_start();
        match code.split_ascii_whitespace().next().unwrap_or_default() {
            ".section" => is_in_a_debug_section = code.contains("debug_"),
            ".text" | ".data" => is_in_a_debug_section = false,
            _ => {}
        }
        !is_in_a_debug_section
    };
    let lines = text.split_inclusive('\n').filter(|line| is_kept(line));
    lines
        .filter_map(without_debug_info)
        .map(|line| line.trim_end_matches('\n').to_owned() + "\n")
        .collect()
}

pub fn is_for_a_debugger(line: &str) -> bool {
    let code = line.trim_start();
    ["DBG_", ".loc\t", ".loc ", "#dbg_"].iter().any(|start| code.starts_with(start))
        || code.starts_with(['#', '/', ';', '@', '!']) && code.contains("DEBUG_VALUE: ")
}

/// `None` for a line that only a debugger needs.
pub fn without_debug_info(line: &str) -> Option<String> {
    (!is_for_a_debugger(line)).then(|| without_location(line).concat())
}

fn without_location(line: &str) -> [&str; 2] {
    let Some((code, rest)) = line.split_once(" debug-location !") else { return [line, ""] };
    // The memory operands follow the number, and the place in the source follows those.
    let rest = rest.trim_start_matches(|c: char| c.is_ascii_digit());
    let memory = rest.rsplit_once(';').map_or(rest, |(memory, _)| memory);
    [code.trim_end_matches(','), memory.trim_end()]
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_what_a_debugger_needs_goes() {
        let machine_ir = "  DBG_VALUE %0:gr32, $noreg\n  %1:gr32 = NOT32r %0, debug-location !7; a.c:1:2\n  \
            %2:gr8 = MOV8rm %1, debug-location !8 :: (load (s8)); a.c:2:2 @[ a.c:9:1 ]\n";
        assert_eq!(
            super::folded(machine_ir),
            "  %1:gr32 = NOT32r %0\n  %2:gr8 = MOV8rm %1 :: (load (s8))\n"
        );
        let assembly = "f:\n\t.loc\t0 1 2\n\t#DEBUG_VALUE: f:x <- $edi\n\tret\n\t.section\t.debug_info\n\t.byte 1\n";
        assert_eq!(super::folded(assembly), "f:\n\tret\n");
    }
}

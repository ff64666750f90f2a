//! A trace of a million steps: a combiner loop in a DAG of 1,000 nodes, in the shape that llc gives
//! for `setcc (and x, c)` and `setcc (sign_extend_inreg x)` undoing each other.

use std::io::Write;

const NODES: usize = 1_000;
const STEPS: usize = 1_000_000;

pub fn write_trace(out: &mut impl Write) -> std::io::Result<()> {
    writeln!(out, r#"{{"dagtrace":1}}"#)?;
    writeln!(
        out,
        r#"{{"source":{{"engine":"llc","title":"","target":"","command":[],"facts":{{}}}}}}"#
    )?;
    let opcodes =
        ["EntryToken", "xor", "setcc", "and", "sign_extend_inreg", "Constant", "ValueType"];
    for opcode in opcodes {
        writeln!(out, r#"{{"shape":{{"opcode":"{opcode}","types":"i64"}}}}"#)?;
    }
    writeln!(
        out,
        "{{\"cause\":{{\"name\":\"fold\"}}}}\n{{\"dag\":{{}}}}\n{{\"stage\":\"build\"}}"
    )?;
    let put = |id: usize, opcode: &str, operands: &[usize]| {
        let shape = opcodes.iter().position(|known| *known == opcode).unwrap_or(0);
        let operands: Vec<[usize; 2]> = operands.iter().map(|operand| [*operand, 0]).collect();
        format!(
            r#"[{{"put":{{"id":{id},"label":{{"t":{id}}},"shape":{shape},"operands":{operands:?}}}}},"observed"]"#
        )
    };
    let remove = |id: usize| format!(r#"[{{"remove":{id}}},"observed"]"#);
    let mut step = |edits: &[String], old: usize, new: usize, then: &str| {
        let (edits, replaced) = (edits.join(","), [[[old, 0], [new, 0]]]);
        writeln!(
            out,
            r#"{{"step":{{"subject":{old},"edits":[{edits}],"replacements":{replaced:?}}}}}{then}"#
        )
    };

    let (x, user) = (NODES - 1, NODES);
    let mut edits = vec![put(0, "EntryToken", &[])];
    edits.extend((1..NODES).map(|id| put(id, "xor", &[id - 1, 0])));
    let (mut leaf, mut mask, mut compare) = (user + 1, user + 2, user + 3);
    edits.extend([put(leaf, "Constant", &[]), put(mask, "and", &[x, leaf])]);
    edits.extend([put(compare, "setcc", &[mask, 1, 2]), put(user, "xor", &[compare, 0])]);
    edits.push(format!(r#"[{{"root":[{user},0]}},"observed"]"#));
    step(&edits, 0, 0, "\n\"stage-end\"\n{\"stage\":\"combine-2\"}")?;
    for round in 0..STEPS / 2 {
        let [ty, extend, new_compare, new_leaf, new_mask] =
            [0, 1, 2, 3, 4].map(|at| user + 4 + 5 * round + at);
        let to_extension = [
            put(ty, "ValueType", &[]),
            put(extend, "sign_extend_inreg", &[x, ty]),
            put(new_compare, "setcc", &[extend, 1, 2]),
            put(user, "xor", &[new_compare, 0]),
            remove(compare),
            remove(mask),
            remove(leaf),
        ];
        step(&to_extension, compare, new_compare, "")?;
        (leaf, mask, compare) = (new_leaf, new_mask, new_compare);
        let to_mask = [
            put(leaf, "Constant", &[]),
            put(mask, "and", &[x, leaf]),
            put(compare, "setcc", &[mask, 1, 2]),
            remove(extend),
            remove(ty),
        ];
        step(&to_mask, extend, mask, "")?;
    }
    writeln!(out, "{{\"dag-end\":null}}\n\"end\"")?;
    out.flush()
}

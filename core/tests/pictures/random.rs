//! Seeded logs whose DAGs change at random from one dump to the next.

use std::collections::BTreeMap;

use dagscope_trace::DagStage;
use fastrand::Rng;

const OPCODES: [&str; 4] = ["or", "sign_extend", "TokenFactor", "X86ISD::A_RATHER_LONG_NAME"];
const DETAILS: [&str; 3] = ["", "", "<(load (s8) from %ir.p), zext from i8>"];

/// The DAGs have dead nodes, parallel edges and undefined operands; with `cycles`, those too.
pub fn log(seed: u64, size: usize, cycles: bool) -> String {
    let mut rng = Rng::with_seed(seed);
    // Labels are spread out, so that later dumps can put nodes between them.
    let mut lines: BTreeMap<usize, String> = BTreeMap::new();
    let mut log = String::new();
    for (round, title) in DagStage::all().filter_map(DagStage::dump_title).enumerate() {
        for _ in 0..if round == 0 { size } else { 1 + size / 10 } {
            let label = rng.usize(1..=4 * size);
            let line = node(&mut rng, &lines, label, cycles);
            lines.insert(label, line);
        }
        if round > 0 && lines.len() > 1 {
            let doomed = rng.choice(lines.keys().copied()).unwrap();
            lines.remove(&doomed);
        }
        let body: String =
            lines.iter().map(|(label, line)| format!("\n  t{label}: {line}")).collect();
        log += &crate::dump_text(title, &format!("  t0: ch,glue = EntryToken{body}"));
    }
    log
}

fn node(rng: &mut Rng, others: &BTreeMap<usize, String>, label: usize, cycles: bool) -> String {
    let earlier: Vec<usize> = others.range(..label).map(|(label, _)| *label).collect();
    let operands = (0..rng.usize(1..5)).map(|_| {
        let operand = match rng.u32(0..20) {
            0 if cycles => rng.choice(others.keys().copied()).or(Some(label)),
            1..4 => return format!("Constant:i32<{}>", rng.i32(..) >> rng.u32(0..32)),
            4..7 => None,
            7..10 => rng.choice(earlier.iter().copied()),
            _ => rng.choice(earlier.iter().rev().take(4).copied()),
        };
        let result = ["", "", "", "", ":1", ":1", ":2"][rng.usize(0..7)];
        operand.map_or("t0".to_owned(), |operand| format!("t{operand}{result}"))
    });
    let operands = operands.collect::<Vec<String>>().join(", ");
    let (opcode, details) = (OPCODES[rng.usize(0..4)], DETAILS[rng.usize(0..3)]);
    format!("i32,ch,glue = {opcode}{details} {operands}")
}

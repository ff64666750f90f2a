//! The evaluator gives what LLVM's lli does, on generated IR with vectors and floats.

use std::process::Command;

use dagscope_analysis::check::{Checker, Rigour};
use dagscope_core::Monitor;
use dagscope_semantics::float::{Layout, from_f64};
use dagscope_trace::isd::{Op, Vt, mask};
use dagscope_trace::{DagStage, Value};
use fastrand::Rng;

use crate::vector_ir::{self, MAX_SLOTS, SLOT_BYTES};
use crate::{options, trace_text};

const FUNCTIONS: u64 = 300;
const RUNS: usize = 4;
const BYTES: usize = MAX_SLOTS * SLOT_BYTES;

fn lane(ty: Vt, random: &mut Rng) -> u128 {
    match (ty, random.u8(..4)) {
        (Vt::Float(format), 0) => from_f64(
            random.choice([0.0, -0.0, 0.5, -2.5, f64::INFINITY, f64::NAN]).unwrap(),
            format,
        ),
        (Vt::Float(format), 1) => Layout::of(format).valid(random.u128(..) & ty.mask()),
        (Vt::Float(format), _) => from_f64((random.f64() - 0.5) * 600.0, format),
        (_, 0) => random.choice([0, 1, ty.mask(), ty.sign_bit(), ty.sign_bit() - 1]).unwrap(),
        _ => random.u128(..) & ty.mask(),
    }
}

/// Runs each function on its inputs, and gives the bytes that each run has written.
fn interpreted(module: &str, inputs: &[Vec<u8>]) -> Vec<u8> {
    let (mut program, mut calls) = (module.to_owned(), String::new());
    for (run, bytes) in inputs.iter().enumerate() {
        let text: String = bytes.iter().map(|byte| format!("\\{byte:02x}")).collect();
        program += &format!("@in{run} = constant [{BYTES} x i8] c\"{text}\", align 32\n");
        calls += &format!(
            "call void @f{}(ptr @in{run}, ptr @out)\ncall i64 @write(i32 1, ptr @out, i64 {BYTES})\n",
            run / RUNS
        );
    }
    program += &format!(
        "@out = global [{BYTES} x i8] zeroinitializer, align 32\ndeclare i64 @write(i32, ptr, i64)\n"
    );
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, format!("{program}define i32 @main() {{\n{calls}ret i32 0\n}}\n"))
        .unwrap();
    let mut lli = Command::new("timeout");
    let output = lli
        .args(["120", "prlimit", "--data=4000000000", "lli-22", "-O0", "-mcpu=x86-64"])
        .arg(file.path())
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

#[test]
#[ignore = "needs llc-22 and lli-22 on x86-64"]
fn the_first_dag_computes_what_lli_does() {
    let functions: Vec<_> = (0..FUNCTIONS).map(|seed| vector_ir::function(seed, true)).collect();
    let module: String = functions.iter().map(|function| &*function.text).collect();
    let mut random = Rng::with_seed(1);
    let mut lanes_of = |ty: &Vt| (0..ty.lanes()).map(|_| lane(ty.element(), &mut random)).collect();
    let runs: Vec<Vec<Vec<u128>>> = (0..RUNS * functions.len())
        .map(|run| functions[run / RUNS].loads.iter().map(&mut lanes_of).collect())
        .collect();
    let in_memory = |(run, slots): (usize, &Vec<Vec<u128>>)| {
        let mut bytes = vec![0; BYTES];
        for ((slot, lanes), ty) in
            bytes.chunks_mut(SLOT_BYTES).zip(slots).zip(&functions[run / RUNS].loads)
        {
            let size = ty.element().bits() as usize / 8;
            slot.chunks_mut(size)
                .zip(lanes)
                .for_each(|(place, lane)| place.copy_from_slice(&lane.to_le_bytes()[..size]));
        }
        bytes
    };
    let written = interpreted(&module, &runs.iter().enumerate().map(in_memory).collect::<Vec<_>>());

    let mut options = options("llc-22", &["-mtriple=x86_64"]);
    options.skip_miscompile_check = true;
    let (trace, monitor) = (trace_text(&module, &options).unwrap(), Monitor::default());
    let checker = Checker::new(&trace, Rigour::Test, &monitor).unwrap();
    let (mut compared, mut left_open) = (0, 0);
    for (run, (slots, written)) in runs.iter().zip(written.chunks(BYTES)).enumerate() {
        let (function, recording) = (&functions[run / RUNS], &trace.recordings[run / RUNS]);
        let step = recording.stage(DagStage::Build).unwrap().steps.end - 1;
        let dag = recording.dag_after(step);
        let all = |op: Op| dag.nodes().filter(move |(_, node)| node.is(op));
        assert_eq!(
            (all(Op::Load).count(), all(Op::Store).count()),
            (slots.len(), function.stores.len())
        );
        let text = |lanes: &Vec<u128>| lanes.iter().map(|lane| format!("{lane:#x} ")).collect();
        let typed: Vec<_> =
            all(Op::Load).map(|(id, _)| Value::new(id, 0)).zip(slots.iter().map(text)).collect();
        let values = checker.values(run / RUNS, step, &typed);
        for ((_, store), bytes) in all(Op::Store).zip(written.chunks(SLOT_BYTES)) {
            for (index, lane) in
                values.of(store.operands()[1]).unwrap_or_default().iter().enumerate()
            {
                let theirs = bytes
                    .chunks(lane.width as usize / 8)
                    .nth(index)
                    .unwrap()
                    .iter()
                    .rev()
                    .fold(0, |all, byte| all << 8 | u128::from(*byte));
                let [ours, open] =
                    [&lane.value.bits, &lane.value.open].map(|it| u128::try_from(it).unwrap());
                assert!(!lane.is_unknown && !lane.is_poison, "{}", function.text);
                assert_eq!(
                    ours & !open,
                    theirs & !open,
                    "lane {index} of {:?} on {slots:x?} in\n{}",
                    store.label(),
                    function.text
                );
                *(if open == mask(lane.width) { &mut left_open } else { &mut compared }) += 1;
            }
        }
    }
    println!("{compared} lanes agree with lli, and {left_open} are left open");
    assert!(compared > 5000 && left_open < compared / 20);
}

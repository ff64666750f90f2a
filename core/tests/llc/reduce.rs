//! Reducing a module with llvm-reduce.

use std::ffi::OsString;
use std::path::Path;

use dagscope_core::internal::{Reduction, keeps_finding};
use dagscope_core::{Error, Input, Monitor, Options, open};
use dagscope_corpus::corpus;

use crate::{finding_kinds, options, script, trace_text};

const TEST: &str = "reduce::the_avr_cycle_is_dug_out_of_a_large_module";

/// The checker is a copy of this test program, which runs the test below.
fn reduce(input: &Input, options: &Options) -> Result<String, Error> {
    let program = std::env::current_exe().unwrap().into();
    let checker: [OsString; 4] = [program, "--ignored".into(), "--exact".into(), TEST.into()];
    let monitor = Monitor::default();
    Reduction::new(input, options, &monitor)?.run(&checker, &monitor)
}

#[test]
#[ignore = "needs llc-22 and llvm-reduce-22"]
fn the_avr_cycle_is_dug_out_of_a_large_module() {
    if let [.., goal, candidate] = &std::env::args().collect::<Vec<_>>()[..]
        && goal.ends_with("goal.json")
    {
        std::process::exit(i32::from(!keeps_finding(Path::new(goal), Path::new(candidate))));
    }
    let filler = |index: usize| {
        let steps = (0..12).map(|at| format!("  %v{} = xor i16 %v{at}, {}\n", at + 1, at + index));
        let body: String = steps.collect();
        format!("define i16 @filler{index}(i16 %v0) addrspace(1) {{\n{body}  ret i16 %v12\n}}\n")
    };
    let cycle = corpus("reports/founding/avr-glue-cycle-postinc-store.ll");
    let ir = (0..15).map(filler).chain(std::fs::read_to_string(cycle)).chain((15..30).map(filler));
    let ir = ir.collect::<String>().replace("target triple = \"avr\"", "");
    assert!(ir.lines().count() > 400);

    let options = options("llc-22", &[]);
    let reduced = reduce(&Input::text("big.ll", &ir), &options);
    let reduced = reduced.unwrap();
    println!("{reduced}");
    assert!(reduced.starts_with("; RUN: llc -mtriple=avr < %s\n"));
    assert!(reduced.lines().count() < 30);
    assert_eq!(finding_kinds(&trace_text(&reduced, &options).unwrap()), ["glue-cycle"]);
}

#[test]
#[ignore = "needs llc-22"]
fn a_healthy_module_and_a_log_are_refused() {
    let error = |file| {
        let (input, options) = (Input::File(corpus(file)), options("llc-22", &[]));
        reduce(&input, &options).unwrap_err().to_string()
    };
    assert!(error("ir/riscv32/wide.ll").contains("has no finding"));
    assert!(error("reports/pasted/markdown-fence.txt").contains("holds no IR"));
}

#[test]
#[ignore = "needs llvm-reduce"]
fn the_result_carries_the_callers_settings_for_the_built_in_pipeline() {
    let ir = "; dagscope: --target riscv32 --option compare-libcall=legalized\n\
        define i1 @f(double %x, double %y) {\n  %s = fadd double %x, %y\n  \
        %c = fcmp uno double %s, %y\n  ret i1 %c\n}\n";
    let mut options = Options::default();
    options.builtin.target = Some("xcore".to_owned());
    options.builtin.switches.push(("compare-libcall".to_owned(), "unlegalized".to_owned()));
    let reduced = reduce(&Input::text("f.ll", ir), &options);
    let reduced = reduced.unwrap();
    assert!(!reduced.contains("fadd"), "{reduced}");
    let again = trace_text(&reduced, &Options::default()).unwrap();
    let first = trace_text(ir, &options).unwrap();
    assert_eq!(&*again.source.target, "xcore");
    assert_eq!(finding_kinds(&again)[0], finding_kinds(&first)[0]);
}

#[test]
fn a_saved_trace_does_not_choose_the_program() {
    let folder = tempfile::tempdir().unwrap();
    let saved = |bytes: &[u8]| Input::Memory { name: "saved".to_owned(), bytes: bytes.into() };
    let (options, monitor) = (options("/no/such/llc", &[]), Monitor::default());
    let original = saved(include_bytes!("../traces/v1-llc.dagtrace"));
    let mut trace = open(&original, &options, &monitor).unwrap();
    let Some(dagscope_trace::Settings::Llc { program, .. }) = &mut trace.source.settings else {
        panic!("no llc")
    };
    *program = script(folder.path(), "touch \"$0.ran\"").display().to_string();
    let mut bytes = Vec::new();
    trace.write_to(&mut bytes).unwrap();

    let error = reduce(&saved(&bytes), &options).unwrap_err();
    assert!(error.to_string().contains("cannot run /no/such/llc"), "{error}");
    assert!(!folder.path().join("llc.ran").exists());
}

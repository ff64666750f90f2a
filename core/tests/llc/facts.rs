//! What the probe says of the target.

use dagscope_trace::{BooleanContent, Payload, TargetFacts, Trace};

use crate::{options, trace_text};

const VERSIONS: [u32; 5] = [14, 19, 21, 22, 23];

fn traced(version: u32, triple: &str, ir: &str) -> Trace {
    trace_text(ir, &options(crate::llc(version), &[&format!("-mtriple={triple}")])).unwrap()
}

fn class<'a>(facts: &'a TargetFacts, name: &str) -> (u32, &'a str) {
    let class = facts.register_classes.iter().find(|class| *class.name == *name).unwrap();
    (class.bits, &class.bank)
}

#[test]
#[ignore = "needs llc 14, 19, 21, 22 and 23"]
fn byte_order_pointers_and_booleans_are_the_targets() {
    let ir = "define i32 @f(ptr addrspace(3) %p) {\n  %v = load i32, ptr addrspace(3) %p\n  \
              ret i32 %v\n}\n";
    for llc in VERSIONS {
        let facts = |triple: &str| traced(llc, triple, ir).source.facts;
        let x86 = facts("x86_64");
        assert_eq!(x86.big_endian, Some(false), "{llc}");
        assert_eq!(x86.booleans.integer, BooleanContent::ZeroOrOne, "{llc}");
        assert_eq!(x86.booleans.vector, BooleanContent::ZeroOrNegativeOne, "{llc}");
        if llc != 23 {
            assert_eq!(facts("powerpc").big_endian, Some(true), "{llc}");
            assert_eq!(facts("amdgcn").pointer_bits, [(0, 64), (3, 32)], "{llc}");
        }
    }
}

#[test]
#[ignore = "needs llc 14, 19, 21, 22 and 23"]
fn only_classes_that_are_parts_of_one_another_share_a_bank() {
    let ir = "define x86_fp80 @f(i32 %a, i64 %b, double %c, ptr %p) {\n  \
              store volatile i32 %a, ptr %p\n  store volatile i64 %b, ptr %p\n  \
              %r = fpext double %c to x86_fp80\n  ret x86_fp80 %r\n}\n";
    for llc in VERSIONS {
        let facts = traced(llc, "x86_64", ir).source.facts;
        let [narrow, wide, float] = ["gr32", "gr64", "fr64"].map(|name| class(&facts, name));
        assert_eq!((narrow.0, wide.0, float.0), (32, 64, 64), "{llc}");
        assert!(narrow.1 == wide.1 && float.1 != wide.1, "{llc}: {facts:?}");
    }
}

#[test]
#[ignore = "needs llc 14, 19, 21, 22 and 23"]
fn a_float_constant_is_exact_and_so_its_store_is_checked() {
    let ir = "define void @f(ptr %p) {\n  store double 0x3FD5555555555555, ptr %p\n  ret void\n}\n";
    for llc in VERSIONS {
        let trace = traced(llc, "x86_64", ir);
        let recording = &trace.recordings[0];
        let third = Payload::Float(Some((1.0_f64 / 3.0).to_bits().into()));
        let removes_it = |edit: &dagscope_trace::Edit| {
            edit.before().is_some_and(|node| *node.payload() == third) && edit.after().is_none()
        };
        let step = recording.steps().position(|step| step.edits().iter().any(removes_it));
        assert!(trace.checks.has_passed(0, step.unwrap()), "{llc}: {:?}", trace.checks);
    }
}

#[test]
#[ignore = "needs llc-22"]
fn an_attributes_vscale_wins_over_aarch64s_flags() {
    let ir =
        "define void @f() vscale_range(2,2) {\n  ret void\n}\ndefine void @g() {\n  ret void\n}\n";
    let flags = [
        "-mtriple=aarch64",
        "-aarch64-sve-vector-bits-min=512",
        "-aarch64-sve-vector-bits-max=512",
    ];
    let trace = trace_text(ir, &options("llc-22", &flags)).unwrap();
    let vscales = Vec::from_iter(trace.recordings.iter().map(|it| it.facts.vscale));
    assert_eq!(vscales, [Some((2, 2)), Some((4, 4))]);
}

#[test]
#[ignore = "needs llc-22"]
fn a_big_endian_bit_select_keeps_its_lanes() {
    let ir = "define void @f(ptr %p, ptr %q) {\n  %x = load <8 x i16>, ptr %p\n  \
        %y = sdiv <8 x i16> %x, <i16 1, i16 2, i16 4, i16 4, i16 8, i16 2, i16 16, i16 32>\n  \
        store <8 x i16> %y, ptr %q\n  ret void\n}\n";
    let trace = trace_text(ir, &options("llc-22", &["-mtriple=armebv7", "-mattr=+neon"])).unwrap();
    assert_eq!(crate::finding_kinds(&trace), [""; 0]);
    let selects = |step: &dagscope_trace::Step| {
        let mut made = step.edits().iter().filter_map(|edit| edit.after());
        made.any(|node| node.opcode() == "ARMISD::VBSP")
    };
    let step = trace.recordings[0].steps().position(selects);
    assert!(trace.checks.has_passed(0, step.unwrap()), "{:?}", trace.checks);
}

#[test]
#[ignore = "needs llc-22"]
fn a_float_compares_own_boolean_may_be_tested_by_its_lowest_bit() {
    let ir = "define float @f(float %a, float %b, float %c) {\n  %t = fcmp one float %a, %b\n  \
        %r = select i1 %t, float %c, float %b\n  ret float %r\n}\n";
    let trace = trace_text(ir, &options("llc-22", &["-mtriple=mips", "-mcpu=mips32r6"])).unwrap();
    assert!(!crate::finding_kinds(&trace).contains(&"miscompile"), "{:?}", trace.findings);
}

#[test]
#[ignore = "needs llc-22"]
fn poison_that_a_bitcast_spreads_is_no_fault_when_it_is_frozen() {
    let ir = "define <4 x i32> @f(<4 x i32> %x, <4 x i32> %n) {\n  %s = shl <4 x i32> %x, %n\n  \
        %f = freeze <4 x i32> %s\n  ret <4 x i32> %f\n}\n";
    let trace = trace_text(ir, &options("llc-22", &["-mtriple=x86_64"])).unwrap();
    assert_eq!(crate::finding_kinds(&trace), [""; 0]);
}

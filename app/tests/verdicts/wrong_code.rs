//! Inputs in the shape of public miscompiles land on their step, and pass on an llc with the fix.

use serde_json::Value;

use crate::{assert_has, case, check, check_text, dagscope, from_environment, kinds, text};

/// The file, an llc that has the bug, the stage and the name of the step, and the llcs without it.
#[rustfmt::skip]
const ROWS: [(&str, u32, &str, &str, &[u32]); 10] = [
    ("aarch64-nuw-negate-shared", 16, "combine-1", "combine sub", &[19, 22]),
    ("x86-funnel-promote-amount", 14, "legalize-types", "promote result of fshr", &[16, 22]),
    ("x86-sra-of-shl-signed-amount", 16, "combine-1", "combine sra", &[19, 22]),
    ("x86-undef-urem", 21, "combine-1", "visitREM", &[22]),
    ("aarch64-usubsat-unmasked", 14, "combine-2", "combine AArch64ISD::SUBS", &[16, 22]),
    ("x86-int-float-round-trip", 14, "combine-1", "combine fp_to_sint", &[16, 22]),
    ("riscv-select-to-fmin-zero", 22, "build", "visitSelect", &[]),
    ("x86-half-fma-rounds-twice", 21, "legalize-ops", "PromoteNode", &[22]),
    ("x86-blend-of-compares", 16, "combine-2", "combine X86ISD::BLENDI", &[19, 22]),
    ("armeb-vector-truncate", 19, "combine-vectors", "combine truncate", &[21, 22]),
];

fn row(name: &str, version: u32, more: &[&str]) -> Value {
    let llc = if version == 21 {
        from_environment("DAGSCOPE_LLC_21").display().to_string()
    } else {
        format!("llc-{version}")
    };
    check(&case(&format!("wrong-code/{name}.ll")), &[&["--llc", &llc], more].concat())
}

#[test]
#[ignore = "needs llc 14, 16, 19, 21 and 22"]
fn each_miscompile_is_blamed_on_its_step() {
    for (name, broken, stage, cause, _) in ROWS {
        let report = row(name, broken, &[]);
        let finding = &report["findings"][0];
        assert_eq!(
            (kinds(&report), &finding["stage"], &finding["cause"]),
            (vec!["miscompile"], &stage.into(), &cause.into()),
            "{name}"
        );
    }
    let related = &row("aarch64-nuw-negate-shared", 16, &[])["findings"][0];
    assert_eq!((&related["step"], &related["related"][0]["step"]), (&14.into(), &15.into()));
}

#[test]
#[ignore = "needs llc 16, 19, 21 and 22, and a solver"]
fn an_llc_with_the_fix_has_no_error_even_by_the_solver() {
    for (name, .., fixed) in ROWS {
        for version in fixed {
            let report = row(name, *version, &["--prove", "--solver-timeout", "0.5"]);
            assert_eq!(report["verdict"], "clean", "{name} on {version}: {}", report["findings"]);
            assert!(report["checks"]["proved"].as_u64() > Some(0), "{name} on {version}");
        }
    }
}

#[test]
#[ignore = "needs llc 16 and 22"]
fn an_ill_formed_node_comes_before_what_it_leads_to() {
    let finding = &row("mips-odd-vector-argument", 16, &[])["findings"][0];
    assert_eq!((&finding["kind"], &finding["step"]), (&"ill-formed".into(), &0.into()));
    assert_has(&finding["message"], "v7i64 of v4i64");
    assert_eq!(row("mips-odd-vector-argument", 22, &[])["verdict"], "clean");
}

#[test]
fn pasted_steps_are_judged_as_far_as_their_facts_go() {
    let paste = |name: &str| check(&case(&format!("wrong-code/paste-{name}.txt")), &[]);
    assert_eq!(kinds(&paste("store-forwarded-over-call")), ["miscompile"]);
    assert_has(&paste("scalable-store")["findings"][0]["notes"], "vscale is 2");
    for name in ["freeze-dropped", "select-to-and"] {
        let report = paste(name);
        assert_eq!(
            (kinds(&report), &report["verdict"]),
            (vec!["more-poison"], &"clean".into()),
            "{name}"
        );
    }
    let report = paste("boolean-mask-dropped");
    assert_eq!((kinds(&report), &report["checks"]["checked"]), (vec![], &0.into()));
    assert_has(&report["checks"]["reasons"], "the target's booleans");
}

/// No test is likely to hit on the one input whose hash is this number.
#[test]
#[ignore = "needs a solver"]
fn the_solver_finds_what_testing_does_not() {
    let dump = |title: &str, lines: &str| {
        format!(
            "{title} selection DAG: %bb.0 'f:'\nSelectionDAG has 4 nodes:\n  t0: ch,glue = EntryToken\n  \
             t2: i32,ch = CopyFromReg t0, Register:i32 %0\n{lines}\n\n"
        )
    };
    let before = "  t3: i32 = srl t2, Constant:i32<7>\n  t4: i32 = xor t2, t3\n  t5: i32 = shl t4, Constant:i32<9>\n  \
                  t6: i32 = add t5, t4\n  t7: i1 = setcc t6, Constant:i32<305419896>, seteq:ch\n  \
                  t8: i32 = zero_extend t7\n  t9: ch = CopyToReg t0, Register:i32 %1, t8";
    let after = "  t9: ch = CopyToReg t0, Register:i32 %1, Constant:i32<0>";
    let log = dump("Initial", before) + &dump("Optimized lowered", after);
    assert_eq!(check_text(&log, &[])["verdict"], "clean");
    assert_eq!(kinds(&check_text(&log, &["--prove"])), ["miscompile"]);
}

#[test]
fn without_a_solver_only_proving_fails() {
    let input = case("wrong-code/paste-select-to-and.txt");
    let output = dagscope("check", &input).arg("--prove").env("PATH", "").output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert_has(text(&output.stderr), "none is on PATH");
    assert_eq!(dagscope("check", &input).env("PATH", "").output().unwrap().status.code(), Some(0));
}

#[test]
#[ignore = "needs llc-22"]
fn a_users_meanings_are_tried_against_the_lowering() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("msp430.meanings");
    let ir = "; RUN: llc -mtriple=msp430\ndefine i16 @f(i16 %x) {\n  %r = ashr i16 %x, 1\n  ret i16 %r\n}\n";
    let with = |meanings: &str| {
        std::fs::write(&file, meanings).unwrap();
        check_text(ir, &["--meanings", file.to_str().unwrap()])
    };
    assert_has(&with("")["checks"]["reasons"], "no meaning for MSP430ISD::RRA");
    let right = with("node (MSP430ISD::RRA x) => sra(x, 1)\n");
    assert!(kinds(&right).is_empty() && !right["checks"].to_string().contains("RRA"), "{right}");
    assert_eq!(kinds(&with("node (MSP430ISD::RRA x) => srl(x, 1)\n")), ["miscompile"]);

    std::fs::write(&file, "\nnode (MSP430ISD::RRA x) => sra(y, 1)\n").unwrap();
    let output = dagscope("check", &case("wrong-code/paste-select-to-and.txt"))
        .arg("--meanings")
        .arg(&file)
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert_has(text(&output.stderr), "msp430.meanings:2:32");
}

//! Faults outside the DAG land on their pass and instruction.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use crate::{assert_has, case, check, dagscope, kinds, text};

fn row(name: &str) -> PathBuf {
    case(&format!("passes/{name}"))
}

fn printed(command: &str, input: &Path, arguments: &[&str]) -> String {
    let output = dagscope(command, input).args(arguments).output().unwrap();
    assert!(matches!(output.status.code(), Some(0 | 1)), "{}", text(&output.stderr));
    text(&output.stdout)
}

/// The file, its llc, the kind, function, pass and line of its one finding, and words of that.
#[rustfmt::skip]
const ROWS: [(&str, u32, &str, &str, &str, u32, &str); 6] = [
    ("machine-x86-compress-evex-mask.ll", 22, "bad-machine-code", "gate", "x86-compress-evex", 9, "removes the definition of `$k0`"),
    ("machine-aarch64-zero-copy-noreg.ll", 19, "crash", "clear", "aarch64-asm-printer", 4, "`postrapseudos` made `$x0 = ORRXrr $xzr, undef $noreg"),
    ("machine-avr-out-of-registers.ll", 22, "rejected", "link", "greedy", 11, "`%5` in `ptrdispregs`"),
    ("gisel-x86-jump-table.ll", 22, "legalizer-abort", "dispatch", "legalizer", 4, "G_BRJT"),
    ("gisel-aarch64-or-and-mask.ll", 14, "miscompile", "flags", "aarch64-prelegalizer-combiner", 0, "$x0"),
    ("hang-x86-codegenprepare-phi-casts.ll", 22, "limit", "pick", "codegenprepare", 0, "did not finish"),
];

#[test]
#[ignore = "needs llc 14, 19 and 22"]
fn each_fault_lands_on_its_pass_and_stays_there_when_saved() {
    let folder = tempfile::tempdir().unwrap();
    let saved = folder.path().join("saved.dagtrace");
    for (name, version, kind, function, pass, line, words) in ROWS {
        let arguments = ["--llc", &format!("llc-{version}"), "--timeout", "5"];
        printed("record", &row(name), &[&arguments[..], &["-o", saved.to_str().unwrap()]].concat());
        for report in [check(&row(name), &arguments), check(&saved, &[])] {
            let finding = &report["findings"][0];
            assert_eq!(
                (kinds(&report), &finding["function"], &finding["pass"]),
                (vec![kind], &json!(function), &json!(pass)),
                "{name}"
            );
            assert!(line == 0 || finding["ir_line"] == line, "{name}: {finding}");
            assert_has(finding, words);
        }
    }
    assert_has(
        printed("dump", &saved, &["--after", "codegenprepare"]),
        "%x0 = bitcast i64 %x to i64",
    );
    assert_eq!(check(&row(ROWS[4].0), &[])["verdict"], "clean");
}

#[test]
#[ignore = "needs llc-16 and llc-19"]
fn a_change_that_cannot_be_judged_is_shown() {
    let wide = printed(
        "passes",
        &row("ir-x86-wide-int-to-double.ll"),
        &["--llc", "llc-16", "--diff=expand-large-fp-convert"],
    );
    assert_has(wide, "-  %r = sitofp i200 %wide to double");
    let mir = row("machine-aarch64-copyprop-drops-zero-extension.mir");
    let arguments = [mir.to_str().unwrap(), "--llc", "llc-16", "--llc-b", "llc-19", "--json"];
    let report: Value = serde_json::from_str(&printed("diff", &mir, &arguments)).unwrap();
    assert_eq!(report["divergence"]["pass"], "machine-cp");
    assert_has(&report["divergence"]["message"], "B has `$w5 = ORRWrs");
    let listed: Value =
        serde_json::from_str(&printed("passes", &mir, &["--llc", "llc-16", "--json"])).unwrap();
    assert_eq!(
        listed["functions"][0]["passes"][0],
        json!({ "pass": "machine-cp", "title": "Machine Copy Propagation Pass", "changed": true })
    );
}

#[test]
#[ignore = "needs llc-22"]
fn the_spe_copy_is_flagged_and_followed_to_the_assembly() {
    let sample =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("sample_inputs/spe-copy-through-passes.mir");
    let report = check(&sample, &[]);
    assert_eq!(
        (kinds(&report), &report["findings"][0]["ir_line"]),
        (vec!["cross-class-copy"; 2], &json!(15))
    );
    assert_has(
        printed("passes", &sample, &["--diff=machine-cp"]),
        "-  renamable $s5 = COPY renamable $r3",
    );
    let arguments =
        ["-mtriple=powerpc-unknown-linux-gnu", "-mattr=+spe", "-start-before=livevars", "-o", "-"];
    let assembly =
        text(&Command::new("llc-22").args(arguments).arg(&sample).output().unwrap().stdout);
    let line = assembly.lines().position(|line| line.contains("efdcfs")).unwrap() + 1;
    let history = printed("history", &sample, &["--line", &line.to_string()]);
    for link in [
        "mir:15: %2:sperc = COPY %0",
        "changes it to renamable $s5 = COPY renamable $r3",
        "$s5 = EFDCFS $r3 (inferred)",
        "prints efdcfs 5, 3",
    ] {
        assert_has(&history, link);
    }
}

#[test]
#[ignore = "needs llc-22"]
fn a_crash_in_a_late_pass_is_put_down_to_the_code_that_was_bad_before() {
    let folder = tempfile::tempdir().unwrap();
    let input = folder.path().join("late.ll");
    let ir = std::fs::read_to_string(row(ROWS[0].0)).unwrap().replace(" -verify-machineinstrs", "");
    // So much text makes the printer write out what it has.
    let filler = format!(
        "call void asm sideeffect \".ascii \\22{}\\22\", \"\"()\n  ret <4",
        "x".repeat(100_000)
    );
    std::fs::write(&input, ir.replace("ret <4", &filler)).unwrap();
    // The bad code crashes nothing by itself, so a plugin makes the printer crash on it.
    let plugin = folder.path().join("crash.so");
    let source = "#include <signal.h>\n#include <string.h>\n#include <unistd.h>\n#include <sys/syscall.h>\n\
        ssize_t write(int to, const void *text, size_t size) {\n  if (memmem(text, size, \"\\tkshift\", 7)) raise(SIGSEGV);\n  \
        return syscall(SYS_write, to, text, size);\n}\n";
    std::fs::write(folder.path().join("crash.c"), source).unwrap();
    assert!(
        Command::new("cc")
            .args(["-D_GNU_SOURCE", "-shared", "-fPIC", "crash.c", "-o", "crash.so"])
            .current_dir(&folder)
            .status()
            .unwrap()
            .success()
    );
    let output =
        dagscope("check", &input).arg("--json").env("LD_PRELOAD", plugin).output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(
        (kinds(&report), &report["findings"][0]["pass"]),
        (vec!["bad-machine-code", "crash"], &json!("x86-compress-evex"))
    );
}

#[test]
#[ignore = "needs llc 14, 19 and 22"]
fn a_log_of_passes_reads_as_the_probe_sees_them() {
    let folder = tempfile::tempdir().unwrap();
    let (input, log) = (folder.path().join("sum.ll"), folder.path().join("passes.log"));
    let ir = "target triple = \"aarch64\"\ndefine i32 @sum(i32 %a, i1 %c) {\nentry:\n  br i1 %c, label %more, label %done\nmore:\n  \
        %b = udiv i32 7, %a\n  br label %done\ndone:\n  %r = phi i32 [ %b, %more ], [ 1, %entry ]\n  ret i32 %r\n}\n";
    std::fs::write(&input, ir).unwrap();
    for (llc, flag) in [
        ("llc-14", "-print-after-all"),
        ("llc-19", "-print-before-all"),
        ("llc-22", "-print-after-all"),
        ("llc-22", "-print-changed"),
        ("llc-22", "-print-changed=diff"),
    ] {
        std::fs::write(
            &log,
            Command::new(llc).args([flag, "-o", "/dev/null"]).arg(&input).output().unwrap().stderr,
        )
        .unwrap();
        let change = |file: &Path| {
            let diff = printed("passes", file, &["--llc", llc, "--diff=virtregrewriter"]);
            Vec::from_iter(
                diff.lines().filter(|line| line.starts_with(['+', '-'])).map(str::to_owned),
            )
        };
        assert!(
            !change(&input).is_empty() && change(&log) == change(&input),
            "{llc} {flag}: {:#?}",
            [change(&log), change(&input)]
        );
    }
}

#[test]
fn what_the_verifier_and_globalisel_print_opens_as_passes() {
    let pasted = std::fs::read_to_string(row("paste-x86-verifier-log.txt")).unwrap();
    let quoted: String = pasted.lines().map(|line| format!("> {line}\r\n")).collect();
    let padded: String = pasted
        .lines()
        .map(|line| format!("\x1b[31m{}\x1b[0m \n", line.replace(": ", ":\u{a0}")))
        .collect();
    let abort = "LLVM ERROR: unable to legalize instruction: G_BRJT %8:_(p0), %jump-table.0, %4:_(s64) (in function: dispatch)\n";
    let folder = tempfile::tempdir().unwrap();
    for (paste, kind, function, pass) in [
        (&*pasted, "bad-machine-code", "gate", "x86-compress-evex"),
        (&quoted, "bad-machine-code", "gate", "x86-compress-evex"),
        (&padded, "bad-machine-code", "gate", "x86-compress-evex"),
        (abort, "legalizer-abort", "dispatch", "legalizer"),
    ] {
        std::fs::write(folder.path().join("paste.txt"), paste).unwrap();
        let report = check(&folder.path().join("paste.txt"), &[]);
        let finding = &report["findings"][0];
        assert_eq!(
            (kinds(&report), &finding["function"], &finding["pass"]),
            (vec![kind], &json!(function), &json!(pass))
        );
    }
    std::fs::write(
        folder.path().join("mail.txt"),
        "MCP: Copy is a deletion candidate:   renamable $s29 = COPY killed\nrenamable $r4\n",
    )
    .unwrap();
    let listed = printed("passes", &folder.path().join("mail.txt"), &[]);
    assert_has(&listed, "machine-cp");
    assert_has(&listed, "candidate: renamable $s29 = COPY killed renamable $r4");
}

#[test]
#[ignore = "needs llc-22"]
fn a_dead_copy_and_a_load_widened_in_another_block_are_no_faults() {
    let widened = "# RUN: llc -mtriple=aarch64 -run-pass=aarch64-prelegalizer-combiner %s -o -\n---\nname: f\n\
        tracksRegLiveness: true\nbody: |\n  bb.0:\n    liveins: $x1\n    %0:_(p0) = COPY $x1\n    \
        %1:_(s16) = G_LOAD %0 :: (load (s16))\n    %2:_(s32) = G_ANYEXT %1\n  bb.1:\n    %3:_(s32) = G_ANYEXT %1\n    \
        %4:_(s32) = G_OR %2, %3\n    $w0 = COPY %4\n    RET_ReallyLR implicit $w0\n...\n";
    // The legalizer copies this instruction's 32-bit scratch register to a 64-bit one, which nothing reads.
    let exchange = "; RUN: llc -mtriple=aarch64 -global-isel < %s\ndefine void @f(ptr %p, i128 %a, i128 %b) {\n  \
        %r = cmpxchg ptr %p, i128 %a, i128 %b seq_cst seq_cst\n  ret void\n}\n";
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [("widened.mir", widened), ("exchange.ll", exchange)] {
        std::fs::write(folder.path().join(name), text).unwrap();
        let report = check(&folder.path().join(name), &[]);
        assert_eq!((kinds(&report), &report["verdict"]), (vec![], &json!("clean")), "{name}");
    }
}

//! A report is posted as it is, so what it says to run must run.

use std::path::Path;
use std::process::{Command, Output};

use crate::{assert_has, case, dagscope, text};

/// The report, and what its command does with its IR.
fn pasted(input: &Path, llc: &str, arguments: &[&str]) -> (String, Output) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("report.md");
    let mut export = dagscope("export", input);
    assert!(
        export.args(["--llc", llc, "-o"]).arg(&path).args(arguments).status().unwrap().success()
    );
    let report = std::fs::read_to_string(path).unwrap();
    let block = |language: &str| {
        report.split_once(&format!("```{language}\n")).unwrap().1.split_once("\n```").unwrap().0
    };
    std::fs::write(folder.path().join("bug.ll"), block("llvm")).unwrap();
    let flags = block("sh").strip_prefix("llc ").unwrap().split(' ');
    let output = Command::new(llc).args(flags).args(["-o", "-"]).current_dir(&folder).output();
    assert!(!report.contains(input.parent().unwrap().to_str().unwrap()), "{report}");
    (report, output.unwrap())
}

#[test]
#[ignore = "needs llc-22"]
fn the_last_function_of_a_large_file_compiles_as_pasted() {
    let function = |number: usize| {
        format!(
            "define i32 @f{number}(i32 %a) #0 {{\n; CHECK: something\n  %v = load i32, ptr @table\n  \
            %c = call i32 @helper(i32 %v)\n  %r = mul i32 %c, {number}\n  ret i32 %r\n}}\n"
        )
    };
    let ir = format!(
        "; RUN: llc -mtriple=riscv64 -mattr=+m < %s\n@table = global i32 7\ndeclare i32 @helper(i32)\n{}\
        attributes #0 = {{ nounwind }}\n",
        String::from_iter((1..=300).map(function))
    );
    let folder = tempfile::tempdir().unwrap();
    let input = folder.path().join("-it's a $test.ll");
    std::fs::write(&input, ir).unwrap();
    let (report, output) = pasted(&input, "llc-22", &["--function", "f300"]);
    assert!(report.starts_with("# [RISCV] ") && !report.contains("@f299"), "{report}");
    assert!(output.status.success(), "{}", text(&output.stderr));
    assert_has(text(&output.stdout), "f300:");
}

#[test]
#[ignore = "needs llc-22"]
fn a_failure_is_repeated_by_its_report_which_names_the_pass_and_not_the_probe() {
    let (report, output) = pasted(&case("passes/machine-x86-compress-evex-mask.ll"), "llc-22", &[]);
    let objection = "*** Bad machine code: Using an undefined physical register ***";
    assert_has(text(&output.stderr), objection);
    assert_has(&report, &format!("```text\n{objection}"));
    assert_has(&report, "# [X86] bad-machine-code in `gate`");
    assert_has(&report, "## Pass `x86-compress-evex`");
    assert!(!report.contains("probe") && !report.contains("evex-mask"), "{report}");
}

//! `bisect`, with tests that link the code and run it.

use std::path::Path;

use serde_json::{Value, json};

use crate::{assert_has, check, dagscope, text};

/// `test` is a shell script that gets the assembly as `$1`.
fn bisect(folder: &Path, ir: &str, test: &str) -> (i32, Value) {
    std::fs::write(folder.join("input.ll"), format!("target triple = \"x86_64-linux-gnu\"\n{ir}"))
        .unwrap();
    std::fs::write(folder.join("test.sh"), test).unwrap();
    let output = dagscope("bisect", Path::new("input.ll"))
        .args(["--json", "--test", "sh test.sh"])
        .current_dir(folder)
        .output()
        .unwrap();
    (
        output.status.code().unwrap(),
        serde_json::from_slice(&output.stdout)
            .unwrap_or_else(|_| panic!("{}", text(&output.stderr))),
    )
}

const RUN: &str = "cc -no-pie \"$1\" -o program || exit 125\n./program\n";

#[test]
#[ignore = "needs llc-22, on X86"]
fn the_pass_is_found() {
    // The load is not invariant, whatever it says, so the pass that hoists it changes the result.
    let ir = "@count = global i32 0
define i32 @twice(ptr align 4 dereferenceable(4) %from, i32 %rounds) noinline {
entry:
  br label %loop
loop:
  %round = phi i32 [ 0, %entry ], [ %next, %loop ]
  %seen = load i32, ptr %from, !invariant.load !{}
  %more = mul i32 %seen, %seen
  %sum = add i32 %more, %seen
  %odd = or i32 %sum, 1
  store volatile i32 %odd, ptr @count
  %next = add i32 %round, 1
  %again = icmp ne i32 %next, %rounds
  br i1 %again, label %loop, label %done
done:
  ret i32 %seen
}
define i32 @main() {
  %seen = call i32 @twice(ptr @count, i32 2)
  %wrong = icmp ne i32 %seen, 1
  %r = zext i1 %wrong to i32
  ret i32 %r
}
";
    let folder = tempfile::tempdir().unwrap();
    let (status, report) = bisect(folder.path(), ir, RUN);
    assert_eq!(
        (status, &report["function"], &report["pass"]),
        (0, &json!("twice"), &json!("early-machinelicm")),
        "{report}"
    );
}

#[test]
#[ignore = "needs llc-22, on X86"]
fn the_combine_is_found() {
    // LLVM 22 makes a `pmaddwd` of this, though the sums are not in its order.
    let ir = "define <4 x i32> @wrong(<8 x i16> %a, <8 x i16> %b) noinline {
  %x = sext <8 x i16> %a to <8 x i32>
  %y = sext <8 x i16> %b to <8 x i32>
  %m = mul <8 x i32> %x, %y
  %even = shufflevector <8 x i32> %m, <8 x i32> poison, <4 x i32> <i32 2, i32 0, i32 4, i32 6>
  %odd = shufflevector <8 x i32> %m, <8 x i32> poison, <4 x i32> <i32 3, i32 1, i32 5, i32 7>
  %r = add <4 x i32> %even, %odd
  ret <4 x i32> %r
}
define i32 @main() {
  %v = call <4 x i32> @wrong(<8 x i16> <i16 1, i16 0, i16 0, i16 0, i16 0, i16 0, i16 0, i16 0>, <8 x i16> splat (i16 7))
  %r = extractelement <4 x i32> %v, i32 0
  ret i32 %r
}
";
    let folder = tempfile::tempdir().unwrap();
    let (status, report) = bisect(folder.path(), ir, RUN);
    // The check for wrong code comes to the same step by itself.
    let judged = &check(&folder.path().join("input.ll"), &[])["findings"][0];
    assert_eq!(
        (status, &report["dag"], &report["step"]),
        (0, &judged["dag"], &judged["step"]),
        "{report}"
    );
    assert_eq!(report["cause"], "combine add");
}

#[test]
#[ignore = "needs llc-22"]
fn a_test_that_cannot_lead_anywhere_is_told() {
    let ir = "define i32 @main(i32 %a) {\n  %r = mul i32 %a, 8\n  ret i32 %r\n}\n";
    let alternating = "if [ -e seen ]; then rm seen; else touch seen; exit 1; fi";
    for (test, words) in [
        ("exit 0", "nothing to find"),
        ("exit 1", "everything off"),
        (alternating, "not repeatable"),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let (status, report) = bisect(folder.path(), ir, test);
        assert_eq!((status, &report["found"]), (3, &json!(false)), "{test}");
        assert_has(&report["message"], words);
    }
}

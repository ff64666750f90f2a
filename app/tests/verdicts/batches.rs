//! A folder of lit tests.

use crate::{assert_has, case, dagscope, text};

#[test]
#[ignore = "needs llc-22"]
fn the_failures_that_lit_expects_stand_apart() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    let refused = std::fs::read_to_string(case("verdicts/bad-inline-asm.ll")).unwrap();
    write("not.ll", &refused.replace("RUN: llc", "RUN: not llc"));
    write("xfail.ll", &format!("; XFAIL: *\n{refused}"));
    write("syntax.ll", "; RUN: not llc < %s\ndefine void @f( {\n");
    write("sound.ll", &std::fs::read_to_string(case("verdicts/run-glued-redirect.ll")).unwrap());
    let check = || dagscope("check", folder.path()).output().unwrap();
    let output = check();
    assert_eq!(output.status.code(), Some(0));
    assert_has(text(&output.stdout), "1 clean, 0 with faults, 0 incomplete, 0 unusable; 3 failing");

    write("surprise.ll", &refused);
    let output = check();
    assert_eq!(output.status.code(), Some(1));
    assert_has(text(&output.stdout), "surprise.ll: faults\n");
    assert_eq!(text(&output.stdout).matches("error[rejected]").count(), 1);

    write("surprise.ll", &format!("; RUN: not llc -mtriple=i686 < %s\n{refused}"));
    let output = check();
    assert_eq!(output.status.code(), Some(1));
    assert_has(text(&output.stdout), "constraint 'I' expects");
}

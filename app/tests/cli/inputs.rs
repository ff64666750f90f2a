//! Files as people save them, and files that cannot be used.

use std::fs::File;

use crate::{CYCLE, Folder, HEALTHY, Run, assert_has};

#[test]
fn ir_reads_alike_however_it_was_saved() {
    let folder = Folder::new();
    let expected = folder.expect(0, "steps cycle.ll");
    let crlf = CYCLE.replace('\n', "\r\n");
    let units = || "\u{feff}".encode_utf16().chain(crlf.encode_utf16());
    let forms: [Vec<u8>; 7] = [
        crlf.clone().into(),
        CYCLE.replace('\n', "\r").into(),
        format!("\u{feff}{CYCLE}").into(),
        CYCLE.replace("  ", "\t").trim_end().into(),
        [b"; caf\xe9\n", CYCLE.as_bytes()].concat(),
        units().flat_map(u16::to_le_bytes).collect(),
        units().flat_map(u16::to_be_bytes).collect(),
    ];
    for form in forms {
        folder.write("an odd näme", form);
        assert_eq!(folder.expect(0, "steps 'an odd näme'"), expected);
    }
    let piped =
        folder.command("steps -").stdin(File::open(folder.path("cycle.ll")).unwrap()).output();
    assert_eq!(Run::from(piped.unwrap()).out, expected);
}

#[test]
fn unusable_input_is_refused_with_place_and_cause() {
    let folder = Folder::new();
    folder.write("typo.ll", HEALTHY.replace("mul i32 %x", "mul i32 %y"));
    assert_has(&folder.refusal("check typo.ll"), "typo.ll:3:");
    folder.write("empty.ll", "");
    assert_has(&folder.refusal("check empty.ll"), "is empty");
    folder.write("declared.ll", "declare void @f()\n");
    assert_has(&folder.refusal("check declared.ll"), "no function");
    folder.write("program", b"\x7fELF\0\0\0");
    assert_has(&folder.refusal("check program"), "not text");
    folder.write("code.bc", b"BC\xc0\xde....");
    assert_has(&folder.refusal("check code.bc --engine builtin"), "llvm-dis");
    assert_has(&folder.refusal("check missing.ll"), "missing.ll");
    assert_has(&folder.refusal("dump ."), "cannot read");
    assert_has(&folder.refusal("steps ."), "--count");
}

#[cfg(unix)]
#[test]
fn an_endless_stream_of_zeros_is_refused() {
    assert_has(&Folder::new().refusal("check /dev/zero"), "not text");
}

#[test]
fn the_command_line_wins_over_a_files_own_settings() {
    let folder = Folder::new();
    folder.write("own.ll", format!("; dagscope: --target avr\n{HEALTHY}"));
    assert_eq!(folder.json(0, "check own.ll --json")["target"], "avr");
    assert_eq!(folder.json(0, "check own.ll --json --target xcore")["target"], "xcore");
    folder.write("cured.ll", format!("; dagscope: --option predecessors=through-glue\n{CYCLE}"));
    folder.expect(0, "check cured.ll");
    folder.expect(1, "check cured.ll --option predecessors=operands");
}

#[test]
fn a_file_cannot_choose_a_program_or_reach_outside_its_folder() {
    let folder = Folder::new();
    for setting in [
        "--llc ./mine",
        "-- -load=mine.so",
        "--rules ../x.rules",
        "--target /x.target",
        "--timeout 9999",
    ] {
        folder.write("sly.ll", format!("; dagscope: {setting}\n{HEALTHY}"));
        let run = folder.run("check sly.ll");
        assert_eq!(run.status, 0, "{}", run.err);
        assert_has(&run.err, "ignored");
        assert_has(&run.out, "built-in pipeline");
    }
}

#[cfg(unix)]
#[test]
fn a_link_does_not_lead_a_file_out_of_its_folder() {
    let folder = Folder::new();
    std::fs::create_dir(folder.path("bug")).unwrap();
    folder.write("private.target", "a secret\n");
    let link = |name: &str, to: &str| std::os::unix::fs::symlink(to, folder.path(name)).unwrap();
    link("bug/linked.rules", "../private.target");
    link("bug/up", "..");
    folder.write("bug/own.target", "extends \"up/private.target\"\n");
    for setting in ["--rules linked.rules", "--target up/private.target", "--target own.target"] {
        folder.write("bug/sly.ll", format!("; dagscope: {setting}\n{HEALTHY}"));
        let run = folder.run("check bug/sly.ll");
        assert_has(&run.err, "leads out of");
        assert!(!run.err.contains("secret") && !run.out.contains("secret"), "{setting}");
    }
}

#[test]
fn a_byte_that_is_no_utf_8_keeps_its_meaning_in_a_string() {
    let folder = Folder::new();
    let function = "define i8 @f() {\n  %v = load i8, ptr @s\n  ret i8 %v\n}\n";
    folder.write("latin.ll", [b"@s = global [2 x i8] c\"\xe9b\"\n", function.as_bytes()].concat());
    assert_eq!(folder.expect(0, "run latin.ll --function f").trim(), "233");
}

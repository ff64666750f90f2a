//! What is written: whole or not at all, the same each time, and with text that stays text.

use std::process::Stdio;

use crate::{CYCLE, Folder, HEALTHY, Run, assert_has};

#[test]
fn the_same_command_gives_the_same_bytes() {
    let folder = Folder::new();
    let outputs =
        ["svg", "png", "dot", "json", "md", "html"].map(|kind| ("export", format!("out.{kind}")));
    for (command, name) in outputs.into_iter().chain([("record", "out.dagtrace".to_owned())]) {
        let [first, second] = [(); 2].map(|()| {
            folder.expect(0, &format!("{command} cycle.ll -o {name}"));
            folder.read(&name)
        });
        assert!(first == second && first.len() > 200, "{name}");
    }
}

#[test]
fn a_hostile_name_stays_text() {
    let folder = Folder::new();
    folder.write("sly.ll", HEALTHY.replace("@times8", r#"@"<script>&|{}\1B[31m""#));
    for name in ["out.svg", "out.html"] {
        folder.expect(0, &format!("export sly.ll -o {name}"));
        assert!(!folder.text(name).contains("<script>&"), "{name}");
    }
    folder.expect(0, "export sly.ll -o out.md");
    let report = folder.text("out.md");
    // Fences and code spans are both bounded by an odd number of backticks.
    assert!(report.split('`').step_by(2).all(|prose| !prose.contains("<script>")), "{report}");
    for command in ["steps sly.ll --all", "dump sly.ll"] {
        assert!(!folder.expect(0, command).contains('\x1b'), "{command}");
    }
}

#[test]
fn a_report_has_all_that_an_issue_needs_and_no_home_folder() {
    let folder = Folder::new();
    folder.write("cycle.ll", format!("source_filename = \"/home/kim/stamp.c\"\n{CYCLE}"));
    let input = folder.path("cycle.ll").display().to_string();
    folder.expect(0, &format!("export '{input}' -o report.md"));
    let report = folder.text("report.md");
    for part in [
        "glue-cycle",
        "dagscope 0.1",
        "```sh",
        "define i16",
        "Before:",
        "<post-inc>",
        "(report-after.png)",
        "~/stamp.c",
    ] {
        assert_has(&report, part);
    }
    assert!(
        !report.contains("kim") && !report.contains(folder.0.path().to_str().unwrap()),
        "{report}"
    );
    assert!(
        ["report-before.png", "report-after.png"]
            .iter()
            .all(|name| folder.read(name).starts_with(b"\x89PNG"))
    );
}

#[test]
fn a_failed_command_leaves_files_as_they_were() {
    let folder = Folder::new();
    folder.write("out.svg", "old");
    folder.write("broken.ll", "define i32 @f( {");
    folder.refusal("export broken.ll -o out.svg");
    assert_has(&folder.refusal("export cycle.ll -o missing/out.svg"), "cannot write");
    assert_has(&folder.refusal("record cycle.ll -o ./cycle.ll"), "is the input");
    assert_eq!((folder.text("out.svg").as_str(), folder.text("cycle.ll").as_str()), ("old", CYCLE));
    assert_eq!(std::fs::read_dir(folder.0.path()).unwrap().count(), 4);
}

#[test]
fn a_write_that_fails_half_way_keeps_the_old_file() {
    let folder = Folder::new();
    folder.write("out.svg", "old");
    let failed = dagscope_core::write_file(&folder.path("out.svg"), |out| {
        out.write_all(&[b'x'; 100_000])?;
        Err(std::io::ErrorKind::StorageFull.into())
    });
    assert_has(&failed.unwrap_err().to_string(), "out.svg");
    assert_eq!(folder.text("out.svg"), "old");
    assert_eq!(std::fs::read_dir(folder.0.path()).unwrap().count(), 3);
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_and_a_read_only_folder_are_errors() {
    let folder = Folder::new();
    assert_has(&folder.refusal("record cycle.ll -o /dev/full"), "No space left");
    assert_has(&folder.refusal("record cycle.ll -o /proc/out.dagtrace"), "cannot write");
    let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
    let run = Run::from(folder.command("steps cycle.ll").stdout(full).output().unwrap());
    assert_eq!(run.status, 2);
    assert_has(&run.err, "No space left");
}

#[test]
fn a_closed_pipe_is_no_error_and_keeps_the_verdict() {
    let folder = Folder::new();
    for (line, status) in [("steps cycle.ll", 0), ("check cycle.ll", 1)] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let run = Run::from(folder.command(line).stdout(Stdio::from(writer)).output().unwrap());
        assert_eq!((run.status, run.err.as_str()), (status, ""));
    }
}

#[test]
fn no_color_wins() {
    let folder = Folder::new();
    let check = |variables: &[(&str, &str)]| {
        Run::from(
            folder.command("check cycle.ll").envs(variables.iter().copied()).output().unwrap(),
        )
        .out
    };
    assert!(check(&[("CLICOLOR_FORCE", "1")]).contains('\x1b'));
    assert!(!check(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]).contains('\x1b'));
}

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
        "# [AVR] glue-cycle in `stamp`",
        "dagscope 0.1",
        "```sh",
        "define i16",
        "Before:",
        "<post-inc>",
        "(report-after.png)",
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
    let failed = dagscope_trace::files::write_file(&folder.path("out.svg"), |out| {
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
    std::os::unix::fs::symlink("/dev/full", folder.path("full.dagtrace")).unwrap();
    assert_has(&folder.refusal("record cycle.ll -o full.dagtrace"), "No space left");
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

#[test]
fn no_output_replaces_any_input() {
    let folder = Folder::new();
    let target = "target mine \"mine\"\nextends avr\n";
    for name in ["mine.json", "mine.dagtrace", "mine.ll"] {
        folder.write(name, target);
    }
    folder.write("piped.md", CYCLE);
    for line in [
        "export cycle.ll --target mine.json -o mine.json",
        "record cycle.ll --target mine.dagtrace -o ./mine.dagtrace",
        "reduce cycle.ll --target mine.ll -o mine.ll",
    ] {
        assert_has(&folder.refusal(line), "one of the inputs");
    }
    folder.write("mine.target", target);
    folder.write("own.ll", format!("; dagscope: --target mine.target\n{HEALTHY}"));
    assert_has(&folder.refusal("reduce own.ll -o mine.target"), "one of the inputs");

    let stdin = std::fs::File::open(folder.path("piped.md")).unwrap();
    let run = Run::from(folder.command("export - -o piped.md").stdin(stdin).output().unwrap());
    assert_has(&run.err, "is the input");
    assert_eq!((folder.text("piped.md"), folder.text("mine.json")), (CYCLE.into(), target.into()));
}

#[test]
fn record_writes_only_traces() {
    let folder = Folder::new();
    assert_has(&folder.refusal("record cycle.ll -o healthy.ll"), ".dagtrace");
    assert_eq!(folder.text("healthy.ll"), HEALTHY);
    folder.expect(0, "record cycle.ll -o run.dagtrace");
    let piped = folder.command("record cycle.ll -o -").output().unwrap();
    assert!(piped.stdout == folder.read("run.dagtrace") && !folder.path("-").exists());
}

#[test]
fn a_reports_pictures_replace_only_pictures_of_ours() {
    let folder = Folder::new();
    folder.write("bug-before.png", "a screenshot");
    for _ in 0..2 {
        folder.expect(0, "export cycle.ll -o bug.md");
        assert_has(&folder.text("bug.md"), "(bug-before-2.png)");
        assert_has(&folder.text("bug.md"), "(bug-after.png)");
    }
    assert_eq!(folder.text("bug-before.png"), "a screenshot");
}

#[test]
fn a_saved_trace_has_no_home_folder() {
    let folder = Folder::new();
    let string = "@at = constant [13 x i8] c\"/home/kim/a.c\"\n";
    folder.write("cycle.ll", format!("source_filename = \"/Users/kim/a.c\"\n{string}{CYCLE}"));
    folder.write("mine.target", "target mine \"mine\"\nextends avr\n");
    let [input, target] = ["cycle.ll", "mine.target"].map(|name| folder.path(name));
    let [input, target] = [input.display(), target.display()];
    folder.expect(0, &format!("record '{input}' --target '{target}' -o run.dagtrace"));
    let file = std::fs::File::open(folder.path("run.dagtrace")).unwrap();
    let text = std::io::read_to_string(flate2::read::GzDecoder::new(file)).unwrap();
    assert!(!text.contains("kim") && !text.contains(folder.0.path().to_str().unwrap()));
    // It lowers the stored IR again, with the stored target.
    assert_has(&folder.expect(0, "why-not run.dagtrace --at build --node t2"), "action");
}

#[cfg(unix)]
#[test]
fn a_limit_on_the_size_of_files_leaves_no_temporary_file() {
    let folder = Folder::new();
    for output in ["out.svg", "out.md"] {
        let mut limited = std::process::Command::new("/bin/sh");
        limited.args(["-c", r#"ulimit -f 1 && exec "$@""#, "sh", env!("CARGO_BIN_EXE_dagscope")]);
        limited.args(["export", "cycle.ll", "-o", output]).current_dir(&folder.0);
        assert_eq!(Run::from(limited.output().unwrap()).status, 2);
        assert_eq!(std::fs::read_dir(folder.0.path()).unwrap().count(), 2);
    }
}

#[test]
fn no_picture_names_a_home_folder() {
    let folder = Folder::new();
    let dump = "t0: ch = EntryToken\nt1: i32 = load<(load (s32) from `/home/kim/a`)> t0, /home/kim/a.c:1:2\n\
        t2: ch = RET t0, t1\n";
    folder.write("dump.txt", dump);
    for name in ["out.svg", "out.dot", "out.json", "out.html"] {
        folder.expect(0, &format!("export dump.txt -o {name}"));
        assert!(!folder.text(name).contains("kim"), "{name}");
    }
}

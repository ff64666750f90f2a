//! The commands, JSON keys and exit statuses that scripts rely on.

use crate::{Folder, assert_has};

#[test]
fn check_reports_the_pseudo_cycle_at_its_step() {
    let folder = Folder::new();
    let report = folder.json(1, "check cycle.ll --json");
    assert_eq!(report["engine"], "builtin");
    let finding = &report["findings"][0];
    assert_eq!(
        [&finding["kind"], &finding["severity"], &finding["stage"]],
        ["glue-cycle", "error", "combine-2"]
    );
    assert_eq!((&finding["dag"], &finding["nodes"][0]["opcode"]), (&0.into(), &"store".into()));
    assert_eq!(finding["related"][0]["cause"], "expand-add");
    let kinds: Vec<_> =
        finding["cycle"].as_array().unwrap().iter().map(|edge| &edge["kind"]).collect();
    assert_eq!(kinds, ["data", "data", "glue", "data"]);

    let step =
        &folder.json(0, &format!("steps cycle.ll --json --at {}", finding["step"]))["steps"][0];
    assert_eq!(step["name"], "post-indexed");
    let culprit = format!("{}: i16,ch = store", finding["nodes"][0]["id"].as_str().unwrap());
    assert_has(&folder.expect(0, "dump cycle.ll --at finding"), &culprit);
    assert_has(&folder.expect(1, "check cycle.ll"), "error[glue-cycle]");
}

#[test]
fn check_describes_every_dag_of_a_healthy_module() {
    let folder = Folder::new();
    let report = folder.json(0, "check healthy.ll --json");
    assert_eq!(report["findings"].as_array().unwrap().len(), 0);
    let dag = &report["dags"][1];
    assert_eq!([&dag["function"], &dag["block"]], ["high", "entry"]);
    let stages: Vec<_> =
        dag["stages"].as_array().unwrap().iter().map(|stage| &stage["name"]).collect();
    let expected = [
        "build",
        "combine-1",
        "legalize-types",
        "combine-types",
        "legalize-ops",
        "combine-2",
        "select",
        "schedule",
        "emit",
    ];
    assert_eq!(stages, expected);

    let last = folder.expect(0, "dump healthy.ll --dag 1 --at select");
    let lines: Vec<&str> = last.lines().filter(|line| line.contains(" = ")).collect();
    assert_eq!(dag["nodes"], lines.len());
    assert_eq!(dag["root"], lines.last().unwrap().trim().split(':').next().unwrap());
}

#[test]
fn a_dump_opens_again_as_the_same_dags() {
    let folder = Folder::new();
    folder.write("dump.txt", folder.expect(0, "dump healthy.ll --all"));
    assert_eq!(folder.json(0, "check dump.txt --json")["engine"], "log");
    let lines = |text: String| {
        let mut lines: Vec<String> = text
            .lines()
            .filter(|line| !line.contains(" nodes:"))
            .map(|line| line.trim().to_owned())
            .collect();
        lines.sort();
        lines
    };
    assert_eq!(lines(folder.expect(0, "dump dump.txt --all")), lines(folder.text("dump.txt")));
}

#[test]
fn a_recorded_trace_needs_no_other_file() {
    let folder = Folder::new();
    let report = folder.expect(1, "check cycle.ll --json");
    let steps = folder.expect(0, "steps cycle.ll --json");
    folder.expect(0, "record cycle.ll -o saved.dagtrace");
    std::fs::remove_file(folder.path("cycle.ll")).unwrap();
    assert_eq!(folder.expect(1, "check saved.dagtrace --json"), report);
    assert_eq!(folder.expect(0, "steps saved.dagtrace --json"), steps);
}

#[test]
fn geometry_has_boxes_and_edges_from_user_to_operand() {
    let folder = Folder::new();
    folder.expect(0, "export cycle.ll -o geometry.json --all-edges");
    let geometry: serde_json::Value =
        serde_json::from_slice(&folder.read("geometry.json")).unwrap();
    let top = |id: &serde_json::Value| {
        geometry["nodes"].as_array().unwrap().iter().find(|node| node["id"] == *id).unwrap()["y"]
            .as_f64()
            .unwrap()
    };
    let edges = geometry["edges"].as_array().unwrap();
    assert!(edges.iter().any(|edge| edge["kind"] == "glue"));
    assert!(edges.iter().all(|edge| top(&edge["from"]) > top(&edge["to"])));
}

#[test]
fn run_prints_the_result_as_unsigned_decimal() {
    let folder = Folder::new();
    assert_eq!(folder.expect(0, "run healthy.ll --function times8 --args 0x30"), "384\n");
    assert_eq!(
        folder.expect(0, "run healthy.ll --function high --args 1,-2 --target avr"),
        "4294967295\n"
    );
    assert_has(&folder.refusal("run healthy.ll --function high --args 1"), "2 arguments");
}

#[test]
fn a_wrong_choice_says_what_there_is() {
    let folder = Folder::new();
    assert_has(&folder.refusal("steps healthy.ll --function nope"), "times8, high");
    assert_has(&folder.refusal("dump healthy.ll --dag 2"), "from 0 to 1");
    assert_has(&folder.refusal("dump healthy.ll --at 999"), "no step 999");
    assert_has(&folder.refusal("dump healthy.ll --at later"), "combine-2");
    assert_has(&folder.refusal("dump healthy.ll --at finding"), "no finding");
    assert_has(&folder.refusal("export healthy.ll -o x.bmp"), ".svg");
    assert_has(&folder.refusal("export healthy.ll -o x.svg --focus t999"), "no node t999");
    assert_has(&folder.refusal("check healthy.ll --target z80"), "riscv32");
    assert_has(&folder.refusal("check healthy.ll --target avr --llc llc"), "--engine");
}

#[test]
fn with_no_display_the_window_names_the_other_commands() {
    let message = Folder::new().refusal("cycle.ll");
    let reason = if cfg!(feature = "window") { "no display (" } else { "--no-default-features" };
    assert_has(&message, reason);
    assert_has(&message, "dagscope check");
}

#[test]
fn the_files_of_an_installation_are_inside_the_program() {
    let folder = Folder::new();
    assert_eq!(folder.expect(0, "sample avr-glue-cycle"), crate::CYCLE);
    assert_has(&folder.expect(0, "generate bash"), "--all-edges");
    assert_has(&folder.expect(0, "generate man"), "DAGSCOPE EXPORT");
    assert_has(&folder.expect(0, "generate desktop"), "Exec=dagscope");
    folder.expect(0, "target riscv32 -o my.target");
    folder.expect(0, "check healthy.ll --target my.target");
    assert_has(&folder.refusal("target avr -o my.target"), "exists");
}

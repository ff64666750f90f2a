//! Correct compiles that once got an error.

use crate::{case, check, dagscope, kinds, text};

#[test]
#[ignore = "needs llc-22"]
fn each_healthy_case_is_clean() {
    let cases: Vec<_> = case("healthy").read_dir().unwrap().map(|it| it.unwrap().path()).collect();
    assert!(cases.len() >= 9);
    for path in cases {
        let report = check(&path, &[]);
        assert_eq!((kinds(&report), &report["verdict"]), (vec![], &"clean".into()), "{path:?}");
    }
}

#[test]
#[ignore = "needs llc-22"]
fn a_combine_that_edits_nodes_in_place_is_one_step() {
    for name in ["x86-memset-then-stores", "riscv-overlapping-stores"] {
        let output = dagscope("steps", &case(&format!("healthy/{name}.ll"))).arg("--json").output();
        let steps: serde_json::Value = serde_json::from_slice(&output.unwrap().stdout).unwrap();
        for step in steps["steps"].as_array().unwrap() {
            let operands = |line: &serde_json::Value| {
                line.as_str().and_then(|line| Some(line.rsplit_once("> t")?.1.to_owned()))
            };
            let edits = step["edits"].as_array().unwrap();
            let rewires =
                edits.iter().any(|edit| operands(&edit["before"]) != operands(&edit["after"]));
            assert!(step["name"] != "change in place" || !rewires, "{name}: {step}");
        }
    }
}

#[test]
#[ignore = "needs llc-19"]
fn a_value_that_cannot_be_known_is_counted_as_not_checked() {
    for name in ["amdgpu-lds-address", "amdgpu-stack-address", "aarch64-top-byte-ignored"] {
        let report = check(&case(&format!("healthy/{name}.ll")), &["--llc", "llc-19"]);
        let count = &report["checks"]["reasons"]["depends on an address that is not known"];
        assert!(count.as_u64() >= Some(1), "{name}: {}", report["checks"]);
    }
}

#[test]
#[ignore = "needs llc-22"]
fn a_slow_compile_runs_to_the_timeout_and_says_where_it_was() {
    let folder = tempfile::tempdir().unwrap();
    let slow = std::fs::read_to_string(case("healthy/x86-slow-multiply.ll")).unwrap();
    let path = folder.path().join("slower.ll");
    std::fs::write(&path, slow.replace("i1048576", "i8388607")).unwrap();
    let output = dagscope("check", &path).args(["--timeout", "4"]).output().unwrap();
    let said = text(&output.stdout);
    assert!(said.starts_with("error[limit]: llc did not finish within 4 s; it was in "), "{said}");
    assert!(said.lines().next().unwrap().contains("APInt"), "{said}");
}

//! Each sample shows its fault, and each remedy in its header has the outcome stated there.

use dagscope_core::internal::compile;
use dagscope_core::{Input, Monitor};
use dagscope_corpus::corpus;
use dagscope_trace::DagStage;

use crate::{assert_healthy, blamed, faults, is_emitted, lower, options, sample, step_names};

fn run(name: &str, settings: &[&str], function: &str, arguments: &[&str]) -> String {
    let executable = compile(&sample(name), &options(settings), &Monitor::default()).unwrap();
    assert_healthy(executable.trace());
    executable.run(function, arguments, &Monitor::default()).unwrap()
}

#[test]
fn the_post_indexed_combine_closes_a_pseudo_cycle() {
    let trace = lower(&sample("avr-glue-cycle.ll"), &[]);
    assert_eq!(faults(&trace), ["glue-cycle"]);
    let step = blamed(&trace, &trace.findings[0]);
    assert_eq!(&*step.cause.name, "post-indexed");
    assert_eq!(trace.findings[0].stage, Some(DagStage::Combine2.into()));
}

#[test]
fn an_add_without_glue_or_a_search_through_glue_avoids_it() {
    let text = std::fs::read_to_string(crate::samples().join("avr-glue-cycle.ll")).unwrap();
    let input = Input::text("with-buffer.ll", &(text + "@buffer = global i16 0\n"));
    for (remedy, has_glue) in [("carry=compare", false), ("predecessors=through-glue", true)] {
        let executable = compile(&input, &options(&[remedy]), &Monitor::default()).unwrap();
        assert_healthy(executable.trace());
        let recording = &executable.trace().recordings[0];
        let legal = recording.dag_before(recording.stage(DagStage::Select).unwrap().steps.start);
        assert_eq!(legal.nodes().any(|(_, node)| node.opcode() == "adde"), has_glue);
        let [plain, carried] = ["0", "65535"].map(|count| {
            executable
                .run("stamp", &["@buffer", count], &Monitor::default())
                .unwrap()
                .parse::<u16>()
                .unwrap()
        });
        assert_eq!(carried, plain + 1, "{remedy}");
    }
}

#[test]
fn a_scheduler_that_splits_the_group_finishes() {
    let trace = lower(&sample("avr-glue-cycle.ll"), &["glue-groups=split"]);
    let recording = &trace.recordings[0];
    assert!(is_emitted(recording));
    assert!(step_names(recording).contains(&"split-glue-group"));
    assert!(!faults(&trace).contains(&"glue-cycle"));
}

#[test]
fn an_unlegalized_libcall_leaves_a_generic_call() {
    let name = "xcore-fcmp-libcall.ll";
    let trace = lower(&sample(name), &[]);
    assert_eq!(faults(&trace), ["illegal-after-legalization", "cannot-select"]);
    assert_eq!(&*blamed(&trace, &trace.findings[0]).cause.name, "soften-setcc");
    for (reading, expected) in [("NaN", "1"), ("2.5", "0")] {
        assert_eq!(
            run(name, &["compare-libcall=legalized"], "either_is_nan", &[reading, "1.0"]),
            expected
        );
    }
}

#[test]
fn a_rebuilt_setcc_takes_the_default_type() {
    let name = "pred32-setcc-type.ll";
    let trace = lower(&sample(name), &[]);
    assert_eq!(faults(&trace)[0], "setcc-type");
    assert_eq!(&*blamed(&trace, &trace.findings[0]).cause.name, "rebuild-setcc");
    assert!(
        step_names(&trace.recordings[0])
            .windows(2)
            .any(|pair| pair == ["setcc-to-xor", "rebuild-setcc"])
    );
    for (level, expected) in [("2000", "0"), ("1000", "1000")] {
        assert_eq!(run(name, &["pred32"], "refill", &["0", level]), expected);
    }
}

#[test]
fn negation_that_ignores_uses_never_ends() {
    let trace = lower(&sample("aarch64-fneg-loop.ll"), &[]);
    assert_eq!(faults(&trace), ["combiner-loop"]);
    let mut period =
        step_names(&trace.recordings[0])[trace.findings[0].period.clone().unwrap()].to_vec();
    period.sort_unstable();
    assert_eq!(period, ["fadd-to-fsub", "fsub-to-fadd"]);
    assert!(is_emitted(&trace.recordings[1]));
}

#[test]
fn negation_that_recounts_uses_fails_in_mid_rewrite() {
    let trace = lower(&sample("aarch64-fneg-loop.ll"), &["negation=recount"]);
    assert_eq!(faults(&trace), ["crash"]);
    assert!(trace.findings[0].message.contains("changed in mid-rewrite"));
    assert!(
        trace.findings[0].message.contains("the combine absorb-fneg gave up on t7"),
        "{}",
        trace.findings[0].message
    );
    assert!(is_emitted(&trace.recordings[0]) && !is_emitted(&trace.recordings[1]));
}

#[test]
fn respecting_uses_or_breaking_the_tie_mends_both() {
    for remedy in ["negation=respect-uses", "negation=tie-break"] {
        assert_eq!(run("aarch64-fneg-loop.ll", &[remedy], "scaled", &["2.0"]), "0.0");
    }
}

#[test]
fn the_other_samples_are_healthy_and_show_what_they_say() {
    let samples: [(&str, &[&str]); 6] = [
        ("riscv32-combines.ll", &["mul-pow2", "add-constants", "forward-store", "redundant-and"]),
        ("riscv32-wide-add.ll", &["expand-add"]),
        ("riscv32-divide-by-constant.ll", &["udiv-by-constant"]),
        ("riscv32-vector.ll", &["split-add", "scalarize-add"]),
        ("avr-copy-loop.ll", &["post-indexed"]),
        ("aarch64-fma.ll", &["form-fma-minus-product"]),
    ];
    for (name, steps) in samples {
        let trace = lower(&sample(name), &[]);
        assert_healthy(&trace);
        let taken: Vec<&str> =
            trace.recordings.iter().flat_map(|recording| step_names(recording)).collect();
        assert!(steps.iter().all(|step| taken.contains(step)), "{name}: {taken:?}");
        assert_eq!(trace, lower(&sample(name), &[]), "{name} differs between runs");
    }
}

#[test]
fn the_reported_modules_fail_as_in_llvm_22() {
    let folder = corpus("reports/founding");
    let lowered = |name: &str, target: &str| lower(&Input::File(folder.join(name)), &[target]);
    for name in ["avr-glue-cycle-postinc-store.ll", "avr-glue-cycle-postinc-load.ll"] {
        let trace = lowered(name, "avr");
        assert_eq!(faults(&trace), ["glue-cycle"]);
        assert_eq!(trace.findings[0].stage, Some(DagStage::Combine2.into()));
    }
    assert_healthy(&lowered("avr-add-in-place-no-cycle.ll", "avr"));
    assert_healthy(&lowered("aarch64-fneg-shared-product.ll", "aarch64"));
    assert_healthy(&lowered("nvptx-brcond-xor-setcc.ll", "pred32"));
    assert_healthy(&lowered("xcore-fcmp-uno-libcall.ll", "xcore"));
}

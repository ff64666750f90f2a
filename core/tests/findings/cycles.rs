use crate::{dump, kinds, labels, read, rewrite};

const GLUED: &str = "t5: i32,glue = addc t2, t4; t6: i32,glue = adde t2, t4, t5:1; \
                     t9: ch = CopyToReg t0, Register:i32 %2, t6";
const KNOTTED: &str = "t5: i32,glue = addc t2, t4; t12: i32 = xor t5, t4; \
                       t6: i32,glue = adde t12, t4, t5:1; t9: ch = CopyToReg t0, Register:i32 %2, t6";

fn alone(lines: &str) -> dagscope_trace::Trace {
    read(&dump("Legalized", lines))
}

#[test]
fn glue_alone_is_no_cycle() {
    assert_eq!(kinds(&alone(GLUED)), [""; 0]);
    // The second node may use the first directly as well.
    assert_eq!(kinds(&alone(&GLUED.replace("adde t2", "adde t5"))), [""; 0]);
}

#[test]
fn a_node_between_two_glued_ones_closes_a_pseudo_cycle() {
    let trace = alone(KNOTTED);
    assert_eq!(kinds(&trace), ["glue-cycle"]);
    assert_eq!(labels(&trace), ["t12", "t5", "t6"]);
    let edges: Vec<_> =
        trace.findings[0].cycle.iter().map(|edge| (edge.kind.name(), edge.reversed)).collect();
    assert_eq!(edges, [("data", false), ("glue", true), ("data", false)]);
}

#[test]
fn two_groups_that_need_each_other_are_a_pseudo_cycle() {
    let trace = alone(
        "t5: i32,glue = addc t2, t4; t6: i32,glue = subc t2, t4; t7: i32,glue = adde t6, t4, t5:1; \
         t8: i32,glue = sube t5, t4, t6:1; t10: i32 = or t7, t8; t11: ch = CopyToReg t0, Register:i32 %2, t10",
    );
    assert_eq!(kinds(&trace), ["glue-cycle"]);
    assert_eq!(labels(&trace), ["t8", "t5", "t7", "t6"]);
}

#[test]
fn the_shortest_of_several_cycles_is_reported() {
    let trace = alone(
        "t5: i32,glue = addc t2, t4; t20: i32 = xor t5, t4; t21: i32 = or t20, t4; t12: i32 = and t5, t2; \
         t6: i32,glue = adde t21, t12, t5:1; t9: ch = CopyToReg t0, Register:i32 %2, t6",
    );
    assert_eq!(labels(&trace), ["t12", "t5", "t6"]);
}

#[test]
fn a_real_cycle_is_not_called_a_pseudo_cycle() {
    let trace = alone(
        "t5: i32 = add t6, t4; t6: i32 = xor t5, t2; t9: ch = CopyToReg t0, Register:i32 %2, t6",
    );
    assert_eq!(kinds(&trace), ["cycle"]);
    assert_eq!(labels(&trace), ["t6", "t5"]);
}

#[test]
fn a_cycle_that_is_dead_or_undone_is_no_finding() {
    let dead = KNOTTED.replace("%2, t6", "%2, t2");
    assert_eq!(kinds(&alone(&dead)), [""; 0]);
    assert!(!kinds(&rewrite(KNOTTED, GLUED)).contains(&"glue-cycle"));
}

#[test]
fn the_finding_names_the_stage_that_closed_the_cycle() {
    let stages = [("Initial", GLUED), ("Optimized lowered", KNOTTED), ("Type-legalized", KNOTTED)];
    let trace = read(&stages.map(|(title, lines)| dump(title, lines)).concat());
    assert_eq!(trace.findings[0].kind.name(), "glue-cycle");
    assert_eq!(trace.findings[0].stage.as_ref().unwrap().name(), "combine-1");
}

#[test]
#[ignore = "needs an optimised build"]
fn a_cycle_of_a_hundred_thousand_nodes_overflows_no_stack() {
    let links = (101..100_100).map(|id| format!("t{id}: i32 = add t{}, t4;", id - 1));
    let lines = format!(
        "t100: i32 = add t100099, t2; {} t9: ch = CopyToReg t0, Register:i32 %2, t100",
        links.collect::<String>()
    );
    let trace = alone(&lines);
    assert_eq!(kinds(&trace), ["cycle"]);
    assert_eq!(trace.findings[0].cycle.len(), 100_000);
    assert!(trace.findings[0].message.len() < 1000);
}

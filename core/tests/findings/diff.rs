use dagscope_analysis::query::{first_divergence, matching_nodes};

use crate::{dump, read, rewrite};

const SUM: &str =
    "t5: i32 = add t2, t4; t9: ch = CopyToReg t0, Register:i32 %2, t5; t10: ch = RET_FLAG t9";

#[test]
fn ids_and_spelling_do_not_count() {
    let respelled = SUM
        .replace("t5", "t77")
        .replace("= add", "= ptradd inbounds")
        .replace("RET_FLAG", "AVRISD::RET_GLUE");
    let (a, b) = (read(&dump("Initial", SUM)), read(&dump("Initial", &respelled)));
    assert_eq!(first_divergence(&a, &b), None);
    let (a, b) = (a.recordings[0].last_dag(), b.recordings[0].last_dag());
    assert!(matching_nodes(a, b).contains(&(a.find("t5").unwrap(), b.find("t77").unwrap())));
}

#[test]
fn the_first_stage_that_differs_and_its_lowest_node_are_named() {
    let (a, b) =
        (rewrite(SUM, SUM), rewrite(SUM, &SUM.replace("t5", "t6").replace("t2, t4", "t4, t2")));
    let found = first_divergence(&a, &b).unwrap();
    assert_eq!(found.stage.unwrap().name(), "combine-1");
    let (left, right) = (found.a.unwrap(), found.b.unwrap());
    assert!(!left.acted && right.acted);
    assert_eq!(right.nodes, [b.recordings[0].last_dag().find("t6").unwrap()]);
}

#[test]
fn a_lost_flag_is_a_difference() {
    let flagged = SUM.replace("= add", "= add nsw");
    let found = first_divergence(&rewrite(&flagged, &flagged), &rewrite(&flagged, SUM)).unwrap();
    assert!(found.message.contains("A keeps `t5: i32 = add nsw t2, t4`"), "{}", found.message);
}

//! Which nodes each view shows.

use dagscope_picture::{Focus, Reach, View};
use dagscope_trace::Trace;

use crate::geometry::Drawing;
use crate::{GLUE_CYCLE, open_dump, request};

/// The labels in order, each followed by `?` if it is on the fringe.
fn shown(trace: &Trace, view: &View) -> String {
    let mut request = request(trace);
    (request.finding, request.view) = (None, view.clone());
    let scene = dagscope_picture::scene(trace, &request).unwrap();
    let labels = scene.nodes().iter().map(|node| {
        let label = scene.dag().node(node.id).unwrap().label();
        format!("{label}{}", if node.fringe { "?" } else { "" })
    });
    let mut labels: Vec<String> = labels.collect();
    labels.sort_by_key(|label| label.trim_matches(['t', '?']).parse::<u32>().ok());
    labels.join(" ")
}

#[test]
fn a_focus_reaches_as_far_as_it_is_told() {
    let trace = open_dump(GLUE_CYCLE);
    let ids = |labels: &[&str]| {
        labels.iter().map(|label| trace.recordings[0].last_dag().find(label).unwrap()).collect()
    };
    let focused = |nodes: &[&str], reach, expanded: &[&str]| {
        let mut focus = Focus::new(ids(nodes));
        (focus.reach, focus.depth, focus.expanded) = (reach, 1, ids(expanded));
        shown(&trace, &View { focus: Some(focus), ..View::default() })
    };
    assert_eq!(focused(&["t36"], Reach::Operands, &[]), "t4? t34 t36");
    assert_eq!(focused(&["t36"], Reach::Operands, &["t4"]), "t0? t4 t34 t36");
    assert_eq!(focused(&["t36"], Reach::Users, &[]), "t26? t35? t36 t41");
    assert_eq!(focused(&["t36"], Reach::Around, &[]), "t0? t2? t4? t26? t34 t35? t36 t41");
    assert_eq!(focused(&["t26", "t2"], Reach::Path, &[]), "t0? t2 t4? t26 t28? t34? t35 t36? t41");
}

#[test]
fn chain_only_leaves_out_pure_computation() {
    let view = View { chain_only: true, ..View::default() };
    assert_eq!(shown(&open_dump(GLUE_CYCLE), &view), "t0 t2 t4 t26 t28 t34 t35 t41");
    let compare = "  t0: ch = EntryToken\n  t1: i1 = setcc undef:i8, undef:i8, seteq:ch";
    assert_eq!(shown(&open_dump(compare), &view), "t0");
}

#[test]
fn the_schedulers_view_makes_a_pseudo_cycle_a_real_one() {
    let trace = open_dump(GLUE_CYCLE);
    let mut request = request(&trace);
    request.view.merge_glue = true;
    assert_eq!(shown(&trace, &request.view), "t0 t2 t4 t26 t34 t36 t41");

    let scene = dagscope_picture::scene(&trace, &request).unwrap();
    let drawing = Drawing::of(&scene);
    for link in [("t41", "t36"), ("t36", "t34"), ("t34", "t41")] {
        assert!(drawing.edges.iter().any(|edge| (&*edge.from, &*edge.to) == link), "{link:?}");
    }
    let rect = |label| scene.rect_of(scene.dag().find(label).unwrap());
    assert_eq!(rect("t34"), rect("t35"));
}

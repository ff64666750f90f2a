//! No box overlaps another and no edge passes through one, whatever the graph.

use dagscope_corpus::corpus;
use dagscope_picture::{Composer, Focus, Layout, Request};

use crate::geometry::Drawing;
use crate::{open_dump, open_file, open_text, random, request, scene};

const NO_FAULTS: [String; 0] = [];

#[test]
fn random_dags_are_drawn_cleanly_from_step_to_step() {
    for seed in 0..28 {
        let size = [3, 8, 20, 45][seed as usize % 4];
        let trace = open_text(&random::log(seed, size, seed % 3 == 0));
        let count = trace.recordings[0].step_count();
        assert!(count > 5);
        let mut request = Request::new(0, 0..0);
        request.finding = Some(0);
        match seed % 7 {
            0 | 1 => request.view.all_edges = true,
            2 => request.view.merge_glue = true,
            3 => request.view.chain_only = true,
            4 => {
                let (middle, _) = trace.recordings[0].last_dag().nodes().nth(size / 2).unwrap();
                request.view.focus = Some(Focus::new(vec![middle]));
            }
            _ => {}
        }
        let mut composer = Composer::default();
        for step in (0..count).chain((0..count).rev().step_by(2)) {
            request.steps = step..step + 1;
            let drawing = Drawing::of(&composer.scene(&trace, &request).unwrap());
            assert_eq!(drawing.faults(), NO_FAULTS, "seed {seed}, step {step}");
        }
    }
}

#[test]
fn all_edges_draws_every_operand_that_is_no_leaf() {
    let trace = open_text(&random::log(1, 120, false));
    let mut request = Request::new(0, 2..2);
    let cut = |drawing: &Drawing| drawing.edges.iter().filter(|edge| edge.cut).count();
    assert!(cut(&Drawing::of(&dagscope_picture::scene(&trace, &request).unwrap())) > 0);

    request.view.all_edges = true;
    let scene = dagscope_picture::scene(&trace, &request).unwrap();
    let (dag, drawing) = (scene.dag(), Drawing::of(&scene));
    let operands = dag.nodes().flat_map(|(_, node)| node.operands());
    assert_eq!(
        drawing.edges.len(),
        operands.filter(|it| !dag.node(it.node).unwrap().is_leaf()).count()
    );
    assert_eq!(drawing.nodes.len(), dag.listed_nodes().len());
    assert_eq!(cut(&drawing), 0);
    assert!(drawing.edges.iter().all(|edge| edge.points[0][1] > edge.points.last().unwrap()[1]));
}

#[test]
fn a_tree_has_no_crossings() {
    let line = |label: usize| match label {
        ..32 => format!("  t{label}: i32 = add t{}, t{}\n", 2 * label + 1, 2 * label),
        _ => format!("  t{label}: i32 = abs Constant:i32<{label}>\n"),
    };
    let drawing = Drawing::of(&scene(&open_dump(&(1..64).rev().map(line).collect::<String>())));
    assert_eq!((drawing.nodes.len(), drawing.crossings()), (63, 0));
}

#[test]
fn a_node_that_uses_itself_has_a_loop_beside_it() {
    let trace = open_dump("  t0: ch,glue = EntryToken\n  t1: i32 = add t1, t1\n");
    let drawing = Drawing::of(&scene(&trace));
    assert_eq!((drawing.edges.len(), drawing.faults()), (2, vec![]));
}

#[test]
fn an_empty_dag_is_an_empty_picture() {
    let trace = open_dump(crate::GLUE_CYCLE);
    for layout in [Layout::Stable, Layout::Classic] {
        let mut request = Request::new(0, 0..0);
        request.view.layout = layout;
        let scene = dagscope_picture::scene(&trace, &request).unwrap();
        assert!(scene.nodes().is_empty());
        assert!(
            dagscope_picture::rasterize(&scene, dagscope_picture::Theme::Light).unwrap().width > 0
        );
    }
    assert!(dagscope_picture::scene(&trace, &Request::new(1, 0..0)).is_err());
}

#[test]
fn a_token_factor_may_have_thousands_of_operands() {
    let stores: String =
        (1..=2000).map(|it| format!("  t{it}: ch = store t0, undef:i32\n")).collect();
    let operands: Vec<String> = (1..=2000).map(|it| format!("t{it}")).collect();
    let lines =
        format!("  t0: ch = EntryToken\n{stores}  t2001: ch = TokenFactor {}", operands.join(", "));
    let scene = scene(&open_dump(&lines));
    let drawing = Drawing::of(&scene);
    assert_eq!((drawing.nodes.len(), drawing.edges.len()), (2002, 4000));
    let error = dagscope_picture::rasterize(&scene, dagscope_picture::Theme::Light)
        .unwrap_err()
        .to_string();
    assert!(error.contains("SVG") && error.contains("--focus"), "{error}");
}

#[test]
fn a_deep_chain_needs_no_deep_stack() {
    let chain: String =
        (1..=10_000).map(|it| format!("  t{it}: ch = fence t{}\n", it - 1)).collect();
    let trace = open_dump(&format!("  t0: ch = EntryToken\n{chain}"));
    let thread = std::thread::Builder::new().stack_size(128 << 10);
    let count = thread.spawn(move || scene(&trace).nodes().len()).unwrap().join().unwrap();
    assert_eq!(count, 10_001);
}

#[test]
fn the_classic_layout_draws_small_graphs_and_refuses_large_ones() {
    let classic = |seed, size| {
        let trace = open_text(&random::log(seed, size, seed % 2 == 0));
        let mut request = Request::new(0, 2..3);
        request.view.layout = Layout::Classic;
        dagscope_picture::scene(&trace, &request)
    };
    for seed in 0..6 {
        assert_eq!(Drawing::of(&classic(seed, 10).unwrap()).faults(), NO_FAULTS, "seed {seed}");
    }
    let error = classic(1, 240).unwrap_err().to_string();
    assert!(error.contains("--layout stable"), "{error}");
}

#[test]
#[ignore = "slow unless optimised"]
fn real_dags_are_drawn_cleanly_with_few_crossings() {
    for name in ["30", "100", "300", "1000", "3000", "10000", "sha256"] {
        let trace = open_file(&corpus(&format!("layout/dag-{name}.txt")));
        for all_edges in [false, true] {
            let mut request = request(&trace);
            request.view.all_edges = all_edges;
            let drawing = Drawing::of(&dagscope_picture::scene(&trace, &request).unwrap());
            assert_eq!(drawing.faults(), NO_FAULTS, "dag-{name}");
            // Graphviz 2.43 draws this one with 987.
            assert!(name != "300" || drawing.crossings() <= 987 * 6 / 5);
        }
    }
}

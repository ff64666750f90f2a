//! The layout beside Graphviz and layout-rs: time, crossings, stability, a step and a frame.
//!
//! Needs `dot`. Our times are for the whole scene, from the trace to boxes
//! with their text; those of `dot` are for its whole process. Each is the best of several runs.
//! Name `small`, `large` or `steps` to run only that part.

#[path = "../tests/pictures/geometry.rs"]
mod geometry;
#[path = "../tests/pictures/movement.rs"]
mod movement;

use std::hint::black_box;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use dagscope_core::{Input, Monitor, Options, open};
use dagscope_corpus::corpus;
use dagscope_picture::{Composer, Layout, PaintOptions, Point, Rect, Request, Scene, Theme};
use dagscope_trace::{DagStage, Trace};

use geometry::{Drawing, Edge};

const LOW_EFFORT: &[&str] = &["-Gnslimit=1", "-Gnslimit1=1", "-Gmclimit=0.1", "-Gsplines=line"];

fn main() {
    let wants = |part: &str| {
        let mut parts = std::env::args().skip(1).filter(|word| !word.starts_with('-')).peekable();
        parts.peek().is_none() || parts.any(|word| word == part)
    };
    if wants("small") || wants("large") {
        println!("| Graph, every edge in full | Layout | Time | Times ours | Crossings | Faults |");
        println!("|---|---|--:|--:|--:|--:|");
    }
    if wants("small") {
        compare("dag-30", &[("dot", &[], 5)]);
        compare("dag-100", &[("dot", &[], 5)]);
        compare("dag-300", &[("dot", &[], 5)]);
    }
    if wants("large") {
        compare("dag-1000", &[("dot, low effort", LOW_EFFORT, 1)]);
        compare("dag-3000", &[("dot, low effort", LOW_EFFORT, 1)]);
        compare("dag-10000", &[]);
        compare("dag-sha256", &[]);
    }
    if wants("steps") {
        println!("\n| Work | Result |\n|---|---|");
        stability();
        steps();
        frames();
    }
}

/// In milliseconds, with the last result.
fn best_of<T>(runs: usize, mut work: impl FnMut() -> T) -> (f64, T) {
    let timed = (0..runs).map(|_| {
        let start = Instant::now();
        let result = black_box(work());
        (start.elapsed().as_secs_f64() * 1e3, result)
    });
    timed.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap()
}

fn open_file(path: &Path) -> Trace {
    open(&Input::File(path.to_owned()), &Options::default(), &Monitor::default()).unwrap()
}

fn open_layout(name: &str) -> (Trace, Request) {
    let trace = open_file(&corpus(&format!("layout/{name}.txt")));
    let end = trace.recordings[0].step_count();
    (trace, Request::new(0, end..end))
}

fn compare(name: &str, peers: &[(&str, &[&str], usize)]) {
    let (trace, mut request) = open_layout(name);
    request.view.all_edges = true;
    let (ours, scene) = best_of(20, || dagscope_picture::scene(&trace, &request).unwrap());
    let row = |layout: &str, time: f64, drawing: &Drawing, faults: &str| {
        let (ratio, crossings) = (time / ours, drawing.crossings());
        println!("| {name} | {layout} | {time:.2} ms | {ratio:.0} | {crossings} | {faults} |");
    };
    let drawing = Drawing::of(&scene);
    row("stable", ours, &drawing, &drawing.faults().len().to_string());
    for &(layout, flags, runs) in peers {
        let file = corpus(&format!("layout/{name}.dot"));
        let mut dot = Command::new("dot");
        dot.arg("-Tplain-ext").args(flags).arg(file);
        let (time, output) = best_of(runs, || dot.output().expect("Graphviz is installed"));
        assert!(output.status.success());
        row(layout, time, &read_plain(&String::from_utf8_lossy(&output.stdout)), "");
    }
    request.view.layout = Layout::Classic;
    if let (time, Ok(scene)) = best_of(2, || dagscope_picture::scene(&trace, &request)) {
        let drawing = Drawing::of(&scene);
        row("layout-rs", time, &drawing, &drawing.faults().len().to_string());
    }
}

/// The edges of Graphviz's `plain-ext` output, whose unit is the inch.
fn read_plain(text: &str) -> Drawing {
    let edges = text.lines().filter_map(|line| line.strip_prefix("edge ")).map(|line| {
        let words: Vec<&str> = line.split(' ').collect();
        let number = |word: &str| word.parse::<f32>().unwrap() * 72.0;
        let pairs = words[3..].chunks(2).take(words[2].parse().unwrap());
        let chain: Vec<Point> = pairs.map(|it| Point::new(number(it[0]), number(it[1]))).collect();
        let mut line = Vec::new();
        dagscope_picture::flatten(&chain, 0.5, &mut line);
        let points = line.iter().map(|point| [point.x.into(), point.y.into()]).collect();
        // The name of the operand ends in its port, so it tells results apart.
        Edge { from: words[0].into(), to: words[1].into(), result: 0, points, cut: false }
    });
    Drawing { nodes: Vec::new(), edges: edges.collect(), removed: Vec::new() }
}

fn stability() {
    let traces = dagscope_corpus::logs().into_iter().map(|log| open_file(&log));
    let all: Vec<_> = traces.flat_map(|trace| movement::combine_steps(&trace, |_| {})).collect();
    let share =
        |count: usize| format!("{:.1}% of {}", 100.0 * count as f64 / all.len() as f64, all.len());
    let still = share(all.iter().filter(|movement| movement.moved == 0).count());
    let calm = share(all.iter().filter(|movement| movement.is_calm()).count());
    println!("| Combine steps in which no untouched node moves | {still} |");
    println!(
        "| Combine steps in which under a tenth of them move more than their width | {calm} |"
    );
}

/// Paints what a window of 2560 by 1440 pixels shows around a point.
fn paint(scene: &Scene, center: Point, zoom: f32, from: Option<&Scene>) -> usize {
    let (w, h) = (2560.0 / zoom, 1440.0 / zoom);
    let mut frame = PaintOptions::new(Theme::Light);
    frame.visible = Some(Rect::new(center.x - w / 2.0, center.y - h / 2.0, w, h));
    frame.zoom = zoom;
    frame.glide = from.map(|scene| (scene, 0.1));
    let mut shapes = 0;
    scene.paint(&frame, &mut |shape| {
        black_box(shape);
        shapes += 1;
    });
    shapes
}

/// A combiner's log in which every rotate of the 1,000-node DAG turns from `or` into a new `xor`.
fn steps() {
    let dump = std::fs::read_to_string(corpus("layout/dag-1000.txt")).unwrap();
    let mut log = dump.clone();
    let rotates = dump.lines().filter_map(|line| line.trim().split_once(": i32 = or "));
    for ((old, operands), number) in rotates.zip(10_000..) {
        let new = format!("t{number}: i32 = xor {operands}");
        log += &format!(
            "\nCombining: {old}: i32 = or {operands}\nCreating new node: {new}\n ... into: {new}\n"
        );
    }
    let trace =
        open(&Input::text("steps", &log), &Options::default(), &Monitor::default()).unwrap();
    let mut composer = Composer::default();
    let steps = trace.recordings[0].stage(DagStage::Combine2).unwrap().steps.clone();
    let mut before = composer.scene(&trace, &Request::new(0, steps.start..steps.start)).unwrap();
    let mut times = Vec::new();
    for step in steps {
        let (time, (scene, next)) = best_of(3, || {
            let mut next = composer.clone();
            let scene = next.scene(&trace, &Request::new(0, step..step + 1)).unwrap();
            paint(&scene, scene.interest().unwrap().center(), 1.0, Some(&before));
            (scene, next)
        });
        (before, composer) = (scene, next);
        times.push(time);
    }
    times.sort_by(f64::total_cmp);
    let (count, median, worst) = (times.len(), times[times.len() / 2], times[times.len() - 1]);
    println!(
        "| A step in dag-1000, scene and shapes | median {median:.2} ms, worst {worst:.2} ms of {count} |"
    );
}

fn frames() {
    let (trace, request) = open_layout("dag-10000");
    let scene = dagscope_picture::scene(&trace, &request).unwrap();
    let center = scene.bounds().center();
    let zooms = [0.002, 0.01, 0.03, 0.06, 0.12, 0.22, 0.5, 1.0];
    let frames = zooms.map(|zoom| (best_of(10, || paint(&scene, center, zoom, None)), zoom));
    let slowest = frames.iter().map(|((time, _), _)| *time).fold(0.0, f64::max);
    let ((_, shapes), zoom) = frames.iter().max_by_key(|((_, shapes), _)| *shapes).unwrap();
    println!(
        "| The shapes of a frame of dag-10000, at the worst zoom | {slowest:.2} ms; at most {shapes} shapes, at {zoom} |"
    );
}

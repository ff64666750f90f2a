//! How long the window takes from a save, a key or a pan to a built and tessellated frame.
//!
//! It runs the whole application on an egui context with no display, so the GPU's time is not in
//! the figures. The last rows need llc-22.

use std::fmt::Write;
use std::path::Path;
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use dagscope::window::{App, Launch};
use dagscope_core::{EngineChoice, Input};
use dagscope_trace::{
    Cause, DagStage, Engine, Interner, Label, Node, NodeText, Recorder, Source, Trace, Value,
};
use egui::{Event, Key, RawInput, Rect, vec2};

const RUNS: usize = 51;

struct Window {
    ctx: egui::Context,
    app: App,
    /// Workers and the watcher ask for frames through this, with a delay.
    wakes: Receiver<Duration>,
}

impl Window {
    fn open(path: &Path) -> Self {
        let mut window = Self::start(path, None);
        window.frames_until_shown(1);
        window
    }

    fn start(path: &Path, llc: Option<&str>) -> Self {
        let (ctx, (wake, wakes)) = (egui::Context::default(), channel());
        ctx.set_request_repaint_callback(move |request| {
            wake.send(request.delay).unwrap_or_default()
        });
        let mut launch = Launch { input: Some(Input::File(path.to_owned())), ..Default::default() };
        launch.options.engine = llc.map_or(EngineChoice::Builtin, |_| EngineChoice::Llc);
        launch.options.llc.path = llc.map(Into::into);
        let app = App::new(&ctx, Default::default(), launch, path.with_extension("data"));
        Self { ctx, app, wakes }
    }

    fn frame(&mut self, events: Vec<Event>) {
        let screen_rect = Some(Rect::from_min_size(egui::Pos2::ZERO, vec2(1920.0, 1080.0)));
        let input = RawInput { screen_rect, events, ..RawInput::default() };
        let mut output = self.ctx.run_ui(input, |ui| self.app.show(ui));
        std::hint::black_box(self.ctx.tessellate(std::mem::take(&mut output.shapes), 1.0));
        output.drop_without_applying_deltas();
    }

    fn frames_until_shown(&mut self, run: usize) {
        while !self.app.shows_run(run) {
            // In place of the event loop: a frame when one is asked for, and else every few ms.
            let _ = self.wakes.recv_timeout(Duration::from_millis(4));
            while self.wakes.try_recv().is_ok() {}
            self.frame(Vec::new());
        }
    }

    fn press(&mut self, key: Key) {
        let event = |pressed| Event::Key {
            key,
            physical_key: None,
            pressed,
            repeat: false,
            modifiers: Default::default(),
        };
        self.frame(vec![event(true), event(false)]);
        self.frames_until_shown(1);
    }

    fn rest(&mut self) {
        (0..30).for_each(|_| self.frame(Vec::new()));
    }

    fn nodes(&self) -> usize {
        self.app.cursor().map_or(0, |cursor| cursor.dag().listed_nodes().len())
    }
}

fn main() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("input.ll");
    println!("| Work | Best, ms | Median, ms |\n|---|---|---|");

    let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("sample_inputs");
    let mut samples: Vec<_> =
        samples.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    samples.retain(|sample| sample.extension().is_some_and(|extension| extension == "ll"));
    samples.sort();
    for sample in samples {
        let text = std::fs::read_to_string(&sample).unwrap();
        std::fs::write(&path, &text).unwrap();
        let mut window = Window::open(&path);
        // From the write, so the time that the watcher waits for more writes is in it.
        measure(&format!("Save to picture, {}", sample.file_name().unwrap().display()), |run| {
            std::fs::write(&path, &text).unwrap();
            window.frames_until_shown(run + 2);
        });
    }

    std::fs::write(&path, mixing_rounds(1_000)).unwrap();
    let mut window = Window::open(&path);
    window.rest();
    measure(&format!("One step, key to frame, {} nodes", window.nodes()), |_| {
        window.press(Key::ArrowRight)
    });

    std::fs::write(&path, mixing_rounds(10_000)).unwrap();
    let mut window = Window::open(&path);
    window.press(Key::F);
    for _ in 0..7 {
        window.rest();
        let zoom = window.app.session.as_ref().unwrap().canvas.camera.pose().zoom;
        measure(&format!("A frame, {} nodes, zoom {zoom:.3}", window.nodes()), |_| {
            window.frame(Vec::new())
        });
        (0..4).for_each(|_| window.press(Key::Plus));
    }
    million_steps(&path);
    large_module(&path);
    passes(&path, 200, 300);
    passes(&path, 1, 10_000);
}

/// Of the first function of a module, on x86-64.
fn passes(path: &Path, functions: usize, instructions: usize) {
    let function =
        |number: usize| mixing_rounds(instructions).replace("@mix", &format!("@mix{number}"));
    let module = String::from_iter((0..functions).map(function));
    std::fs::write(path, format!("target triple = \"x86_64\"\n{module}")).unwrap();
    let mut window = Window::start(path, Some("llc-22"));
    window.frames_until_shown(1);
    let mut timed = |key: Key| {
        let start = Instant::now();
        window.press(key);
        start.elapsed().as_secs_f64() * 1e3
    };
    let gathering = timed(Key::G);
    timed(Key::Home);
    let slowest = (0..30).map(|_| timed(Key::ArrowRight)).fold(0.0, f64::max);
    let name = format!("{instructions} instructions in each of {functions} functions");
    println!(
        "| Gathering the passes; the slowest step through them: {name} | {gathering:.0} | {slowest:.1} |"
    );
}

/// With the node selected that the loop keeps replacing, as that is followed through every step.
fn million_steps(path: &Path) {
    let file = std::fs::File::create(path).unwrap();
    combiner_loop(1_000, 1_000_000).write_to(&mut std::io::BufWriter::new(file)).unwrap();
    let mut window = Window::open(path);
    let ends = |window: &mut Window, run: usize| window.press([Key::Home, Key::End][run % 2]);
    measure("A million steps, from end to end", |run| ends(&mut window, run));
    window.press(Key::End);
    window.press(Key::ArrowUp);
    let cursor = window.app.cursor().unwrap();
    let selected = cursor.node(cursor.selection().unwrap()).unwrap().opcode().to_owned();
    // Its history is traced meanwhile, on the other core.
    std::thread::sleep(Duration::from_secs(10));
    measure(&format!("The same, following the {selected}"), |run| ends(&mut window, run));
    measure("One step there, still following", |_| window.press(Key::ArrowRight));
}

/// A chain of nodes, near whose root two combines undo each other.
fn combiner_loop(nodes: usize, steps: usize) -> Trace {
    let mut shapes = Interner::default();
    let mut add = |recorder: &mut Recorder, opcode: &str, operands: &[Value]| {
        let id = recorder.new_id();
        let shape = shapes.shape(NodeText { opcode, types: "i64", ..NodeText::default() });
        recorder.put(
            id,
            Node::new(Label::Number(id.index() as u32), shape, operands, Default::default()),
        );
        Value::new(id, 0)
    };
    let mut recorder = Recorder::new("f", "entry");
    recorder.begin_stage(DagStage::Build);
    let first = add(&mut recorder, "undef", &[]);
    let x = (1..nodes).fold(first, |last, _| add(&mut recorder, "xor", &[last, first]));
    let mut old = add(&mut recorder, "and", &[x, first]);
    let root = add(&mut recorder, "xor", &[old, first]);
    recorder.set_root(Some(root));
    recorder.commit(Cause::new("build", ""), None, None);
    recorder.end_stage();

    recorder.begin_stage(DagStage::Combine2);
    for opcode in ["shl", "and"].into_iter().cycle().take(steps) {
        let new = add(&mut recorder, opcode, &[x, first]);
        let user = recorder.dag().node(root.node).unwrap().with_operands(&[new, first]);
        recorder.put(root.node, user);
        recorder.replaced(old, new);
        recorder.remove(old.node);
        recorder.commit(Cause::new("fold", ""), Some(old.node), None);
        old = new;
    }
    let mut trace = Trace::new(Source::new(Engine::Llc, ""));
    trace.recordings.push(recorder.finish().into());
    trace
}

/// One run, in frames at 60 a second as a user who moves the mouse would cause.
fn large_module(path: &Path) {
    const FUNCTIONS: usize = 2_000;
    let function = mixing_rounds(40);
    let module: String =
        (0..FUNCTIONS).map(|index| function.replace("@mix", &format!("@mix{index}"))).collect();
    std::fs::write(path, module).unwrap();
    let (start, mut window) = (Instant::now(), Window::start(path, None));
    let (mut first_graph, mut frames) = (None, Vec::new());
    while !window.app.shows_run(1) {
        let frame = Instant::now();
        window.frame(Vec::new());
        frames.push(frame.elapsed());
        let session = window.app.session.as_ref().unwrap();
        if session.cursor().is_some_and(|cursor| session.canvas.scene_of(cursor).is_some()) {
            first_graph.get_or_insert(start.elapsed());
        }
        std::thread::sleep(Duration::from_millis(16));
    }
    frames.sort();
    println!(
        "\n{FUNCTIONS} functions: first graph after {:.2?}, all after {:.2?}; meanwhile a frame took {:.1?} (median) and {:.1?} at most.",
        first_graph.unwrap_or_default(),
        start.elapsed(),
        frames[frames.len() / 2],
        frames[frames.len() - 1]
    );
}

fn measure(name: &str, mut work: impl FnMut(usize)) {
    let mut times: Vec<Duration> = (0..RUNS)
        .map(|run| {
            let start = Instant::now();
            work(run);
            start.elapsed()
        })
        .collect();
    times.sort();
    let [best, median] = [times[0], times[RUNS / 2]].map(|time| time.as_secs_f64() * 1e3);
    println!("| {name} | {best:.1} | {median:.1} |");
}

/// One block of so many instructions on sixteen interleaved values, as in an unrolled hash.
fn mixing_rounds(instructions: usize) -> String {
    const LANES: usize = 16;
    let mut ir = String::from("define void @mix(ptr %p) {\n");
    for lane in 0..LANES {
        let _ = writeln!(
            ir,
            "%a{lane} = getelementptr i32, ptr %p, i32 {lane}\n%v{lane} = load i32, ptr %a{lane}"
        );
    }
    for value in LANES..instructions {
        let (own, other) = (value - LANES, value - LANES + 1 + value % 3);
        let _ = match value % 5 {
            0 => writeln!(ir, "%v{value} = mul i32 %v{own}, 8"),
            1 | 3 => writeln!(ir, "%v{value} = xor i32 %v{own}, %v{other}"),
            _ => writeln!(ir, "%v{value} = add i32 %v{own}, %v{other}"),
        };
    }
    for lane in 0..LANES {
        let _ = writeln!(ir, "store i32 %v{}, ptr %a{lane}", instructions - 1 - lane);
    }
    ir + "ret void\n}\n"
}

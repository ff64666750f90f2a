//! One HTML file that steps through a range of steps.
//!
//! The layout is stable, so most shapes are the same from step to step. Each is stored once, as
//! SVG, and a step lists runs of their numbers.

use std::ops::Range;

use dagscope_trace::{Error, Location, Recording, Trace, privacy};
use html_escape::encode_text;
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::svg;
use crate::wording::elide;
use crate::{Composer, Mark, PaintOptions, Rect, Request, Scene, Shape, Theme};

const TEMPLATE: &str = include_str!("stepper.html");
const MAX_STEPS: usize = 5_000;
/// The most boxes of all steps together.
const MAX_BOXES: usize = 500_000;
const MAX_SHAPE_BYTES: usize = 64 << 20;
const SAMPLE: Rect = Rect::new(2.0, 2.0, 26.0, 14.0);
/// A step's summary names this many nodes for each mark.
const MAX_NAMED: usize = 8;
/// Its text has this many lines in each part.
const MAX_LINES: usize = 24;
const MAX_LINE_CHARS: usize = 300;

/// A web page that needs no other file, and shows the steps of `request` one at a time.
///
/// It opens on the finding's step if that is among them, and shows the finding from there on. An
/// empty range gives a page with one picture. Fails if the steps are too many or too large.
pub fn stepper(trace: &Trace, request: &Request, theme: Theme) -> Result<Vec<u8>, Error> {
    let range = request.steps_in(trace);
    if range.len() > MAX_STEPS {
        return Err(too_large(&range));
    }
    let singles = range.clone().map(|step| step..step + 1);
    let finding = request.finding.and_then(|index| trace.findings.get(index));
    let finding_step = finding.and_then(|it| it.step).unwrap_or(range.end.saturating_sub(1));

    let mut stepper = Stepper::default();
    let mut composer = Composer::default();
    for steps in singles.chain(range.is_empty().then(|| range.clone())) {
        let finding = request.finding.filter(|_| steps.end > finding_step);
        let scene =
            composer.scene(trace, &Request { steps: steps.clone(), finding, ..request.clone() })?;
        let text = trace
            .recordings
            .get(request.dag)
            .filter(|_| !steps.is_empty())
            .map(|recording| step_text(recording, steps.start));
        stepper.add(&scene, steps.end.saturating_sub(1), text.unwrap_or_default(), theme);
        if stepper.boxes > MAX_BOXES || stepper.shape_bytes > MAX_SHAPE_BYTES {
            return Err(too_large(&range));
        }
    }
    let opens_on_finding = finding.is_some() && range.contains(&finding_step);
    let page = stepper.page(if opens_on_finding { finding_step - range.start } else { 0 }, theme);
    Ok(privacy::scrubbed(&page).into_owned().into_bytes())
}

/// The lines that a step takes away and those that it writes, and its stack.
fn step_text(recording: &Recording, index: usize) -> [Vec<String>; 3] {
    let Some(step) = recording.step(index) else { return Default::default() };
    let text = dagscope_analysis::query::step_text(
        step,
        &recording.dag_before(index),
        &recording.dag_after(index),
    );
    let [before, after] = [text.before, text.after].map(|lines| {
        let more = lines.len().saturating_sub(MAX_LINES);
        lines
            .into_iter()
            .take(MAX_LINES)
            .map(|(_, line)| elide(&line, MAX_LINE_CHARS))
            .chain((more > 0).then(|| format!("and {more} more")))
            .collect()
    });
    let frames = step.cause.stack.iter().take(MAX_LINES).map(|frame| {
        let name = Some(frame.name_parts().join("::"))
            .filter(|name| !name.is_empty() && !frame.is_unnamed)
            .unwrap_or(frame.function.to_string());
        let file = |place: &Location| place.file.rsplit('/').next().unwrap_or_default().to_owned();
        frame
            .location
            .as_ref()
            .map_or(name.clone(), |place| format!("{name} at {}:{}", file(place), place.line))
    });
    [before, after, frames.collect()]
}

fn too_large(steps: &Range<usize>) -> Error {
    Error::new(format!(
        "{} steps of this DAG are too much for one page; choose fewer, or show a part with --focus",
        steps.len()
    ))
}

/// The steps so far, and each distinct shape with its number.
#[derive(Default)]
struct Stepper {
    title: String,
    source: String,
    bounds: Option<Rect>,
    shapes: FxHashMap<String, usize>,
    steps: Vec<Value>,
    boxes: usize,
    shape_bytes: usize,
}

impl Stepper {
    fn add(
        &mut self,
        scene: &Scene,
        number: usize,
        [before, after, stack]: [Vec<String>; 3],
        theme: Theme,
    ) {
        let caption = &scene.caption;
        self.title.clone_from(&caption.title);
        self.source.clone_from(&caption.source);
        self.bounds = Some(self.bounds.map_or(scene.bounds(), |it| it.union(scene.bounds())));
        self.boxes += scene.nodes().len();
        let picture = self.runs(|sink| scene.paint(&PaintOptions::new(theme), sink));
        let legend = scene.legend().into_iter();
        let legend: Vec<Value> = legend
            .map(|entry| json!([entry.label(), self.runs(|sink| entry.paint(SAMPLE, theme, sink))]))
            .collect();
        self.steps.push(json!({
            "number": number,
            "moment": caption.moment,
            "reason": caption.reason,
            "omissions": caption.omissions,
            "finding": caption.finding,
            "marks": summary(scene),
            "before": before,
            "after": after,
            "stack": stack,
            "interest": scene.interest().map(numbers),
            "picture": picture,
            "legend": legend,
        }));
    }

    /// The numbers of the shapes that `paint` makes, as pairs of a start and an end.
    fn runs(&mut self, paint: impl FnOnce(&mut dyn FnMut(Shape<'_>))) -> Vec<[usize; 2]> {
        let mut runs: Vec<[usize; 2]> = Vec::new();
        let mut text = String::new();
        paint(&mut |shape| {
            text.clear();
            svg::push(&mut text, shape);
            let number = self.shapes.get(&text).copied().unwrap_or_else(|| {
                self.shape_bytes += text.len();
                self.shapes.insert(text.clone(), self.shapes.len());
                self.shapes.len() - 1
            });
            match runs.last_mut() {
                Some([_, end]) if *end == number => *end += 1,
                _ => runs.push([number, number + 1]),
            }
        });
        runs
    }

    fn page(self, first: usize, theme: Theme) -> String {
        let mut shapes = vec![""; self.shapes.len()];
        self.shapes.iter().for_each(|(text, number)| shapes[*number] = text.trim_end());
        let data = json!({
            "source": self.source,
            "bounds": self.bounds.map(numbers),
            "first": first,
            "steps": self.steps,
            "shapes": shapes,
        });
        let palette = theme.palette();
        let style = format!(
            ":root{{color-scheme:{};--background:{};--surface:{};--border:{};--text:{};--muted:{};\
             --finding:{};--added:{};--selection:{}}}\n{}",
            if theme == Theme::Dark { "dark" } else { "light" },
            palette.background,
            palette.surface,
            palette.border,
            palette.text,
            palette.muted,
            palette.finding,
            palette.added,
            palette.selection,
            svg::STYLE,
        );
        // One pass, so that a name which looks like a placeholder is left alone.
        let pieces = TEMPLATE.split("@@").map(|piece| match piece {
            "title" => encode_text(&self.title).into_owned(),
            "style" => style.clone(),
            // With no `<` in it, the data cannot end its script element.
            "data" => data.to_string().replace('<', "\\u003c"),
            _ => piece.to_owned(),
        });
        pieces.collect()
    }
}

fn numbers(rect: Rect) -> [f64; 4] {
    [rect.x, rect.y, rect.w, rect.h].map(svg::short)
}

/// Such as `new: t41 · removed: t12, t13`.
fn summary(scene: &Scene) -> String {
    let parts = [Mark::Added, Mark::Changed, Mark::Removed].into_iter().filter_map(|mark| {
        let mut marked = scene.nodes().iter().filter(|node| node.mark == Some(mark));
        let named = marked.by_ref().take(MAX_NAMED);
        let mut labels: Vec<String> = named.map(|node| node.label.to_string()).collect();
        let rest = marked.count();
        labels.extend((rest > 0).then(|| format!("and {rest} more")));
        (!labels.is_empty()).then(|| format!("{}: {}", mark.name(), labels.join(", ")))
    });
    parts.collect::<Vec<String>>().join(" · ")
}

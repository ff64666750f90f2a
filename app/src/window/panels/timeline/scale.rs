//! Where the bands and the steps of a timeline are on screen.

use std::ops::{Range, RangeInclusive};

use dagscope_trace::Stage;

pub struct Band {
    pub stage: Stage,
    pub steps: Range<usize>,
    left: f64,
    pub step_width: f64,
}

/// Where each step is on screen. It counts in `f64`, as a zoomed timeline is millions of points long.
pub struct Scale {
    pub bands: Vec<Band>,
}

impl Scale {
    pub fn new(stages: &[(Stage, Range<usize>)], left: f64, width: f64) -> Self {
        let spans = || stages.iter().filter(|(_, steps)| !steps.is_empty());
        let name_width = |span: &(Stage, Range<usize>)| 6.2 * span.0.name().len() as f64 + 12.0;
        let names: f64 = spans().map(name_width).sum();
        let squeeze = (0.8 * width / names).min(1.0);
        let per_step =
            (width - names * squeeze) / spans().map(|span| span.1.len()).sum::<usize>() as f64;
        let mut next = left;
        let bands = spans().map(|span| {
            let step_width = per_step + name_width(span) * squeeze / span.1.len() as f64;
            let band =
                Band { stage: span.0.clone(), steps: span.1.clone(), left: next, step_width };
            next += step_width * span.1.len() as f64;
            band
        });
        Self { bands: bands.collect() }
    }

    /// Where a step starts, plus `share` of its width.
    pub fn x(&self, step: usize, share: f64) -> f32 {
        let band = self.bands.iter().rfind(|band| band.steps.start <= step);
        band.map_or(0.0, |band| {
            band.left + ((step - band.steps.start) as f64 + share) * band.step_width
        }) as f32
    }

    pub fn extent(&self, steps: &Range<usize>) -> RangeInclusive<f32> {
        self.x(steps.start, 0.0)..=self.x(steps.end - 1, 1.0)
    }

    pub fn step_at(&self, x: f32) -> usize {
        let band = self.bands.iter().rfind(|band| band.left <= f64::from(x));
        band.map_or(0, |band| {
            (band.steps.start + ((f64::from(x) - band.left) / band.step_width) as usize)
                .min(band.steps.end - 1)
        })
    }
}

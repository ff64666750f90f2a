//! An exported picture: the caption above the scene, the legend and the source below.

use crate::paint::Pen;
use crate::{Align, Color, Font, LegendEntry, Point, Rect, Scene, Shape, Theme};

const MARGIN: f32 = 28.0;
const MIN_WIDTH: f32 = 760.0;
/// Longer lines are hard to read.
const MAX_TEXT_WIDTH: f32 = 900.0;
const LINE_SPACING: f32 = 1.45;
const SAMPLE_SIZE: Point = Point::new(26.0, 14.0);
const SMALL_PRINT: (Font, f32) = (Font::Prose, 11.5);

pub(super) struct Page<'a> {
    pub scene: &'a Scene,
    pub theme: Theme,
    pub width: f32,
    pub height: f32,
    /// Where the scene's origin goes.
    pub origin: Point,
    panels: Vec<(Rect, f32, Color)>,
    lines: Vec<(Point, String, (Font, f32), Color)>,
    samples: Vec<(Rect, LegendEntry)>,
}

impl<'a> Page<'a> {
    pub fn new(scene: &'a Scene, theme: Theme) -> Self {
        let bounds = scene.bounds();
        let mut page = Self {
            scene,
            theme,
            width: (bounds.w + MARGIN).max(MIN_WIDTH).ceil(),
            height: MARGIN - 6.0,
            origin: Point::default(),
            panels: Vec::new(),
            lines: Vec::new(),
            samples: Vec::new(),
        };
        page.add_heading();
        let left = (page.width - bounds.w) / 2.0;
        page.origin = Point::new((left - bounds.x).round(), (page.height + 4.0 - bounds.y).round());
        page.height = (page.height + bounds.h + 12.0).round();
        page.add_footer();
        page.height = (page.height + MARGIN - 10.0).ceil();
        page
    }

    /// Everything but the scene.
    pub fn paint_surround(&self, sink: &mut dyn FnMut(Shape<'_>)) {
        self.samples.iter().for_each(|(area, entry)| entry.paint(*area, self.theme, sink));
        let mut pen = Pen::new(self.theme, 1.0, sink);
        self.panels.iter().for_each(|&(rect, radius, color)| pen.fill(rect, radius, color));
        for (at, text, font, color) in &self.lines {
            pen.text(*at, Align::Left, text, *font, *color);
        }
    }

    fn text_width(&self) -> f32 {
        (self.width - 2.0 * MARGIN).min(MAX_TEXT_WIDTH)
    }

    fn add_heading(&mut self) {
        let (caption, palette) = (&self.scene.caption, self.theme.palette());
        self.add_paragraph(&caption.title, 0.0, (Font::ProseBold, 19.0), palette.text);
        self.add_paragraph(&caption.moment, 0.0, (Font::Prose, 13.5), palette.text);
        self.add_paragraph(&caption.reason, 0.0, (Font::Prose, 12.5), palette.muted);
        self.add_paragraph(&caption.omissions, 0.0, (Font::Prose, 12.5), palette.muted);
        if let Some((heading, message)) = &caption.finding {
            let top = self.height.round() + 10.0;
            self.height = top + 9.0;
            self.add_paragraph(heading, 16.0, (Font::ProseBold, 13.0), palette.finding);
            self.add_paragraph(message, 16.0, (Font::Prose, 12.5), palette.text);
            self.height = self.height.round() + 9.0;
            let panel = Rect::new(MARGIN, top, self.text_width(), self.height - top);
            self.panels.push((panel, 6.0, palette.background.mixed(palette.finding, 0.09)));
            self.panels.push((Rect { w: 4.0, ..panel }, 2.0, palette.finding));
        }
    }

    fn add_footer(&mut self) {
        let palette = self.theme.palette();
        let rule = Rect::new(MARGIN, self.height, self.width - 2.0 * MARGIN, 1.0);
        self.panels.push((rule, 0.0, palette.background.mixed(palette.border, 0.4)));
        let mut at = Point::new(MARGIN, self.height + 21.0);
        for entry in self.scene.legend() {
            let label = SMALL_PRINT.0.width(entry.label(), SMALL_PRINT.1);
            let width = (SAMPLE_SIZE.x + 7.0 + label).ceil();
            if at.x + width > self.width - MARGIN {
                at = Point::new(MARGIN, at.y + 22.0);
            }
            let area = Rect::new(at.x, at.y - SAMPLE_SIZE.y / 2.0, SAMPLE_SIZE.x, SAMPLE_SIZE.y);
            self.samples.push((area, entry));
            let start = at.moved(SAMPLE_SIZE.x + 7.0, 0.0);
            self.lines.push((start, entry.label().to_owned(), SMALL_PRINT, palette.text));
            at.x += width + 18.0;
        }
        self.height = at.y + 16.0;
        self.add_paragraph(&self.scene.caption.source, 0.0, SMALL_PRINT, palette.muted);
    }

    fn add_paragraph(&mut self, text: &str, inset: f32, font: (Font, f32), color: Color) {
        let line_height = (font.1 * LINE_SPACING).round();
        for line in wrap(text, self.text_width() - 2.0 * inset, font) {
            let at = Point::new(MARGIN + inset, self.height + line_height / 2.0);
            self.lines.push((at, line.to_owned(), font, color));
            self.height += line_height;
        }
    }
}

/// Breaks at spaces, and within a word that is longer than a line.
fn wrap(text: &str, width: f32, (font, size): (Font, f32)) -> Vec<&str> {
    let mut lines = Vec::new();
    let mut rest = text.trim();
    while !rest.is_empty() {
        let mut used = 0.0;
        let overflow = rest.char_indices().find(|(at, c)| {
            used += font.width(c.encode_utf8(&mut [0; 4]), size);
            used > width && *at > 0
        });
        let end = overflow.map_or(rest.len(), |(at, _)| rest[..at].rfind(' ').unwrap_or(at));
        lines.push(&rest[..end]);
        rest = rest[end..].trim_start();
    }
    lines
}

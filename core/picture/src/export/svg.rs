//! Shapes as SVG. Text stays text, so it can be searched and copied.

use std::fmt::{self, Write};

use html_escape::encode_text;

use super::page::Page;
use crate::{Align, Color, Font, PaintOptions, Point, Shape, Stroke};

/// Each font is followed by others of about its width, for where it is not installed.
pub(super) const STYLE: &str = "\
.m,.mb{font-family:'JetBrains Mono','DejaVu Sans Mono',Menlo,Consolas,'Liberation Mono',monospace}\
.p,.pb{font-family:Inter,'Helvetica Neue',Arial,'Liberation Sans',sans-serif}\
.mb{font-weight:700}.pb{font-weight:600}.c{text-anchor:middle}text{font-variant-ligatures:none}\
path{stroke-linejoin:round}";

/// From the middle of a line down to its baseline, in ems.
const BASELINE_DROP: f32 = 0.36;

pub(super) fn document(page: &Page) -> String {
    let (width, height) = (page.width, page.height);
    let caption = &page.scene.caption;
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
         viewBox=\"0 0 {width} {height}\">\n<title>{}, {}</title>\n<style>{STYLE}</style>\n\
         <rect width=\"{width}\" height=\"{height}\" fill=\"{}\"/>\n",
        encode_text(&caption.title),
        encode_text(&caption.moment),
        page.theme.palette().background,
    );
    page.paint_surround(&mut |shape| push(&mut svg, shape));
    svg += &format!("<g transform=\"translate({} {})\">\n", page.origin.x, page.origin.y);
    page.scene.paint(&PaintOptions::new(page.theme), &mut |shape| push(&mut svg, shape));
    svg + "</g>\n</svg>\n"
}

pub(super) fn push(svg: &mut String, shape: Shape<'_>) {
    // Writing to a string cannot fail.
    let _ = write_shape(svg, shape);
}

fn write_shape(svg: &mut String, shape: Shape<'_>) -> fmt::Result {
    match shape {
        Shape::Rect { rect, radius, fill, border } => {
            let [x, y, w, h] = [rect.x, rect.y, rect.w, rect.h].map(short);
            write!(svg, r#"<rect x="{x}" y="{y}" width="{w}" height="{h}""#)?;
            if radius > 0.0 {
                write!(svg, r#" rx="{}""#, short(radius))?;
            }
            write_paint(svg, "fill", fill)?;
            border.map_or(Ok(()), |stroke| write_stroke(svg, stroke))?;
        }
        Shape::Curve { points, stroke } => {
            write_path(svg, points, 'C')?;
            write_paint(svg, "fill", Color::CLEAR)?;
            write_stroke(svg, stroke)?;
        }
        Shape::Triangle { points, fill } => {
            write_path(svg, &points, 'L')?;
            write_paint(svg, "fill", fill)?;
        }
        Shape::Text { at, align, text, font, size, color } => {
            let (x, y) = (short(at.x), short(at.y + BASELINE_DROP * size));
            let font = match font {
                Font::Mono => "m",
                Font::MonoBold => "mb",
                Font::Prose => "p",
                Font::ProseBold => "pb",
            };
            let align = if align == Align::Center { " c" } else { "" };
            write!(svg, r#"<text x="{x}" y="{y}" class="{font}{align}" font-size="{size}""#)?;
            write_paint(svg, "fill", color)?;
            return writeln!(svg, ">{}</text>", encode_text(text));
        }
    }
    writeln!(svg, "/>")
}

fn write_path(svg: &mut String, points: &[Point], command: char) -> fmt::Result {
    svg.push_str("<path d=\"");
    for (index, point) in points.iter().enumerate() {
        let lead = ['M', command].get(index).copied().unwrap_or(' ');
        write!(svg, "{lead}{} {}", short(point.x), short(point.y))?;
    }
    svg.write_char('"')
}

fn write_paint(svg: &mut String, attribute: &str, color: Color) -> fmt::Result {
    match color.a {
        0 => write!(svg, r#" {attribute}="none""#),
        u8::MAX => write!(svg, r#" {attribute}="{color}""#),
        alpha => {
            let opacity = f32::from(alpha) / 255.0;
            write!(svg, r#" {attribute}="{color}" {attribute}-opacity="{opacity:.2}""#)
        }
    }
}

fn write_stroke(svg: &mut String, stroke: Stroke) -> fmt::Result {
    write_paint(svg, "stroke", stroke.color)?;
    write!(svg, r#" stroke-width="{}""#, stroke.width)?;
    stroke.dash.map_or(Ok(()), |[on, off]| write!(svg, r#" stroke-dasharray="{on} {off}""#))
}

/// To a tenth, and never a negative zero.
pub(super) fn short(value: f32) -> f64 {
    (f64::from(value) * 10.0).round() / 10.0 + 0.0
}

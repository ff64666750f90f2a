//! A scene as a Graphviz graph of record nodes, like those of LLVM's own viewer.
//!
//! It has the scene's boxes and every edge between them, but neither its places nor its ghosts.

use std::fmt::Write;

use dagscope_trace::{EdgeKind, Evidence, Label, NodeId};
use rustc_hash::FxHashSet;

use crate::card::{Cell, Content, position};
use crate::diagram::Wire;
use crate::scene::{EdgeStyle, SceneEdge};
use crate::{Mark, Palette, Scene, SceneNode, Theme};

/// Graphviz reads no string of more than 16 kB, but joins shorter ones.
const MAX_STRING_BYTES: usize = 4_000;
const CAPTION_COLUMNS: usize = 100;

pub(super) fn document(scene: &Scene, theme: Theme) -> String {
    let palette = theme.palette();
    let Palette { background, surface, border, text, .. } = palette;
    let mut dot = format!(
        "digraph dag {{\n  graph [rankdir=BT, bgcolor=\"{background}\", fontcolor=\"{text}\", \
         fontname=\"Helvetica\", labelloc=b, labeljust=l, label={}];\n  \
         node [shape=Mrecord, style=filled, fillcolor=\"{surface}\", color=\"{border}\", \
         fontcolor=\"{text}\", fontname=\"Courier\", fontsize=11];\n  edge [arrowsize=0.7];\n",
        quoted(&caption(scene)),
    );
    let names = names(scene);
    for (node, name) in scene.nodes.iter().zip(&names) {
        if node.mark != Some(Mark::Removed) {
            let (label, look) = (quoted(&record(node)), node_look(node, palette));
            let _ = writeln!(dot, "  {name} [label={label}{look}];");
        }
    }
    for edge in scene.live_edges() {
        let Wire { user, operand, value, source, target, .. } = edge.wire;
        let slot = port('s', &scene.nodes[target].card.slots, user, operand);
        let result =
            port('d', &scene.nodes[source].card.results, value.node, value.result as usize);
        let (from, to, look) = (&names[target], &names[source], edge_look(edge, palette));
        let _ = writeln!(dot, "  {from}{slot} -> {to}{result} [{look}];");
    }
    dot + "}\n"
}

fn port(prefix: char, cells: &[Cell], owner: NodeId, index: usize) -> String {
    position(cells, owner, index).map_or(String::new(), |at| format!(":{prefix}{at}"))
}

/// Labels, made unique where LLVM has used one twice.
fn names(scene: &Scene) -> Vec<String> {
    let mut taken = FxHashSet::default();
    let name = |node: &SceneNode| {
        let is_first = node.mark != Some(Mark::Removed) && taken.insert(node.label);
        match node.label {
            label if !is_first => format!("\"{label}#{}\"", node.id.index()),
            label @ Label::Number(_) => label.to_string(),
            label => format!("\"{label}\""),
        }
    };
    scene.nodes.iter().map(name).collect()
}

fn caption(scene: &Scene) -> String {
    let caption = &scene.caption;
    let finding =
        caption.finding.as_ref().map(|(heading, message)| format!("{heading}: {message}"));
    let paragraphs = [&caption.title, &caption.moment, &caption.reason, &caption.omissions];
    let mut label = String::new();
    for paragraph in paragraphs.into_iter().chain(&finding).chain([&caption.source]) {
        let mut column = 0;
        for word in paragraph.split_whitespace() {
            if column > 0 {
                let is_full = column + word.len() >= CAPTION_COLUMNS;
                label += if is_full { "\\l" } else { " " };
                column = if is_full { 0 } else { column + 1 };
            }
            label += &escape(word, "");
            column += word.len();
        }
        if column > 0 {
            label += "\\l";
        }
    }
    label
}

fn record(node: &SceneNode) -> String {
    const SYNTAX: &str = "{}|<>";
    let row = |prefix: char, cells: &[Cell]| {
        let fields = cells.iter().enumerate().map(|(at, cell)| match cell.content {
            Content::Leaf => escape(&cell.text, SYNTAX),
            Content::Port | Content::Stub => {
                format!("<{prefix}{at}>{}", escape(&cell.text, SYNTAX))
            }
        });
        (!cells.is_empty()).then(|| format!("{{{}}}", fields.collect::<Vec<_>>().join("|")))
    };
    let lines = node.card.words.chunk_by(|a, b| a.center.y == b.center.y).map(|line| {
        line.iter().map(|word| escape(&word.text, SYNTAX)).collect::<Vec<_>>().join(" ")
    });
    let body = lines.collect::<Vec<_>>().join("\\n");
    let rows = [row('s', &node.card.slots), Some(body), row('d', &node.card.results)];
    format!("{{{}}}", rows.into_iter().flatten().collect::<Vec<_>>().join("|"))
}

fn node_look(node: &SceneNode, palette: &Palette) -> String {
    let mut look = String::new();
    let mark = node.mark.map(|mark| palette.mark(mark));
    if let Some(color) = mark {
        let _ = write!(look, ", fillcolor=\"{}\"", palette.surface.mixed(color, 0.15));
    }
    if let Some(color) = node.blame.map(|_| palette.finding).or(mark) {
        let _ = write!(look, ", color=\"{color}\", penwidth=2");
    }
    if node.is_placeholder || node.evidence >= Evidence::Inferred {
        look += ", style=\"filled,dashed\"";
    }
    if node.is_dimmed {
        let _ = write!(look, ", fontcolor=\"{}\"", palette.muted);
    }
    look
}

fn edge_look(edge: &SceneEdge, palette: &Palette) -> String {
    let style = match edge.wire.kind {
        EdgeKind::Data => "",
        EdgeKind::Chain => ", style=dashed",
        EdgeKind::Glue => ", style=bold",
    };
    match edge.style {
        EdgeStyle::Cycle { .. } => {
            let (color, kind) = (palette.finding, edge.wire.kind.name());
            format!(
                "color=\"{color}\"{style}, penwidth=3, fontcolor=\"{color}\", label=\" {kind}\""
            )
        }
        _ => format!("color=\"{}\"{style}", palette.edge(edge.wire.kind)),
    }
}

/// Graphviz reads entities in every label, and `syntax` in this one.
fn escape(text: &str, syntax: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '&' => escaped += "&amp;",
            _ if c == '\\' || c == '"' || syntax.contains(c) => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
    }
    escaped
}

fn quoted(escaped: &str) -> String {
    let mut text = String::from('"');
    let mut start = 0;
    for piece in escaped.split_inclusive(['|', ' ']) {
        if text.len() - start > MAX_STRING_BYTES {
            text += "\" + \"";
            start = text.len();
        }
        text += piece;
    }
    text + "\""
}

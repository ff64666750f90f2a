//! The geometry of a scene as JSON, a box or an edge on each line.

use serde_json::{Value, json};

use super::svg::short;
use crate::scene::{EdgeStyle, SceneEdge};
use crate::{Mark, Scene, SceneNode, flatten};

/// How far a flattened edge may stray from its curve.
const TOLERANCE: f32 = 0.5;
/// How much of an edge that is cut is given.
const STUB_LENGTH: f32 = 9.0;

/// Ghosts are no part of the DAG, so they are listed apart, and their edges not at all.
pub(super) fn document(scene: &Scene) -> String {
    let (removed, nodes): (Vec<&SceneNode>, Vec<&SceneNode>) =
        scene.nodes.iter().partition(|node| node.mark == Some(Mark::Removed));
    format!(
        "{{\n\"source\": {},\n\"nodes\": {},\n\"edges\": {},\n\"removed\": {}\n}}\n",
        json!(scene.caption.source),
        list(nodes.into_iter().map(node)),
        list(scene.live_edges().into_iter().map(|it| edge(scene, it))),
        list(removed.into_iter().map(node)),
    )
}

fn list(items: impl Iterator<Item = Value>) -> String {
    let lines: Vec<String> = items.map(|item| format!("\n  {item}")).collect();
    format!("[{}\n]", lines.join(","))
}

fn number(value: f32) -> Value {
    let value = short(value);
    if value.fract() == 0.0 { json!(value as i64) } else { json!(value) }
}

fn node(node: &SceneNode) -> Value {
    let [x, y, w, h] = [node.rect.x, node.rect.y, node.rect.w, node.rect.h].map(number);
    let mut object = json!({ "id": node.label.to_string(), "x": x, "y": y, "w": w, "h": h });
    if let Some(mark) = node.mark {
        object["mark"] = json!(mark.name());
    }
    object
}

fn edge(scene: &Scene, edge: &SceneEdge) -> Value {
    let mut line = Vec::new();
    if edge.style == EdgeStyle::Cut {
        line.extend([edge.end().moved(0.0, -STUB_LENGTH), edge.end()]);
    } else {
        flatten(&edge.points, TOLERANCE, &mut line);
    }
    let points: Vec<[Value; 2]> =
        line.iter().rev().map(|it| [number(it.x), number(it.y)]).collect();
    let mut object = json!({
        "from": scene.nodes[edge.wire.target].label.to_string(),
        "to": scene.nodes[edge.wire.source].label.to_string(),
        "kind": edge.wire.kind.name(),
        "points": points,
        "operand": edge.wire.operand,
        "result": edge.wire.value.result,
    });
    if edge.style == EdgeStyle::Cut {
        object["cut"] = json!(true);
    }
    object
}

//! The step that took away the shape that a pattern wants, before selection could see it.

use std::collections::BTreeSet;

use dagscope_trace::{Attempt, Dag, DagStage, Monitor, NodeId, Recording, TargetFacts};

use super::facts::Site;
use super::spelling::has_opcode;
use super::table::{Check, Pattern, Subject, Table, Test};
use super::words::pattern_attempt;

/// Only opcodes, types and constants are compared, as no predicate was asked at the time.
#[derive(Clone, Debug, PartialEq)]
pub struct LostShape {
    pub step: usize,
    /// The node that had the shape before that step.
    pub node: NodeId,
    /// The pattern, with the nodes that fitted it.
    pub pattern: Attempt,
}

/// A pattern, with those of its checks that are about the shape.
pub(super) struct Shape<'a> {
    pattern: &'a Pattern,
    opcode: &'a str,
    checks: Vec<&'a Check>,
}

pub(super) fn shapes<'a>(table: &'a Table, is_wanted: &dyn Fn(&Pattern) -> bool) -> Vec<Shape<'a>> {
    let (mut shapes, mut path) = (Vec::new(), Vec::<(usize, &Check)>::new());
    for entry in 0..table.entries.len() {
        while path.pop_if(|(end, _)| *end <= entry).is_some() {}
        match (table.subject(entry), path.first()) {
            (Subject::Check(check), _) => path.push((table.end(entry), check)),
            (Subject::Pattern(pattern), Some((_, Check { test: Test::Opcode(opcode), .. })))
                if is_wanted(pattern) =>
            {
                let of_the_shape = |check: &&Check| {
                    !matches!(
                        check.test,
                        Test::Ask { .. } | Test::Foldable | Test::OneUse | Test::ChainsJoin
                    )
                };
                let checks = path.iter().map(|(_, check)| *check).filter(of_the_shape).collect();
                shapes.push(Shape { pattern, opcode, checks });
            }
            (Subject::Pattern(_), _) => {}
        }
    }
    shapes
}

impl Shape<'_> {
    pub fn may_begin_at(&self, dag: &Dag, id: NodeId) -> bool {
        dag.node(id).is_some_and(|node| has_opcode(dag, node, self.opcode))
    }

    pub fn has_the_root_of(&self, other: &Self) -> bool {
        self.opcode == other.opcode
    }

    fn fits(&self, site: &Site<'_>) -> bool {
        self.checks
            .iter()
            .all(|check| site.judge(check).unwrap_or(!matches!(check.test, Test::Mask { .. })))
    }
}

/// `None` if one of the nodes that `is_meant` has one of the shapes when selection begins, or if
/// none ever had.
pub(super) fn find(
    table: &Table,
    shapes: &[Shape<'_>],
    (recording, facts): (&Recording, &TargetFacts),
    is_meant: &dyn Fn(NodeId) -> bool,
    monitor: &Monitor,
) -> Option<LostShape> {
    let selection =
        recording.stage(DagStage::Select).map_or(recording.step_count(), |span| span.steps.start);
    let mut dag = recording.dag_before(selection);
    let mut by_opcode = Vec::from_iter(shapes);
    by_opcode.dedup_by_key(|shape| shape.opcode);
    let is_root = |dag: &Dag, id: NodeId| {
        is_meant(id) && by_opcode.iter().any(|shape| shape.may_begin_at(dag, id))
    };
    let mut roots: BTreeSet<NodeId> =
        dag.nodes().map(|(id, _)| id).filter(|id| is_root(&dag, *id)).collect();
    let fitting = |dag: &Dag, roots: &BTreeSet<NodeId>| {
        roots.iter().find_map(|id| {
            let site = Site::new(dag, *id, facts);
            let shape = shapes.iter().find(|shape| shape.fits(&site))?;
            let mut pattern = pattern_attempt(table, shape.pattern, &site);
            let places = shape
                .checks
                .iter()
                .filter(|it| matches!(it.test, Test::Opcode(_)))
                .filter_map(|it| it.place.as_ref());
            pattern.matched = places.filter_map(|place| Some(site.value_at(place)?.node)).collect();
            Some((*id, pattern))
        })
    };
    if fitting(&dag, &roots).is_some() {
        return None;
    }
    for step in (0..selection).rev().take_while(|_| !monitor.is_cancelled()) {
        let undone = recording.step(step)?;
        dag.undo(undone);
        for id in undone.edits().iter().filter_map(|edit| edit.node_id()) {
            if is_root(&dag, id) {
                roots.insert(id)
            } else {
                roots.remove(&id)
            };
        }
        if let Some((node, pattern)) = fitting(&dag, &roots) {
            return Some(LostShape { step, node, pattern });
        }
    }
    None
}

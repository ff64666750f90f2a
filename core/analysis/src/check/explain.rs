//! A counterexample in words.

use dagscope_semantics::circuit::{Gate, Wire, key};
use dagscope_semantics::program::{Claim, Example, Outcome, Problem, Standard};
use dagscope_semantics::{Datum, Lane};
use dagscope_trace::isd::Op;
use dagscope_trace::{Node, NodeId, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Scene;
use super::block::{Action, BaseId, Block, Past, bytes_of, overlap};
use super::compare::{About, Check, Comparison};
use super::state::{Fate, Side};
use super::text::{LaneValue, annotations, lanes_of, listed};

/// How many inputs the counterexample lists, and how many lanes of each.
const INPUTS_LISTED: usize = 12;
const LANES_LISTED: usize = 16;

#[derive(Clone, Debug)]
pub(super) struct Witness {
    /// What was so before the step, and what is so after it.
    pub change: String,
    pub notes: Vec<String>,
    /// The value of each node of the new side.
    pub annotations: Vec<(Value, String)>,
    /// The value of each register and load, in full.
    pub inputs: Vec<(Value, String)>,
}

struct Explainer<'e, 'b, 'a> {
    scene: &'e Scene<'b, 'a>,
    comparison: &'e Comparison<'b, 'a>,
    assignment: FxHashMap<Wire, u128>,
    is_about_poison: bool,
}

impl Witness {
    pub fn of<'b, 'a>(
        scene: &Scene<'b, 'a>,
        comparison: Comparison<'b, 'a>,
        problem: &Problem,
        example: Example,
        order: Option<[NodeId; 2]>,
    ) -> Self {
        let (assignment, is_about_poison) =
            (problem.assignment(&example).collect(), example.outcome == Outcome::AddsPoison);
        let explainer = Explainer { scene, comparison: &comparison, assignment, is_about_poison };
        let check = &comparison.checks[example.claim];
        let mut notes = Vec::from_iter(explainer.counterexample(check));
        if scene.semantics.consulted().vscale {
            notes.push(format!("vscale is {}", scene.semantics.vscale()));
        }
        if let Some([Some(later), Some(earlier)]) =
            order.map(|nodes| nodes.map(|id| scene.state.node(id, Side::New)))
        {
            notes.push(format!(
                "{} runs before {}, as nothing orders them any more",
                earlier.label(),
                later.label()
            ));
        }
        let annotations =
            annotations(&explainer.values(&comparison.new, |node, _| !node.is_leaf()));
        let inputs = explainer.values(&comparison.old, is_an_input).into_iter();
        Self {
            change: explainer.change(check),
            notes,
            annotations,
            inputs: inputs.map(|(value, lanes)| (value, super::typed::written(&lanes))).collect(),
        }
    }
}

fn is_an_input(node: &Node, result: u32) -> bool {
    result == 0 && (node.is(Op::CopyFromReg) || node.is(Op::Load))
}

impl Explainer<'_, '_, '_> {
    fn lanes(&self, data: &[&Datum]) -> Vec<Vec<LaneValue>> {
        lanes_of(self.scene.semantics, data, |wire| {
            self.assignment.get(&wire).copied().unwrap_or(0)
        })
    }

    /// Those values of one side that are wanted, in the order of their nodes.
    fn values(
        &self,
        block: &Block<'_, '_>,
        is_wanted: impl Fn(&Node, u32) -> bool,
    ) -> Vec<(Value, Vec<LaneValue>)> {
        let is_shown = |value: &Value| {
            let node = self
                .scene
                .state
                .node(value.node, block.side)
                .filter(|_| value.node < NodeId::FIRST_OF_IR);
            node.is_some_and(|node| {
                is_wanted(node, value.result)
                    && node.result_type(value.result).is_some_and(|ty| ty.is_data())
            })
        };
        let mut values: Vec<(Value, &Datum)> = block
            .values
            .iter()
            .filter(|(value, _)| is_shown(value))
            .filter_map(|(value, it)| Some((*value, it.datum()?)))
            .collect();
        values.sort_by_key(|(value, _)| *value);
        let lanes = self.lanes(&values.iter().map(|(_, datum)| *datum).collect::<Vec<&Datum>>());
        values.iter().map(|(value, _)| *value).zip(lanes).collect()
    }

    /// The registers and the loads that the difference depends on.
    fn counterexample(&self, check: &Check) -> Option<String> {
        let (semantics, old) = (self.scene.semantics, &self.comparison.old);
        let variables = |problem: Problem| {
            problem
                .sources(semantics)
                .into_iter()
                .filter(|gate| matches!(gate, Gate::Variable { .. }))
        };
        let relevant: FxHashSet<Gate> =
            variables(Problem::new(semantics, &[check.claim], Wire::FALSE, Standard::Likely))
                .collect();
        let matters = |value: &Value| {
            let lanes = old.values[value].datum().into_iter().flat_map(|datum| datum.iter());
            let claims: Vec<_> =
                lanes.map(|lane| Claim { old: *lane, new: *lane, ..check.claim }).collect();
            variables(Problem::new(semantics, &claims, Wire::FALSE, Standard::Likely))
                .any(|gate| relevant.contains(&gate))
        };
        let described = self
            .values(old, is_an_input)
            .into_iter()
            .take(64 * INPUTS_LISTED)
            .filter(|(value, _)| matters(value))
            .filter_map(|(value, lanes)| {
                let node = self.scene.state.node(value.node, Side::Old)?;
                let name = match node.is(Op::Load) {
                    true => format!("load {}", node.label()),
                    false => self.register_of(node)?.to_owned(),
                };
                Some(format!("{name} = {}", listed(&lanes, LANES_LISTED, LaneValue::number)))
            });
        let inputs: Vec<String> = described.take(INPUTS_LISTED).collect();
        (!inputs.is_empty()).then(|| format!("counterexample: {}", inputs.join(", ")))
    }

    fn register_of(&self, copy: &Node) -> Option<&str> {
        self.scene.state.node(copy.operands().get(1)?.node, Side::Old)?.register()
    }

    fn text(&self, datum: &Datum, lane: usize) -> String {
        let lane = &self.lanes(&[datum])[0][lane];
        if self.is_about_poison && lane.is_poison { "poison".to_owned() } else { lane.number() }
    }

    fn change(&self, check: &Check) -> String {
        let Comparison { old, new, window, .. } = self.comparison;
        let of_lane = |datum: &Datum, lane: usize| {
            if datum.ty.is_vector() { format!("lane {lane} of ") } else { String::new() }
        };
        match &check.about {
            About::Register([was, is], lane)
                if let (Action::Copy { value: before, .. }, Action::Copy { value: after, .. }) =
                    (&old.events[*was].action, &new.events[*is].action) =>
            {
                let copy = self.scene.state.node(old.events[*was].node, Side::Old);
                let register = copy.and_then(|copy| self.register_of(copy)).unwrap_or("a register");
                let (place, before, after) =
                    (of_lane(before, *lane), self.text(before, *lane), self.text(after, *lane));
                format!(
                    "{place}{register} was given {before} before the step, and is given {after} after it"
                )
            }
            About::Value(lane)
                if let Some(pair) = window.pairs.get(check.pair)
                    && let Some((before, after)) = old.value(pair.old).zip(new.value(pair.new))
                    && let Some((before, after)) = before.datum().zip(after.datum()) =>
            {
                let (place, before, after) =
                    (of_lane(before, *lane), self.text(before, *lane), self.text(after, *lane));
                format!("{place}its result is {before} in the IR, and {after} in the DAG")
            }
            About::Memory(base, bytes, pasts) => {
                let [before, after] = [(old, &pasts[0]), (new, &pasts[1])]
                    .map(|(block, past)| self.store_text(block, past, *base, bytes));
                let instead = self
                    .new_store()
                    .filter(|_| after.is_none())
                    .map(|other| format!(", but {other}"))
                    .unwrap_or_default();
                let [before, after] =
                    [before, after].map(|text| text.unwrap_or_else(|| "nothing there".to_owned()));
                format!("it stored {before} before the step, and stores {after} after it{instead}")
            }
            _ => {
                let [before, after] =
                    [check.claim.old, check.claim.new].map(|lane| self.block_name(lane));
                format!(
                    "the block went on to {before} before the step, and goes on to {after} after it"
                )
            }
        }
    }

    fn store_text(
        &self,
        block: &Block<'_, '_>,
        past: &Past,
        base: BaseId,
        bytes: &std::ops::Range<i64>,
    ) -> Option<String> {
        let pieces = past.recent().flat_map(|index| match &block.events[index].action {
            Action::Write { base: written, pieces } if *written == base => &pieces[..],
            _ => &[],
        });
        Some(self.piece_text(base, pieces.filter(|piece| overlap(&bytes_of(piece), bytes)).last()?))
    }

    /// The first store that the change has made or edited.
    fn new_store(&self) -> Option<String> {
        self.comparison.new.events.iter().find_map(|event| match &event.action {
            Action::Write { base, pieces } if self.scene.state.fate(event.node) != Fate::Kept => {
                Some(self.piece_text(*base, pieces.first()?))
            }
            _ => None,
        })
    }

    fn piece_text(&self, base: BaseId, (offset, lane): &(i64, Lane)) -> String {
        let start = self.comparison.new.shared.addresses.bases[base].wire;
        let address =
            Datum::integer(self.scene.semantics.add(start, Wire::literal(*offset, start.width())));
        let address = &self.lanes(&[&address])[0][0].value.bits;
        format!(
            "the {}-bit value {} at address {address:#x}",
            lane.bits.width(),
            self.text(&Datum::integer(*lane), 0)
        )
    }

    fn block_name(&self, destination: Lane) -> String {
        let lane = &self.lanes(&[&Datum::integer(destination)])[0][0];
        let blocks = [&self.comparison.old, &self.comparison.new]
            .into_iter()
            .flat_map(|block| block.values.keys());
        let mut blocks = blocks
            .filter_map(|value| self.scene.state.node(value.node, Side::New))
            .filter(|node| node.is(Op::BasicBlock));
        match blocks.find(|node| lane.value.bits == key(node.details()).into()) {
            _ if self.is_about_poison && lane.is_poison => "a block that poison chooses".to_owned(),
            Some(node) => node.details().trim_matches(['<', '>']).trim().to_owned(),
            None => "the next block".to_owned(),
        }
    }
}

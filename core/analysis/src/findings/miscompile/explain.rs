//! A miscompile in words, with its counterexample.

use std::cell::Cell;

use dagscope_semantics::eval;
use dagscope_trace::isd::{Op, Vt};
use dagscope_trace::{
    Dag, Evidence, Finding, FindingKind, FindingNode, Recording, Severity, Value,
};

use super::compare::{Difference, differences};
use super::run::{Write, run};
use super::tape::{Kind, Slot, Tape};
use super::test_case::TestCase;
use super::value::PartialValue;
use super::{State, key};
use crate::findings::step_phrase;

/// How many inputs and loads the counterexample lists.
const INPUTS_LISTED: usize = 12;

/// One side of the guilty step, run on the counterexample.
struct Side<'a> {
    dag: Dag,
    tape: &'a Tape,
    values: Vec<PartialValue>,
}

pub(super) fn explain(
    recording: &Recording,
    index: usize,
    states: [&State; 2],
    case: &TestCase<'_>,
) -> Option<Finding> {
    let step = recording.step(index)?;
    let spent = Cell::default();
    let found = differences(states[0], states[1], case, &spent).ok()?;
    let [before, after] = states.map(|state| {
        let (_, values) = run(&state.tape, case);
        Side { dag: recording.dag_before(state.applied), tape: &state.tape, values }
    });
    let change = match *found.first()? {
        Difference::Output(output) => {
            let taker = before.dag.node(before.tape.outputs[output].node)?;
            let register = before.dag.node(taker.operands().get(1)?.node)?.register()?;
            let [old, new] =
                [&before, &after].map(|side| side.text(side.tape.outputs[output].value));
            format!("{register} was given {old} before the step, and is given {new} after it")
        }
        Difference::Branch => {
            let [old, new] = [(&before, states[0]), (&after, states[1])]
                .map(|(side, state)| side.block_name(state.outcome(case, &spent).branch.bits));
            format!("the block went on to {old} before the step, and goes on to {new} after it")
        }
        Difference::Memory(..) => {
            let writes = found.iter().filter_map(|difference| match difference {
                Difference::Memory(old, new) => Some([*old, *new]),
                _ => None,
            });
            let old = before.store_text(writes.clone().find_map(|[old, _]| old));
            let new = after.store_text(writes.clone().find_map(|[_, new]| new));
            format!("it stored {old} before the step, and stores {new} after it")
        }
    };
    let mut message = format!(
        "What the block computes is changed by {}: {change}.",
        step_phrase(recording, index)
    );
    if step.evidence > Evidence::Logged {
        message +=
            " The dumps around the stage differ; which step did it is inferred from the log.";
    }
    let mut finding = Finding::new(FindingKind::Miscompile, Severity::Error, message);
    finding.step = Some(index);
    finding.location = step.cause.location.clone();
    let culprit = step.product().and_then(|id| Some(FindingNode::new(id, after.dag.node(id)?)));
    finding.nodes.extend(culprit);
    let inputs = before.inputs();
    if !inputs.is_empty() {
        finding.notes.push(format!("counterexample: {}", inputs.join(", ")));
    }
    finding.annotations =
        after.named_values().map(|(value, slot)| (value, after.text(slot))).collect();
    Some(finding)
}

impl Side<'_> {
    /// The values of the nodes that have a box, where they are known, in the order of the nodes.
    fn named_values(&self) -> impl Iterator<Item = (Value, Slot)> {
        let boxes = self.dag.nodes().filter(|(_, node)| !node.is_leaf());
        let results = boxes.flat_map(|(id, node)| {
            (0..node.types().len() as u32).map(move |result| Value::new(id, result))
        });
        results
            .filter_map(|value| Some((value, *self.tape.slots.get(&value)?)))
            .filter(|(_, slot)| self.values[*slot].doubt != self.tape.operations[*slot].ty.mask())
    }

    fn inputs(&self) -> Vec<String> {
        let described = self.named_values().filter_map(|(value, slot)| {
            let node = self.dag.node(value.node)?;
            let name = match self.tape.operations[slot].kind {
                Kind::Input(_) => {
                    self.dag.node(node.operands().get(1)?.node)?.register()?.to_owned()
                }
                _ if node.is(Op::Load) && value.result == 0 => {
                    format!("load {}", node.label())
                }
                _ => return None,
            };
            Some(format!("{name} = {}", self.text(slot)))
        });
        described.take(INPUTS_LISTED).collect()
    }

    fn text(&self, slot: Slot) -> String {
        let (value, ty) = (self.values[slot], self.tape.operations[slot].ty);
        let number = match ty {
            Vt::F32 | Vt::F64 => format!("{:?}", eval::to_f64(value.bits, ty)),
            _ if value.bits < 10 => value.bits.to_string(),
            _ => format!("{:#x}", value.bits),
        };
        if value.open == 0 {
            number
        } else {
            format!("{number} (bits {:#x} undefined)", value.open)
        }
    }

    fn store_text(&self, write: Option<Write>) -> String {
        let access = write.map(|write| &self.tape.accesses[write.access]);
        match access.and_then(|access| Some((access.stored?, access.address, access.bytes))) {
            Some((value, address, bytes)) => {
                format!(
                    "the {}-bit value {} at address {:#x}",
                    8 * bytes,
                    self.text(value),
                    self.values[address].bits
                )
            }
            None => "nothing there".to_owned(),
        }
    }

    fn block_name(&self, block: u128) -> String {
        let mut blocks =
            self.dag.nodes().map(|(_, node)| node).filter(|node| node.is(Op::BasicBlock));
        let named = blocks.find(|node| u128::from(key(node.details())) == block);
        named.map_or("the next block".to_owned(), |node| {
            node.details().trim_matches(['<', '>']).trim().to_owned()
        })
    }
}

//! What each node computes from inputs that a person has chosen, and what holds whatever they are.

use dagscope_semantics::circuit::{Gate, Source, Wire, key};
use dagscope_semantics::program::KnownBits;
use dagscope_semantics::{Datum, Lane, Semantics};
use dagscope_trace::isd::Op;
use dagscope_trace::{Node, NodeClass, NodeId, Payload, Value};
use rustc_hash::FxHashMap;

use super::block::{Block, Shared};
use super::dag::last_built;
use super::state::{Fate, Side, State};
use super::text::{LaneValue, annotations, lanes_of};
use super::typed::{self, Assignment};
use super::window::{Pair, Reach, Window};
use super::{Checker, Scene};

/// One run of a DAG.
#[derive(Clone, Debug, Default)]
pub struct Values {
    pub inputs: Vec<Input>,
    /// Of the DAG after the step, and of the nodes that the step has removed, in the order of ids.
    pub nodes: Vec<(Value, Vec<LaneValue>)>,
    /// What had to be taken for granted, such as "vscale is 2".
    pub assumed: Vec<String>,
}

/// A register, or memory that the block has not written.
#[derive(Clone, Debug)]
pub struct Input {
    pub value: Value,
    /// Such as `t2 %0` or `t7 load`.
    pub name: String,
    /// The value that it has in this run, as it may be typed.
    pub text: String,
    /// What is wrong with the text that was typed for it.
    pub mistake: Option<String>,
}

/// What holds of a node whatever the inputs.
#[derive(Clone, Debug, Default)]
pub struct NodeFacts {
    /// For each result that is a number or a vector.
    pub known: Vec<(Value, KnownBits)>,
    /// For a node that only moves lanes, where each comes from, such as `t5[3]`, `0` or `undef`.
    pub lane_origins: Vec<String>,
}

impl Values {
    /// A short text for each value, to draw beside it.
    pub fn annotations(&self) -> Vec<(Value, String)> {
        annotations(&self.nodes)
    }

    pub fn of(&self, value: Value) -> Option<&[LaneValue]> {
        let place = self.nodes.binary_search_by_key(&value, |(value, _)| *value).ok()?;
        Some(&self.nodes[place].1)
    }
}

impl Checker<'_> {
    /// Runs a DAG as one step has left it. An input that is not among `typed` gets small numbers.
    pub fn values(&self, dag: usize, step: usize, typed: &[(Value, String)]) -> Values {
        self.in_scene(dag, step, |scene| {
            let window = Window::uncut(Vec::new());
            let mut old = Block::new(scene, &window, Side::Old, Shared::default());
            let mut data = all_values(&mut old, scene.state.with_fate(Fate::Removed));
            let mut new = Block::new(scene, &window, Side::New, std::mem::take(&mut old.shared));
            data.extend(all_values(&mut new, scene.state.shown()));
            data.sort_by_key(|(value, _)| *value);

            let (assignment, mut inputs) = scene.assign(&data, typed);
            let input = |wire: Wire| {
                assignment.get(wire).unwrap_or_else(|| place_of_symbol(scene.semantics, wire))
            };
            let lanes = lanes_of(
                scene.semantics,
                &data.iter().map(|(_, datum)| datum).collect::<Vec<&Datum>>(),
                input,
            );
            let nodes = data.iter().map(|(value, _)| *value).zip(lanes).collect();
            let values = Values { inputs: Vec::new(), nodes, assumed: scene.assumed() };
            inputs.iter_mut().for_each(|input| {
                input.text = values.of(input.value).map(typed::written).unwrap_or_default()
            });
            Values { inputs, ..values }
        })
    }

    /// Of a node that exists after the step, or that the step has removed.
    pub fn node_facts(&self, dag: usize, step: usize, id: NodeId) -> NodeFacts {
        self.in_scene(dag, step, |scene| {
            let side = if scene.state.fate(id) == Fate::Removed { Side::Old } else { Side::New };
            let Some(node) = scene.state.node(id, side) else { return NodeFacts::default() };
            let window = Window::uncut(Vec::new());
            let mut block = Block::new(scene, &window, side, Shared::default());
            block.trusts_assertions = true;
            let known_bits = |(value, datum): (Value, Datum)| {
                Some((
                    value,
                    KnownBits::of(
                        scene.semantics,
                        &datum.iter().map(|lane| lane.bits).collect::<Vec<Wire>>(),
                    )?,
                ))
            };
            let known = all_values(&mut block, [(id, node)].into_iter())
                .into_iter()
                .filter_map(known_bits)
                .collect();
            // What rests on a fact that is not given is not known.
            let known = if scene.assumed().is_empty() { known } else { Vec::new() };
            NodeFacts {
                known,
                lane_origins: scene.lane_origins(id, node, side).unwrap_or_default(),
            }
        })
    }

    fn in_scene<T>(&self, dag: usize, step: usize, work: impl FnOnce(&Scene<'_, '_>) -> T) -> T {
        let recording = &self.trace.recordings[dag];
        let (semantics, state) = (Semantics::default(), State::across(recording, step..step + 1));
        semantics.assume(self.target.variants(&recording.facts)[0]);
        work(&Scene {
            semantics: &semantics,
            state: &state,
            target: &self.target,
            last_built: last_built(recording),
        })
    }
}

/// The results of these nodes that are numbers or vectors. A node on a cycle has none.
fn all_values<'n>(
    block: &mut Block<'_, '_>,
    nodes: impl Iterator<Item = (NodeId, &'n Node)>,
) -> Vec<(Value, Datum)> {
    let mut data = Vec::new();
    for (id, node) in nodes.filter(|(_, node)| !node.is_leaf()) {
        if block.translate_node(id).is_ok() {
            let results = (0..node.types().len() as u32).map(|result| Value::new(id, result));
            data.extend(results.filter_map(|value| {
                Some((
                    value,
                    block.values.get(&value)?.datum().filter(|it| it.ty.is_data())?.clone(),
                ))
            }));
        }
    }
    data
}

/// Each symbol gets a place of its own. Any other variable that is no input is 0.
fn place_of_symbol(semantics: &Semantics, variable: Wire) -> u128 {
    match semantics.gate_of(variable) {
        Some((Gate::Variable { key: name, source: Source::Address { .. } }, _)) => {
            (key(name) % 0x1000).into()
        }
        _ => 0,
    }
}

impl Scene<'_, '_> {
    fn assign(
        &self,
        data: &[(Value, Datum)],
        typed: &[(Value, String)],
    ) -> (Assignment, Vec<Input>) {
        let (mut assignment, mut inputs, asserted) =
            (Assignment::default(), Vec::new(), self.asserted_widths());
        let text_for = |value: Value| {
            typed.iter().find(|(own, text)| *own == value && !text.trim().is_empty())
        };
        // What was typed comes first, as a second load of the same bytes has no say.
        let (given, others): (Vec<_>, Vec<_>) =
            data.iter().partition(|(value, _)| text_for(*value).is_some());
        for (value, datum) in given.into_iter().chain(others) {
            let Some(name) =
                self.input_name(*value).filter(|_| assignment.is_free(self.semantics, datum))
            else {
                continue;
            };
            let read = text_for(*value)
                .map(|(_, text)| typed::read(text, datum.ty, datum.len()))
                .transpose();
            let mistake = read.as_ref().err().cloned();
            let width = asserted.get(value).copied().unwrap_or(datum.width());
            // Ids, unlike places in the list, stay the same from step to step.
            let lanes = read
                .ok()
                .flatten()
                .unwrap_or_else(|| typed::counting(datum, value.node.index() % 64, width));
            assignment.set(self.semantics, datum, &lanes);
            inputs.push(Input { value: *value, name, text: String::new(), mistake });
        }
        inputs.sort_by_key(|input| input.value);
        (assignment, inputs)
    }

    fn input_name(&self, value: Value) -> Option<String> {
        let node = self.state.node(value.node, Side::New)?;
        let what = match node
            .operands()
            .get(1)
            .and_then(|it| self.state.node(it.node, Side::New)?.register())
        {
            Some(register) if node.is(Op::CopyFromReg) => register,
            _ if node.memory().is_some() || node.class() == NodeClass::Placeholder => {
                node.unqualified_opcode()
            }
            _ => return None,
        };
        Some(format!("{} {what}", node.label()))
    }

    /// How many low bits of a value may be set without breaking an assertion.
    fn asserted_widths(&self) -> FxHashMap<Value, u32> {
        let width = |(_, node): (NodeId, &Node)| match (node.op()?, node.operands()) {
            (Op::AssertAlign, [value]) => Some((*value, 0)),
            (op @ (Op::AssertZext | Op::AssertSext), [value, named]) => {
                match self.state.node(named.node, Side::New)?.payload() {
                    Payload::Type(ty) => Some((
                        *value,
                        ty.element().bits().saturating_sub((op == Op::AssertSext).into()),
                    )),
                    _ => None,
                }
            }
            _ => None,
        };
        self.state.shown().filter_map(width).collect()
    }

    fn assumed(&self) -> Vec<String> {
        let (consulted, facts) = (self.semantics.consulted(), self.target.facts);
        let assumptions = [
            (
                consulted.vscale,
                format!("vscale is {}", super::target::vscales(&self.state.recording.facts)[0]),
            ),
            (
                consulted.byte_order && facts.big_endian.is_none(),
                "the target is little-endian".to_owned(),
            ),
            (
                consulted.booleans && facts.booleans == Default::default(),
                "true is 1, and -1 in a vector".to_owned(),
            ),
        ];
        assumptions.into_iter().filter_map(|(applies, text)| applies.then_some(text)).collect()
    }

    fn lane_origins(&self, id: NodeId, node: &Node, side: Side) -> Option<Vec<String>> {
        let (semantics, result) = (self.semantics, Value::new(id, 0));
        let reach = Reach { strays: 0, data: 0, chain: 0 };
        let window = Window::cut(
            self.state,
            self.target,
            vec![Pair::alone(result, result)],
            [id].into_iter().collect(),
            reach,
        );
        semantics.start_over();
        let mut block = Block::new(self, &window, side, Shared::default());
        block.translate_node(id).ok()?;
        let lanes = block.values.get(&result)?.datum().filter(|it| it.ty.is_vector())?;

        let mut names: FxHashMap<Wire, String> = FxHashMap::default();
        for operand in node.operands() {
            let (Some(datum), Some(producer)) =
                (block.value(*operand), self.state.node(operand.node, side))
            else {
                continue;
            };
            let Some(datum) = datum.datum().filter(|_| !producer.is_leaf()) else { continue };
            let label = if operand.result == 0 {
                producer.label().to_string()
            } else {
                format!("{}:{}", producer.label(), operand.result)
            };
            for (index, lane) in datum.iter().enumerate() {
                let name =
                    if datum.ty.is_vector() { format!("{label}[{index}]") } else { label.clone() };
                names.entry(semantics.extract(lane.bits, 0, lanes.width())).or_insert(name);
            }
        }
        let mut moves_any = false;
        let origin = |lane: &Lane| match semantics.as_constant(lane.bits) {
            Some(small @ ..10) => Some(small.to_string()),
            Some(bits) => Some(format!("{bits:#x}")),
            None if semantics.is_undefined(lane.bits) => Some("undef".to_owned()),
            None => names.get(&lane.bits).cloned().inspect(|_| moves_any = true),
        };
        lanes.iter().map(origin).collect::<Option<Vec<String>>>().filter(|_| moves_any)
    }
}

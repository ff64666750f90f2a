//! One side of a window as a circuit: the value of each node, and the events on its chain.
//!
//! A node that is not understood gives some function of its operands, and may do anything to memory.

mod addresses;
mod events;
mod given;
mod leaf;
mod libcall;
mod memory;

use dagscope_semantics::circuit::{Doubt, Source, Wire, key};
use dagscope_semantics::meanings::{Effects, Subject};
use dagscope_semantics::{Datum, Lane, Operand, Results, Semantics};
use dagscope_trace::isd::{Flags, Op, Vt};
use dagscope_trace::{
    Manner, MemoryAccess, Node, NodeClass, NodeId, Payload, StandIn, Unchecked, Value,
};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

pub(super) use self::addresses::{Addresses, BaseId};
pub(super) use self::events::{Action, Barrier, Event, Past, bytes_of, overlap};
use super::Scene;
use super::state::{Fate, Side, State};
use super::target::{Definition, Target};
use super::window::{Window, is_a_word};

/// What the two sides of a window have in common.
#[derive(Default)]
pub(super) struct Shared<'a> {
    pub addresses: Addresses<'a>,
    /// The node behind each unknown variable or function, by its key.
    pub unknowns: FxHashMap<u64, NodeId>,
}

pub(super) struct Block<'b, 'a> {
    semantics: &'b Semantics,
    state: &'b State<'a>,
    target: &'b Target<'a>,
    last_built: Option<NodeId>,
    window: &'b Window,
    pub side: Side,
    pub shared: Shared<'a>,
    pub values: FxHashMap<Value, Operand>,
    /// `None` for a node whose operands are still being translated.
    pasts: FxHashMap<NodeId, Option<Past>>,
    pub events: Vec<Event>,
    /// The open nodes that are not understood.
    pub opaque: Vec<NodeId>,
    /// Whether an assertion gives the bits that it promises, rather than poison where they differ.
    pub trusts_assertions: bool,
    /// Whether poison counts. If not, neither does what a freeze makes of it.
    pub heeds_poison: bool,
    /// The first node is taken to have a chain from the second, which the DAG allows.
    pub forced_order: Option<[NodeId; 2]>,
    /// What has been done besides making gates, in about the time of one.
    pub work: usize,
    // The node at hand.
    at: NodeId,
    past: Past,
    access: Option<&'a MemoryAccess>,
}

/// A node with its operands sorted out.
struct Parts<'p> {
    id: NodeId,
    node: &'p Node,
    /// All but chains and glue.
    operands: SmallVec<[Operand; 4]>,
    /// What its glue operand carries.
    glue: Option<Operand>,
    /// Of all results but the chain.
    types: SmallVec<[Vt; 2]>,
}

impl<'b, 'a> Block<'b, 'a> {
    pub fn new(scene: &Scene<'b, 'a>, window: &'b Window, side: Side, shared: Shared<'a>) -> Self {
        let Scene { semantics, state, target, last_built } = *scene;
        let (values, pasts, events, opaque, past) = Default::default();
        Self {
            semantics,
            state,
            target,
            last_built,
            window,
            side,
            shared,
            values,
            pasts,
            events,
            opaque,
            trusts_assertions: false,
            heeds_poison: true,
            forced_order: None,
            work: 0,
            at: NodeId(0),
            past,
            access: None,
        }
    }

    /// Translates a value and all that it needs.
    pub fn translate(&mut self, value: Value) -> Result<(), Unchecked> {
        self.state
            .sources(value, self.side)
            .iter()
            .rev()
            .try_for_each(|source| self.translate_node(source.node))
    }

    pub fn translate_node(&mut self, id: NodeId) -> Result<(), Unchecked> {
        const MAX_GATES: usize = 2_000_000;
        let mut pending: SmallVec<[(NodeId, bool); 32]> = smallvec![(id, false)];
        while let Some((id, has_operands)) = pending.pop() {
            if !has_operands && self.pasts.contains_key(&id) {
                continue;
            }
            let node = self.state.node(id, self.side).ok_or(Unchecked::BrokenDag)?;
            let is_open = self.window.is_open(id) && node.class() != NodeClass::Placeholder;
            if is_open && !has_operands && !node.operands().is_empty() {
                self.pasts.insert(id, None);
                pending.push((id, true));
                let sources =
                    node.operands().iter().rev().flat_map(|it| self.state.sources(*it, self.side));
                pending.extend(
                    sources.map(|it| it.node).chain(self.forced_before(id)).map(|it| (it, false)),
                );
                continue;
            }
            (self.at, self.access) = (id, node.memory());
            self.semantics.enter_site(key(id));
            if is_open {
                self.open_node(id, node)?
            } else {
                self.cut_node(id, node)
            }
            self.pasts.insert(id, Some(std::mem::take(&mut self.past)));
            self.work += 4 + node.operands().len() + self.events.len() / 32;
            if self.semantics.size() + self.work > MAX_GATES {
                return Err(Unchecked::Budget);
            }
        }
        Ok(())
    }

    fn forced_before(&self, id: NodeId) -> Option<NodeId> {
        self.forced_order.filter(|[later, _]| *later == id).map(|[_, earlier]| earlier)
    }

    /// The value that a user sees. A chain has none, and glue need not.
    pub fn value(&self, value: Value) -> Option<Operand> {
        self.value_within(value, 16)
    }

    fn value_within(&self, value: Value, depth: u32) -> Option<Operand> {
        match self.state.stand_in(value, self.side) {
            Some(stand_in) => self.reassembled(stand_in, depth.checked_sub(1)?),
            None => self.values.get(&value).cloned(),
        }
    }

    fn reassembled(&self, stand_in: &StandIn, depth: u32) -> Option<Operand> {
        let semantics = self.semantics;
        let ty = self.state.node(stand_in.old.node, self.side)?.result_type(stand_in.old.result)?;
        let part =
            |number: usize| self.value_within(stand_in.parts[number], depth)?.datum().cloned();
        let low = part(0)?;
        let whole = semantics.layout(ty).and_then(|(count, width)| {
            let lanes: Vec<Lane> = match stand_in.manner {
                _ if low.ty == ty => return Some(low.clone()),
                Manner::Same | Manner::Promoted if low.width() >= width => {
                    low.iter().map(|it| it.with(semantics.extract(it.bits, 0, width))).collect()
                }
                Manner::Same | Manner::Promoted => return None,
                Manner::PromotedFloat => {
                    let rounded = semantics.resized(&low, ty, Op::FpExtend)?[0];
                    let back =
                        semantics.resized(&Datum::scalar(ty, rounded), low.ty, Op::FpExtend)?[0];
                    let is_lossy = semantics.not(semantics.equal(back.bits, low[0].bits));
                    vec![rounded.with(semantics.doubt(Doubt::Precision, rounded.bits, is_lossy))]
                }
                Manner::Expanded => semantics.regroup(
                    &[low[0], part(1).filter(|it| it.ty == low.ty)?[0]],
                    2 * low.width(),
                    false,
                ),
                Manner::Split => [&low[..], &part(1)?[..]].concat(),
                Manner::Widened => low.get(..count)?.to_vec(),
            };
            (lanes.len() == count && lanes.iter().all(|lane| lane.bits.width() == width))
                .then(|| Datum::new(ty, lanes))
        });
        Some(
            whole.unwrap_or_else(|| self.unknown_result(key(stand_in.old), Wire::FALSE, ty)).into(),
        )
    }

    /// The events that a user of this chain comes after.
    pub fn past_of(&self, value: Value) -> Past {
        let source = self.state.sources(value, self.side)[0].node;
        self.pasts.get(&source).cloned().flatten().unwrap_or_default()
    }

    /// Whether a rewrite made it, and not the builder.
    fn is_late(&self, id: NodeId) -> bool {
        self.last_built.is_some_and(|last| id > last)
    }

    fn add_event(&mut self, action: Action) {
        let (index, hides) = (self.events.len(), matches!(action, Action::Barrier { .. }));
        self.events.push(Event { node: self.at, past: self.past.clone(), action });
        if hides {
            self.past.hidden = self.past.ordered.clone();
        }
        self.past.ordered.insert(index);
        self.past.all.insert(index);
    }

    /// A variable for each lane. A type that is too large gets one that means nothing.
    fn variables(&mut self, id: NodeId, name: u64, ty: Vt, source: Source) -> Datum {
        let semantics = self.semantics;
        let mut lane = |index: usize, width: u32| {
            if source == Source::Unknown {
                self.shared.unknowns.insert(key((name, index)), id);
            }
            semantics.variable(key((name, index)), source, width)
        };
        semantics.make(ty, &mut lane).unwrap_or_else(|| Datum::scalar(Vt::Untyped, lane(0, 64)))
    }

    fn cut_node(&mut self, id: NodeId, node: &Node) {
        let is_understood =
            self.target.definition(node).is_some() && node.class() != NodeClass::Placeholder;
        for (result, ty) in (0..).zip(node.types()).filter(|(_, ty)| **ty != Vt::Chain) {
            let (name, source) =
                (key((id, result)), if is_understood { Source::Input } else { Source::Unknown });
            let mut value = self.variables(id, name, *ty, source);
            if self.window.cut_is_poisonous
                && !node.is(Op::Freeze)
                && !node.types().contains(&Vt::Chain)
            {
                let poison = |index: usize| {
                    self.semantics.variable(key((name, index, ())) ^ 1, Source::Input, 1)
                };
                value = Datum::new(
                    value.ty,
                    value
                        .iter()
                        .enumerate()
                        .map(|(index, it)| Lane { poison: poison(index), ..*it }),
                );
            }
            self.values.insert(Value::new(id, result), value.into());
        }
        if node.types().contains(&Vt::Chain) {
            self.add_event(Action::Barrier {
                kind: Barrier::Cut,
                signature: key(id),
                operands: Vec::new(),
            });
        }
    }

    fn open_node(&mut self, id: NodeId, node: &'a Node) -> Result<(), Unchecked> {
        let parts = self.parts(id, node)?;
        if node.operands().is_empty()
            && let Some(leaf) = self.leaf(id, node)
        {
            self.values.insert(Value::new(id, 0), leaf);
            return Ok(());
        }
        let (events, past) = (self.events.len(), self.past.clone());
        let results = match self.target.definition(node) {
            Some(Definition::Generic(op)) => self.generic(&parts, op),
            Some(Definition::Given(meaning)) => self.given(&parts, meaning),
            Some(Definition::Declared(forms)) => {
                let (semantics, llvm_version) = (self.semantics, self.target.facts.llvm_version);
                let mut operands =
                    node.operands().iter().filter_map(|it| self.state.node(it.node, self.side));
                let subject = Subject {
                    types: &parts.types,
                    operands: &parts.operands,
                    flags: node.flags(),
                    memory: node.memory(),
                    has_immediate: operands.any(|operand| operand.is(Op::TargetConstant)),
                    llvm_version,
                };
                let with_glue =
                    parts.glue.clone().map(|glue| [&parts.operands[..], &[glue]].concat());
                (with_glue.and_then(|operands| {
                    forms.apply(semantics, Subject { operands: &operands, ..subject }, self)
                }))
                .or_else(|| forms.apply(semantics, subject, self))
            }
            None => self.libcall(&parts).map(|result| smallvec![result]),
        };
        let fits = |results: &Results| {
            let rest = parts.types.get(results.len()..).unwrap_or(&[Vt::Chain]);
            rest.iter().all(|ty| *ty == Vt::Glue)
                && results.iter().zip(&parts.types).all(|(it, ty)| it.ty == *ty || *ty == Vt::Glue)
        };
        let results = results.filter(fits).unwrap_or_else(|| {
            self.events.truncate(events);
            self.past = past;
            self.opaque_node(&parts)
        });
        self.note_call(&parts);
        let numbers = (0..).zip(node.types()).filter(|(_, ty)| **ty != Vt::Chain);
        self.values.extend(
            numbers.zip(results).map(|((result, _), value)| (Value::new(id, result), value.into())),
        );
        Ok(())
    }

    /// Also gathers what comes before the node.
    fn parts(&mut self, id: NodeId, node: &'a Node) -> Result<Parts<'a>, Unchecked> {
        let types = node.types().iter().copied().filter(|ty| *ty != Vt::Chain).collect();
        let mut parts = Parts { id, node, operands: SmallVec::new(), glue: None, types };
        for operand in node.operands() {
            let producer = self.state.node(operand.node, self.side).ok_or(Unchecked::BrokenDag)?;
            let ty = producer.result_type(operand.result).filter(|_| !is_a_word(producer));
            let is_ordering = matches!(ty, Some(Vt::Chain | Vt::Glue));
            for source in self.state.sources(*operand, self.side) {
                let past = self
                    .pasts
                    .get(&source.node)
                    .and_then(Option::as_ref)
                    .ok_or(Unchecked::BrokenDag)?;
                self.past.join(past, is_ordering);
            }
            match self.value(*operand) {
                glue if ty == Some(Vt::Glue) => parts.glue = glue,
                _ if is_ordering => {}
                value => parts.operands.push(value.ok_or(Unchecked::BrokenDag)?),
            }
        }
        if let Some(Some(past)) =
            self.forced_before(id).and_then(|earlier| self.pasts.get(&earlier))
        {
            self.past.join(past, true);
        }
        Ok(parts)
    }

    fn generic(&mut self, parts: &Parts<'_>, op: Op) -> Option<Results> {
        let (semantics, none) = (self.semantics, Some(Results::new()));
        let datum = |position: usize| parts.operands.get(position)?.datum();
        match op {
            Op::EntryToken | Op::TokenFactor | Op::CallseqStart | Op::CallseqEnd => none,
            Op::MergeValues => {
                // A chain among its results is not that of its other operands, but none comes sooner.
                parts.operands.iter().map(|operand| operand.datum().cloned()).collect()
            }
            Op::LifetimeStart | Op::LifetimeEnd => {
                self.add_event(Action::Forget(datum(0)?[0].bits));
                none
            }
            Op::Freeze if !self.heeds_poison => {
                let frozen =
                    semantics.node(op, Flags::NONE, &parts.types, &parts.operands)?.pop()?;
                let lanes = frozen.iter().zip(datum(0)?.iter()).map(|(lane, given)| {
                    lane.with(semantics.doubt(Doubt::Guess, lane.bits, given.poison))
                });
                Some(smallvec![Datum::new(frozen.ty, lanes)])
            }
            Op::CopyFromReg => Some(smallvec![self.register_read(parts)?]),
            Op::CopyToReg => {
                let name =
                    key(self.state.node(parts.node.operands().get(1)?.node, self.side)?.details());
                self.add_event(Action::Copy { register: name, value: datum(1)?.clone() });
                none
            }
            Op::Load => self.load_node(parts),
            Op::Store => self.store_node(parts),
            Op::Br | Op::Brcond | Op::BrCc => {
                let condition = match (op, &parts.operands[..]) {
                    (Op::Br, _) => Wire::TRUE.into(),
                    (Op::BrCc, [condition, left, right, _]) => {
                        let operands = [left, right, condition].map(Operand::clone);
                        semantics.node(Op::Setcc, parts.node.flags(), &[Vt::I1], &operands)?[0][0]
                    }
                    _ => semantics.truth(datum(0)?[0], false),
                };
                self.branch(condition, parts.operands.last()?.datum()?[0]);
                none
            }
            Op::VectorShuffle => {
                let Payload::Shuffle(mask) = parts.node.payload() else { return None };
                Some(smallvec![semantics.shuffle(
                    *parts.types.first()?,
                    mask,
                    datum(0)?,
                    datum(1)?
                )?])
            }
            Op::AssertZext | Op::AssertSext if self.trusts_assertions => {
                let (value, &Operand::Type(narrow)) = (datum(0)?, parts.operands.get(1)?) else {
                    return None;
                };
                let extension = if op == Op::AssertSext { Op::SignExtend } else { Op::ZeroExtend };
                let low = semantics.resized(value, narrow.element(), extension)?;
                Some(smallvec![semantics.resized(&low, value.ty.element(), extension)?])
            }
            Op::AssertAlign => {
                let (value, &Payload::Alignment(alignment)) = (datum(0)?, parts.node.payload())
                else {
                    return None;
                };
                let strays = semantics.is_set(semantics.and(
                    value[0].bits,
                    semantics.constant(alignment.saturating_sub(1).into(), value.width()),
                ));
                semantics.trap(strays);
                Some(smallvec![Datum::scalar(
                    value.ty,
                    Lane { poison: semantics.or(value[0].poison, strays), ..value[0] }
                )])
            }
            Op::Addc | Op::Adde | Op::Subc | Op::Sube => {
                let operands = [&parts.operands[..], parts.glue.as_slice()].concat();
                semantics.node(op, Flags::NONE, &[*parts.types.first()?, Vt::I1], &operands)
            }
            // The bits above the lane are undefined, but a target that lowers a node to this one
            // knows how it will fill them.
            Op::ExtractVectorElt if self.state.is_made_by_lowering(parts.id) => {
                let (lane, ty) = (datum(0)?.width(), *parts.types.first()?);
                let whole = semantics.node(op, Flags::NONE, &[ty], &parts.operands)?.pop()?;
                Some(smallvec![whole.map(ty, |bits| match bits.width() - lane {
                    0 => bits,
                    more => semantics.concat(
                        semantics.extract(bits, 0, lane),
                        semantics.guess(semantics.extract(bits, lane, more)),
                    ),
                })])
            }
            _ if parts.node.types().contains(&Vt::Chain) => None,
            _ => semantics.node(op, parts.node.flags(), &parts.types, &parts.operands),
        }
    }

    /// The end of a call sequence shows that the node before it is a call.
    fn note_call(&mut self, parts: &Parts<'_>) {
        let ends_a_call = parts.node.is(Op::CallseqEnd)
            || (parts.node.class() == NodeClass::Machine && parts.types == [Vt::Glue].into());
        let Some((glue, _)) = self.glued_above(parts.node).next().filter(|_| ends_a_call) else {
            return;
        };
        let is_late = self.is_late(glue.node) && !self.target.facts.libcalls_are_regular;
        if let Some(Event {
            action: Action::Barrier { kind: kind @ Barrier::Unknown, .. }, ..
        }) = self.events.iter_mut().rfind(|event| event.node == glue.node).filter(|_| !is_late)
        {
            *kind = Barrier::Call;
        }
    }

    fn opaque_node(&mut self, parts: &Parts<'_>) -> Results {
        let (semantics, node) = (self.semantics, parts.node);
        let payload = Some(node.payload()).filter(|_| node.memory().is_none());
        let signature = key((node.opcode(), node.types(), payload));
        let mut digest = Wire::FALSE;
        for operand in parts.operands.iter().chain(&parts.glue) {
            let word = |name: u64| smallvec![semantics.constant(name.into(), 64)];
            let inputs: SmallVec<[Wire; 4]> = match operand {
                Operand::Condition(condition) => word(key(condition)),
                Operand::Type(ty) => word(key(ty)),
                _ => operand
                    .datum()
                    .into_iter()
                    .flat_map(|it| it.iter().map(|lane| lane.bits))
                    .collect(),
            };
            for input in inputs {
                let input = if semantics.is_undefined(input) { Wire::FALSE } else { input };
                digest = semantics.unknown(0, digest, input, 64);
            }
        }
        let is_chained = node.types().contains(&Vt::Chain) && !is_a_word(node);
        let name =
            if is_chained { key((signature, self.last_barriers(&self.past).0)) } else { signature };
        self.shared.unknowns.insert(name, parts.id);
        if is_a_word(node) {
            self.values.insert(
                Value::new(parts.id, 0),
                self.unknown_result(name, digest, Vt::Untyped).into(),
            );
        } else if !node.operands().is_empty() {
            self.opaque.push(parts.id);
        }
        if is_chained {
            let operands = parts.operands.iter().chain(&parts.glue).cloned().collect();
            self.add_event(Action::Barrier { kind: Barrier::Unknown, signature, operands });
        }
        // The glue of a node on the chain only keeps its place.
        let types =
            parts.types.iter().enumerate().filter(|(_, ty)| !is_chained || **ty != Vt::Glue);
        types
            .map(|(number, ty)| {
                self.unknown_result(
                    name,
                    semantics.unknown(0, digest, Wire::literal(number as i64, 32), 64),
                    *ty,
                )
            })
            .collect()
    }

    fn unknown_result(&self, name: u64, digest: Wire, ty: Vt) -> Datum {
        let lane = |index: usize, width: u32| {
            self.semantics.unknown(name, digest, Wire::literal(index as i64, 32), width)
        };
        self.semantics.make(ty, lane).unwrap_or_else(|| Datum::scalar(Vt::Untyped, lane(0, 64)))
    }
}

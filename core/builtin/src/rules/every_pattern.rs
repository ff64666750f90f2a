//! Fires every pattern of every machine on DAGs built from the pattern itself, and has the
//! miscompile check compare the instructions' declared meaning with the nodes they replace.

use std::sync::Arc;

use dagscope_analysis::findings;
use dagscope_trace::isd::{CondCode, Flags, Op, Vt};
use dagscope_trace::{DagStage, Engine, Monitor, NodeId, Source, Trace, Value};
use fastrand::Rng;

use super::expression::{Expression, TypeName};
use super::item::Keyword;
use super::pattern::{Check, Leaf};
use super::rule::{Rule, RuleKind};
use crate::dag::{Dag, Memory, Operands, Payload, Printer, Register, Types};
use crate::load::{LoadedTarget, load};
use crate::target::{Definition, Operation, Role, Target};
use crate::tests::TARGETS;
use crate::{BuiltinOptions, calls, select};

const TRIES: usize = 400;
/// A pattern with a constant or a condition to choose is fired this often.
const FIRINGS: usize = 6;

const INTEGER_CONDITIONS: [CondCode; 10] = {
    use CondCode::*;
    [Eq, Ne, Lt, Le, Gt, Ge, Ult, Ule, Ugt, Uge]
};
const FLOAT_CONDITIONS: [CondCode; 6] = {
    use CondCode::*;
    [Oeq, Olt, Oge, Uo, Une, Ule]
};

#[test]
fn every_pattern_fires_and_keeps_the_meaning() {
    let mut faults = Vec::new();
    for name in TARGETS {
        let options = BuiltinOptions { target: Some(name.into()), ..Default::default() };
        let loaded = load(&options, None).unwrap();
        let patterns = loaded.rules.all.iter().filter(|rule| rule.kind == RuleKind::Pattern);
        let faulty = patterns.filter_map(|rule| Some((rule, try_out(&loaded, rule).err()?)));
        faults.extend(faulty.map(|(rule, fault)| format!("{name} {}: {fault}", rule.name)));
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

fn try_out(loaded: &LoadedTarget, rule: &Rule) -> Result<(), String> {
    let mut random = Rng::with_seed(7);
    let fired = (0..TRIES).filter_map(|_| fire(loaded, rule, &mut random));
    let has_choices = rule
        .pattern
        .checks
        .iter()
        .any(|(_, check)| matches!(check, Check::Leaf(Leaf::Integer) | Check::Address(_)))
        || rule.pattern.slots.contains(&super::Kind::Condition);
    let traces: Vec<(Trace, usize)> = fired.take(if has_choices { FIRINGS } else { 1 }).collect();
    if let Some(finding) = traces.iter().find_map(|(trace, _)| trace.findings.first()) {
        return Err(finding.message.clone());
    }
    let operations = rule.results.iter().flat_map(Expression::operations);
    let mut definitions = operations.filter_map(|operation| loaded.target.definition(operation.op));
    let leaves_the_block = definitions.any(Definition::leaves_the_function);
    match traces.iter().any(|(trace, step)| leaves_the_block || trace.checks.has_passed(0, *step)) {
        true => Ok(()),
        false if traces.is_empty() => Err("never fires".to_owned()),
        false => Err("fires, but cannot be checked".to_owned()),
    }
}

/// The analysed trace of one DAG, and the step in which `rule` fired, if it did.
fn fire(loaded: &LoadedTarget, rule: &Rule, random: &mut Rng) -> Option<(Trace, usize)> {
    let LoadedTarget { target, rules } = loaded;
    let dag = Dag::new("f".into(), "entry".into(), Printer::new(target.vocabulary()));
    let slots = vec![Dag::ENTRY; rule.pattern.slots.len()];
    let mut builder = Builder { dag, target, rule, random, slots, registers: 0 };
    let root = builder.value(0, Role::Free, None).node;
    builder.observe(root);
    let mut dag = builder.dag;
    dag.remove_dead_nodes();
    dag.step("build", "", None);
    dag.end_stage();
    dag.begin_stage(DagStage::Select);
    select::run(&mut dag, target, rules, &Monitor::default()).ok()?;
    dag.end_stage();
    let recording = dag.finish().0;
    let step = recording
        .steps()
        .position(|step| step.cause.name == rule.name && step.subject == Some(root))?;
    let mut trace = Trace::new(Source::new(Engine::Builtin, ""));
    trace.source.facts = target.facts();
    trace.recordings.push(Arc::new(recording));
    findings::analyse(&mut trace, Default::default(), &Monitor::default()).unwrap();
    Some((trace, step))
}

struct Builder<'a> {
    dag: Dag,
    target: &'a Target,
    rule: &'a Rule,
    random: &'a mut Rng,
    slots: Vec<Value>,
    registers: u32,
}

impl Builder<'_> {
    fn register(&mut self) -> Register {
        self.registers += 1;
        Register::Virtual(self.registers)
    }

    fn input(&mut self, ty: Vt) -> Value {
        let register = self.register();
        calls::copy_from(&mut self.dag, Dag::ENTRY, register, ty)
    }

    /// A number at or next to a power of two, or a multiple of a word, of either sign.
    fn constant(&mut self, ty: Vt) -> Value {
        let power = 1u128 << self.random.u32(0..=ty.bits().min(17));
        let bits = self.random.choice([
            power,
            power - 1,
            power + 1,
            0,
            4 * (power % 13),
            power * 0x1_0000,
            0x1234_5abc,
        ]);
        let bits = bits.unwrap_or(0);
        self.dag.constant(if self.random.u8(..4) == 0 { bits.wrapping_neg() } else { bits }, ty)
    }

    fn value(&mut self, slot: usize, role: Role, hint: Option<Vt>) -> Value {
        let rule = self.rule;
        let checks = || rule.pattern.checks.iter().filter(|own| own.0 == slot).map(|own| &own.1);
        let stated = checks().find_map(|check| match check {
            Check::Type(TypeName::Fixed(ty)) => Some(*ty),
            Check::Type(TypeName::Like(other)) => Some(self.dag.ty(self.slots[*other])),
            _ => None,
        });
        let any = *self.random.choice(&self.target.legal_types).unwrap();
        let (ty, pointer) = (stated.or(hint).unwrap_or(any), self.target.pointer);
        let value = match checks().find(|check| !matches!(check, Check::Type(_))) {
            Some(Check::Node { operation, is_chained, operands }) => {
                self.node(*operation, *is_chained, operands.start, stated.or(hint), any)
            }
            Some(Check::Address(base)) => {
                let operands =
                    [self.value(*base, Role::Pointer, Some(pointer)), self.constant(pointer)];
                self.dag.get(Op::Add, pointer, &operands)
            }
            Some(Check::Leaf(Leaf::Symbol)) => {
                let global = Payload::Global { index: 0, name: "g".into() };
                self.dag.leaf(Op::GlobalAddress, pointer, global)
            }
            Some(Check::Leaf(Leaf::Frame)) => self.dag.frame_index(0),
            Some(Check::Leaf(_)) => self.constant(ty),
            Some(Check::Same(other)) => self.slots[*other],
            Some(Check::Literal(Expression::Integer(number))) => {
                self.dag.constant(*number as u128, ty)
            }
            Some(Check::Literal(Expression::Keyword(Keyword::Condition(cc)))) => {
                self.dag.condition(*cc)
            }
            Some(Check::Literal(Expression::Keyword(Keyword::Type(ty)))) => {
                self.dag.value_type(*ty)
            }
            _ => self.anything(role, ty),
        };
        self.slots[slot] = value;
        value
    }

    fn anything(&mut self, role: Role, ty: Vt) -> Value {
        match role {
            Role::Condition => {
                let conditions =
                    if ty.is_float() { &FLOAT_CONDITIONS[..] } else { &INTEGER_CONDITIONS };
                self.dag.condition(*self.random.choice(conditions).unwrap())
            }
            Role::Block => self.dag.leaf(
                Op::BasicBlock,
                Vt::Chain,
                Payload::Block { number: 1, name: "".into() },
            ),
            Role::Boolean | Role::Amount => {
                let input = self.input(ty);
                self.dag.with_constant(Op::And, input, if role == Role::Boolean { 1u8 } else { 7 })
            }
            _ => self.input(ty),
        }
    }

    /// A shift has the type that the pattern gives its first operand, which is in this slot.
    fn type_of_shifted(&self, op: Op, slot: usize) -> Option<Vt> {
        let is_shift = matches!(op, Op::Shl | Op::Srl | Op::Sra);
        self.rule.pattern.checks.iter().find_map(|check| match check {
            (own, Check::Type(TypeName::Fixed(ty))) if is_shift && *own == slot => Some(*ty),
            _ => None,
        })
    }

    /// The first target node of which this holds.
    fn target_node(&self, is_it: impl Fn(&Definition) -> bool) -> Op {
        Op::Target(self.target.nodes.iter().position(is_it).unwrap() as u16)
    }

    /// Glue for `user`: a carry for a sum of type `ty`, or else the flags of a compare.
    fn flags(&mut self, user: Op, ty: Vt) -> Value {
        let (op, types, ty): (Op, Types, Vt) = match user {
            Op::Adde => (Op::Addc, [ty, Vt::Glue].into(), ty),
            Op::Sube => (Op::Subc, [ty, Vt::Glue].into(), ty),
            _ => (
                self.target_node(Definition::sets_flags),
                [Vt::Glue][..].into(),
                self.target.pointer,
            ),
        };
        let operands = [self.input(ty), self.input(ty)];
        Value::new(self.dag.node(op, &types, &operands), types.len() as u32 - 1)
    }

    fn node(
        &mut self,
        operation: Operation,
        is_chained: bool,
        first: usize,
        stated: Option<Vt>,
        any: Vt,
    ) -> Value {
        let (target, op) = (self.target, operation.op);
        let boolean = target.setcc_type(target.pointer);
        let stated = stated.or_else(|| self.type_of_shifted(op, first));
        let ty = stated.unwrap_or(if op == Op::Setcc { boolean } else { any });
        let mut operands: Operands = is_chained.then_some(Dag::ENTRY).into_iter().collect();
        let mut compared = None;
        for (slot, role) in (first..).zip(operation.roles(target).unwrap()) {
            let hint = match role {
                Role::Same => Some(ty),
                Role::Amount => Some(target.shift_type(ty)),
                Role::Boolean => Some(boolean),
                Role::Pointer => Some(target.pointer),
                Role::Condition => compared.or(Some(target.pointer)),
                _ => compared,
            };
            let operand =
                if role == Role::Glue { self.flags(op, ty) } else { self.value(slot, role, hint) };
            if matches!(role, Role::Peer | Role::Free) {
                compared = Some(self.dag.ty(operand));
            }
            operands.push(operand);
        }
        let definition = target.definition(op);
        let has_value = definition
            .map_or(!is_chained || op == Op::Load, |own| own.value_places().next().is_some());
        let has_glue = definition
            .map_or(matches!(op, Op::Addc | Op::Adde | Op::Subc | Op::Sube), |own| {
                own.sets_flags() || own.is_call()
            });
        let results = [
            (has_value, ty),
            (operation.indexing.is_some(), target.pointer),
            (is_chained, Vt::Chain),
            (has_glue, Vt::Glue),
        ];
        let types: Types = results.into_iter().filter(|own| own.0).map(|own| own.1).collect();
        let mut payload = Payload::None;
        if operation.is_access() {
            let stored = operation.memory.or(compared).unwrap_or(ty);
            payload = Payload::Memory(Memory {
                extension: operation.extension.unwrap_or_default(),
                indexing: operation.indexing,
                is_store: op == Op::Store,
                ..Memory::new(stored, stored.bytes(), "")
            });
            operands.extend(operation.indexing.is_none().then(|| self.dag.undef(target.pointer)));
        }
        Value::new(self.dag.node_with(op, &types, &operands, payload, Flags::NONE), 0)
    }

    /// Makes every result of a node leave the block.
    fn observe(&mut self, id: NodeId) {
        let mut chain = self.dag.result_of_type(id, Vt::Chain).unwrap_or(Dag::ENTRY);
        for result in self.dag.results(id) {
            let value = match self.dag.ty(result) {
                Vt::Glue if chain.node != id => self.read_flags(result),
                ty if ty.is_data() => result,
                _ => continue,
            };
            let register = self.register();
            let register = self.dag.register(register, self.dag.ty(value));
            chain = Value::new(
                self.dag.node(Op::CopyToReg, &[Vt::Chain], &[chain, register, value]),
                0,
            );
        }
        self.dag.set_root(chain);
    }

    fn read_flags(&mut self, glue: Value) -> Value {
        let ty = self.target.pointer;
        let mut operands: Operands = [self.input(ty), self.input(ty)][..].into();
        let (op, types): (Op, Types) = match self.dag[glue].op {
            Op::Addc | Op::Adde => (Op::Adde, [ty, Vt::Glue].into()),
            Op::Subc | Op::Sube => (Op::Sube, [ty, Vt::Glue].into()),
            _ => {
                let compared = self.dag.ty(self.dag[glue].operands[0]);
                operands.push(self.anything(Role::Condition, compared));
                (self.target_node(|own| own.reads_flags() && !own.is_chained), [ty][..].into())
            }
        };
        operands.push(glue);
        Value::new(self.dag.node(op, &types, &operands), 0)
    }
}

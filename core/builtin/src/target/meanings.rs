//! Retells the declarations of nodes and instructions in generic opcodes, for the trace.
//!
//! Analysis can then judge custom lowering and selection without knowing the target. The terms
//! compute what `execute` does. A declaration that cannot be retold is left out, and so unchecked.

use dagscope_semantics::eval::from_f64;
use dagscope_trace::isd::{CondCode, Op, Vt};
use dagscope_trace::{Meaning, Term, Text};

use super::{Definition, Effect, ParameterKind, Place, Standard, Target};
use crate::dag::Extension;
use crate::rules::{Expression, Keyword, NodeExpression, Role, TypeName, flag_bits};

/// The type that the flags are held in.
const FLAGS: Vt = Vt::I8;
/// A trace file with deeper terms could not be read again.
const MAX_DEPTH: usize = 32;
/// `compare` and `holds` repeat their arguments, so they grow fast when nested.
const MAX_FLAG_CALLS: usize = 2;

impl Target {
    pub(super) fn retell(&self) -> Vec<Meaning> {
        let declared = self.nodes.iter().chain(&self.instructions[Standard::COUNT..]);
        let retold =
            declared.filter_map(|definition| Teller { target: self, definition }.meaning());
        let is_shallow = |meaning: &Meaning| {
            let stored = meaning.store.iter().flat_map(|(address, value)| [address, value]);
            let tested = meaning.branch.iter().map(|(condition, _)| condition);
            let mut terms = meaning.results.iter().chain(&meaning.glue).chain(stored).chain(tested);
            terms.all(|term| fits(term, MAX_DEPTH))
        };
        self.standard_meanings().chain(retold).filter(is_shallow).collect()
    }

    fn standard_meanings(&self) -> impl Iterator<Item = Meaning> {
        let wide = |operand, filling| resized(Term::Operand(operand), Vt::I64, filling);
        // The operand holds the number of a subregister index; this is the bit where it begins.
        let offset = |operand| {
            let known = (0..)
                .zip(&self.registers.subregisters)
                .filter(|(_, known)| known.1 > 0)
                .take(MAX_DEPTH);
            known.fold(constant(0, Vt::I64), |rest, (index, (_, bit))| {
                let is_it = setcc(Term::Operand(operand), constant(index, Vt::I32), CondCode::Eq);
                node(Op::Select, Vt::I64, [is_it, constant((*bit).into(), Vt::I64), rest])
            })
        };
        let placed = |part: Term| node(Op::Shl, Vt::I64, [part, offset(2)]);
        let field = placed(resized(Term::Ones(1), Vt::I64, Op::ZeroExtend));
        let outside = node(Op::Xor, Vt::I64, [field, constant(u128::MAX, Vt::I64)]);
        let kept = node(Op::And, Vt::I64, [wide(0, Op::AnyExtend), outside]);
        let part = || placed(wide(1, Op::ZeroExtend));
        let results = [
            (Standard::Copy, vec![Term::Operand(0)]),
            (Standard::CopyToRegclass, vec![Term::Operand(0)]),
            (Standard::ImplicitDef, vec![Term::Undefined(name(Vt::I64))]),
            (
                Standard::ExtractSubreg,
                vec![node(Op::Srl, Vt::I64, [wide(0, Op::ZeroExtend), offset(1)])],
            ),
            (Standard::InsertSubreg, vec![node(Op::Or, Vt::I64, [kept, part()])]),
            (Standard::SubregToReg, vec![part()]),
            (Standard::CallStackDown, Vec::new()),
            (Standard::CallStackUp, Vec::new()),
        ];
        results.into_iter().map(|(standard, results)| Meaning {
            opcode: self.opcode_name(standard.op()).into(),
            results,
            ..Meaning::default()
        })
    }
}

/// What is known of a term's type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Typing {
    Known(Vt),
    /// A signed number, held in an `i128`, that takes the type of what it meets.
    Plain,
    /// An operand of a target node, which has whatever type the DAG gave it.
    Open,
}

type Typed = (Term, Typing);

struct Teller<'a> {
    target: &'a Target,
    definition: &'a Definition,
}

impl Teller<'_> {
    fn meaning(&self) -> Option<Meaning> {
        let mut meaning = Meaning { opcode: self.definition.name.clone(), ..Meaning::default() };
        for output in &self.definition.outputs {
            let ty = match output.place {
                Place::Class(class) => self.target.registers.classes[usize::from(class)].types[0],
                Place::Type(ty) => ty,
                Place::Flags => {
                    meaning.glue = Some(self.typed(&output.value, FLAGS)?);
                    continue;
                }
                Place::Like(_) | Place::Any => {
                    meaning.results.push(self.term(&output.value, None)?.0);
                    continue;
                }
            };
            meaning.results.push(self.typed(&output.value, ty)?);
        }
        match &self.definition.effect {
            None => {}
            Some(Effect::Store { memory, value, address }) => {
                let value = match (self.term(value, *memory)?, *memory) {
                    ((value, _), Some(ty)) if ty.is_float() => node(Op::FpRound, ty, [value]),
                    ((value, Typing::Plain), None) => {
                        resized(value, self.target.pointer, Op::SignExtend)
                    }
                    ((value, _), None) => value,
                    (value, Some(ty)) => converted(value, ty),
                };
                meaning.store = Some((self.typed(address, self.target.pointer)?, value));
            }
            Some(Effect::Branch { condition, to }) => {
                let always = Some(constant(1, Vt::I1));
                meaning.branch =
                    Some((condition.as_ref().map_or(always, |own| self.typed(own, Vt::I1))?, *to));
            }
            Some(Effect::Call | Effect::Return | Effect::Trap) => return None,
        }
        Some(meaning)
    }

    fn typed(&self, expression: &Expression, ty: Vt) -> Option<Term> {
        Some(converted(self.term(expression, Some(ty))?, ty))
    }

    fn term(&self, expression: &Expression, hint: Option<Vt>) -> Option<Typed> {
        Some(match expression {
            Expression::Slot(slot) => self.operand(*slot),
            Expression::Integer(number) => (constant(*number as u128, Vt::I128), Typing::Plain),
            Expression::Float(number) => {
                let ty = hint.filter(|ty| ty.is_float()).unwrap_or(Vt::F64);
                (constant(from_f64(*number, ty), ty), Typing::Known(ty))
            }
            Expression::Undef => (Term::Undefined(name(Vt::I128)), Typing::Plain),
            Expression::Keyword(Keyword::Condition(condition)) => (word(*condition), Typing::Open),
            Expression::Keyword(Keyword::Type(ty)) => (Term::Word(name(*ty)), Typing::Open),
            Expression::Call(function, arguments) => {
                let repeats = |part: &&Expression| matches!(part, Expression::Call(own, _) if matches!(own.name, "compare" | "holds"));
                if expression.parts().filter(repeats).count() > MAX_FLAG_CALLS {
                    return None;
                }
                let arguments = arguments.iter().map(|argument| self.term(argument, None));
                call(function.name, arguments.collect::<Option<_>>()?)?
            }
            Expression::Node(own) => self.node(own, hint)?,
            _ => return None,
        })
    }

    fn operand(&self, slot: usize) -> Typed {
        let operand = Term::Operand(slot);
        let plain = |term, filling| (resized(term, Vt::I128, filling), Typing::Plain);
        match self.definition.parameters[slot] {
            ParameterKind::Register(_, ty) => {
                (resized(operand, ty, Op::AnyExtend), Typing::Known(ty))
            }
            ParameterKind::Immediate(None) => plain(operand, Op::SignExtend),
            ParameterKind::Immediate(Some(field)) => plain(
                resized(operand, Vt::Int(field.bits), Op::SignExtend),
                if field.is_signed { Op::SignExtend } else { Op::ZeroExtend },
            ),
            ParameterKind::Flags => plain(Term::Glue(name(FLAGS)), Op::ZeroExtend),
            _ => (operand, Typing::Open),
        }
    }

    fn node(&self, own: &NodeExpression, hint: Option<Vt>) -> Option<Typed> {
        let named = match own.ty {
            Some(TypeName::Fixed(ty)) => Some(Typing::Known(ty)),
            Some(TypeName::Like(slot)) => Some(self.operand(slot).1),
            None => None,
        };
        let known = |typing: Option<Typing>| {
            if let Some(Typing::Known(ty)) = typing { Some(ty) } else { None }
        };
        if own.operation.op == Op::Load {
            let ty = known(named).or(hint).unwrap_or(self.target.pointer);
            let address = Box::new(self.typed(&own.operands[0].1, self.target.pointer)?);
            let loaded = Term::Load(name(own.operation.memory.unwrap_or(ty)), address);
            let filling = own
                .operation
                .extension
                .map(|how| if ty.is_float() { Op::FpExtend } else { how.op() });
            return Some((
                resized(loaded, ty, filling.unwrap_or(Extension::Any.op())),
                Typing::Known(ty),
            ));
        }
        let (mut same, mut peer, mut terms) = (named, None, Vec::new());
        for (role, operand) in &own.operands {
            let term = self.term(
                operand,
                if *role == Role::Same { known(same).or(hint) } else { known(peer) },
            )?;
            let typing = Some(term.1).filter(|typing| *typing != Typing::Plain);
            match role {
                Role::Same => same = same.or(typing),
                Role::Peer => peer = peer.or(typing),
                _ => {}
            }
            terms.push(term);
        }
        let typing = same.unwrap_or(Typing::Known(hint.unwrap_or(Vt::I128)));
        let operands =
            own.operands.iter().zip(terms).map(|((role, _), term)| match (role, typing, peer) {
                (Role::Same, Typing::Known(ty), _) | (Role::Peer, _, Some(Typing::Known(ty))) => {
                    Some(converted(term, ty))
                }
                (Role::Same | Role::Peer, ..) if term.1 == Typing::Plain => None,
                (Role::Boolean, ..) => Some(converted(term, Vt::I1)),
                _ => Some(term.0),
            });
        let operands = operands.collect::<Option<_>>()?;
        // An empty name stands for the type of the node being explained.
        let ty = known(Some(typing)).map_or_else(Text::default, name);
        Some((
            Term::Node { opcode: own.operation.op.name().into(), ty, result: 0, operands },
            typing,
        ))
    }
}

fn call(function: &str, arguments: Vec<Typed>) -> Option<Typed> {
    let is_shift = matches!(function, "shl" | "srl" | "sra");
    let deciding = arguments.iter().take(if is_shift { 1 } else { 2 });
    let typing = deciding.map(|(_, typing)| *typing).find(|typing| *typing != Typing::Plain);
    let (ty, typing) = match typing {
        Some(Typing::Known(ty)) => (Some(ty), Typing::Known(ty)),
        None => (Some(Vt::I128), Typing::Plain),
        Some(open) => (None, open),
    };
    let alike = |index: usize| match (arguments[index].clone(), ty) {
        (term, Some(ty)) => Some(converted(term, ty)),
        ((term, typing), None) => (typing == Typing::Open).then_some(term),
    };
    let plain = |term| (resized(term, Vt::I128, Op::ZeroExtend), Typing::Plain);
    let integer = ty.filter(|ty| ty.is_int());
    Some(match function {
        "add" | "sub" | "mul" | "and" | "or" | "xor" | "shl" | "srl" | "sra" => {
            (node(Op::parse(function)?, integer?, [alike(0)?, alike(1)?]), typing)
        }
        "not" => (node(Op::Xor, integer?, [alike(0)?, constant(u128::MAX, integer?)]), typing),
        "neg" => (node(Op::Sub, integer?, [constant(0, integer?), alike(0)?]), typing),
        "mask" => {
            let one = || constant(1, Vt::I128);
            let power = node(Op::Shl, Vt::I128, [one(), converted(arguments[0].clone(), Vt::I128)]);
            (node(Op::Sub, Vt::I128, [power, one()]), Typing::Plain)
        }
        "eq" => plain(setcc(alike(0)?, alike(1)?, CondCode::Eq)),
        "ne" => plain(setcc(alike(0)?, alike(1)?, CondCode::Ne)),
        "compare" => plain(compare(&alike(0)?, &alike(1)?)),
        "holds" => plain(holds(&arguments[0].0, &converted(arguments[1].clone(), FLAGS))),
        "carry" | "borrow" => {
            let opcode = if function == "carry" { Op::Adde } else { Op::Sube }.name().into();
            let operands = vec![alike(0)?, alike(1)?, converted(arguments[2].clone(), Vt::I1)];
            plain(Term::Node { opcode, ty: name(integer?), result: 1, operands })
        }
        _ => return None,
    })
}

fn compare(x: &Term, y: &Term) -> Term {
    flag_bits::TESTS.into_iter().fold(constant(0, FLAGS), |rest, (bit, condition)| {
        let test = setcc(x.clone(), y.clone(), condition);
        node(
            Op::Or,
            FLAGS,
            [rest, node(Op::Select, FLAGS, [test, constant(bit, FLAGS), constant(0, FLAGS)])],
        )
    })
}

/// Tests the condition, which may be an operand, on two stand-ins that compare as the flags say.
fn holds(condition: &Term, flags: &Term) -> Term {
    let is_set = |bit| {
        setcc(
            node(Op::And, FLAGS, [flags.clone(), constant(bit, FLAGS)]),
            constant(0, FLAGS),
            CondCode::Ne,
        )
    };
    let choose = |bit, ty, yes, no| node(Op::Select, ty, [is_set(bit), yes, no]);
    let either = |bit, yes, no| choose(bit, FLAGS, constant(yes, FLAGS), constant(no, FLAGS));
    let (below, less) = (flag_bits::BELOW, flag_bits::LESS);
    // 0x80 is negative, so it is below 0x40 when signed and above it when unsigned.
    let first = choose(less, FLAGS, either(below, 0, 0x80), either(flag_bits::EQUAL, 0x40, 0x41));
    let second = choose(less, FLAGS, constant(0x40, FLAGS), either(below, 0x80, 0x40));
    let nan = || constant(from_f64(f64::NAN, Vt::F32), Vt::F32);
    let test = |x, y| node(Op::Setcc, Vt::I1, [x, y, condition.clone()]);
    choose(flag_bits::UNORDERED, Vt::I1, test(nan(), nan()), test(first, second))
}

fn fits(term: &Term, depth: usize) -> bool {
    match term {
        _ if depth == 0 => false,
        Term::Load(_, term) | Term::Resized { term, .. } => fits(term, depth - 1),
        Term::Node { operands, .. } => operands.iter().all(|term| fits(term, depth - 1)),
        _ => true,
    }
}

fn name(ty: Vt) -> Text {
    ty.to_string().into()
}

fn word(condition: CondCode) -> Term {
    Term::Word(condition.name().into())
}

fn constant(bits: u128, ty: Vt) -> Term {
    Term::Constant(bits & ty.mask(), name(ty))
}

fn node<const N: usize>(op: Op, ty: Vt, operands: [Term; N]) -> Term {
    Term::Node { opcode: op.name().into(), ty: name(ty), result: 0, operands: operands.into() }
}

fn setcc(x: Term, y: Term, condition: CondCode) -> Term {
    node(Op::Setcc, Vt::I1, [x, y, word(condition)])
}

fn resized(term: Term, ty: Vt, filling: Op) -> Term {
    match term {
        Term::Constant(bits, from) if *from == *name(Vt::I128) => constant(bits, ty),
        term => {
            Term::Resized { ty: name(ty), extension: filling.name().into(), term: Box::new(term) }
        }
    }
}

fn converted((term, typing): Typed, ty: Vt) -> Term {
    if typing == Typing::Known(ty) { term } else { resized(term, ty, Op::ZeroExtend) }
}

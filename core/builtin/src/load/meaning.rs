//! Compiles what a node or an instruction is declared to compute into typed terms.
//!
//! `dagscope run` executes these terms, and the trace carries them to the check for miscompiles.

use dagscope_semantics::eval::from_f64;
use dagscope_trace::isd::{CondCode, Op, Vt};
use dagscope_trace::{Meaning, Term, Word};

use crate::rules::{Expression, Function, Keyword, Kind, NodeExpression, TypeName};
use crate::target::{Definition, ParameterKind, Place, Role, Standard, Target};

/// Holds a plain number, and so the flags too.
const PLAIN: Vt = Vt::I128;
/// A trace file with deeper terms could not be read again.
const MAX_STORED_DEPTH: usize = 32;

/// One thing that a declaration computes.
pub(super) enum Output {
    Value(Place, Expression),
    /// `memory` is the type in memory, if that is narrower than the value.
    Store {
        memory: Option<Vt>,
        value: Expression,
        address: Expression,
    },
    /// `to` is the number of the operand that holds the block.
    Branch {
        condition: Expression,
        to: usize,
    },
}

/// `None` if it needs the type of a node's bare operand, which only a DAG can tell.
pub(super) fn compile<'a>(
    target: &Target,
    definition: &Definition,
    outputs: impl Iterator<Item = &'a Output>,
) -> Option<Meaning> {
    let compiler = Compiler { parameters: &definition.parameters, pointer: target.pointer };
    let mut meaning = Meaning { opcode: definition.name.clone(), ..Meaning::default() };
    for output in outputs {
        match output {
            Output::Value(Place::Class(class), value) => {
                let ty = target.registers.classes[usize::from(*class)].types[0];
                meaning.results.push(compiler.typed(value, ty)?);
            }
            Output::Value(Place::Type(ty), value) => {
                meaning.results.push(compiler.typed(value, *ty)?)
            }
            Output::Value(Place::Flags, value) => {
                meaning.glue = Some(compiler.term(value, None)?.0)
            }
            Output::Value(_, value) => meaning.results.push(compiler.term(value, None)?.0),
            Output::Store { memory, value, address } => {
                let address = compiler.typed(address, target.pointer)?;
                meaning.store = Some((address, compiler.stored(value, *memory)?));
            }
            Output::Branch { condition, to } => {
                meaning.branch = Some((compiler.typed(condition, Vt::I1)?, *to));
            }
        }
    }
    Some(meaning)
}

/// Gives the instructions that every target has their meanings, once its subregisters are known.
pub(super) fn define_standard(target: &mut Target) {
    let numbered = (0..).zip(&target.registers.subregisters);
    let offsets: Vec<(u128, u32)> =
        numbered.map(|(index, (_, bit))| (index, *bit)).filter(|(_, bit)| *bit > 0).collect();
    for (index, definition) in (0..).zip(&mut target.instructions) {
        let Some(standard) = Standard::of(Op::Machine(index)) else { break };
        let results = standard_result(standard, &offsets).into_iter().collect();
        definition.meaning =
            Some(Meaning { opcode: definition.name.clone(), results, ..Meaning::default() });
    }
}

fn standard_result(standard: Standard, offsets: &[(u128, u32)]) -> Option<Term> {
    let wide = |term, extension| resized(term, Vt::I64, extension);
    let placed = |part| node(Op::Shl, Vt::I64, [wide(part, Op::ZeroExtend), look_up(2, offsets)]);
    Some(match standard {
        Standard::Copy | Standard::CopyToRegclass => Term::Operand(0),
        Standard::ImplicitDef => Term::Undefined(Vt::I64),
        Standard::ExtractSubreg => {
            node(Op::Srl, Vt::I64, [wide(Term::Operand(0), Op::ZeroExtend), look_up(1, offsets)])
        }
        Standard::InsertSubreg => {
            let outside =
                node(Op::Xor, Vt::I64, [placed(Term::Ones(1)), constant(u128::MAX, Vt::I64)]);
            let kept = node(Op::And, Vt::I64, [wide(Term::Operand(0), Op::AnyExtend), outside]);
            node(Op::Or, Vt::I64, [kept, placed(Term::Operand(1))])
        }
        Standard::SubregToReg => placed(Term::Operand(1)),
        Standard::CallStackDown | Standard::CallStackUp => return None,
    })
}

/// What `table` pairs with the value of an operand, or else 0. Halving keeps the term shallow.
fn look_up(operand: usize, table: &[(u128, u32)]) -> Term {
    let zero = constant(0, Vt::I64);
    match *table {
        [] => zero,
        [(key, value)] => {
            let index = resized(Term::Operand(operand), Vt::I32, Op::ZeroExtend);
            let is_it = setcc(index, constant(key, Vt::I32), CondCode::Eq);
            node(Op::Select, Vt::I64, [is_it, constant(value.into(), Vt::I64), zero])
        }
        _ => {
            let (low, high) = table.split_at(table.len() / 2);
            node(Op::Or, Vt::I64, [look_up(operand, low), look_up(operand, high)])
        }
    }
}

/// The meanings that analysis can use and that a trace file can hold.
pub(super) fn for_trace(target: &Target) -> impl Iterator<Item = Meaning> {
    let definitions = target.nodes.iter().chain(&target.instructions);
    let whole = definitions.filter(|definition| !definition.leaves_the_function());
    whole.filter_map(|definition| definition.meaning.clone()).filter(|meaning| {
        let stored = meaning.store.iter().flat_map(|(address, value)| [address, value]);
        let tested = meaning.branch.iter().map(|(condition, _)| condition);
        let mut terms = meaning.results.iter().chain(&meaning.glue).chain(stored).chain(tested);
        terms.all(|term| suits_a_trace(term, MAX_STORED_DEPTH))
    })
}

fn suits_a_trace(term: &Term, depth: usize) -> bool {
    let parts: &[Term] = match term {
        Term::Call { .. } => return false,
        Term::Load(_, term) | Term::Resized { term, .. } => std::slice::from_ref(term),
        Term::Node { operands, .. } => operands,
        Term::Shift(_, pair) | Term::Compare(pair) | Term::Holds(pair) => &pair[..],
        _ => &[],
    };
    depth > 0 && parts.iter().all(|part| suits_a_trace(part, depth - 1))
}

/// What is known of a term's type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Typing {
    Known(Vt),
    /// A signed number that takes the type of what it meets.
    Plain,
    /// A condition, or an operand of a target node, which has whatever type the DAG gave it.
    Open,
}

impl Typing {
    fn known(self) -> Option<Vt> {
        if let Self::Known(ty) = self { Some(ty) } else { None }
    }

    /// The type that the term has as it is computed.
    fn held_in(self) -> Option<Vt> {
        if self == Self::Plain { Some(PLAIN) } else { self.known() }
    }

    /// The typing that two terms share.
    fn or(self, other: Self) -> Self {
        if self == Self::Plain { other } else { self }
    }
}

type Typed = (Term, Typing);

/// Gives types to the expressions of one declaration.
struct Compiler<'a> {
    parameters: &'a [ParameterKind],
    pointer: Vt,
}

impl Compiler<'_> {
    fn typed(&self, expression: &Expression, ty: Vt) -> Option<Term> {
        Some(converted(self.term(expression, Some(ty))?, ty))
    }

    fn stored(&self, value: &Expression, memory: Option<Vt>) -> Option<Term> {
        let (value, typing) = self.term(value, memory)?;
        Some(match memory {
            Some(ty) if ty.is_float() && typing != Typing::Known(ty) => {
                node(Op::FpRound, ty, [value])
            }
            Some(ty) => converted((value, typing), ty),
            None if typing == Typing::Plain => converted((value, typing), self.pointer),
            None => value,
        })
    }

    /// `hint` is the type for a node that has none of its own.
    fn term(&self, expression: &Expression, hint: Option<Vt>) -> Option<Typed> {
        Some(match expression {
            Expression::Slot(slot) => self.operand(*slot),
            Expression::Integer(number) => (constant(*number as u128, PLAIN), Typing::Plain),
            Expression::Float(number) => {
                let ty = hint.filter(|ty| ty.is_float()).unwrap_or(Vt::F64);
                (constant(from_f64(*number, ty), ty), Typing::Known(ty))
            }
            Expression::Undef => (Term::Undefined(PLAIN), Typing::Plain),
            Expression::Keyword(Keyword::Condition(cc)) => {
                (Term::Word(Word::Condition(*cc)), Typing::Open)
            }
            Expression::Keyword(Keyword::Type(ty)) => (Term::Word(Word::Type(*ty)), Typing::Open),
            Expression::Call(function, arguments) => {
                let arguments = arguments.iter().map(|argument| self.term(argument, None));
                call(function, &arguments.collect::<Option<Vec<Typed>>>()?)?
            }
            Expression::Node(node) if node.operation.op == Op::Load => self.load(node, hint)?,
            Expression::Node(node) => self.node(node, hint)?,
            _ => return None,
        })
    }

    fn operand(&self, slot: usize) -> Typed {
        let operand = Term::Operand(slot);
        match self.parameters[slot] {
            ParameterKind::Register(_, ty) => {
                (resized(operand, ty, Op::AnyExtend), Typing::Known(ty))
            }
            ParameterKind::Immediate(None) => {
                (resized(operand, PLAIN, Op::SignExtend), Typing::Plain)
            }
            ParameterKind::Immediate(Some(field)) => {
                let cut = resized(operand, Vt::Int(field.bits), Op::SignExtend);
                let extension = if field.is_signed { Op::SignExtend } else { Op::ZeroExtend };
                (resized(cut, PLAIN, extension), Typing::Plain)
            }
            ParameterKind::Flags => (Term::Glue(PLAIN), Typing::Plain),
            _ => (operand, Typing::Open),
        }
    }

    /// The type that is written after a node's opcode.
    fn stated(&self, node: &NodeExpression) -> Typing {
        match node.ty {
            Some(TypeName::Fixed(ty)) => Typing::Known(ty),
            Some(TypeName::Like(slot)) => self.operand(slot).1,
            None => Typing::Plain,
        }
    }

    fn load(&self, load: &NodeExpression, hint: Option<Vt>) -> Option<Typed> {
        let ty = self.stated(load).known().or(hint).unwrap_or(self.pointer);
        let memory = load.operation.memory.unwrap_or(ty);
        let address = self.typed(&load.operands[0].1, self.pointer)?;
        let extension = load.operation.extension.unwrap_or_default();
        let extension = if memory.is_float() { Op::FpExtend } else { extension.op() };
        Some((resized(Term::Load(memory, Box::new(address)), ty, extension), Typing::Known(ty)))
    }

    fn node(&self, node: &NodeExpression, hint: Option<Vt>) -> Option<Typed> {
        let mut same = self.stated(node);
        let mut peer = Typing::Plain;
        let mut terms = Vec::new();
        for (role, operand) in &node.operands {
            let hint = if *role == Role::Same { same.known().or(hint) } else { peer.known() };
            let term = self.term(operand, hint)?;
            match role {
                Role::Same => same = same.or(term.1),
                Role::Peer => peer = peer.or(term.1),
                _ => {}
            }
            terms.push((role, term));
        }
        let same = same.or(Typing::Known(hint.unwrap_or(PLAIN)));
        let operands = terms.into_iter().map(|(role, term)| match role {
            Role::Same => unified(term, same),
            Role::Peer => unified(term, peer),
            Role::Boolean => Some(converted(term, Vt::I1)),
            _ => Some(term.0),
        });
        let operands = operands.collect::<Option<_>>()?;
        Some((
            Term::Node { opcode: node.operation.op, ty: same.known(), result: 0, operands },
            same,
        ))
    }
}

/// A function of the rule language, in generic nodes if it is one that analysis should know.
fn call(function: &Function, arguments: &[Typed]) -> Option<Typed> {
    let plain = |term| (resized(term, PLAIN, Op::ZeroExtend), Typing::Plain);
    let number = |bits| (constant(bits, PLAIN), Typing::Plain);
    Some(match (function.name, arguments) {
        ("add" | "sub" | "mul" | "and" | "or" | "xor", [x, y]) => {
            arithmetic(Op::parse(function.name)?, x, y)?
        }
        ("shl" | "srl" | "sra", [x, amount]) => shift(Op::parse(function.name)?, x, amount)?,
        ("not", [x]) => arithmetic(Op::Xor, x, &number(u128::MAX))?,
        ("neg", [x]) => arithmetic(Op::Sub, &number(0), x)?,
        ("mask", [bits]) => arithmetic(Op::Sub, &shift(Op::Shl, &number(1), bits)?, &number(1))?,
        ("eq", [x, y]) => plain(equality(CondCode::Eq, x, y)?),
        ("ne", [x, y]) => plain(equality(CondCode::Ne, x, y)?),
        ("compare", [x, y]) => plain(Term::Compare(Box::new(both(x, y, x.1.or(y.1))?))),
        ("holds", [condition, flags]) => {
            plain(Term::Holds(Box::new([condition.0.clone(), converted(flags.clone(), Vt::I8)])))
        }
        ("carry" | "borrow", [x, y, flags]) => {
            let opcode = if function.name == "carry" { Op::Adde } else { Op::Sube };
            let ty = x.1.or(y.1).held_in()?.as_integer();
            let [x, y] = both(x, y, Typing::Known(ty))?;
            let operands = vec![x, y, converted(flags.clone(), Vt::I1)];
            plain(Term::Node { opcode, ty: Some(ty), result: 1, operands })
        }
        (name, _) => {
            let typing = match (name, arguments) {
                ("min" | "max", [x, y]) => x.1.or(y.1),
                _ if function.result == Kind::Condition => Typing::Open,
                _ => Typing::Plain,
            };
            let ty = typing.held_in().unwrap_or(Vt::Untyped);
            let arguments = arguments.iter().map(|(term, _)| term.clone()).collect();
            (Term::Call { function: name.into(), ty, arguments }, typing)
        }
    })
}

/// Functions take a float as its bits.
fn arithmetic(op: Op, x: &Typed, y: &Typed) -> Option<Typed> {
    let typing = x.1.or(y.1);
    let ty = typing.held_in()?;
    let bits = Typing::Known(ty.as_integer());
    let result = node(op, ty.as_integer(), both(x, y, bits)?);
    Some((converted((result, bits), ty), typing))
}

fn shift(op: Op, x: &Typed, amount: &Typed) -> Option<Typed> {
    let ty = x.1.held_in()?;
    let integer = ty.as_integer();
    let value = converted(x.clone(), integer);
    let result = match converted(amount.clone(), PLAIN) {
        Term::Constant(count, _) if count < ty.bits().into() => {
            node(op, integer, [value, constant(count, integer)])
        }
        amount => Term::Shift(op, Box::new([value, amount])),
    };
    Some((converted((result, Typing::Known(integer)), ty), x.1))
}

/// Two values are compared by their bits, at the greater of their widths.
fn equality(condition: CondCode, x: &Typed, y: &Typed) -> Option<Term> {
    let widest = [x, y].into_iter().filter_map(|term| term.1.known()).map(Vt::bits).max();
    let [x, y] = both(x, y, widest.map_or(x.1.or(y.1), |bits| Typing::Known(Vt::Int(bits))))?;
    Some(setcc(x, y, condition))
}

fn both(x: &Typed, y: &Typed, typing: Typing) -> Option<[Term; 2]> {
    Some([unified(x.clone(), typing)?, unified(y.clone(), typing)?])
}

/// A plain number cannot take a type that is open.
fn unified(term: Typed, typing: Typing) -> Option<Term> {
    match typing.held_in() {
        Some(ty) => Some(converted(term, ty)),
        None if term.1 == Typing::Plain => None,
        None => Some(term.0),
    }
}

fn converted((term, typing): Typed, ty: Vt) -> Term {
    match term {
        _ if typing.held_in() == Some(ty) => term,
        Term::Constant(bits, PLAIN) => constant(bits, ty),
        Term::Resized { ty: PLAIN, extension, term } => Term::Resized { ty, extension, term },
        _ => resized(term, ty, Op::ZeroExtend),
    }
}

fn resized(term: Term, ty: Vt, extension: Op) -> Term {
    Term::Resized { ty, extension, term: Box::new(term) }
}

fn constant(bits: u128, ty: Vt) -> Term {
    Term::Constant(bits & ty.mask(), ty)
}

fn node<const N: usize>(opcode: Op, ty: Vt, operands: [Term; N]) -> Term {
    Term::Node { opcode, ty: Some(ty), result: 0, operands: operands.into() }
}

fn setcc(x: Term, y: Term, condition: CondCode) -> Term {
    node(Op::Setcc, Vt::I1, [x, y, Term::Word(Word::Condition(condition))])
}

//! Turns an expression such as `(add x (truncate:i8 y))` into IR and into its expected values.
//!
//! `x`, `y` and `z` are the arguments. A condition such as `setult` stands for a compare, `reload`
//! for a misaligned store and load, and `fadd.nsz` carries a flag. An operation that reports
//! overflow gives its value, inverted if it overflowed.

use std::fmt::Write;
use std::iter::Peekable;
use std::str::SplitWhitespace;

use dagscope_semantics::eval::{self, Operand, from_f64, to_f64};
use dagscope_trace::isd::{CondCode, Op, Vt, sign_extend};
use dagscope_trace::{Monitor, Trace};

const INPUTS: usize = 24;

/// Runs `expression` on edge and random arguments of type `ty`, and returns its trace.
///
/// `a = b` runs `a` and expects the values of `b`.
pub(super) fn check(expression: &str, ty: Vt, target: &str) -> Trace {
    let (compiled, meaning) = expression.split_once(" = ").unwrap_or((expression, expression));
    let mut random = fastrand::Rng::with_seed(ty.bits().into());
    let inputs: Vec<[u128; 3]> =
        (0..INPUTS).map(|_| [(); 3].map(|()| argument(ty, &mut random))).collect();
    let ((body, result), (_, expected)) =
        (translate(compiled, ty, &inputs), translate(meaning, ty, &inputs));
    let (of, returned) = (type_name(ty), type_name(result.ty));
    let text = format!(
        "define {returned} @f({of} %x, {of} %y, {of} %z) {{\n{body}ret {returned} {}\n}}\n",
        result.name
    );
    let executable = super::lower(&text, target);
    assert!(expected.values.iter().any(Option::is_some), "{expression} is never defined for {ty}");
    for (arguments, bits) in inputs.iter().zip(expected.values) {
        let Some(bits) = bits else { continue };
        let arguments = arguments.map(|bits| format!("{bits:#x}"));
        let expected = match result.ty {
            Vt::F32 => format!("{:?}", f32::from_bits(bits as u32)),
            Vt::F64 => format!("{:?}", to_f64(bits, Vt::F64)),
            _ => bits.to_string(),
        };
        let mut got = executable
            .run("f", &arguments, &Monitor::default())
            .unwrap_or_else(|error| error.to_string());
        if compiled.contains(".nsz")
            && got.trim_start_matches('-') == "0.0"
            && expected.ends_with(got.trim_start_matches('-'))
        {
            got = expected.clone();
        }
        assert_eq!(got, expected, "{expression} for {ty} on {target}, with {arguments:?}");
    }
    executable.trace
}

fn argument(ty: Vt, random: &mut fastrand::Rng) -> u128 {
    if ty.is_float() {
        let edges = [0.0, -0.0, 1.0, -1.5, 2.5, 255.9, 3e9, -3e9, 1e30, f64::INFINITY, f64::NAN];
        let edge = random.choice(edges).filter(|_| random.u8(..3) > 0);
        return from_f64(edge.unwrap_or(random.f64() * 200.0 - 100.0), ty);
    }
    let edges = [0, 1, u128::MAX, ty.sign_bit(), ty.sign_bit() - 1, (ty.bits() / 2).into()];
    ty.mask()
        & match random.u8(..6) {
            0 | 1 => edges[random.usize(..edges.len())],
            2 => random.u32(..ty.bits()).into(),
            3 => random.u128(..) >> random.u32(128 - ty.bits()..128),
            _ => random.u128(..),
        }
}

fn type_name(ty: Vt) -> String {
    match ty {
        Vt::F32 => "float".to_owned(),
        Vt::F64 => "double".to_owned(),
        _ => ty.to_string(),
    }
}

/// An IR value, and what it is for each input; `None` is poison.
#[derive(Clone)]
struct Term {
    ty: Vt,
    name: String,
    values: Vec<Option<u128>>,
}

impl Term {
    fn typed(&self) -> String {
        format!("{} {}", type_name(self.ty), self.name)
    }
}

struct Translator<'a> {
    words: Peekable<SplitWhitespace<'a>>,
    ty: Vt,
    inputs: &'a [[u128; 3]],
    body: String,
}

fn translate(expression: &str, ty: Vt, inputs: &[[u128; 3]]) -> (String, Term) {
    let spaced = expression.replace('(', "( ").replace(')', " )");
    let mut translator =
        Translator { words: spaced.split_whitespace().peekable(), ty, inputs, body: String::new() };
    let result = translator.term(ty);
    (translator.body, result)
}

impl Translator<'_> {
    /// A number takes the type `hint`.
    fn term(&mut self, hint: Vt) -> Term {
        let word = self.words.next().unwrap();
        if let Some(at) = ["x", "y", "z"].iter().position(|name| *name == word) {
            let values = self.inputs.iter().map(|input| Some(input[at])).collect();
            return Term { ty: self.ty, name: format!("%{word}"), values };
        }
        if word == "(" {
            return self.operation();
        }
        let (bits, name) = if word == "undef" {
            (0, word.to_owned())
        } else if hint.is_float() {
            let number: f64 = word.parse().unwrap();
            (from_f64(number, hint), format!("{:#018x}", number.to_bits()))
        } else {
            let bits = word.parse::<i128>().unwrap() as u128 & hint.mask();
            (bits, sign_extend(bits, hint.bits()).to_string())
        };
        Term { ty: hint, name, values: vec![Some(bits); INPUTS] }
    }

    fn operation(&mut self) -> Term {
        let head = self.words.next().unwrap();
        let (head, named) =
            head.split_once(':').map_or((head, None), |(head, ty)| (head, Vt::parse(ty)));
        let (name, flag) = head.split_once('.').unwrap_or((head, ""));
        let mut operands: Vec<Term> = Vec::new();
        while self.words.next_if_eq(&")").is_none() {
            let sibling = operands.get(usize::from(name == "select")).map(|term| term.ty);
            operands.push(self.term(sibling.or(named).unwrap_or(self.ty)));
        }
        if name == "reload" {
            let value = &operands[0];
            let slot = self.emit("alloca [20 x i8]".to_owned());
            let odd = self.emit(format!("getelementptr i8, ptr {slot}, i32 1"));
            writeln!(self.body, "store volatile {}, ptr {odd}, align 1", value.typed()).unwrap();
            let name =
                self.emit(format!("load volatile {}, ptr {odd}, align 1", type_name(value.ty)));
            return Term { name, ..value.clone() };
        }
        let condition = CondCode::parse(name);
        let op = condition
            .map(|_| Op::Setcc)
            .or(Op::parse(name))
            .unwrap_or_else(|| panic!("no opcode {name}"));
        let ty = named
            .or(condition.map(|_| Vt::I1))
            .unwrap_or(operands[usize::from(op == Op::Select)].ty);
        let saturates = matches!(op, Op::FpToSintSat | Op::FpToUintSat);
        let value = |input: usize| {
            let bits =
                operands.iter().map(|term| Some(Operand::Bits(term.values[input]?, term.ty)));
            let mut all: Vec<Operand> = bits.collect::<Option<_>>()?;
            all.extend(
                condition.map(Operand::Condition).or(saturates.then_some(Operand::Type(ty))),
            );
            let [value, overflow] = eval::compute(op, ty, &all).ok()?;
            Some(if overflow == 1 { !value & ty.mask() } else { value })
        };
        let values = (0..INPUTS).map(value).collect();
        Term { ty, name: self.instruction(op, condition, flag, ty, &operands), values }
    }

    fn instruction(
        &mut self,
        op: Op,
        condition: Option<CondCode>,
        flag: &str,
        ty: Vt,
        operands: &[Term],
    ) -> String {
        use Op::*;
        let (first, result) = (&operands[0], type_name(ty));
        let list = operands.iter().map(Term::typed).collect::<Vec<String>>().join(", ");
        let binary = |name: &str| format!("{name} {flag} {}, {}", first.typed(), operands[1].name);
        let cast = |name: &str| format!("{name} {list} to {result}");
        let call = |name: &str| format!("call {flag} {result} @llvm.{name}.{ty}({list})");
        let name = op.name();
        let text = match (op, condition) {
            (_, Some(condition)) => {
                let signed = if condition.is_signed() { "s" } else { "" };
                let relation = match condition {
                    CondCode::O => "ord",
                    CondCode::Uo => "uno",
                    _ => &condition.name()[3..],
                };
                binary(&format!(
                    "{}cmp {signed}{relation}",
                    if first.ty.is_float() { 'f' } else { 'i' }
                ))
            }
            (Add | Sub | Mul | Sdiv | Udiv | Srem | Urem | And | Or | Xor | Shl, _) => binary(name),
            (Fadd | Fsub | Fmul | Fdiv | Frem, _) => binary(name),
            (Srl, _) => binary("lshr"),
            (Sra, _) => binary("ashr"),
            (Select | Fneg | Freeze, _) => format!("{name} {list}"),
            (Truncate, _) => cast("trunc"),
            (ZeroExtend | SignExtend, _) => cast(&format!("{}ext", &name[..1])),
            (FpExtend, _) => cast("fpext"),
            (FpRound, _) => cast("fptrunc"),
            (Bitcast | FpToSint | FpToUint | SintToFp | UintToFp, _) => {
                cast(&name.replace("nt", "").replace('_', ""))
            }
            (FpToSintSat | FpToUintSat, _) => call(&format!("fpto{}i.sat", &name[6..7])),
            (Uaddsat | Saddsat | Usubsat | Ssubsat, _) => call(&format!("{}.sat", &name[..4])),
            (Abs | Ctlz | Cttz, _) => format!("call {result} @llvm.{name}.{ty}({list}, i1 false)"),
            (CtlzZeroUndef | CttzZeroUndef, _) => {
                format!("call {result} @llvm.{}.{ty}({list}, i1 true)", &name[..4])
            }
            (Fcopysign | Fsqrt | Ffloor | Fminnum | Fmaximum, _) => call(&name[1..]),
            _ if op.reports_overflow() => {
                let both = format!("{{{result}, i1}}");
                let pair = self
                    .emit(format!("call {both} @llvm.{}.with.overflow.{ty}({list})", &name[..4]));
                let [value, flag] =
                    [0, 1].map(|at| self.emit(format!("extractvalue {both} {pair}, {at}")));
                let inverted = self.emit(format!("xor {result} {value}, -1"));
                format!("select i1 {flag}, {result} {inverted}, {result} {value}")
            }
            _ => call(name),
        };
        self.emit(text)
    }

    fn emit(&mut self, instruction: String) -> String {
        let name = format!("%v{}", self.body.len());
        writeln!(self.body, "{name} = {instruction}").unwrap();
        name
    }
}

//! Operands: local names, literals and constant expressions.

use dagscope_trace::isd::{Vt, mask};

use super::instructions::is_expression_word;
use super::lexer::{Kind, unquote};
use super::{Parsed, Parser, mistake, unsupported};
use crate::ir::{Global, GlobalId, GlobalKind, Operand, Span, Type, TypeId, Value};

/// Constants that no built-in target has a value for. Each is followed by one token or group.
const FOREIGN: [&str; 5] = ["blockaddress", "dso_local_equivalent", "no_cfi", "ptrauth", "asm"];

pub(super) fn is_constant_word(word: &str) -> bool {
    matches!(
        word,
        "true" | "false" | "null" | "none" | "undef" | "poison" | "zeroinitializer" | "splat" | "c"
    ) || word.starts_with("u0x")
        || word.starts_with("s0x")
        || FOREIGN.contains(&word)
        || is_expression_word(word)
}

impl Parser<'_> {
    /// Reads a type and a value of it.
    pub(super) fn operand(&mut self) -> Parsed<Operand> {
        let ty = self.value_type()?;
        self.value(ty)
    }

    /// Reads a type, which has to be `expected`, and a value of it.
    pub(super) fn operand_of(&mut self, expected: TypeId) -> Parsed<Operand> {
        let start = self.token.span;
        let ty = self.value_type()?;
        self.require_type(self.since(start), expected, ty)?;
        self.value(ty)
    }

    pub(super) fn value(&mut self, ty: TypeId) -> Parsed<Operand> {
        let value = match self.token.kind {
            Kind::Local if self.nesting == 0 && self.scope.is_some() => {
                let name = self.bump();
                Value::Local(self.use_local(name, ty)?)
            }
            Kind::Local => return self.expected("a constant"),
            Kind::Global => {
                self.require_type(self.token.span, ty, TypeId::POINTER)?;
                Value::Global(self.global_name()?)
            }
            _ => self.nested(|parser| parser.constant(ty))?,
        };
        Ok(Operand { ty, value })
    }

    pub(super) fn global_name(&mut self) -> Parsed<GlobalId> {
        let name = self.expect_kind(Kind::Global, "a name that starts with `@`")?;
        let make = |name: &_| Global { name: format!("{name}"), kind: GlobalKind::Symbol };
        Ok(GlobalId(self.globals.mention(name.name(), name.span, make).0))
    }

    fn constant(&mut self, ty: TypeId) -> Parsed<Value> {
        let first = self.token;
        let is_scalar = matches!(self.types.get(ty), Type::Int(_) | Type::Float(_) | Type::Pointer);
        let value = match (first.text, self.types.get(ty)) {
            ("undef" | "poison", _) => Value::Undef,
            ("zeroinitializer", _) if !is_scalar => Value::Zero,
            ("zeroinitializer", _) | ("null", Type::Pointer) | ("false", Type::Int(1)) => {
                Value::Bits(0)
            }
            ("true", Type::Int(1)) => Value::Bits(1),
            ("none", Type::Other(_)) => Value::Unknown,
            ("c", Type::Array { .. }) => return self.string(ty),
            ("[", Type::Array { .. }) => return self.members(ty, "]"),
            ("<", Type::Vector { .. }) => return self.members(ty, ">"),
            ("{", Type::Struct { packed: false, .. }) => return self.members(ty, "}"),
            ("<", Type::Struct { packed: true, .. }) if self.peek().text == "{" => {
                self.bump();
                let members = self.members(ty, "}")?;
                return self.expect(">").map(|()| members);
            }
            ("splat", &Type::Vector { element, .. }) => {
                self.bump();
                self.expect("(")?;
                let lane = self.operand_of(element)?;
                return self.expect(")").map(|()| Value::Splat(lane.into()));
            }
            (word, _) if FOREIGN.contains(&word) => return self.foreign(),
            (word, _) if is_expression_word(word) => {
                let expression = self.expression()?;
                self.require_type(expression.span, ty, expression.ty)?;
                return Ok(Value::Expression(expression.into()));
            }
            (text, kind) => match literal(text, kind) {
                Some(value) => value,
                None => {
                    return self.expected(&format!("a value of type {}", self.types.display(ty)));
                }
            },
        };
        self.bump();
        Ok(value)
    }

    fn foreign(&mut self) -> Parsed<Value> {
        let word = self.bump();
        match word.text {
            _ if self.scope.is_none() => self.skip_group().map(|()| Value::Unknown),
            "asm" => unsupported(word.span, "inline assembly"),
            text => unsupported(word.span, format!("`{text}`")),
        }
    }

    fn string(&mut self, ty: TypeId) -> Parsed<Value> {
        self.bump();
        let string = self.expect_kind(Kind::String, "a string")?;
        let bytes = unquote(string.text);
        let element = self.types.intern(Type::Int(8));
        let actual = self.types.intern(Type::Array { element, count: bytes.len() as u64 });
        self.require_type(string.span, ty, actual)?;
        Ok(Value::Bytes(bytes.into()))
    }

    fn members(&mut self, ty: TypeId, close: &str) -> Parsed<Value> {
        let start = self.bump().span;
        let mut index = 0;
        let members = self.list(close, |parser| {
            index += 1;
            match parser.types.member(ty, index - 1) {
                Some(member) => parser.operand_of(member),
                None => parser.operand(),
            }
        })?;
        let count = self.types.member_count(ty).unwrap_or(0);
        if count != index {
            let ty = self.types.display(ty);
            return mistake(self.since(start), format!("{ty} has {count} members, not {index}"));
        }
        Ok(Value::Members(members.into()))
    }

    pub(super) fn require_type(&self, span: Span, expected: TypeId, actual: TypeId) -> Parsed<()> {
        if expected == actual {
            return Ok(());
        }
        let (expected, actual) = (self.types.display(expected), self.types.display(actual));
        mistake(span, format!("expected the type {expected}, but this has the type {actual}"))
    }
}

fn literal(text: &str, ty: &Type) -> Option<Value> {
    match ty {
        Type::Int(bits @ ..=128) => Some(Value::Bits(integer(text)? & mask(*bits))),
        Type::Int(_) => integer(text).map(|_| Value::Unknown),
        Type::Float(format) => float(text, Vt::Float(*format).bits()),
        _ => None,
    }
}

/// The low 128 bits. Like LLVM, we cut a literal that is too wide for its type.
fn integer(text: &str) -> Option<u128> {
    let (digits, radix) = match text.as_bytes() {
        [b'u' | b's', b'0', b'x', ..] => (&text[3..], 16),
        _ => (text.strip_prefix('-').unwrap_or(text), 10),
    };
    let value = digits.chars().try_fold(0u128, |value, digit| {
        Some(value.wrapping_mul(radix.into()).wrapping_add(digit.to_digit(radix)?.into()))
    })?;
    match text.as_bytes().first() {
        _ if digits.is_empty() => None,
        Some(b'-') => Some(value.wrapping_neg()),
        // The highest set bit of a signed hexadecimal is its sign.
        Some(b's') if value != 0 => Some(value | u128::MAX << value.ilog2()),
        _ => Some(value),
    }
}

fn float(text: &str, bits: u32) -> Option<Value> {
    let double = match text.strip_prefix("0x") {
        Some(digits) if digits.starts_with(['H', 'R', 'K', 'L', 'M']) => {
            let pattern = u128::from_str_radix(&digits[1..], 16).ok()?;
            return match bits {
                16 => Some(Value::Bits(pattern & 0xffff)),
                32 | 64 => None,
                _ => Some(Value::Unknown),
            };
        }
        Some(digits) => f64::from_bits(u64::from_str_radix(digits, 16).ok()?),
        None if text.contains('.') => text.parse().ok()?,
        None => return None,
    };
    Some(match bits {
        64 => Value::Bits(double.to_bits().into()),
        // A cast might change a NaN's payload.
        32 if double.is_nan() => {
            let pattern = double.to_bits();
            Value::Bits((pattern >> 63 << 31 | 0x7f80_0000 | pattern >> 29 & 0x7f_ffff).into())
        }
        32 => Value::Bits((double as f32).to_bits().into()),
        _ => Value::Unknown,
    })
}

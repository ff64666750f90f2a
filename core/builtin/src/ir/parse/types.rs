//! The syntax of types.

use super::lexer::{Kind, Token};
use super::{Parsed, Parser, mistake, unsupported};
use crate::ir::types::FLOATS;
use crate::ir::{Type, TypeId};

/// LLVM's own limit.
const MAX_INTEGER_BITS: u32 = 1 << 23;

/// The type that one word names.
fn simple_type(word: &str) -> Option<Type> {
    if let Some(bits) = word.strip_prefix('i') {
        return bits.parse().ok().map(Type::Int);
    }
    match word {
        "ptr" => Some(Type::Pointer),
        "void" => Some(Type::Void),
        "label" | "metadata" | "token" | "opaque" | "x86_mmx" | "x86_amx" | "target" => {
            Some(Type::Other(word.into()))
        }
        _ => FLOATS.iter().find(|row| row.0 == word).map(|row| Type::Float(row.1)),
    }
}

pub(super) fn is_type_word(word: &str) -> bool {
    simple_type(word).is_some()
}

impl<'a> Parser<'a> {
    pub(super) fn ty(&mut self) -> Parsed<TypeId> {
        self.nested(|parser| {
            let mut ty = parser.base_type()?;
            loop {
                if parser.eat("*") {
                    ty = TypeId::POINTER;
                } else if parser.eat("addrspace") {
                    parser.skip_group()?;
                } else if parser.eat("(") {
                    ty = parser.function_type(ty)?;
                } else {
                    return Ok(ty);
                }
            }
        })
    }

    /// A type that a value can have.
    pub(super) fn value_type(&mut self) -> Parsed<TypeId> {
        let start = self.token.span;
        let ty = self.ty()?;
        match self.types.get(ty) {
            Type::Void | Type::Function { .. } => {
                let message = format!("no value has the type {}", self.types.display(ty));
                mistake(self.since(start), message)
            }
            Type::Other(_) if self.scope.is_some() => {
                unsupported(self.since(start), format!("the type {}", self.types.display(ty)))
            }
            _ => Ok(ty),
        }
    }

    /// Reads `%name = type …` from the `=` on.
    pub(super) fn type_definition(&mut self, name: Token<'a>) -> Parsed<()> {
        self.expect("=")?;
        self.expect("type")?;
        let body = self.ty()?;
        let is_struct = matches!(self.types.get(body), Type::Struct { .. } | Type::Other(_));
        let make = |name: &_| if is_struct { self.types.declare(format!("{name}")) } else { body };
        let (_, symbol) = self.named_types.mention(name.name(), name.span, make);
        symbol.define('%', name.span)?;
        if is_struct {
            self.types.define(symbol.item, body);
        } else if symbol.item != body {
            return mistake(name.span, "only a struct type may be used before its definition");
        }
        Ok(())
    }

    fn base_type(&mut self) -> Parsed<TypeId> {
        let first = self.token;
        let ty = if first.kind == Kind::Local {
            self.bump();
            let make = |name: &_| self.types.declare(format!("{name}"));
            return Ok(self.named_types.mention(first.name(), first.span, make).1.item);
        } else if self.eat("[") {
            let count = self.number("the array's length")?;
            Type::Array { element: self.element_type("]")?, count }
        } else if self.eat("{") {
            Type::Struct { fields: self.list("}", Self::value_type)?.into(), packed: false }
        } else if self.eat("<") {
            self.vector_or_packed_struct()?
        } else {
            let Some(ty) = simple_type(first.text) else { return self.expected("a type") };
            if matches!(ty, Type::Int(bits) if !(1..=MAX_INTEGER_BITS).contains(&bits)) {
                return mistake(first.span, format!("an integer has 1 to {MAX_INTEGER_BITS} bits"));
            }
            if self.bump().text == "target" {
                self.skip_group()?;
            }
            ty
        };
        Ok(self.types.intern(ty))
    }

    fn vector_or_packed_struct(&mut self) -> Parsed<Type> {
        if self.eat("{") {
            let fields = self.list("}", Self::value_type)?.into();
            self.expect(">")?;
            return Ok(Type::Struct { fields, packed: true });
        }
        let start = self.previous;
        let scalable = self.eat("vscale") && self.eat("x");
        let count = self.number::<std::num::NonZeroU32>("the vector's length")?.get();
        let element = self.element_type(">")?;
        if !matches!(self.types.get(element), Type::Int(_) | Type::Float(_) | Type::Pointer) {
            return mistake(self.since(start), "a vector holds integers, floats or pointers");
        }
        if scalable {
            let text = format!("<vscale x {count} x {}>", self.types.display(element));
            return Ok(Type::Other(text.into()));
        }
        Ok(Type::Vector { element, count })
    }

    fn element_type(&mut self, close: &str) -> Parsed<TypeId> {
        self.expect("x")?;
        let element = self.value_type()?;
        self.expect(close)?;
        Ok(element)
    }

    fn function_type(&mut self, result: TypeId) -> Parsed<TypeId> {
        let parameter =
            |parser: &mut Self| if parser.eat("...") { Ok(None) } else { parser.ty().map(Some) };
        let parameters = self.list(")", parameter)?;
        let variadic = parameters.contains(&None);
        let parameters = parameters.into_iter().flatten().collect();
        Ok(self.types.intern(Type::Function { result, parameters, variadic }))
    }
}

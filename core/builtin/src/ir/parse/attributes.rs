//! Attributes, linkage and the other words that decorate a declaration or a call.
//!
//! Each LLVM adds some, so they are told by where they stand, not from a list.

use dagscope_trace::Extension;
use dagscope_trace::isd::Flags;

use super::constants::is_constant_word;
use super::lexer::Kind;
use super::types::is_type_word;
use super::{Parsed, Parser, mistake, unsupported};
use crate::ir::{Passing, TypeId};

impl Parser<'_> {
    /// Reads a type and the attributes after it.
    pub(super) fn parameter(&mut self) -> Parsed<Passing> {
        let ty = self.value_type()?;
        self.attributes(ty)
    }

    /// Reads attributes and the type after them.
    pub(super) fn result(&mut self) -> Parsed<Passing> {
        let passing = self.attributes(TypeId::VOID)?;
        Ok(Passing { ty: self.ty()?, ..passing })
    }

    pub(super) fn flags(&mut self) -> Flags {
        let mut flags = Flags::NONE;
        // `nusw` promises all that lowering takes from `inbounds`.
        while let Some(flag) =
            Flags::parse(if self.at("nusw") { "inbounds" } else { self.token.text })
        {
            flags = flags | flag;
            self.bump();
        }
        flags
    }

    /// Reads the number after `align`.
    pub(super) fn alignment(&mut self) -> Parsed<u64> {
        let parenthesised = self.eat("(");
        let align: u64 = self.number("an alignment")?;
        if !align.is_power_of_two() || align > 1 << 32 {
            return mistake(self.previous, "an alignment is a power of two, at most 2^32");
        }
        if parenthesised {
            self.expect(")")?;
        }
        Ok(align)
    }

    /// Reads words up to the next type or value.
    fn attributes(&mut self, ty: TypeId) -> Parsed<Passing> {
        let mut passing = Passing { ty, extension: Extension::Any, by_value: None, align: None };
        while self.at_attribute() {
            let word = self.bump();
            match word.text {
                "zeroext" => passing.extension = Extension::Zero,
                "signext" => passing.extension = Extension::Sign,
                "align" => passing.align = Some(self.alignment()?),
                "cc" => drop(self.number::<u32>("a calling convention's number")?),
                "byval" if self.eat("(") => {
                    passing.by_value = Some(self.value_type()?);
                    self.expect(")")?;
                }
                "byval" if self.scope.is_some() => {
                    return unsupported(word.span, "`byval` without a type");
                }
                "inalloca" | "preallocated" | "swifterror" if self.scope.is_some() => {
                    return unsupported(word.span, format!("`{}`", word.text));
                }
                _ if word.kind == Kind::String && self.eat("=") => self.skip_group()?,
                _ => {}
            }
            if self.at("(") {
                self.skip_group()?;
            }
        }
        Ok(passing)
    }

    fn at_attribute(&self) -> bool {
        let word = self.token.text;
        match self.token.kind {
            Kind::String => true,
            Kind::Word => {
                word.starts_with(|first: char| first.is_ascii_alphabetic())
                    && !is_type_word(word)
                    && !is_constant_word(word)
            }
            _ => false,
        }
    }
}

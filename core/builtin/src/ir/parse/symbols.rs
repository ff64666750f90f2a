//! Names that may be used before they are defined.

use rustc_hash::FxHashMap;

use super::lexer::Name;
use super::{Parsed, mistake};
use crate::ir::Span;

pub(super) struct Symbol<'a, T> {
    pub name: Name<'a>,
    /// Its definition; until then, its first use.
    pub span: Span,
    pub is_defined: bool,
    pub item: T,
}

/// One name space. Symbols are numbered in the order in which they are first met.
pub(super) struct Symbols<'a, T> {
    numbers: FxHashMap<Name<'a>, u32>,
    pub symbols: Vec<Symbol<'a, T>>,
}

impl<T> Default for Symbols<'_, T> {
    fn default() -> Self {
        Self { numbers: FxHashMap::default(), symbols: Vec::new() }
    }
}

impl<'a, T> Symbols<'a, T> {
    /// The symbol with this name and its number. `make` gives the item of a new one.
    pub fn mention(
        &mut self,
        name: Name<'a>,
        span: Span,
        make: impl FnOnce(&Name<'a>) -> T,
    ) -> (u32, &mut Symbol<'a, T>) {
        let number = *self.numbers.entry(name).or_insert_with_key(|name| {
            let item = make(name);
            self.symbols.push(Symbol { name: name.clone(), span, is_defined: false, item });
            self.symbols.len() as u32 - 1
        });
        (number, &mut self.symbols[number as usize])
    }

    /// The symbols that are used and never defined.
    pub fn undefined(&self) -> impl Iterator<Item = &Symbol<'a, T>> {
        self.symbols.iter().filter(|symbol| !symbol.is_defined)
    }

    pub fn into_items(self) -> Vec<T> {
        self.symbols.into_iter().map(|symbol| symbol.item).collect()
    }
}

impl<T> Symbol<'_, T> {
    pub fn define(&mut self, sigil: char, span: Span) -> Parsed<()> {
        if self.is_defined {
            let Self { name, span: first, .. } = self;
            return mistake(
                span,
                format!("{sigil}{name} is already defined on line {}", first.line),
            );
        }
        self.is_defined = true;
        self.span = span;
        Ok(())
    }

    /// The mistake of never defining it. `what` is its kind and sigil, such as `label %`.
    pub fn missing<R>(&self, what: &str) -> Parsed<R> {
        mistake(self.span, format!("the {what}{} is never defined", self.name))
    }
}

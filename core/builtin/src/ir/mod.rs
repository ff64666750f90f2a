//! LLVM IR, read from text as clang and rustc write it.
//!
//! A parsed function is well formed: its operands have the types that its instructions need, every
//! use is dominated by its definition, and each phi has a value for each predecessor. Whatever does
//! not bear on lowering (linkage, most attributes, metadata) is skipped, and all pointers are one
//! opaque type.

mod address;
mod flow;
mod function;
mod image;
mod layout;
mod parse;
#[cfg(test)]
mod tests;
mod types;

pub(crate) use function::{
    Access, Block, BlockId, Call, CastOp, Function, Instruction, Local, LocalId, Opcode, Operand,
    Passing, Signature, Value,
};
pub(crate) use layout::DataLayout;
pub(crate) use parse::parse;
pub(crate) use types::{Type, TypeId, Types};

use dagscope_trace::{Diagnostic, Gap, Location, SourceFile};

/// The most lanes or scalar members that a value in a function may have.
pub(crate) const MAX_LANES: u32 = 1024;

/// A line longer than this is not quoted in a message.
const MAX_EXCERPT_BYTES: usize = 4096;

/// One IR file.
#[derive(Debug)]
pub(crate) struct Module {
    pub file: SourceFile,
    pub triple: Option<String>,
    pub types: Types,
    /// Variables, functions and aliases, defined or only declared.
    pub globals: Vec<Global>,
    /// The definitions that could be read, in the file's order.
    pub functions: Vec<Function>,
    /// The definitions that could not.
    pub left_out: Vec<Diagnostic>,
}

impl Module {
    /// Gives the types the sizes of another machine. As in llc, the target's layout wins over the
    /// one that the file states.
    pub fn lay_out(&mut self, layout: &DataLayout) {
        self.types.lay_out(layout);
    }

    pub fn global(&self, id: GlobalId) -> &Global {
        &self.globals[id.index()]
    }

    /// The variable or function that a global stands for: itself, unless it is an alias.
    pub fn resolve(&self, id: GlobalId) -> GlobalId {
        match self.global(id).kind {
            GlobalKind::Alias(aliasee) => aliasee,
            _ => id,
        }
    }

    /// The text of a span.
    pub fn text(&self, span: Span) -> &str {
        &self.file.text[span.start as usize..span.end as usize]
    }
}

/// An index into [`Module::globals`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct GlobalId(pub u32);

impl GlobalId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Something with an address and a name.
#[derive(Debug)]
pub(crate) struct Global {
    /// Without the `@`.
    pub name: String,
    pub kind: GlobalKind,
}

#[derive(Debug)]
pub(crate) enum GlobalKind {
    Variable(Variable),
    Function(Signature),
    /// Another name for a global that is no alias.
    Alias(GlobalId),
    /// Known by its name alone: an undeclared intrinsic, an ifunc, an alias of a computed address.
    Symbol,
}

#[derive(Debug)]
pub(crate) struct Variable {
    pub ty: TypeId,
    /// `None` when it is defined elsewhere.
    pub initializer: Option<Operand>,
    pub align: Option<u64>,
}

/// A stretch of the file, in bytes, and the line on which it starts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Span {
    pub line: u32,
    start: u32,
    end: u32,
}

/// Says that a function holds something which the built-in pipeline does not support.
pub(crate) fn left_out(
    file: &SourceFile,
    function: &str,
    span: Span,
    construct: &str,
) -> Diagnostic {
    let message =
        format!("@{function} is left out: the built-in pipeline does not support {construct}");
    let why = diagnostic(file, span, message)
        .with_help("the llc engine takes any IR: use --engine llc")
        .with_gap(Gap::LeftOut);
    Diagnostic { function: Some(function.into()), ..why }
}

fn diagnostic(file: &SourceFile, span: Span, message: String) -> Diagnostic {
    let (before, rest) = file.text.split_at(span.start as usize);
    let line_start = before.rfind('\n').map_or(0, |at| at + 1);
    let rest_of_line = rest.lines().next().unwrap_or_default();
    let line = &file.text[line_start..before.len() + rest_of_line.len()];
    let marked = &rest_of_line[..rest_of_line.len().min((span.end - span.start) as usize)];
    let column = before[line_start..].chars().count() as u32 + 1;
    let length = marked.chars().count() as u32;
    let mut diagnostic = Diagnostic::error(message);
    diagnostic.location = Some(Location::span(file.name.clone(), span.line, column, length));
    if line.len() <= MAX_EXCERPT_BYTES {
        diagnostic.excerpt = Some(line.to_owned());
    }
    diagnostic
}

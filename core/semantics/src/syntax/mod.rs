//! The syntax that target, rule and meaning files share: statements of tokens, and bracketed trees.

mod statement;
mod tree;

use dagscope_trace::{Diagnostic, Error, Location, SourceFile};
use rustc_hash::FxHashSet;

pub use self::statement::{Mistake, Parsed, Statement, Token, TokenKind, statements};
pub use self::tree::{Form, Tree, float, integer};

const MAX_MISTAKES: usize = 50;

/// In file order, with one message for each place, however often a `for` repeats it.
pub fn report(mut mistakes: Vec<Mistake>, files: &[SourceFile]) -> Error {
    let file_of = |at: &Location| files.iter().position(|file| file.name == at.file).unwrap_or(0);
    mistakes.sort_by_key(|Mistake { location, .. }| {
        (file_of(location), location.line, location.column)
    });
    let mut seen = FxHashSet::default();
    mistakes.retain(|own| seen.insert(own.location.clone()));
    let diagnostic = |Mistake { location, message }| {
        let text = &files[file_of(&location)].text;
        Diagnostic::error(message).at(location, text)
    };
    Error::from_diagnostics(mistakes.into_iter().take(MAX_MISTAKES).map(diagnostic).collect())
}

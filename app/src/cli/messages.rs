//! Errors, diagnostics and findings in the style of a compiler.

use std::borrow::Cow;
use std::io::{self, Write};
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use anstream::{AutoStream, ColorChoice};
use dagscope_core::Error;
use dagscope_trace::{Diagnostic, Location, Severity};

pub fn error(error: &Error) {
    error.diagnostics().iter().for_each(diagnostic);
}

pub fn diagnostic(diagnostic: &Diagnostic) {
    let mut group =
        Group::with_title(level(diagnostic.severity).primary_title(&diagnostic.message));
    if let Some(location) = &diagnostic.location {
        group = at(group, location, diagnostic.excerpt.as_deref(), None);
    }
    group = group.elements(diagnostic.help.iter().map(|help| Level::HELP.message(printable(help))));
    to_stderr(group);
}

pub fn note(message: &str) {
    to_stderr(Group::with_title(Level::NOTE.primary_title(message)));
}

pub fn level(severity: Severity) -> Level<'static> {
    match severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    }
}

/// Adds a place to a message, with its line underlined when the text is known.
pub fn at<'a>(
    group: Group<'a>,
    location: &'a Location,
    excerpt: Option<&'a str>,
    label: Option<&'a str>,
) -> Group<'a> {
    let line = location.line as usize;
    let Some(excerpt) = excerpt else {
        return group.element(Origin::path(printable(&location.file)).line(line));
    };
    let span = span(excerpt, location.column as usize, location.length as usize);
    let snippet = Snippet::source(excerpt).path(printable(&location.file)).line_start(line);
    group.element(snippet.annotation(AnnotationKind::Primary.span(span).label(label)))
}

/// The bytes of `length` characters from `column`; column 0 is the whole line.
fn span(line: &str, column: usize, length: usize) -> Range<usize> {
    let offset =
        |characters: usize| line.char_indices().nth(characters).map_or(line.len(), |(at, _)| at);
    match column.checked_sub(1) {
        Some(start) => offset(start)..offset(start + length.max(1)),
        None => line.len() - line.trim_start().len()..line.len(),
    }
}

pub fn render_for_stdout(group: Group<'_>) -> String {
    render(group, AutoStream::choice(&io::stdout()))
}

fn to_stderr(group: Group<'_>) {
    let text = render(group, AutoStream::choice(&io::stderr()));
    // With standard error gone there is nowhere left to complain.
    let _ = writeln!(anstream::stderr(), "{text}");
}

fn render(group: Group<'_>, colour: ColorChoice) -> String {
    let renderer =
        if colour == ColorChoice::Never { Renderer::plain() } else { Renderer::styled() };
    renderer.render(&[group])
}

/// A stranger's text, made unable to steer the terminal.
pub fn printable(text: &str) -> Cow<'_, str> {
    let steers = |c: char| c.is_control() && c != '\n' && c != '\t';
    if text.contains(steers) { text.replace(steers, "\u{fffd}").into() } else { text.into() }
}

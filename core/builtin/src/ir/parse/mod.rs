//! A recursive-descent parser of IR text, in one pass.
//!
//! It takes the syntax of LLVM 7 to 22. A mistake ends the parse. A valid construct that the
//! built-in pipeline lacks ends only its function.

mod attributes;
mod body;
mod constants;
mod instructions;
mod lexer;
mod module;
mod symbols;
mod types;
mod typing;

use dagscope_trace::files::MAX_TEXT_BYTES;
use dagscope_trace::{Error, SourceFile};

use super::types::MAX_NESTING;
use super::{DataLayout, Global, Module, Span, TypeId, Types};
use lexer::{Kind, Lexer, Token};
use symbols::Symbols;

/// Reads a module. Its types are laid out as the file says, until [`Module::lay_out`].
pub(crate) fn parse(file: &SourceFile) -> Result<Module, Error> {
    if file.text.len() as u64 > MAX_TEXT_BYTES {
        let limit = MAX_TEXT_BYTES >> 20;
        return Err(Error::new(format!("{} is larger than the limit of {limit} MiB", file.name)));
    }
    Parser::new(file)
        .module()
        .map_err(|error| super::diagnostic(file, error.span, error.text).into())
}

/// Why parsing cannot go on.
#[derive(Debug)]
struct ParseError {
    span: Span,
    /// What is wrong; or, if `is_unsupported`, the construct that is met.
    text: String,
    is_unsupported: bool,
}

type Parsed<T> = Result<T, Box<ParseError>>;

fn mistake<T>(span: Span, message: impl Into<String>) -> Parsed<T> {
    Err(Box::new(ParseError { span, text: message.into(), is_unsupported: false }))
}

fn unsupported<T>(span: Span, construct: impl Into<String>) -> Parsed<T> {
    Err(Box::new(ParseError { span, text: construct.into(), is_unsupported: true }))
}

struct Parser<'a> {
    file: &'a SourceFile,
    lexer: Lexer<'a>,
    token: Token<'a>,
    previous: Span,
    nesting: u32,
    triple: Option<String>,
    layout: DataLayout,
    types: Types,
    named_types: Symbols<'a, TypeId>,
    globals: Symbols<'a, Global>,
    /// The function being read, if any.
    scope: Option<body::Scope<'a>>,
}

impl<'a> Parser<'a> {
    fn new(file: &'a SourceFile) -> Self {
        let mut lexer = Lexer::new(&file.text);
        Self {
            file,
            token: lexer.next_token(),
            lexer,
            previous: Span::default(),
            nesting: 0,
            triple: None,
            layout: DataLayout::default(),
            types: Types::new(),
            named_types: Symbols::default(),
            globals: Symbols::default(),
            scope: None,
        }
    }

    fn bump(&mut self) -> Token<'a> {
        self.previous = self.token.span;
        std::mem::replace(&mut self.token, self.lexer.next_token())
    }

    /// The token after the current one.
    fn peek(&self) -> Token<'a> {
        self.lexer.clone().next_token()
    }

    fn at(&self, text: &str) -> bool {
        self.token.text == text
    }

    /// Whether the current token is the first of its line, or the text has ended.
    fn at_new_line(&self) -> bool {
        self.token.span.line > self.previous.line || self.token.kind == Kind::End
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.at(text);
        if found {
            self.bump();
        }
        found
    }

    fn eat_kind(&mut self, kind: Kind) -> Option<Token<'a>> {
        if self.token.kind == kind { Some(self.bump()) } else { None }
    }

    fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { self.expected(&format!("`{text}`")) }
    }

    fn expect_kind(&mut self, kind: Kind, what: &str) -> Parsed<Token<'a>> {
        if self.token.kind == kind { Ok(self.bump()) } else { self.expected(what) }
    }

    fn expected<T>(&self, what: &str) -> Parsed<T> {
        let Token { kind, text, span } = self.token;
        match kind {
            Kind::End if self.previous.line > 0 => {
                mistake(self.previous, format!("expected {what} after this, but the file ends"))
            }
            Kind::Invalid if text.ends_with('"') => mistake(span, "this string is never closed"),
            _ => {
                let shown: String = text.chars().take(40).collect();
                let shown =
                    if kind == Kind::Invalid { shown.escape_debug().collect() } else { shown };
                mistake(span, format!("expected {what}, found `{shown}`"))
            }
        }
    }

    fn number<T: std::str::FromStr>(&mut self, what: &str) -> Parsed<T> {
        let number = self.token.text.parse().or_else(|_| self.expected(what))?;
        self.bump();
        Ok(number)
    }

    /// From the start of `first` to the end of the last token taken.
    fn since(&self, first: Span) -> Span {
        Span { end: self.previous.end.max(first.end), ..first }
    }

    /// Reads items between commas, and then `close`.
    fn list<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        if self.eat(close) {
            return Ok(items);
        }
        loop {
            items.push(item(self)?);
            if self.eat(close) {
                return Ok(items);
            }
            if !self.eat(",") {
                return self.expected(&format!("`,` or `{close}`"));
            }
        }
    }

    /// Runs a rule that may come back to itself.
    fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.nesting == MAX_NESTING {
            let message = format!("this nests deeper than the limit of {MAX_NESTING} levels");
            return mistake(self.token.span, message);
        }
        self.nesting += 1;
        let result = rule(self);
        self.nesting -= 1;
        result
    }

    /// Skips one token; or, if it opens a bracket, everything up to and with its partner.
    fn skip_group(&mut self) -> Parsed<()> {
        let mut open: Vec<(&str, Span)> = Vec::new();
        loop {
            let Token { kind, text, span } = self.token;
            match (kind, text, open.last()) {
                (Kind::Punctuation, "(", _) => open.push((")", span)),
                (Kind::Punctuation, "[", _) => open.push(("]", span)),
                (Kind::Punctuation, "{", _) => open.push(("}", span)),
                (Kind::Punctuation, _, Some((close, _))) if text == *close => drop(open.pop()),
                (Kind::End, _, Some((_, span))) => return mistake(*span, "this is never closed"),
                (Kind::Punctuation, ")" | "]" | "}", last)
                | (Kind::Invalid | Kind::End, _, last) => {
                    let close = last.map(|(close, _)| format!("`{close}`"));
                    return self.expected(close.as_deref().unwrap_or("a word or a value"));
                }
                _ => {}
            }
            self.bump();
            if open.is_empty() {
                return Ok(());
            }
        }
    }

    /// Skips `!7`, `!"text"`, `!{…}` or `!DILocation(…)`.
    fn skip_metadata(&mut self) -> Parsed<()> {
        let node = self.expect_kind(Kind::Metadata, "metadata")?;
        if node.text == "!" || self.at("(") { self.skip_group() } else { Ok(()) }
    }
}

//! Splits IR text into tokens. It never fails: what it cannot read is an invalid token.

use std::borrow::Cow;

use crate::ir::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// A keyword, a type or a number.
    Word,
    /// `%name`
    Local,
    /// `@name`
    Global,
    /// `name:`
    Label,
    String,
    /// `!name`, or the `!` before a string or a brace.
    Metadata,
    /// `#0`, `#dbg_value`
    Hash,
    /// `$comdat` or the `^0` of a summary entry.
    Entity,
    Punctuation,
    Invalid,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub kind: Kind,
    /// As written, with its sigil, quotes or colon.
    pub text: &'a str,
    pub span: Span,
}

/// What a value, block or type is called. `%"0"` is not `%0`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Name<'a> {
    Number(u32),
    Text(Cow<'a, str>),
}

impl std::fmt::Display for Name<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Text(text) => text.fmt(f),
        }
    }
}

impl<'a> Token<'a> {
    /// The name in a local, a global or a label.
    pub fn name(&self) -> Name<'a> {
        let bare = match self.kind {
            Kind::Label => &self.text[..self.text.len() - 1],
            _ => &self.text[1..],
        };
        if !bare.starts_with('"') {
            return bare.parse().map_or(Name::Text(bare.into()), Name::Number);
        }
        if bare.contains('\\') {
            Name::Text(String::from_utf8_lossy(&unquote(bare)).into_owned().into())
        } else {
            Name::Text(bare[1..bare.len() - 1].into())
        }
    }
}

/// The bytes of a quoted string, in which `\\` and `\4A` are escapes.
pub(super) fn unquote(quoted: &str) -> Vec<u8> {
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    let mut rest = &quoted.as_bytes()[1..quoted.len() - 1];
    let mut bytes = Vec::with_capacity(rest.len());
    while let Some(&first) = rest.first() {
        let (byte, length) = match rest {
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', high, low, ..] => match digit(high).zip(digit(low)) {
                Some((high, low)) => ((high * 16 + low) as u8, 3),
                None => (first, 1),
            },
            _ => (first, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
    bytes
}

#[derive(Clone, Debug)]
pub(super) struct Lexer<'a> {
    text: &'a str,
    at: usize,
    line: u32,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, at: 0, line: 1 }
    }

    pub fn next_token(&mut self) -> Token<'a> {
        self.skip_blanks();
        let (start, line) = (self.at, self.line);
        let kind = self.scan();
        let span = Span { line, start: start as u32, end: self.at as u32 };
        Token { kind, text: &self.text[start..self.at], span }
    }

    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    fn skip_blanks(&mut self) {
        while let Some(byte) = self.peek() {
            match byte {
                b' ' | b'\t' => self.at += 1,
                b'\n' => self.pass(1),
                b';' => self.at += memchr::memchr(b'\n', self.rest()).unwrap_or(self.rest().len()),
                b'/' if self.rest().starts_with(b"/*") => {
                    let Some(length) = memchr::memmem::find(&self.rest()[2..], b"*/") else {
                        break;
                    };
                    self.pass(length + 4);
                }
                // IR copied from a web page is often indented with no-break spaces.
                0xc2 if self.rest().starts_with("\u{a0}".as_bytes()) => self.at += 2,
                _ => break,
            }
        }
    }

    /// Moves over text that may hold line ends.
    fn pass(&mut self, length: usize) {
        self.line +=
            self.rest()[..length].iter().map(|byte| u32::from(*byte == b'\n')).sum::<u32>();
        self.at += length;
    }

    fn scan(&mut self) -> Kind {
        let Some(first) = self.peek() else { return Kind::End };
        match first {
            b'%' => self.sigil_and_name(Kind::Local),
            b'@' => self.sigil_and_name(Kind::Global),
            b'#' => self.sigil_and_name(Kind::Hash),
            b'$' | b'^' => {
                let kind = self.sigil_and_name(Kind::Entity);
                self.label_or(kind)
            }
            b'!' => {
                self.at += 1;
                self.take_while(|byte| is_name_byte(byte) || byte == b'\\');
                Kind::Metadata
            }
            b'"' if self.string() => self.label_or(Kind::String),
            b'"' => Kind::Invalid,
            b'(' | b')' | b'[' | b']' | b'{' | b'}' | b'<' | b'>' | b',' | b'=' | b'*' | b'|'
            | b':' => {
                self.at += 1;
                Kind::Punctuation
            }
            _ if is_name_byte(first) || first == b'+' => {
                // A plus belongs to a number, as in `1.0e+00`.
                self.take_while(|byte| is_name_byte(byte) || byte == b'+');
                self.label_or(Kind::Word)
            }
            _ => {
                self.at += self.text[self.at..].chars().next().map_or(1, char::len_utf8);
                Kind::Invalid
            }
        }
    }

    fn sigil_and_name(&mut self, kind: Kind) -> Kind {
        self.at += 1;
        let quoted = self.peek() == Some(b'"');
        let named = if quoted { self.string() } else { self.take_while(is_name_byte) > 0 };
        if named { kind } else { Kind::Invalid }
    }

    fn label_or(&mut self, kind: Kind) -> Kind {
        if kind == Kind::Invalid || self.peek() != Some(b':') {
            return kind;
        }
        self.at += 1;
        Kind::Label
    }

    /// Moves over a string; or, if it has no end, over its opening quote.
    fn string(&mut self) -> bool {
        let length = memchr::memchr(b'"', &self.rest()[1..]);
        self.pass(length.map_or(1, |length| length + 2));
        length.is_some()
    }

    fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> usize {
        let rest = self.rest();
        let length = rest.iter().position(|byte| !wanted(*byte)).unwrap_or(rest.len());
        self.at += length;
        length
    }
}

fn is_name_byte(byte: u8) -> bool {
    matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'-' | b'$' | b'.' | b'_')
}

//! Cuts the text of a target or rule file into statements of tokens, with `for` unrolled.
//!
//! A statement is a line and the lines below it that are indented further. Every token keeps the
//! place where it was written, also when a `for` made it.

use std::rc::Rc;

use dagscope_trace::{Location, Text};

const MAX_FOR_DEPTH: usize = 4;
/// The most text that one file may unroll to, counting a token as its bytes and one more.
const MAX_UNROLLED_BYTES: usize = 4 << 20;

/// Something wrong in a target or rule file.
#[derive(Clone, Debug)]
pub struct Mistake {
    pub location: Location,
    pub message: String,
}

pub type Parsed<T> = Result<T, Mistake>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Word,
    Quoted,
    Sign,
}

#[derive(Clone, Debug)]
pub struct Token {
    pub kind: TokenKind,
    /// Without the quotes.
    pub text: Rc<str>,
    pub location: Location,
    /// Whether no space stands before it.
    pub joined: bool,
}

impl Token {
    pub fn mistake(&self, message: impl Into<String>) -> Mistake {
        Mistake { location: self.location.clone(), message: message.into() }
    }

    /// Says that this word is no known `what`, and names the one that was probably meant.
    pub fn unknown<'a>(&self, what: &str, known: impl IntoIterator<Item = &'a str>) -> Mistake {
        let hint = closest(&self.text, known).map(|name| format!("; did you mean `{name}`?"));
        self.mistake(format!("unknown {what} `{}`{}", self.text, hint.unwrap_or_default()))
    }

    /// The entry of `table` that this word names.
    pub fn one_of<T: Copy>(&self, what: &str, table: &[(&str, T)]) -> Parsed<T> {
        table.iter().find(|row| row.0 == &*self.text).map(|row| row.1).ok_or_else(|| {
            let names: Vec<&str> = table.iter().map(|row| row.0).collect();
            self.mistake(format!("unknown {what} `{}`; expected {}", self.text, names.join(", ")))
        })
    }
}

/// The name within two slips of `word`, if there is one.
fn closest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let is_upper = |name: &str| name.starts_with(char::is_uppercase);
    let (was_upper, word) = (is_upper(word), word.to_lowercase());
    let alike = known.into_iter().filter(|name| name.len().abs_diff(word.len()) <= 2);
    let rank = |name: &'a str| {
        (edit_distance(&word, &name.to_lowercase()), is_upper(name) != was_upper, name)
    };
    let (slips, _, name) = alike.filter(|name| name.len() < 64).map(rank).min()?;
    (slips <= 2 && slips * 2 <= word.len()).then_some(name)
}

fn edit_distance(word: &str, name: &str) -> usize {
    let mut row: Vec<usize> = (0..=name.len()).collect();
    for (line, ours) in word.bytes().enumerate() {
        let mut diagonal = std::mem::replace(&mut row[0], line + 1);
        for (index, theirs) in name.bytes().enumerate() {
            let edited = (diagonal + usize::from(ours != theirs)).min(row[index] + 1);
            diagonal = row[index + 1];
            row[index + 1] = edited.min(diagonal + 1);
        }
    }
    row[name.len()]
}

/// The tokens of one statement, and how far they have been read.
#[derive(Clone, Debug)]
pub struct Statement {
    /// Never empty.
    tokens: Vec<Token>,
    next: usize,
}

impl Statement {
    /// The tokens of `text`, which is part of the quoted token `within`.
    pub fn inside(text: &str, within: &Token) -> Parsed<Self> {
        let here = |mistake: Mistake| within.mistake(mistake.message);
        let mut tokens = tokens(text, &within.location.file, 0).map_err(here)?;
        for token in &mut tokens {
            token.location = within.location.clone();
        }
        if tokens.is_empty() {
            return Err(within.mistake("there is nothing between `{` and `}`"));
        }
        Ok(Self { tokens, next: 0 })
    }

    pub fn first(&self) -> &Token {
        &self.tokens[0]
    }

    pub fn peek(&self) -> Option<&Token> {
        self.tokens.get(self.next)
    }

    /// Whether the next token is this sign or keyword.
    pub fn sees(&self, text: &str) -> bool {
        self.peek().is_some_and(|token| token.kind != TokenKind::Quoted && &*token.text == text)
    }

    pub fn sees_word(&self) -> bool {
        self.peek().is_some_and(|token| token.kind == TokenKind::Word)
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let seen = self.sees(text);
        self.next += usize::from(seen);
        seen
    }

    pub fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    pub fn word(&mut self, what: &str) -> Parsed<Token> {
        self.take(TokenKind::Word).ok_or_else(|| self.expected(what))
    }

    pub fn quoted(&mut self, what: &str) -> Parsed<Token> {
        self.take(TokenKind::Quoted).ok_or_else(|| self.expected(&format!("{what} in quotes")))
    }

    pub fn take(&mut self, kind: TokenKind) -> Option<Token> {
        let token = self.peek().filter(|token| token.kind == kind)?.clone();
        self.next += 1;
        Some(token)
    }

    /// One or more of what `item` reads, separated by commas.
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    pub fn finish(&self) -> Parsed<()> {
        if self.peek().is_some() { Err(self.expected("the end of the statement")) } else { Ok(()) }
    }

    pub fn expected(&self, what: &str) -> Mistake {
        match self.peek() {
            Some(token) => token.mistake(format!("expected {what}, found `{}`", token.text)),
            None => self.tokens[self.next - 1].mistake(format!("expected {what} after this")),
        }
    }
}

/// The statements of a file. What cannot be read is left out and added to `mistakes`.
pub fn statements(file: &Text, text: &str, mistakes: &mut Vec<Mistake>) -> Vec<Statement> {
    let mut lines = Vec::new();
    for (number, line) in (1..).zip(text.lines()) {
        let indent = line.chars().take_while(|c| c.is_whitespace());
        let indent = indent.fold(0, |at, c| if c == '\t' { at / 8 * 8 + 8 } else { at + 1 });
        match tokens(line, file, number) {
            Ok(tokens) if tokens.is_empty() => {}
            Ok(tokens) => lines.push(Line { indent, tokens }),
            Err(mistake) => {
                mistakes.push(mistake);
                lines.push(Line { indent, tokens: Vec::new() });
            }
        }
    }
    let mut unroller = Unroller { statements: Vec::new(), mistakes, bytes: 0 };
    unroller.block(&lines, &[], 0);
    unroller.statements
}

struct Line {
    indent: usize,
    /// Empty if the line could not be read.
    tokens: Vec<Token>,
}

/// A `<name>` and the text that takes its place.
type Binding = (String, Rc<str>);

struct Unroller<'a> {
    statements: Vec<Statement>,
    mistakes: &'a mut Vec<Mistake>,
    bytes: usize,
}

impl Unroller<'_> {
    fn block(&mut self, mut lines: &[Line], bindings: &[Binding], depth: usize) {
        while let Some(first) = lines.first()
            && self.bytes <= MAX_UNROLLED_BYTES
        {
            let length = 1 + lines[1..].iter().take_while(|l| l.indent > first.indent).count();
            let (own, rest) = lines.split_at(length);
            lines = rest;
            if own.iter().any(|line| line.tokens.is_empty()) {
                continue;
            }
            let outcome = if &*first.tokens[0].text == "for" {
                self.repeat(own, bindings, depth)
            } else {
                self.statement(own, bindings).map(|statement| self.statements.push(statement))
            };
            self.mistakes.extend(outcome.err());
        }
    }

    fn statement(&mut self, lines: &[Line], bindings: &[Binding]) -> Parsed<Statement> {
        let mut tokens: Vec<Token> = lines.iter().flat_map(|line| &line.tokens).cloned().collect();
        for token in &mut tokens {
            self.bytes += token.text.len() + 1;
            if token.text.contains('<') {
                self.bytes += bindings.len();
                for (name, value) in bindings {
                    let count = token.text.matches(name.as_str()).count();
                    self.bytes += count * value.len();
                    if count > 0 && self.bytes <= MAX_UNROLLED_BYTES {
                        token.text = token.text.replace(name.as_str(), value).into();
                    }
                }
            }
            if self.bytes > MAX_UNROLLED_BYTES {
                let limit = MAX_UNROLLED_BYTES >> 20;
                return Err(token.mistake(format!("the file unrolls to more than {limit} MiB")));
            }
        }
        Ok(Statement { tokens, next: 0 })
    }

    fn repeat(&mut self, lines: &[Line], bindings: &[Binding], depth: usize) -> Parsed<()> {
        let goes_on = |line: &&Line| line.tokens.last().is_some_and(|token| &*token.text == ",");
        let (head, body) =
            lines.split_at(lines.len().min(1 + lines.iter().take_while(goes_on).count()));
        let mut head = self.statement(head, bindings)?;
        let keyword = head.word("`for`")?;
        if depth == MAX_FOR_DEPTH {
            return Err(keyword.mistake(format!("`for` nests at most {MAX_FOR_DEPTH} deep")));
        }
        let mut names = vec![head.word("a name")?];
        while !head.eat("in") {
            names.push(head.word("a name or `in`")?);
        }
        let rows = head.list(|head| {
            let values = names.iter().map(|name| {
                let value = head.take(TokenKind::Word).or_else(|| head.take(TokenKind::Quoted));
                let value =
                    value.ok_or_else(|| head.expected(&format!("a value for `{}`", name.text)));
                Ok((format!("<{}>", name.text), value?.text))
            });
            values.collect::<Parsed<Vec<Binding>>>()
        })?;
        head.finish()?;
        if body.is_empty() {
            return Err(keyword.mistake("`for` needs indented statements below it"));
        }
        for mut row in rows {
            self.bytes += bindings.len() + body.len();
            row.extend_from_slice(bindings);
            self.block(body, &row, depth + 1);
        }
        Ok(())
    }
}

fn tokens(line: &str, file: &Text, number: u32) -> Parsed<Vec<Token>> {
    let is_word = |c: char| c.is_ascii_alphanumeric() || "_.-$<>".contains(c);
    let mut tokens = Vec::new();
    let (mut rest, mut column, mut joined) = (line, 1, false);
    while let Some(first) = rest.chars().next().filter(|first| *first != '#') {
        let at = |length: usize| Location::span(file.clone(), number, column, length as u32);
        let (kind, end) = match first {
            _ if first.is_whitespace() => {
                rest = &rest[first.len_utf8()..];
                column += 1;
                joined = false;
                continue;
            }
            '"' => match rest[1..].find('"') {
                Some(inner) => (TokenKind::Quoted, inner + 2),
                None => {
                    let message = "this quote is not closed on its line".to_owned();
                    return Err(Mistake { location: at(rest.chars().count()), message });
                }
            },
            '(' | ')' | ',' | ':' | '@' | '!' => (TokenKind::Sign, 1),
            '=' if rest.starts_with("=>") => (TokenKind::Sign, 2),
            _ if is_word(first) => {
                let mut after = rest.trim_start_matches(is_word);
                while let Some(more) = after.strip_prefix("::") {
                    after = more.trim_start_matches(is_word);
                }
                (TokenKind::Word, rest.len() - after.len())
            }
            _ => {
                let message = format!("unexpected character `{}`", first.escape_debug());
                return Err(Mistake { location: at(1), message });
            }
        };
        let length = rest[..end].chars().count();
        let text = if kind == TokenKind::Quoted { &rest[1..end - 1] } else { &rest[..end] };
        tokens.push(Token { kind, text: text.into(), location: at(length), joined });
        rest = &rest[end..];
        column += length as u32;
        joined = true;
    }
    Ok(tokens)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> (Vec<String>, Vec<String>) {
        let mut mistakes = Vec::new();
        let words = |statement: &Statement| {
            statement.tokens.iter().map(|token| &*token.text).collect::<Vec<_>>().join(" ")
        };
        let read = statements(&"f".into(), text, &mut mistakes).iter().map(words).collect();
        (read, mistakes.iter().map(|m| format!("{}: {}", m.location, m.message)).collect())
    }

    #[test]
    fn indented_lines_continue_a_statement() {
        let (read, mistakes) = read("a \"#\" # note\n\n\t(A::B x:y)\nb");
        assert_eq!(read, ["a # ( A::B x : y )", "b"]);
        assert!(mistakes.is_empty());
    }

    #[test]
    fn nested_loops_make_every_combination() {
        let (read, _) =
            read("for a b in 1 x,\n    2 \"\"\n  for c in p, q\n    s<a><b>\n      <c>");
        assert_eq!(read, ["s1x p", "s1x q", "s2 p", "s2 q"]);
    }

    #[test]
    fn a_bad_line_spoils_only_its_statement() {
        let (read, mistakes) = read("a\n  \"é\" %\nb");
        assert_eq!(read, ["b"]);
        assert_eq!(mistakes, ["f:2:7: unexpected character `%`"]);
    }

    #[test]
    fn unrolling_is_bounded() {
        let row = vec!["x".repeat(200); 200].join(", ");
        let (_, mistakes) =
            read(&format!("for a in {row}\n for b in {row}\n  for c in {row}\n   <c>"));
        assert!(mistakes[0].contains("unrolls to more than 4 MiB"), "{mistakes:?}");
    }
}

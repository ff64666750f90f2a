//! Characters that are not what they seem: quoted-printable, HTML, colours and odd spaces.

use std::borrow::Cow;
use std::ops::RangeInclusive;
use std::sync::LazyLock;

use dagscope_trace::scan::pattern;
use quoted_printable::ParseMode;
use regex::{Captures, Regex};

use super::Line;

static HTML: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i-u)<br ?/?>|</(?:div|p|pre|span|code|td|font)>"));
static BREAK: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i-u)<br ?/?>|</(?:div|p|tr|li)>"));
/// A block's name also stands in angle brackets, but no `=` follows it.
static TAG: LazyLock<Regex> = LazyLock::new(|| {
    let names = "a|b|blockquote|body|code|details|div|em|font|html|i|li|p|pre|span|strong|summary|table|tbody|td|tr|tt|wbr";
    pattern(&format!(r"(?i)</?(?:{names})(?: [a-z-]+=[^<>]*)?>"))
});
/// Also as a pager or a web page shows the escape character.
static COLOUR: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:\x1b|\^\[|␛|\\x1b|\\033|\\e)\[[0-9;?]*[A-Za-z]|\x1b\(B"));
static QUOTED_BYTE: LazyLock<Regex> = LazyLock::new(|| pattern("(?:=[0-9A-F]{2})+"));

/// The lines of a chunk that starts on line `first`, in plain characters.
pub(super) fn decode(chunk: &str, first: u32) -> Vec<Line> {
    let numbered = chunk.lines().zip(first..=u32::MAX);
    let mut lines: Vec<Line> =
        numbered.map(|(text, number)| Line { text: text.to_owned(), number, depth: 0 }).collect();
    if is_quoted_printable(chunk) {
        lines = unquote(lines);
    }
    if lines.iter().any(|line| HTML.is_match(&line.text)) {
        lines = lines.iter().flat_map(without_tags).collect();
    }
    for line in &mut lines {
        // A name in quotes may spell an entity, but then the quotes themselves would be escaped
        // or the brackets around it would.
        let spells_entity = line.text.contains('<') && line.text.contains("@\"");
        for _ in 0..2 {
            if line.text.contains('&') && !spells_entity {
                line.text = html_escape::decode_html_entities(&line.text).into_owned();
            }
        }
        if let Cow::Owned(plain) = in_plain_characters(&line.text) {
            line.text = plain;
        }
    }
    lines
}

/// Without colours and odd spaces.
pub fn in_plain_characters(line: &str) -> Cow<'_, str> {
    let line = COLOUR.replace_all(line, "");
    if line.is_ascii() { line } else { line.chars().filter_map(plain_character).collect() }
}

fn plain_character(character: char) -> Option<char> {
    match character {
        '\u{feff}' | '\u{200b}'..='\u{200d}' | '\u{2060}' | '\u{ad}' => None,
        '‘' | '’' => Some('\''),
        _ if character.is_whitespace() && !character.is_ascii() => Some(' '),
        _ => Some(character),
    }
}

/// Where an archive ate every `=` before the text was encoded, only the broken lines tell.
fn is_quoted_printable(chunk: &str) -> bool {
    /// An encoder breaks a line at 76 characters, or a little before so as to keep a byte whole.
    const BROKEN_AT: RangeInclusive<usize> = 72..=77;
    let is_broken = |line: &str| line.ends_with('=') && BROKEN_AT.contains(&line.len());
    let is_encoded =
        |rest: &str| rest.starts_with(|next: char| next == '\n' || next.is_ascii_hexdigit());
    chunk.replace("=\n", "").contains(" =3D")
        || (chunk.split('=').skip(1).all(is_encoded) && chunk.lines().any(is_broken))
}

/// Quoted-printable: a final `=` joins two lines, and `=3D` is a byte.
fn unquote(lines: Vec<Line>) -> Vec<Line> {
    let mut joined: Vec<Line> = Vec::new();
    for line in lines {
        match joined.last_mut().filter(|last| last.text.ends_with('=')) {
            Some(last) => {
                last.text.pop();
                last.text.push_str(&line.text);
            }
            None => joined.push(line),
        }
    }
    // The decoder gets the escapes alone. It would drop the colours, odd spaces and trailing
    // blanks around them, by which the later repairs go.
    let decode = |escapes: &Captures<'_>| {
        let bytes = quoted_printable::decode(&escapes[0], ParseMode::Robust).unwrap_or_default();
        String::from_utf8_lossy(&bytes).into_owned()
    };
    joined.iter().map(|line| line.with(QUOTED_BYTE.replace_all(&line.text, decode))).collect()
}

fn without_tags(line: &Line) -> Vec<Line> {
    let mut parts: Vec<Line> =
        BREAK.split(&line.text).map(|part| line.with(TAG.replace_all(part, ""))).collect();
    // A break at the end of a line is that line's end, and not one more.
    if parts.len() > 1 {
        parts.pop_if(|last| last.is_blank());
    }
    parts
}

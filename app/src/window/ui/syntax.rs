//! Colours for one line of IR, DAG text, machine code or rules, which share most of their tokens,
//! and for one of C, C++ or Rust.

use egui::text::LayoutJob;
use egui::{Color32, TextFormat};

use super::theme::{self, Colors};

/// No pane is this wide, and laying out a line of megabytes would stall the window.
const MAX_CHARS: usize = 1000;

pub fn highlight(line: &str, colors: &Colors) -> LayoutJob {
    highlight_with(&without_tabs(line, 8), ";", word_color, colors)
}

/// For C, C++ and Rust.
pub fn highlight_c(line: &str, colors: &Colors) -> LayoutJob {
    highlight_with(&without_tabs(line, 4), "//", c_word_color, colors)
}

/// egui gives each tab one width, so columns would not line up.
pub fn without_tabs(line: &str, width: usize) -> String {
    let (mut text, mut column) = (String::new(), 0);
    for character in line.chars().take(MAX_CHARS + 1) {
        let (shown, count) =
            if character == '\t' { (' ', width - column % width) } else { (character, 1) };
        text.extend(std::iter::repeat_n(shown, count));
        column += count;
    }
    text
}

fn highlight_with(
    line: &str,
    comment: &str,
    word_color: fn(&str, &Colors) -> Option<Color32>,
    colors: &Colors,
) -> LayoutJob {
    let mut job = LayoutJob::default();
    let shown = line.char_indices().nth(MAX_CHARS).map_or(line, |(end, _)| &line[..end]);
    let mut rest = shown;
    let mut after_equals = false;
    while let Some(first) = rest.chars().next() {
        let is_comment = rest.starts_with(comment)
            || rest.starts_with("# ")
            || rest.trim_start().starts_with("//");
        let mut ends = rest.char_indices().skip(1);
        let end = ends.find(|(at, next)| {
            is_word(*next) != is_word(first)
                || [comment, "# "].iter().any(|sign| rest[*at..].starts_with(sign))
        });
        let end = end.map(|(at, _)| at);
        let (token, tail) = rest.split_at(end.filter(|_| !is_comment).unwrap_or(rest.len()));
        let color = match token {
            _ if is_comment || !is_word(first) => colors.weak,
            _ => word_color(token, colors).unwrap_or_else(|| {
                if std::mem::take(&mut after_equals) { colors.strong } else { colors.text }
            }),
        };
        after_equals |= token.contains('=');
        job.append(token, 0.0, TextFormat::simple(theme::code(), color));
        rest = tail;
    }
    if shown.len() < line.len() {
        job.append("…", 0.0, TextFormat::simple(theme::code(), colors.weak));
    }
    job
}

fn is_word(character: char) -> bool {
    character.is_alphanumeric() || "_.%@$-".contains(character)
}

fn word_color(word: &str, colors: &Colors) -> Option<Color32> {
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let sized = word.trim_start_matches("nx").trim_start_matches('v');
    let element = sized.trim_start_matches(|character: char| character.is_ascii_digit());
    Some(match word {
        "glue" => colors.error,
        "ch" | "ptr" | "void" | "float" | "double" | "label" => colors.teal,
        _ if element.strip_prefix(['i', 'f']).is_some_and(is_number) => colors.teal,
        _ if word.strip_prefix('t').is_some_and(is_number) => colors.accent,
        _ if word.starts_with(['%', '$']) || word.starts_with("0x") => colors.accent,
        _ if word.starts_with('@') => colors.pink,
        _ if is_number(word.trim_start_matches('-')) => colors.violet,
        _ => return None,
    })
}

fn c_word_color(word: &str, colors: &Colors) -> Option<Color32> {
    const KEYWORDS: &str = "as auto break case class const continue default do else enum fn for goto \
        if impl in inline let loop match mut namespace pub return static struct switch template \
        typedef unsafe use using volatile while";
    const TYPES: &str = "bool char double float int long short signed unsigned void usize isize";
    let is_among = |words: &str| words.split(' ').any(|known| known == word);
    let is_sized =
        word.strip_prefix(['i', 'u', 'f']).is_some_and(|bits| bits.parse::<u8>().is_ok());
    Some(match word {
        _ if is_among(KEYWORDS) => colors.pink,
        _ if is_among(TYPES) || is_sized || word.ends_with("_t") => colors.teal,
        _ if word.trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit()) => {
            colors.violet
        }
        _ => colors.text,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn colouring_keeps_the_text() {
        egui::__run_test_ui(|ui| {
            for line in ["t9: i32 = add t2, Constant:i32<-4> ; é", " ;", "", "a;b", "# x", "é=漢"]
            {
                assert_eq!(highlight(line, Colors::of(ui)).text, line);
                assert_eq!(highlight_c(line, Colors::of(ui)).text, line);
            }
        });
    }
}

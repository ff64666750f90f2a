//! The part of sed that tests use to share one file among several runs: `s`, `d` and `q`, each
//! on every line or on those that match a pattern. Nothing in it reads, writes or runs anything.

use std::iter::Peekable;
use std::str::Chars;

use dagscope_trace::files::MAX_TEXT_BYTES;
use regex::{Captures, Regex, RegexBuilder};

use super::material::too_large;

/// Bounds the time that a pattern takes for each byte.
const MAX_PATTERN_BYTES: usize = 1 << 20;

#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Sed {
    commands: Vec<Command>,
}

/// Its patterns are in the syntax of the regex crate.
#[derive(Debug, PartialEq, Eq)]
struct Command {
    address: Option<String>,
    action: Action,
}

#[derive(Debug, PartialEq, Eq)]
enum Action {
    Substitute { pattern: String, replacement: String, everywhere: bool },
    Delete,
    Quit,
}

impl Sed {
    /// The program in sed's arguments, and the files that they name.
    pub fn parse(arguments: &[String]) -> Result<(Self, Vec<&str>), String> {
        let (mut scripts, mut files, mut is_extended) = (Vec::new(), Vec::new(), false);
        let mut words = arguments.iter().map(String::as_str);
        while let Some(word) = words.next() {
            match word {
                "-e" => scripts.extend(words.next()),
                "-E" | "-r" => is_extended = true,
                _ if word.len() > 1 && word.starts_with('-') => {
                    return Err(format!("sed's option {word} is not supported"));
                }
                _ => files.push(word),
            }
        }
        if scripts.is_empty() && !files.is_empty() {
            scripts.push(files.remove(0));
        }
        let mut sed = Self::default();
        for script in scripts {
            sed.read(script, is_extended)
                .ok_or_else(|| format!("the sed script `{script}` is not supported"))?;
        }
        Ok((sed, files))
    }

    fn read(&mut self, script: &str, is_extended: bool) -> Option<()> {
        let text = &mut script.chars().peekable();
        loop {
            while text.next_if(|c| c.is_whitespace() || *c == ';').is_some() {}
            if text.peek().is_none() {
                return Some(());
            }
            let address = match text.next_if_eq(&'/') {
                Some(slash) => Some(translated(&delimited(text, slash)?, is_extended)?),
                None => None,
            };
            let action = match text.next()? {
                'd' => Action::Delete,
                'q' => Action::Quit,
                's' => {
                    let delimiter = text.next()?;
                    Action::Substitute {
                        pattern: translated(&delimited(text, delimiter)?, is_extended)?,
                        replacement: delimited(text, delimiter)?,
                        everywhere: text.next_if_eq(&'g').is_some(),
                    }
                }
                _ => return None,
            };
            if text.peek().is_some_and(|next| *next != ';') {
                return None;
            }
            self.commands.push(Command { address, action });
        }
    }

    /// A deleted line is left blank, so that the others keep their numbers.
    pub fn apply(&self, text: &str) -> Result<String, String> {
        let mut lines: Vec<String> = text.lines().map(str::to_owned).collect();
        for Command { address, action } in &self.commands {
            let address = address.as_deref().map(compiled).transpose()?;
            let is_chosen = |line: &str| address.as_ref().is_none_or(|it| it.is_match(line));
            match action {
                Action::Delete => {
                    lines.iter_mut().filter(|line| is_chosen(line)).for_each(String::clear);
                }
                Action::Quit => {
                    let last = lines.iter().position(|line| is_chosen(line));
                    lines.truncate(last.map_or(lines.len(), |last| last + 1));
                }
                Action::Substitute { pattern, replacement, everywhere } => {
                    let (pattern, mut room) = (compiled(pattern)?, MAX_TEXT_BYTES as usize);
                    let most = if *everywhere { usize::MAX } else { 1 };
                    for line in lines.iter_mut().filter(|line| is_chosen(line)) {
                        if pattern.is_match(line) {
                            *line = substituted(line, &pattern, replacement, most, room)?;
                        }
                        room = room.checked_sub(line.len()).ok_or_else(too_large)?;
                    }
                }
            }
        }
        Ok(lines.join("\n") + "\n")
    }
}

fn substituted(
    line: &str,
    pattern: &Regex,
    replacement: &str,
    most: usize,
    room: usize,
) -> Result<String, String> {
    let (mut result, mut done) = (String::new(), 0);
    for found in pattern.captures_iter(line).take(most) {
        let whole = found.get_match();
        result.push_str(&line[done..whole.start()]);
        done = whole.end();
        expand(replacement, &found, &mut result, room)?;
    }
    Ok(result + &line[done..])
}

fn expand(
    replacement: &str,
    found: &Captures<'_>,
    result: &mut String,
    room: usize,
) -> Result<(), String> {
    let group = |number: usize| found.get(number).map_or("", |group| group.as_str());
    let mut text = replacement.chars();
    while let Some(next) = text.next() {
        match next {
            '&' => result.push_str(group(0)),
            '\\' => match text.next() {
                Some(digit @ '0'..='9') => result.push_str(group(digit as usize - '0' as usize)),
                Some('n') => result.push('\n'),
                Some('t') => result.push('\t'),
                escaped => result.extend(escaped),
            },
            plain => result.push(plain),
        }
        if result.len() > room {
            return Err(too_large());
        }
    }
    Ok(())
}

fn compiled(pattern: &str) -> Result<Regex, String> {
    let regex = RegexBuilder::new(pattern).size_limit(MAX_PATTERN_BYTES).build();
    regex.map_err(|_| format!("the sed pattern `{pattern}` is not supported"))
}

/// The text up to the next delimiter that is not escaped.
fn delimited(text: &mut Peekable<Chars<'_>>, delimiter: char) -> Option<String> {
    let mut part = String::new();
    loop {
        match text.next()? {
            end if end == delimiter => return Some(part),
            '\\' => {
                let escaped = text.next()?;
                part.extend((escaped != delimiter).then_some('\\').into_iter().chain([escaped]));
            }
            plain => part.push(plain),
        }
    }
}

/// In a basic pattern these stand for themselves unless escaped; in the regex crate's, the reverse.
const SWAPPED: &str = "(){}+?|";

fn translated(pattern: &str, is_extended: bool) -> Option<String> {
    let mut result = String::new();
    let mut text = pattern.chars().peekable();
    while let Some(next) = text.next() {
        match next {
            '\\' => match text.next()? {
                special if !is_extended && SWAPPED.contains(special) => result.push(special),
                escaped => result.extend(['\\', escaped]),
            },
            '[' => result.push_str(&bracket(&mut text)?),
            plain if !is_extended && SWAPPED.contains(plain) => result.extend(['\\', plain]),
            '^' if !is_extended && !result.is_empty() => result.push_str(r"\^"),
            '$' if !is_extended && text.peek().is_some() => result.push_str(r"\$"),
            plain => result.push(plain),
        }
    }
    // An empty pattern would mean the one before.
    Some(result).filter(|result| !result.is_empty())
}

/// The rest of `[…]`, in which a backslash is only a backslash.
fn bracket(text: &mut Peekable<Chars<'_>>) -> Option<String> {
    let mut class = String::from("[");
    class.extend(text.next_if_eq(&'^'));
    if text.next_if_eq(&']').is_some() {
        class.push_str(r"\]");
    }
    loop {
        match text.next()? {
            ']' => return Some(class + "]"),
            '[' if text.peek() == Some(&':') => {
                class.push('[');
                class.extend(text.by_ref().take_while(|c| *c != ']').chain([']']));
            }
            special @ ('[' | '\\' | '&' | '~') => class.extend(['\\', special]),
            plain => class.push(plain),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scripts_do_what_sed_does() {
        let text = "a(1) a\nb [[T]] {x}\nc\n";
        for (arguments, expected) in [
            (&["s/a/X/"][..], "X(1) a|b [[T]] {x}|c"),
            (&["-e", "s,a,X,g;s/c//", "-e", "s/X/&&/"], "XX(1) X|b [[T]] {x}|"),
            (&[r"s/\([a-z]\)(\(.\))/\2\1/"], "1a a|b [[T]] {x}|c"),
            (&["-E", r"s/([[:alpha:]])\(.\)/\1/"], "a a|b [[T]] {x}|c"),
            (&[r"s/\[\[T\]\]/\{i8\,i8\}/"], "a(1) a|b {i8,i8} {x}|c"),
            (&["/^b/s/{/#1 {/"], "a(1) a|b [[T]] #1 {x}|c"),
            (&["/^b/q"], "a(1) a|b [[T]] {x}"),
            (&["/^b/d"], "a(1) a||c"),
        ] {
            let arguments: Vec<String> = arguments.iter().map(|word| (*word).to_owned()).collect();
            let edited = Sed::parse(&arguments).unwrap().0.apply(text).unwrap();
            assert_eq!(edited.lines().collect::<Vec<_>>().join("|"), expected, "{arguments:?}");
        }
    }
}

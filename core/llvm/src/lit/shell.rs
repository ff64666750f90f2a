//! Cutting a `RUN:` line into commands and words, as lit's own shell does.

use std::iter::Peekable;
use std::str::Chars;

/// One program of a pipeline, with its redirections taken out.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Command {
    pub words: Vec<String>,
    /// The file after `<`.
    pub reads: Option<String>,
    /// The file after `>` or `>>`, and whether it was the latter.
    pub writes: Option<(String, bool)>,
    /// Whether its output goes to the next command.
    pub is_piped: bool,
    /// Whether `||` follows, so that its pipeline may fail.
    pub may_fail: bool,
}

/// What the next word is for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Argument,
    Input,
    Output {
        appends: bool,
    },
    /// Where standard error goes, which is of no interest.
    Ignored,
}

/// `None` if a quote is not closed.
pub(super) fn commands(line: &str) -> Option<Vec<Command>> {
    let mut commands = vec![Command::default()];
    let mut role = Role::Argument;
    let mut text = line.chars().peekable();
    while let Some(&next) = text.peek() {
        let command = commands.last_mut()?;
        if next.is_whitespace() {
            text.next();
        } else if matches!(next, '<' | '>') {
            role = redirection(&mut text);
        } else if matches!(next, '|' | ';' | '&') {
            text.next();
            if next == '&' && text.peek() == Some(&'>') {
                continue;
            }
            let is_doubled = text.next_if_eq(&next).is_some();
            command.is_piped = next == '|' && !is_doubled;
            command.may_fail = next == '|' && is_doubled;
            commands.push(Command::default());
        } else {
            let word = word(&mut text)?;
            if matches!(&*word, "1" | "2") && text.peek() == Some(&'>') {
                let asked = redirection(&mut text);
                role = if word == "1" { asked } else { Role::Ignored };
                continue;
            }
            match std::mem::replace(&mut role, Role::Argument) {
                Role::Argument => command.words.push(word),
                Role::Input => command.reads = Some(word),
                Role::Output { appends } => command.writes = Some((word, appends)),
                Role::Ignored => {}
            }
        }
    }
    Some(commands)
}

fn redirection(text: &mut Peekable<Chars<'_>>) -> Role {
    if text.next() == Some('<') {
        Role::Input
    } else if text.next_if_eq(&'&').is_some() {
        Role::Ignored
    } else {
        Role::Output { appends: text.next_if_eq(&'>').is_some() }
    }
}

fn word(text: &mut Peekable<Chars<'_>>) -> Option<String> {
    let mut word = String::new();
    while let Some(next) = text.next_if(|c| !c.is_whitespace() && !"<>|;&".contains(*c)) {
        match next {
            '\'' | '"' => loop {
                match text.next()? {
                    end if end == next => break,
                    '\\' if next == '"' => {
                        word.push(text.next_if(|c| matches!(c, '"' | '\\')).unwrap_or('\\'));
                    }
                    inner => word.push(inner),
                }
            },
            '\\' => word.extend(text.next()),
            plain => word.push(plain),
        }
    }
    Some(word)
}

//! Opening a file at a line in the user's editor, with no shell in between.

use std::path::Path;
use std::process::{Command, Stdio};

use dagscope_core::Error;

use super::program;

/// Editors with a window of their own, tried in order when no command is set.
const KNOWN: [(&str, &str); 7] = [
    ("code", "--goto {file}:{line}"),
    ("zed", "{file}:{line}"),
    ("subl", "{file}:{line}"),
    ("clion", "--line {line} {file}"),
    ("kate", "--line {line} {file}"),
    ("gvim", "+{line} {file}"),
    ("gedit", "+{line} {file}"),
];

/// Runs `command`, or else a known editor, on a line of `file`.
pub fn open(command: &str, file: &Path, line: u32) -> Result<(), Error> {
    // A trace may come from a stranger; an absolute path cannot pass for an option.
    let found = file.canonicalize().ok().filter(|file| file.is_file());
    let file =
        found.ok_or_else(|| Error::new(format!("{} is not on this machine", file.display())))?;
    let command = if command.trim().is_empty() { installed()? } else { command.to_owned() };
    let words = words(&command, &file.to_string_lossy(), line)?;
    let mut child = Command::new(&words[0])
        .args(&words[1..])
        .stdin(Stdio::null())
        .spawn()
        .map_err(|error| Error::new(format!("cannot run {}: {error}", words[0])))?;
    std::thread::spawn(move || child.wait());
    Ok(())
}

fn installed() -> Result<String, Error> {
    let known = KNOWN.iter().find(|(name, _)| program::find(name).is_some());
    known
        .map(|(name, arguments)| format!("{name} {arguments}"))
        .ok_or_else(|| Error::new("no editor was found; name one under File, Preferences"))
}

/// The program and its arguments. The file goes in after splitting, so it stays one word.
fn words(command: &str, file: &str, line: u32) -> Result<Vec<String>, Error> {
    let split = shlex::split(command).filter(|words| !words.is_empty());
    let mut words = split.ok_or_else(|| Error::new("the editor command has an open quote"))?;
    if !command.contains("{file}") {
        words.push("{file}".to_owned());
    }
    for word in &mut words[1..] {
        *word = word.replace("{line}", &line.to_string()).replace("{file}", file);
    }
    Ok(words)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_name_stays_one_word() {
        let file = "/a b/$(x);{line}.cpp";
        let split = words("'my editor' --goto {file}:{line}", file, 7).unwrap();
        assert_eq!(split, ["my editor", "--goto", "/a b/$(x);{line}.cpp:7"]);
        assert_eq!(words("vi", file, 7).unwrap(), ["vi", file]);
    }
}

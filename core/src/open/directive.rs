//! The settings that an IR file carries in `; dagscope: …` comments.
//!
//! Files come from strangers, so these can pick an engine and data files beside the IR, but never
//! a program, its flags or its limits.

use std::path::{Component, Path, PathBuf};

use dagscope_trace::{Diagnostic, Location, Severity, SourceFile, files};

use crate::{EngineChoice, Options};

/// The file's settings, and a warning for each one that is ignored. `folder` holds the file.
pub(super) fn read(file: &SourceFile, folder: Option<&Path>) -> (Options, Vec<Diagnostic>) {
    let mut options = Options::default();
    let mut warnings = Vec::new();
    for (line, number) in file.text.lines().zip(1..) {
        let comment = line.trim_start().strip_prefix(';').map(|rest| rest.trim_start_matches(';'));
        let Some(settings) = comment.and_then(|text| text.trim_start().strip_prefix("dagscope:"))
        else {
            continue;
        };
        let mut warn = |message: String| {
            let mut warning = Diagnostic::new(Severity::Warning, message);
            warning.location = Some(Location::line(file.name.clone(), number));
            warning.excerpt = Some(line.to_owned());
            warnings.push(warning);
        };
        let Some(words) = shlex::split(settings) else {
            warn("these settings are ignored: a quote is not closed".to_owned());
            continue;
        };
        let mut words = words.iter().map(String::as_str).peekable();
        while let Some(word) = words.next() {
            if word == "--" {
                warn(
                    "flags for llc are ignored here: put them in a `; RUN: llc …` line".to_owned(),
                );
                break;
            }
            let (name, value) = match word.split_once('=') {
                Some((name, value)) => (name, Some(value)),
                None => (word, words.next_if(|next| !next.starts_with("--"))),
            };
            if let Err(reason) = set(&mut options, name, value.unwrap_or_default(), folder) {
                warn(format!("`{name}` is ignored: {reason}"));
            }
        }
    }
    (options, warnings)
}

fn set(
    options: &mut Options,
    name: &str,
    value: &str,
    folder: Option<&Path>,
) -> Result<(), &'static str> {
    let builtin = &mut options.builtin;
    match (name, value) {
        ("--engine" | "--target" | "--rules" | "--option", "") => return Err("it needs a value"),
        ("--engine", "auto") => options.engine = EngineChoice::Auto,
        ("--engine", "builtin") => options.engine = EngineChoice::Builtin,
        ("--engine", "llc") => options.engine = EngineChoice::Llc,
        ("--engine", _) => return Err("the engines are auto, builtin and llc"),
        ("--target", _) if value.contains(['.', '/', '\\']) => {
            builtin.target = Some(beside(folder, value, "target")?.display().to_string());
            builtin.confined_to = folder.map(Path::to_owned);
        }
        ("--target", _) => builtin.target = Some(value.to_owned()),
        ("--rules", _) => builtin.rules.push(beside(folder, value, "rules")?),
        ("--option", _) => {
            let (switch, setting) = value.split_once('=').ok_or("it needs NAME=VALUE")?;
            builtin.switches.push((switch.to_owned(), setting.to_owned()));
        }
        _ => return Err("a file can set only --engine, --target, --rules and --option"),
    }
    Ok(())
}

fn beside(folder: Option<&Path>, path: &str, extension: &str) -> Result<PathBuf, &'static str> {
    let path = Path::new(path);
    let stays_inside =
        path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
    if !stays_inside || path.extension().is_none_or(|found| found != extension) {
        return Err("a file can name only a .target or .rules file in its own folder or below");
    }
    let folder = folder.ok_or("this IR is in no folder")?;
    let path = folder.join(path);
    // A file that is missing is reported when it is read.
    if path.exists() && !files::lies_within(&path, folder) {
        return Err("a link leads out of this file's folder");
    }
    Ok(path)
}

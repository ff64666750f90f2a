//! Following a test's commands on paper, to know what each call of llc would read.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::RunLine;
use super::material::{Material, Tool};
use super::sed::Sed;
use super::shell::{self, Command};
use crate::flags::NAME_A_FILE;

/// Programs that change none of the files that they are given.
const ONLY_READ: &[&str] = &[
    "FileCheck",
    "grep",
    "diff",
    "cmp",
    "count",
    "ls",
    "mkdir",
    "llvm-objdump",
    "llvm-readobj",
    "llvm-readelf",
    "llvm-dwarfdump",
    "llvm-bcanalyzer",
    "llvm-mc",
];

#[derive(Default)]
pub(super) struct Script {
    /// What has been written so far, by the word that names it, such as `%t.ll`.
    files: FxHashMap<String, Arc<Material>>,
    /// The folders that `split-file` has filled, and from what.
    split_folders: Vec<(String, Arc<Material>)>,
    /// Where `cd` has led.
    folder: Option<String>,
    pub calls: Vec<RunLine>,
}

/// The words after a program's name, sorted out.
#[derive(Default)]
struct Arguments<'a> {
    flags: Vec<String>,
    inputs: Vec<&'a str>,
    output: Option<&'a str>,
}

impl Script {
    pub fn read(&mut self, line: u32, text: &str) {
        let mut piped = None;
        let Some(commands) = shell::commands(text) else {
            return self.give_up(line, text, "a quote is not closed");
        };
        let mut pipeline_start = self.calls.len();
        for command in commands {
            let stdin = command.reads.as_ref().map(|name| self.file(name)).or(piped.take());
            let Some(stdout) = self.run(line, &command, stdin) else { continue };
            if !command.is_piped {
                self.calls[pipeline_start..]
                    .iter_mut()
                    .for_each(|call| call.expects_failure |= command.may_fail);
                pipeline_start = self.calls.len();
            }
            match &command.writes {
                Some((name, true)) if self.files.contains_key(&self.path(name)) => {
                    self.write(name, Material::joined(vec![self.file(name), stdout]));
                }
                Some((name, _)) => self.write(name, stdout),
                None => piped = Some(stdout).filter(|_| command.is_piped),
            }
        }
    }

    /// Takes note of a command that cannot be followed, if it seems to call llc.
    pub fn give_up(&mut self, line: u32, text: &str, reason: &str) {
        if text.split(|c: char| c.is_whitespace() || "(|;&'\"".contains(c)).any(is_llc) {
            let input = Material::unknown(reason.to_owned());
            let (flags, files) = Default::default();
            self.calls.push(RunLine {
                line,
                flags,
                expects_failure: false,
                is_negated: false,
                input,
                files,
            });
        }
    }

    /// What the command prints; `None` if there is no command.
    fn run(
        &mut self,
        line: u32,
        command: &Command,
        stdin: Option<Arc<Material>>,
    ) -> Option<Arc<Material>> {
        let (wrappers, words) = split_wrappers(&command.words);
        let (program, words) = words.split_first()?;
        let name = program.rsplit('/').next().unwrap_or(program);
        let unknown = || Material::unknown(format!("it comes from `{name}`, which is not run"));
        let operands: Vec<&str> =
            words.iter().map(String::as_str).filter(|word| !word.starts_with('-')).collect();

        if is_llc(name) {
            let arguments = self.arguments(words);
            let mut input = self.input(&arguments.inputs, stdin);
            if wrappers.iter().any(|word| word.contains('=')) {
                input = Material::unknown("the line sets llc's environment".to_owned());
            }
            let is_negated = wrappers.iter().any(|word| word == "not");
            let files = self.files_among(&arguments.flags);
            self.calls.push(RunLine {
                line,
                flags: arguments.flags,
                expects_failure: is_negated,
                is_negated,
                input,
                files,
            });
            let made = Material::unknown("it is the output of another llc".to_owned());
            return Some(self.deliver(arguments.output, made));
        } else if let Some(tool) = Tool::named(name) {
            let arguments = self.arguments(words);
            let made = Material::tool(tool, arguments.flags, self.input(&arguments.inputs, stdin));
            return Some(self.deliver(arguments.output, made));
        }
        Some(match (name, &operands[..]) {
            ("sed", _) => match Sed::parse(words) {
                Ok((sed, inputs)) => Material::edited(sed, self.input(&inputs, stdin)),
                Err(reason) => self.spoil(words, Material::unknown(reason)),
            },
            ("cat", _) if operands.len() == words.len() => self.input(&operands, stdin),
            ("echo", _) if !words.first().is_some_and(|word| word.starts_with('-')) => {
                Material::text(words.join(" ") + "\n")
            }
            ("cp", [from, to]) => self.deliver(Some(to), self.file(from)),
            ("split-file", [from, folder]) => {
                self.split_folders.push((self.path(folder) + "/", self.file(from)));
                unknown()
            }
            ("cd", [folder]) => {
                self.folder = Some(self.path(folder));
                unknown()
            }
            ("rm", _) => {
                operands.iter().for_each(|name| drop(self.files.remove(&self.path(name))));
                unknown()
            }
            _ if ONLY_READ.contains(&name) => unknown(),
            _ => {
                let reason = format!("llc is called through `{name}`, which is not run");
                self.give_up(line, &command.words.join(" "), &reason);
                self.spoil(words, unknown())
            }
        })
    }

    /// A command that is not followed may have changed any file that it names.
    fn spoil(&mut self, words: &[String], unknown: Arc<Material>) -> Arc<Material> {
        for word in words {
            let name = word.find("%t").map_or(&**word, |at| &word[at..]);
            if name.starts_with("%t") || self.made_file(name).is_some() {
                self.write(name, Arc::clone(&unknown));
            }
        }
        unknown
    }

    /// For llc and the tools like it. Which other words are the values of flags is left to the
    /// vetting, which can ask the program.
    fn arguments<'a>(&self, words: &'a [String]) -> Arguments<'a> {
        let mut arguments = Arguments::default();
        let mut words = words.iter().map(String::as_str);
        while let Some(word) = words.next() {
            let name = word.trim_start_matches('-');
            if word.starts_with('-') && name == "o" {
                arguments.output = words.next();
            } else if let Some(file) = word.strip_prefix("-o=").or(word.strip_prefix("--o=")) {
                arguments.output = Some(file);
            } else if word.starts_with('-') && NAME_A_FILE.contains(&name) {
                arguments.flags.push(format!("{word}={}", words.next().unwrap_or_default()));
            } else if word == "-" || word.starts_with('%') || self.made_file(word).is_some() {
                arguments.inputs.push(word);
            } else if word != "-o-" {
                arguments.flags.push(word.to_owned());
            }
        }
        arguments
    }

    /// With no input named or piped, a line means the file that it stands in.
    fn input(&self, names: &[&str], stdin: Option<Arc<Material>>) -> Arc<Material> {
        let stdin = stdin.unwrap_or_else(Material::source);
        let content = |name: &&str| if *name == "-" { Arc::clone(&stdin) } else { self.file(name) };
        match names {
            [] => stdin,
            [name] => content(name),
            names => Material::joined(names.iter().map(content).collect()),
        }
    }

    fn files_among(&self, flags: &[String]) -> Vec<(String, Arc<Material>)> {
        let values = flags.iter().filter_map(|flag| Some(flag.split_once('=')?.1));
        let files = values.filter(|value| value.starts_with('%'));
        files.filter_map(|name| Some((name.to_owned(), self.made_file(name)?))).collect()
    }

    /// Sends a program's result to its `-o` file, and gives what it prints.
    fn deliver(&mut self, output: Option<&str>, made: Arc<Material>) -> Arc<Material> {
        match output {
            None | Some("-") => made,
            Some(name) => {
                self.write(name, made);
                Material::text(String::new())
            }
        }
    }

    fn write(&mut self, name: &str, content: Arc<Material>) {
        self.files.insert(self.path(name), content);
    }

    fn file(&self, name: &str) -> Arc<Material> {
        if matches!(name, "%s" | "%/s") {
            return Material::source();
        }
        let unknown = || Material::unknown(format!("no command that is run makes {name}"));
        self.made_file(name).unwrap_or_else(unknown)
    }

    fn made_file(&self, name: &str) -> Option<Arc<Material>> {
        let path = self.path(name);
        self.files.get(&path).cloned().or_else(|| {
            // After `cd`, any word could name a part, and only one with an extension is taken to.
            let may_be_a_part = name.starts_with('%') || name.ends_with(".ll");
            let mut folders = self.split_folders.iter().rev().filter(|_| may_be_a_part);
            folders.find_map(|(folder, whole)| {
                Some(Material::part(path.strip_prefix(folder)?, Arc::clone(whole)))
            })
        })
    }

    fn path(&self, name: &str) -> String {
        let name = name.replace("%/t", "%t");
        match &self.folder {
            Some(folder) if !name.starts_with(['%', '/']) => format!("{folder}/{name}"),
            _ => name.trim_end_matches('/').to_owned(),
        }
    }
}

fn is_llc(program: &str) -> bool {
    let name = program.rsplit('/').next().unwrap_or(program);
    let is_numbered =
        name.strip_prefix("llc-").is_some_and(|rest| rest.starts_with(char::is_numeric));
    name == "llc" || is_numbered || name.starts_with("%llc")
}

/// Sets `not`, `not --crash` and `env NAME=VALUE` apart, and leaves out an `%if … %{ %}` around the
/// whole command.
fn split_wrappers(mut words: &[String]) -> (&[String], &[String]) {
    let position = |words: &[String], mark: &str| words.iter().position(|word| word == mark);
    if position(words, "%if") == Some(0) {
        words = &words[position(words, "%{").map_or(0, |at| at + 1)..];
    }
    if position(words, "%if").is_none() {
        words = &words[..position(words, "%}").unwrap_or(words.len())];
    }
    let is_wrapper =
        |word: &&String| matches!(word.as_str(), "not" | "--crash" | "env") || word.contains('=');
    words.split_at(words.iter().take_while(is_wrapper).count())
}

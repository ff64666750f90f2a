//! Finds the files of a target and reads them, the most general first.
//!
//! Statements are read in rounds (registers, settings, nodes and instructions, then the rest), so
//! their order within a file matters only among rules and among actions.

mod builtin;
mod declaration;
mod meaning;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use dagscope_semantics::syntax::{
    Mistake, Parsed, Statement, Token, TokenKind, report, statements,
};
use dagscope_trace::files::{lies_within, read_text};
use dagscope_trace::{Diagnostic, Error, FileRole, Location, SourceFile, Text};
use rustc_hash::FxHashMap;

pub use builtin::{BuiltinTarget, builtin_targets};

use crate::options::BuiltinOptions;
use crate::rules::{Rule, RuleKind, Rules};
use crate::target::{Bank, Target};

const MAX_FILE_BYTES: usize = 4 << 20;
const MAX_EXTENDS: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Round {
    Heading,
    Registers,
    Settings,
    Definitions,
    Actions,
    Rules,
}

const KEYWORDS: [(&str, Round); 17] = [
    ("target", Round::Heading),
    ("extends", Round::Heading),
    ("class", Round::Registers),
    ("subregister", Round::Registers),
    ("flags", Round::Registers),
    ("node", Round::Definitions),
    ("instruction", Round::Definitions),
    ("set", Round::Settings),
    ("arguments", Round::Settings),
    ("returns", Round::Settings),
    ("action", Round::Actions),
    ("libcall", Round::Settings),
    ("combine", Round::Rules),
    ("expand", Round::Rules),
    ("custom", Round::Rules),
    ("pattern", Round::Rules),
    ("remove", Round::Rules),
];

/// A target with its rules, which name only nodes and instructions that it has.
#[derive(Clone, Debug)]
pub(crate) struct LoadedTarget {
    pub target: Arc<Target>,
    pub rules: Arc<Rules>,
}

/// Gives a file that another extends.
type Open<'a> = &'a dyn Fn(&Path) -> Result<SourceFile, Error>;

/// The target that the options name, or else the one for the module's triple.
pub(crate) fn load(options: &BuiltinOptions, triple: Option<&str>) -> Result<LoadedTarget, Error> {
    let chosen = match options.target.as_deref() {
        None => Ok(triple.and_then(BuiltinTarget::for_triple).unwrap_or(BuiltinTarget::fallback())),
        Some(name) => BuiltinTarget::named(name).ok_or(name),
    };
    let file = match chosen {
        Ok(builtin) if options.rules.is_empty() => return load_builtin(builtin),
        Ok(builtin) => builtin.source(),
        Err(name) if !Path::new(name).exists() && !name.contains(['.', '/', '\\']) => {
            let names: Vec<&str> = builtin_targets().iter().map(BuiltinTarget::name).collect();
            let help = format!("give the path of a target file, or one of {}", names.join(", "));
            return Err(Diagnostic::error(format!("there is no target `{name}`"))
                .with_help(help)
                .into());
        }
        Err(path) => read(Path::new(path), FileRole::Target)?,
    };
    let rules = options.rules.iter().map(|path| read(path, FileRole::Rules));
    let read_base = |path: &Path| match &options.confined_to {
        Some(folder) if path.exists() && !lies_within(path, folder) => Err(Error::new(
            "this leads out of the folder of the IR that names the target; if you trust the \
             target, name it yourself with --target",
        )),
        _ => read(path, FileRole::Target),
    };
    from_files(file, rules.collect::<Result<_, _>>()?, &read_base)
}

fn load_builtin(builtin: &'static BuiltinTarget) -> Result<LoadedTarget, Error> {
    static CACHE: Mutex<Vec<LoadedTarget>> = Mutex::new(Vec::new());
    let mut cache = CACHE.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(loaded) = cache.iter().find(|loaded| &*loaded.target.name == builtin.name()) {
        return Ok(loaded.clone());
    }
    let loaded = from_files(builtin.source(), Vec::new(), &|path| read(path, FileRole::Target))?;
    cache.push(loaded.clone());
    Ok(loaded)
}

fn read(path: &Path, role: FileRole) -> Result<SourceFile, Error> {
    let text = read_text(path)?;
    if text.len() > MAX_FILE_BYTES {
        let limit = MAX_FILE_BYTES >> 20;
        return Err(Error::new(format!("{} is over the limit of {limit} MiB", path.display())));
    }
    Ok(SourceFile::new(path.to_string_lossy(), role, text))
}

/// The target in `file`, with these rule files before it.
pub(crate) fn from_files(
    file: SourceFile,
    rules: Vec<SourceFile>,
    open: Open<'_>,
) -> Result<LoadedTarget, Error> {
    let mut loader = Loader::default();
    for file in rules {
        loader.add(file, open);
    }
    let stem = Path::new(&*file.name).file_stem().unwrap_or_default().to_string_lossy().into();
    let unnamed = (stem, Location::line(file.name.clone(), 1));
    let (top, mut next) = (loader.layers.len(), Some(file));
    while let Some(file) = next {
        next = loader.add(file, open);
    }
    for file in builtin::foundations() {
        loader.add(file, open);
    }
    let (name, location) = loader.layers[top].heading.clone().unwrap_or(unnamed);
    let mut target =
        Target::new(name, loader.layers.iter().map(|layer| layer.file.clone()).collect());
    match loader.read_into(&mut target, &location) {
        Some(rules) if loader.mistakes.is_empty() => {
            target.meanings = meaning::for_trace(&target).collect();
            Ok(LoadedTarget { target: Arc::new(target), rules: Arc::new(rules) })
        }
        _ => Err(report(loader.mistakes, &target.files)),
    }
}

/// One file, and those of its statements that are yet to be read.
struct Layer {
    file: SourceFile,
    heading: Option<(Text, Location)>,
    statements: Vec<(Round, Statement)>,
}

#[derive(Default)]
struct Loader {
    /// The most specific first.
    layers: Vec<Layer>,
    mistakes: Vec<Mistake>,
    /// Whether a file that is extended could not be had, so that most names would be unknown.
    lacks_base: bool,
}

impl Loader {
    /// Adds a file, and returns the one that it extends.
    fn add(&mut self, file: SourceFile, open: Open<'_>) -> Option<SourceFile> {
        let all = statements(&file.name, &file.text, &mut self.mistakes);
        let mut layer = Layer { file, heading: None, statements: Vec::new() };
        let mut base = None;
        for mut statement in all {
            match round_of(&mut statement) {
                Ok(Round::Heading) => {
                    let outcome = self.heading(&mut statement, &mut layer, &mut base, open);
                    self.mistakes.extend(outcome.err());
                }
                Ok(round) => layer.statements.push((round, statement)),
                Err(mistake) => self.mistakes.push(mistake),
            }
        }
        self.layers.push(layer);
        base
    }

    fn heading(
        &mut self,
        statement: &mut Statement,
        layer: &mut Layer,
        base: &mut Option<SourceFile>,
        open: Open<'_>,
    ) -> Parsed<()> {
        let keyword = statement.first().clone();
        match &*keyword.text {
            _ if layer.file.role == FileRole::Rules => {
                return Err(keyword.mistake("this belongs in a target file, not in a rule file"));
            }
            "target" => {
                let name = statement.word("the target's name")?;
                statement.take(TokenKind::Quoted);
                layer.heading = Some((Text::from(&*name.text), name.location));
            }
            _ if base.is_some() => {
                return Err(keyword.mistake("a target extends one other at most"));
            }
            _ => {
                let found = self.base(statement, &layer.file, open);
                self.lacks_base |= found.is_err();
                *base = Some(found?);
            }
        }
        statement.finish()
    }

    fn base(
        &self,
        statement: &mut Statement,
        file: &SourceFile,
        open: Open<'_>,
    ) -> Parsed<SourceFile> {
        let Some(path) = statement.take(TokenKind::Quoted) else {
            let name = statement.word("a built-in target, or a path in quotes")?;
            let known = builtin_targets().iter().map(BuiltinTarget::name);
            let builtin = BuiltinTarget::named(&name.text);
            return builtin.map(BuiltinTarget::source).ok_or_else(|| name.unknown("target", known));
        };
        let folder = Path::new(&*file.name).parent().unwrap_or(Path::new(""));
        let joined: PathBuf = folder.join(&*path.text).components().collect();
        let is_loaded = |file: &SourceFile| Path::new(&*file.name) == joined;
        if is_loaded(file) || self.layers.iter().any(|layer| is_loaded(&layer.file)) {
            return Err(path.mistake("these files extend each other in a circle"));
        }
        if self.layers.iter().filter(|layer| layer.file.role == FileRole::Target).count()
            == MAX_EXTENDS
        {
            return Err(path.mistake(format!("`extends` goes at most {MAX_EXTENDS} files deep")));
        }
        if joined.extension().is_none_or(|extension| extension != "target") {
            return Err(path.mistake("the name of a file to extend must end in `.target`"));
        }
        open(&joined).map_err(|error| {
            path.mistake(error.diagnostics().first().map_or("", |first| &first.message))
        })
    }

    /// Fills in the target and gives its rules, unless mistakes keep those from being read.
    fn read_into(&mut self, target: &mut Target, heading: &Location) -> Option<Rules> {
        if self.lacks_base {
            return None;
        }
        let is_intact = self.mistakes.is_empty();
        let has_registers =
            self.round(Round::Registers, |_, statement| match &*statement.first().text {
                "class" => target.registers.read_class(statement),
                "subregister" => target.registers.read_subregister(statement),
                _ => {
                    target.registers.flags = Some(Text::from(&*statement.word("a name")?.text));
                    Ok(())
                }
            });
        target.legal_types =
            target.registers.classes.iter().flat_map(|class| class.types.clone()).collect();
        target.legal_types.sort_unstable();
        target.legal_types.dedup();
        // A mistake in one round would show again in every statement that builds on it.
        if !has_registers {
            return None;
        }
        meaning::define_standard(target);

        let mut stated = Vec::new();
        let has_settings = self.round(Round::Settings, |_, statement| {
            let Target { convention, registers, .. } = target;
            match &*statement.first().text {
                "arguments" => Bank::read(&mut convention.arguments, statement, registers),
                "returns" => Bank::read(&mut convention.returns, statement, registers),
                "set" => target.read_setting(statement).map(|name| stated.push(name)),
                _ => target.read_libcall(statement),
            }
        });
        let mut defined = Names::default();
        let has_definitions = self.round(Round::Definitions, |layer, statement| {
            let is_instruction = &*statement.first().text == "instruction";
            let (name, definition) = declaration::read(target, statement, is_instruction)?;
            target.define(&name, definition, is_instruction)?;
            defined.add(layer, (), &name).map(drop)
        });
        let has_actions = self.round(Round::Actions, |_, statement| target.read_action(statement));
        if !has_definitions {
            return None;
        }
        if is_intact && has_settings && has_actions {
            self.mistakes.extend(target.complete(&stated, heading).err());
        }
        Some(self.rules(target))
    }

    /// Reads the statements of one round, and tells whether all were right.
    fn round(
        &mut self,
        round: Round,
        mut read: impl FnMut(usize, &mut Statement) -> Parsed<()>,
    ) -> bool {
        let before = self.mistakes.len();
        for (index, layer) in self.layers.iter_mut().enumerate().rev() {
            for (_, statement) in layer.statements.iter_mut().filter(|own| own.0 == round) {
                self.mistakes
                    .extend(read(index, statement).and_then(|()| statement.finish()).err());
            }
        }
        self.mistakes.len() == before
    }

    /// A more specific file's rules go first, and hide those of the same kind and name.
    fn rules(&mut self, target: &Target) -> Rules {
        let mut names = Names::default();
        let mut rules: Vec<(usize, Rule)> = Vec::new();
        self.round(Round::Rules, |layer, statement| {
            let is_removal = &*statement.first().text == "remove";
            let keyword = if is_removal {
                statement.word("a kind of rule")?
            } else {
                statement.first().clone()
            };
            let kind = keyword.one_of("kind of rule", &RuleKind::KEYWORDS)?;
            let name = statement.word("the rule's name")?;
            let hides = names.add(layer, kind, &name)?;
            if !is_removal {
                rules.push((layer, Rule::parse(kind, &name, statement, target)?));
            } else if !hides {
                let alike = rules.iter().filter(|(_, rule)| rule.kind == kind);
                return Err(name.unknown(&keyword.text, alike.map(|(_, rule)| &*rule.name)));
            }
            Ok(())
        });
        rules.retain(|(layer, rule)| names.0[&(rule.kind, rule.name.clone())].0 == *layer);
        rules.sort_by_key(|(layer, _)| *layer);
        Rules::new(rules.into_iter().map(|(_, rule)| rule).collect())
    }
}

/// Reads the keyword.
fn round_of(statement: &mut Statement) -> Parsed<Round> {
    let keyword = statement.word("a keyword")?;
    let row = KEYWORDS.iter().find(|row| row.0 == &*keyword.text);
    row.map(|row| row.1).ok_or_else(|| keyword.unknown("statement", KEYWORDS.map(|row| row.0)))
}

/// The layer and the line that last used each name of a kind.
struct Names<K>(FxHashMap<(K, Text), (usize, u32)>);

impl<K> Default for Names<K> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<K: Eq + std::hash::Hash> Names<K> {
    /// Tells whether a more general file has the name too.
    fn add(&mut self, layer: usize, kind: K, name: &Token) -> Parsed<bool> {
        match self.0.insert((kind, Text::from(&*name.text)), (layer, name.location.line)) {
            Some((earlier, line)) if earlier == layer => {
                Err(name
                    .mistake(format!("the name `{}` is already used on line {line}", name.text)))
            }
            earlier => Ok(earlier.is_some()),
        }
    }
}

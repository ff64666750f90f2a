//! Which compiles are compared with which: each `RUN:` line of each file, or what was saved of it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use dagscope_llvm::run_lines;
use dagscope_trace::{Error, files};

use crate::open::{asked_engine, tests_another_tool};
use crate::{EngineChoice, Input, Options, folders};

/// Two files or folders, each with its options.
#[derive(Clone, Debug)]
pub struct Sides {
    pub paths: [PathBuf; 2],
    pub options: [Options; 2],
    /// The only function of interest.
    pub function: Option<String>,
}

/// One compile on each side.
#[derive(Clone, Debug, PartialEq)]
pub struct Pair {
    /// The test, as side B has it.
    pub file: PathBuf,
    pub run_line: Option<usize>,
    pub inputs: [Input; 2],
    pub options: [Options; 2],
}

/// What a baseline calls the trace of one of a test's `RUN:` lines.
pub fn baseline_name(test: &Path, run_line: usize) -> PathBuf {
    test.with_added_extension(format!("{run_line}.dagtrace"))
}

/// The test and the line that such a name stands for.
fn test_of(name: &Path) -> Option<(PathBuf, usize)> {
    let line = Some(name.with_extension("")).filter(|_| is_saved(name))?;
    Some((line.with_extension(""), line.extension()?.to_str()?.parse().ok()?))
}

fn is_saved(path: &Path) -> bool {
    path.extension().is_some_and(|it| it == "dagtrace")
}

/// The `RUN:` lines of a file that the options allow, or else one `None`.
fn lines_of(path: &Path, options: &Options) -> Vec<Option<usize>> {
    let follows =
        !options.llc.ignore_run_lines && asked_engine(options) != Ok(EngineChoice::Builtin);
    let is_test =
        follows && path.is_file() && path.extension().is_some_and(|it| it == "ll" || it == "mir");
    let count =
        if is_test { files::read_text(path).map_or(0, |text| run_lines(&text).len()) } else { 0 };
    match options.llc.run_line {
        _ if count == 0 => vec![None],
        Some(chosen) => Vec::from_iter((chosen < count).then_some(Some(chosen))),
        None => (0..count).map(Some).collect(),
    }
}

/// Each test under a folder, or one file, with each of its `RUN:` lines. Names are relative to the folder.
pub fn compiles_under(root: &Path, options: &Options) -> Vec<(PathBuf, Option<usize>)> {
    let is_wanted =
        |path: &PathBuf| path == root || options.llc.ignore_run_lines || !tests_another_tool(path);
    let compiles = folders::under(&[root.to_owned()])
        .collect::<Vec<_>>()
        .into_iter()
        .filter(is_wanted)
        .flat_map(|path| {
            let name = path
                .strip_prefix(root)
                .ok()
                .filter(|_| path != root)
                .or(path.file_name().map(Path::new))
                .unwrap_or(&path)
                .to_owned();
            match test_of(&name).filter(|_| path != root) {
                Some((test, line)) => Vec::from_iter(
                    options.llc.run_line.is_none_or(|it| it == line).then_some((test, Some(line))),
                ),
                None => {
                    lines_of(&path, options).into_iter().map(|line| (name.clone(), line)).collect()
                }
            }
        });
    compiles.collect()
}

impl Sides {
    pub fn are_files(&self) -> bool {
        self.paths.iter().all(|path| !path.is_dir())
    }

    pub fn pairs(&self) -> Result<Vec<Pair>, Error> {
        if self.are_files() {
            let lines = [0, 1].map(|side| lines_of(&self.paths[side], &self.options[side]));
            let shared = lines[0].iter().filter(|line| lines[1].contains(line)).copied();
            let pairs = Vec::from_iter(
                shared.map(|line| self.pair(self.paths[1].clone(), line, self.paths.clone())),
            );
            // With a saved trace or a log, there is one compile to compare.
            return Ok(if pairs.is_empty() {
                vec![self.pair(self.paths[1].clone(), None, self.paths.clone())]
            } else {
                pairs
            });
        }
        // A file beside a folder stands for itself alone.
        let listed =
            (0..2).filter(|side| !self.paths[*side].is_dir() || self.paths[1 - side].is_dir());
        let all = listed.flat_map(|side| compiles_under(&self.paths[side], &self.options[side]));
        let all = BTreeSet::from_iter(all.map(|(name, line)| (name, line.unwrap_or(0))));
        if all.is_empty() {
            return Err(Error::new(format!(
                "there is no file to compare: none ends in {}",
                folders::ENDINGS.join(", ")
            )));
        }
        let pairs = all.into_iter().map(|(name, line)| {
            let tests = self
                .paths
                .each_ref()
                .map(|root| if root.is_dir() { root.join(&name) } else { root.clone() });
            let saved = |test: &PathBuf| {
                Some(baseline_name(test, line)).filter(|saved| !test.exists() && saved.exists())
            };
            let has_lines = !tests[1].exists() || lines_of(&tests[1], &self.options[1]) != [None];
            self.pair(
                tests[1].clone(),
                has_lines.then_some(line),
                tests.each_ref().map(|test| saved(test).unwrap_or_else(|| test.clone())),
            )
        });
        Ok(pairs.collect())
    }

    fn pair(&self, file: PathBuf, run_line: Option<usize>, paths: [PathBuf; 2]) -> Pair {
        let options = self.options.clone().map(|mut options| {
            options.llc.run_line = run_line.or(options.llc.run_line);
            options
        });
        let inputs =
            paths.map(|path| if path == Path::new("-") { Input::Stdin } else { Input::File(path) });
        Pair { file, run_line, inputs, options }
    }
}

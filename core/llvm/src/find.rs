//! Finding an llc, and asking it what it is.

use std::cmp::Reverse;
use std::fmt;
use std::hash::BuildHasher;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use dagscope_trace::{Diagnostic, Error, Monitor};
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use super::cache::{Cache, Stamp};
use super::process::{Scratch, is_executable};
use super::sanitizer;
use super::tree::BuildTree;

/// How long a program may take to answer a question about itself.
pub(super) const ANSWER_TIMEOUT: Duration = Duration::from_secs(30);

pub(super) const HOW_TO_INSTALL: &str = "install llc with its headers and a C++ compiler (on \
    Debian or Ubuntu: apt install llvm llvm-dev g++), or name your own build with --llc";

/// Each `llc` and `llc-NN` on `PATH`, once: in the order of `PATH`, and within a folder the newest
/// first. Nothing is run.
pub fn installed() -> Vec<PathBuf> {
    installed_as("llc")
}

/// As [`installed`], for any program that comes in numbered versions.
pub(super) fn installed_as(name: &str) -> Vec<PathBuf> {
    installed_in(search_path(), name)
}

/// An llc that answers.
#[derive(Clone, Debug)]
pub struct Llc {
    /// What the user would type to run it.
    pub(super) name: String,
    /// The path to run. It may be a link, whose name a multi-call program needs.
    pub path: PathBuf,
    /// The program itself.
    pub(super) file: PathBuf,
    pub(super) version: Version,
    pub(super) is_sanitized: bool,
}

impl Llc {
    pub(super) fn identify(name: &Path, monitor: &Monitor) -> Result<Self, Error> {
        let shown = name.display();
        let path = locate(name).ok_or_else(|| {
            let found: Vec<String> = installed().iter().map(|path| short_name(path)).collect();
            let help = match found.as_slice() {
                [] => HOW_TO_INSTALL.to_owned(),
                found => format!("these are on PATH: {}", found.join(", ")),
            };
            Diagnostic::error(format!("cannot run {shown}: there is no such program"))
                .with_help(help)
        })?;
        let file = path.canonicalize().unwrap_or_else(|_| path.clone());
        let answer = ask(&path, &["--version"], monitor)?;
        let version = Version::parse(&answer.stdout).ok_or_else(|| {
            Error::new(format!("{shown} is not an llc: its --version names no LLVM version"))
        })?;
        let is_sanitized = sanitizer::has_answered(&answer.stderr);
        Ok(Self { name: short_name(&path), path, file, version, is_sanitized })
    }

    pub fn has_debug_log(&self) -> bool {
        self.version.assertions
    }

    /// The folder of LLVM's source that holds `lib` and `include`, if llc is in its build tree.
    pub fn source_folder(&self) -> Option<PathBuf> {
        BuildTree::around(&self.file)?.source()
    }

    pub(super) fn tblgen(&self) -> Option<PathBuf> {
        let of_its_tree =
            BuildTree::around(&self.file).into_iter().flat_map(|tree| tree.tblgen_paths());
        of_its_tree
            .into_iter()
            .find(|path| is_executable(path))
            .or_else(|| self.sibling("llvm-tblgen"))
    }

    /// A program of the same LLVM, such as `llvm-dis`.
    pub(super) fn sibling(&self, tool: &str) -> Option<PathBuf> {
        let beside = self.file.with_file_name(tool);
        let numbered = format!("{tool}-{}", self.version.major);
        is_executable(&beside).then_some(beside).or_else(|| locate(Path::new(&numbered)))
    }
}

impl fmt::Display for Llc {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "llc {}", self.version.number)
    }
}

/// What `llc --version` says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Version {
    /// Such as `22.1.8` or `23.0.0git`.
    pub number: String,
    pub major: u32,
    pub assertions: bool,
    /// The names that `-march` takes.
    pub targets: Vec<String>,
}

impl Version {
    fn parse(answer: &str) -> Option<Self> {
        let number = answer.split_once("LLVM version ")?.1.split_whitespace().next()?;
        let major = number.split('.').next()?.parse().ok()?;
        let assertions = answer.contains("with assertions");
        let listed = answer.lines().skip_while(|line| !line.contains("Registered Targets:"));
        let targets = listed.filter_map(|line| Some(line.split_once(" - ")?.0.trim().to_owned()));
        Some(Self { number: number.to_owned(), major, assertions, targets: targets.collect() })
    }
}

/// What a program printed when it was asked about itself.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Answer {
    pub stdout: String,
    pub stderr: String,
}

/// What a program prints for flags such as `--version`. The answer is kept until it changes.
pub(super) fn ask(program: &Path, flags: &[&str], monitor: &Monitor) -> Result<Answer, Error> {
    let cache = Cache::of(program);
    let entry = format!("asked-{:016x}.json", FxBuildHasher.hash_one(flags));
    if let Some(answer) = cache.load(&entry) {
        return Ok(answer);
    }
    // A shared library may bring new flags, and linking one changes its folder.
    let libraries =
        program.canonicalize().ok().and_then(|file| Some(file.parent()?.with_file_name("lib")));
    let stamps: Vec<Stamp> =
        libraries.into_iter().chain([program.to_owned()]).map(Stamp::of).collect();
    let shown = program.display();
    let mut command = Command::new(program);
    if flags == ["--version"] {
        sanitizer::ask(&mut command);
    }
    let output = Scratch::new()
        .and_then(|scratch| scratch.output(command.args(flags), ANSWER_TIMEOUT, None, monitor))
        .map_err(|error| Error::new(format!("cannot run {shown}: {error}")))?;
    if !output.succeeded() && output.stdout.is_empty() {
        let words = output.stderr.lines().next().unwrap_or("no message");
        return Err(Error::new(format!("{shown} {} failed: {words}", flags.join(" "))));
    }
    let answer = Answer { stdout: output.stdout, stderr: output.stderr };
    // A script stays the same while the program behind it changes.
    if !is_script(program) {
        cache.store(&entry, &stamps, &answer);
    }
    Ok(answer)
}

fn is_script(path: &Path) -> bool {
    let mut start = [0; 2];
    let read = std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut start));
    read.is_ok() && start == *b"#!"
}

/// The absolute path of a program, found as a shell would find it.
pub(super) fn locate(name: &Path) -> Option<PathBuf> {
    if name.components().count() > 1 {
        return std::path::absolute(name).ok().filter(|path| is_executable(path));
    }
    search_path().into_iter().map(|folder| folder.join(name)).find(|path| is_executable(path))
}

/// The bare name if `PATH` leads from it to this program, else the path.
fn short_name(path: &Path) -> String {
    let bare = path.file_name().map(Path::new).filter(|bare| locate(bare).as_deref() == Some(path));
    bare.unwrap_or(path).display().to_string()
}

/// Relative entries are left out, as they would let the folder of a stranger's file choose llc.
fn search_path() -> Vec<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    std::env::split_paths(&path).filter(|folder| folder.is_absolute()).collect()
}

fn installed_in(folders: Vec<PathBuf>, name: &str) -> Vec<PathBuf> {
    let mut found: Vec<PathBuf> = Vec::new();
    for folder in folders {
        let entries = std::fs::read_dir(&folder).into_iter().flatten().flatten();
        let mut numbered: Vec<(Reverse<u32>, PathBuf)> = entries
            .filter_map(|entry| {
                let file = entry.file_name();
                let major = file.to_str()?.strip_prefix(name)?.strip_prefix('-')?.parse().ok()?;
                Some((Reverse(major), entry.path()))
            })
            .collect();
        numbered.sort();
        let mut here: Vec<PathBuf> = numbered.into_iter().map(|(_, path)| path).collect();
        // A distribution's plain `llc` is one of the numbered ones, and often not the newest.
        let plain = folder.join(name);
        if !here.iter().any(|path| is_same_file(path, &plain)) {
            here.insert(0, plain);
        }
        for path in here {
            if is_executable(&path) && !found.iter().any(|known| is_same_file(known, &path)) {
                found.push(path);
            }
        }
    }
    found
}

pub(super) fn is_same_file(a: &Path, b: &Path) -> bool {
    a.canonicalize().is_ok_and(|a| b.canonicalize().is_ok_and(|b| a == b))
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::{PermissionsExt, symlink};

    use super::*;

    #[test]
    fn reads_the_versions_of_a_package_and_of_a_developers_build() {
        let package = Version::parse("Debian LLVM version 14.0.6\n  Optimized build.\n").unwrap();
        assert_eq!((&*package.number, package.major, package.assertions), ("14.0.6", 14, false));
        let own = "LLVM:\n  LLVM version 23.0.0git\n  DEBUG build with assertions.\n\n  \
            Registered Targets:\n    avr    - Atmel AVR\n    x86-64 - 64-bit X86\n";
        let own = Version::parse(own).unwrap();
        assert_eq!(own.targets, ["avr", "x86-64"]);
        assert_eq!((&*own.number, own.major, own.assertions), ("23.0.0git", 23, true));
        assert_eq!(Version::parse("true (GNU coreutils) 9.1"), None);
    }

    #[test]
    fn an_own_build_comes_first_and_then_the_newest_package() {
        let (own, system) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let programs = [
            own.path().join("llc"),
            system.path().join("llc-22"),
            system.path().join("llc-14"),
            system.path().join("llc-9"),
        ];
        for program in &programs {
            std::fs::write(program, "").unwrap();
            std::fs::set_permissions(program, PermissionsExt::from_mode(0o755)).unwrap();
        }
        symlink(&programs[2], system.path().join("llc")).unwrap();
        std::fs::write(system.path().join("llc-23"), "not executable").unwrap();
        assert_eq!(installed_in(vec![own.path().into(), system.path().into()], "llc"), programs);
    }
}

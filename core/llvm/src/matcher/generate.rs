//! Getting a target's table from LLVM's source, with that LLVM's own llvm-tblgen.

use std::fs::File;
use std::hash::BuildHasher;
use std::io::BufReader;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use dagscope_trace::{Diagnostic, Error, Monitor, files};
use rustc_hash::FxBuildHasher;

use super::read::read_table;
use super::table::Table;
use crate::cache::{Cache, Stamp};
use crate::make_rule;
use crate::process::Scratch;

pub(super) const KNOWN_VERSIONS: RangeInclusive<u32> = 14..=23;
/// An unoptimised llvm-tblgen needs many minutes for the largest targets.
const TIMEOUT: Duration = Duration::from_secs(3600);

/// The file that a target's table is made from.
pub(super) struct Definitions {
    /// The folder of LLVM's source that holds `lib` and `include`.
    pub root: PathBuf,
    pub file: PathBuf,
}

impl Definitions {
    /// The target's CMakeLists.txt names the file. AMDGPU's names one for R600 too.
    pub fn of(root: &Path, folder: &Path, triple: &str) -> Option<Self> {
        let rules = files::read_text(&folder.join("CMakeLists.txt")).ok()?;
        let (mut named, mut found) = (None, Vec::new());
        for line in rules.lines() {
            if let Some((_, rest)) = line.split_once("LLVM_TARGET_DEFINITIONS") {
                named = Some(rest.trim_matches([' ', ')']));
            } else if line.contains("-gen-dag-isel") {
                found.extend(named);
            }
        }
        let own = found.iter().find(|name| triple.starts_with("r600") && name.starts_with("R600"));
        Some(Self { root: root.to_owned(), file: folder.join(own.or(found.first())?) })
    }

    /// From the cache, unless a .td file or the program has changed.
    pub fn table(&self, tblgen: &Path, major: u32, monitor: &Monitor) -> Result<Table, Error> {
        let reader = [
            include_str!("table.rs"),
            include_str!("read.rs"),
            include_str!("operation.rs"),
            include_str!("spelling.rs"),
        ];
        let entry = format!("patterns-{:016x}.json", FxBuildHasher.hash_one((&self.file, reader)));
        let cache = Cache::of(tblgen);
        if let Some(table) = cache.load(&entry).filter(Table::is_sound) {
            return Ok(table);
        }
        let name = self.file.file_name().unwrap_or_default().display();
        monitor.report(format!("Running llvm-tblgen on {name}; later questions reuse it"), None);
        let failure = |words: String| {
            Error::new(format!("llvm-tblgen {major} cannot make the table of {name}: {words}"))
        };
        let scratch = Scratch::new().map_err(|error| failure(error.to_string()))?;
        let mut command = self.command(tblgen);
        command.args(["-instrument-coverage", "-o", "table.inc", "-d", "table.d"]);
        let printed = scratch
            .output(&mut command, TIMEOUT, None, monitor)
            .map_err(|error| failure(error.to_string()))?;
        if !printed.succeeded() {
            let first = printed
                .stderr
                .lines()
                .find(|line| line.contains("error"))
                .unwrap_or("it gave no reason");
            return Err(failure(first.to_owned()));
        }

        monitor.report(format!("Reading the patterns of {name}"), None);
        let text = File::open(scratch.path().join("table.inc"))
            .map_err(|error| failure(error.to_string()))?;
        let table = read_table(&mut BufReader::new(text), major).map_err(|words| {
            Diagnostic::error(format!(
                "the matcher's table of LLVM {major} cannot be read: {words}"
            ))
        })?;
        let rule = files::read_text(&scratch.path().join("table.d"))?;
        let sources = make_rule::prerequisites(&rule)
            .into_iter()
            .chain([self.file.clone(), tblgen.to_owned()]);
        cache.store(&entry, &Vec::from_iter(sources.map(Stamp::of)), &table);
        Ok(table)
    }

    pub fn command(&self, tblgen: &Path) -> Command {
        let mut command = Command::new(tblgen);
        command.arg("-gen-dag-isel").arg(&self.file);
        let own = self.file.parent().map(Path::to_owned);
        for folder in own.into_iter().chain(["include", "lib/Target"].map(|it| self.root.join(it)))
        {
            command.arg("-I").arg(folder);
        }
        command
    }
}

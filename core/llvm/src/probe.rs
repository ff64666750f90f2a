//! Building the probe for one llc, and keeping it until that llc or its headers change.

use std::fs::{File, TryLockError};
use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use dagscope_trace::files::write_file;
use dagscope_trace::{Diagnostic, Monitor};
use include_dir::{Dir, include_dir};
use rustc_hash::FxBuildHasher;

use super::cache::{Cache, Stamp};
use super::find::locate;
use super::process::Scratch;
use super::{Llc, headers};

static SOURCES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/probe");
const OLDEST_LLVM: u32 = 14;
const BUILD_TIMEOUT: Duration = Duration::from_secs(600);
const FLAGS: &str = "-std=c++17 -O1 -w -fPIC -shared -fno-rtti -fno-exceptions -fno-access-control \
    -fvisibility-inlines-hidden -MD -MF probe.d probe.cpp -o probe.so";

/// A probe that is ready to be loaded.
pub struct Probe {
    pub(super) library: PathBuf,
    /// Holds the library when the cache cannot.
    _scratch: Option<Scratch>,
}

impl Probe {
    /// The probe for this llc, from the cache or newly built. The error says what to install.
    pub fn get(llc: &Llc, monitor: &Monitor) -> Result<Self, Box<Diagnostic>> {
        let cached = CacheEntry::of(llc);
        if let Some(probe) = cached.load() {
            return Ok(probe);
        }
        let compiler = Compiler::find(llc, monitor)?;
        monitor.report(format!("Building the probe for {llc}; later runs reuse it"), None);
        let _turn = cached.wait_for_turn(monitor);
        if let Some(probe) = cached.load() {
            return Ok(probe);
        }
        let mut sources = vec![Stamp::of(&llc.path)];
        let scratch = compiler.build(llc, monitor)?;
        let rule = std::fs::read_to_string(scratch.path().join("probe.d")).unwrap_or_default();
        sources.extend(headers_in(&rule).map(Stamp::of));
        let built = scratch.path().join("probe.so");
        Ok(match cached.store(&built, &sources) {
            Some(library) => Self { library, _scratch: None },
            None => Self { library: built, _scratch: Some(scratch) },
        })
    }

    /// What is missing for a build that is still needed, without trying one.
    pub(super) fn obstacle(llc: &Llc, monitor: &Monitor) -> Option<Box<Diagnostic>> {
        CacheEntry::of(llc).load().map_or_else(|| Compiler::find(llc, monitor).err(), |_| None)
    }
}

/// The probe's place in the cache. Each version of dagscope has its own.
struct CacheEntry {
    cache: Cache,
    stem: String,
}

impl CacheEntry {
    fn of(llc: &Llc) -> Self {
        let sources: Vec<&[u8]> = SOURCES.files().map(|file| file.contents()).collect();
        let key = FxBuildHasher.hash_one((sources, FLAGS, &llc.version.number));
        Self { cache: Cache::of(&llc.file), stem: format!("probe-{key:016x}") }
    }

    fn load(&self) -> Option<Probe> {
        let (library, checksum): (PathBuf, u64) =
            self.cache.load(&format!("{}.json", self.stem))?;
        // llc dies of a damaged plugin, which would look like a fault of its own.
        let is_whole = FxBuildHasher.hash_one(std::fs::read(&library).ok()?) == checksum;
        is_whole.then_some(Probe { library, _scratch: None })
    }

    fn store(&self, built: &Path, sources: &[Stamp]) -> Option<PathBuf> {
        let library = self.cache.path(&format!("{}.so", self.stem))?;
        let code = std::fs::read(built).ok()?;
        write_file(&library, |out| out.write_all(&code)).ok()?;
        let entry = (&library, FxBuildHasher.hash_one(&code));
        self.cache.store(&format!("{}.json", self.stem), sources, &entry);
        Some(library)
    }

    /// Spares a second process the same build. The lock ends with the file, or with its process.
    fn wait_for_turn(&self, monitor: &Monitor) -> Option<File> {
        let lock = File::create(self.cache.path("lock")?).ok()?;
        while matches!(lock.try_lock(), Err(TryLockError::WouldBlock)) && !monitor.is_cancelled() {
            std::thread::sleep(Duration::from_millis(50));
        }
        Some(lock)
    }
}

/// The C++ compiler, with the flags for one LLVM.
struct Compiler {
    program: PathBuf,
    flags: Vec<String>,
}

impl Compiler {
    fn find(llc: &Llc, monitor: &Monitor) -> Result<Self, Box<Diagnostic>> {
        let major = llc.version.major;
        if major < OLDEST_LLVM {
            let help = "use a newer llc, or a build with assertions, which has a debug log";
            return Err(refusal(llc, &format!("it is older than LLVM {OLDEST_LLVM}"), help));
        }
        let mut flags = headers::compiler_flags(llc, monitor).ok_or_else(|| {
            let help = format!(
                "install them (on Debian or Ubuntu: apt install llvm-{major}-dev), or name the llc \
                 inside its build tree"
            );
            refusal(llc, "its headers were not found", &help)
        })?;
        // Some of LLVM's classes are laid out differently with assertions.
        flags.push(if llc.version.assertions { "-UNDEBUG" } else { "-DNDEBUG" }.to_owned());

        let mut words = std::env::var("CXX").ok().and_then(|cxx| shlex::split(&cxx));
        let named = words.as_mut().filter(|words| !words.is_empty()).map(|words| words.remove(0));
        let usual = ["c++", "g++", "clang++", &format!("clang++-{major}")].map(str::to_owned);
        let mut names = named.map_or(usual.to_vec(), |name| vec![name]);
        if flags.iter().any(|flag| flag == "-stdlib=libc++") {
            names.sort_by_key(|name| !name.starts_with("clang"));
        }
        let compiler = names.iter().find_map(|name| locate(Path::new(name))).ok_or_else(|| {
            let help = "install one (on Debian or Ubuntu: apt install g++), or set CXX";
            refusal(llc, "no C++ compiler was found", help)
        })?;
        flags.splice(0..0, words.unwrap_or_default());
        Ok(Self { program: compiler, flags })
    }

    /// The folder that holds `probe.so`, and in `probe.d` the headers that were read.
    fn build(&self, llc: &Llc, monitor: &Monitor) -> Result<Scratch, Box<Diagnostic>> {
        let compiler = self.program.display();
        let mut command = Command::new(&self.program);
        command.args(&self.flags).args(FLAGS.split_whitespace());
        let attempt = Scratch::new().and_then(|scratch| {
            SOURCES.extract(scratch.path())?;
            Ok((scratch.output(&mut command, BUILD_TIMEOUT, None, monitor)?, scratch))
        });
        let help = "set CXX to the compiler that built llc; the probe is known to fit LLVM 14 to 22, \
            and --engine builtin needs none";
        match attempt {
            Ok((output, scratch)) if output.succeeded => Ok(scratch),
            Ok((output, _)) => {
                let first = output.stderr.lines().find(|line| line.contains("error"));
                let words = first.or(output.stderr.lines().next()).unwrap_or("no message");
                Err(refusal(llc, &format!("{compiler} failed: {words}"), help))
            }
            Err(error) => Err(refusal(llc, &format!("running {compiler}: {error}"), help)),
        }
    }
}

fn refusal(llc: &Llc, reason: &str, help: &str) -> Box<Diagnostic> {
    let message = format!("the probe cannot be built for {} ({llc}): {reason}", llc.name);
    Box::new(Diagnostic::error(message).with_help(help))
}

/// LLVM's headers among those that a compiler's `-MD` rule lists.
fn headers_in(rule: &str) -> impl Iterator<Item = String> {
    let words = shlex::split(rule).unwrap_or_default();
    words.into_iter().filter(|word| word.starts_with('/') && word.contains("/llvm/"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn reads_the_headers_of_a_make_rule() {
        let rule = "probe.so: probe.cpp /usr/include/stdio.h \\\n /my\\ tree/llvm/ADT/APInt.h\n";
        assert_eq!(super::headers_in(rule).collect::<Vec<_>>(), ["/my tree/llvm/ADT/APInt.h"]);
    }
}

//! Compiling the probe for one llc.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use dagscope_trace::{Diagnostic, Monitor};

use super::SOURCES;
use super::features::Feature;
use super::headers::Headers;
use crate::Llc;
use crate::find::{installed_as, locate};
use crate::process::Scratch;

const OLDEST_LLVM: u32 = 14;
const BUILD_TIMEOUT: Duration = Duration::from_secs(600);
pub(super) const FLAGS: &str = "-O2 -w -fPIC -shared -fno-rtti -fno-exceptions -fno-access-control \
    -fvisibility-inlines-hidden -MD -MF probe.d probe.cpp -o probe.so";
/// LLVM's symbols come from the llc that loads the probe.
const LINK_FLAGS: &[&str] =
    if cfg!(target_os = "macos") { &["-undefined", "dynamic_lookup"] } else { &[] };

/// The C++ compiler, with the flags for one LLVM.
pub(super) struct Compiler {
    program: PathBuf,
    headers: Headers,
}

/// A probe that has just been built.
pub(super) struct Built {
    /// Holds `probe.so`.
    pub scratch: Scratch,
    pub lacks: BTreeSet<Feature>,
    /// The headers that were read, and the files that gave the flags.
    pub sources: Vec<PathBuf>,
}

impl Compiler {
    pub fn find(llc: &Llc, monitor: &Monitor) -> Result<Self, Box<Diagnostic>> {
        let major = llc.version.major;
        if major < OLDEST_LLVM {
            let help = "use a newer llc, or a build with assertions, which has a debug log";
            return Err(refusal(llc, &format!("it is older than LLVM {OLDEST_LLVM}"), help));
        }
        let mut headers = Headers::of(llc, monitor).ok_or_else(|| {
            let help = format!(
                "install them (on Debian or Ubuntu: apt install llvm-{major}-dev), or name the llc \
                 inside its build tree"
            );
            refusal(llc, "its headers were not found", &help)
        })?;
        let flags = &mut headers.flags;
        // Some of LLVM's classes are laid out differently with assertions.
        flags.push(if llc.version.assertions { "-UNDEBUG" } else { "-DNDEBUG" }.to_owned());
        flags.retain(|flag| !flag.starts_with("-std=") || !flag.ends_with("++14"));
        flags.insert(0, "-std=c++17".to_owned());

        let own = headers.compiler.as_deref().and_then(locate);
        let program = own.or_else(|| usual_compiler(flags)).ok_or_else(|| {
            let help = "install one (on Debian or Ubuntu: apt install g++), or set CXX";
            refusal(llc, "no C++ compiler was found", help)
        })?;
        Ok(Self { program, headers })
    }

    /// Leaves out the optional parts that do not compile.
    pub fn build(&self, llc: &Llc, monitor: &Monitor) -> Result<Built, Box<Diagnostic>> {
        let compiler = self.program.display();
        let help = "set CXX to the compiler that built llc; the probe is known to fit LLVM 14 to 23, \
            and --engine builtin needs none";
        let cannot_run = |error| refusal(llc, &format!("running {compiler}: {error}"), help);
        let scratch = Scratch::new().map_err(cannot_run)?;
        SOURCES.extract(scratch.path()).map_err(cannot_run)?;
        let mut lacks: BTreeSet<Feature> = BTreeSet::new();
        loop {
            let mut command = Command::new(&self.program);
            command.args(&self.headers.flags).args(FLAGS.split_whitespace()).args(LINK_FLAGS);
            command.args(lacks.iter().map(|feature| format!("-D{}", feature.macro_name())));
            // Its messages are read.
            command.env("LC_ALL", "C");
            let output = scratch.output(&mut command, BUILD_TIMEOUT, None, monitor);
            let output = output.map_err(cannot_run)?;
            if output.succeeded() {
                let rule = std::fs::read_to_string(scratch.path().join("probe.d"));
                let headers = headers_in(&rule.unwrap_or_default());
                let sources = headers.chain(self.headers.sources.iter().cloned()).collect();
                return Ok(Built { scratch, lacks, sources });
            }
            let blamed = Feature::blamed_in(&output.stderr);
            if blamed.is_subset(&lacks) {
                let first = output.stderr.lines().find(|line| line.contains("error"));
                let words = first.or(output.stderr.lines().next()).unwrap_or("no message");
                return Err(refusal(llc, &format!("{compiler} failed: {words}"), help));
            }
            lacks.extend(blamed);
        }
    }
}

/// The one that `CXX` names, whose other words join `flags`, or else one from `PATH`.
fn usual_compiler(flags: &mut Vec<String>) -> Option<PathBuf> {
    let words = std::env::var("CXX").ok().and_then(|cxx| shlex::split(&cxx)).unwrap_or_default();
    if let Some((named, rest)) = words.split_first() {
        flags.splice(0..0, rest.iter().cloned());
        return locate(Path::new(named));
    }
    let clang = || installed_as("clang++").into_iter().next();
    let plain = || ["c++", "g++"].iter().find_map(|name| locate(Path::new(name)));
    if flags.iter().any(|flag| flag == "-stdlib=libc++") {
        clang().or_else(plain)
    } else {
        plain().or_else(clang)
    }
}

fn refusal(llc: &Llc, reason: &str, help: &str) -> Box<Diagnostic> {
    let message = format!("the probe cannot be built for {} ({llc}): {reason}", llc.name);
    Box::new(Diagnostic::error(message).with_help(help))
}

/// LLVM's headers among those that a compiler's `-MD` rule lists.
fn headers_in(rule: &str) -> impl Iterator<Item = PathBuf> + use<> {
    let is_llvms = |path: &PathBuf| path.is_absolute() && path.iter().any(|part| part == "llvm");
    crate::make_rule::prerequisites(rule).into_iter().filter(is_llvms)
}

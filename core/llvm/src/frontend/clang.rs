//! C and C++, through clang.

use std::path::{Path, PathBuf};

use dagscope_trace::{Diagnostic, Error, FileKind, Monitor, Severity};

use super::clang_flags::{self, Vetted};
use super::reproducer::Reproducer;
use super::run::{Asked, Run, major_after};
use super::{Compiled, not_passed};
use crate::choice::named;
use crate::compile_commands::{self, Entry};
use crate::find::{ask, installed_as, is_same_file};
use crate::{Llc, LlcOptions, flags};

/// How often clang is run again without the flags that it says it does not have.
const MAX_RETRIES: usize = 3;

pub(super) fn compile(
    path: &Path,
    options: &LlcOptions,
    monitor: &Monitor,
) -> Result<Compiled, Error> {
    let asked = Asked::new(&options.compiler)?;
    let clang = Clang::choose(asked.program.clone(), None, path, options, monitor)?;
    let is_the_users_own = !options.compiler.is_empty() && asked.database.is_none();
    let run = Run::new(clang.program.clone(), is_the_users_own, options, monitor)?;
    let mut vetted = Vetted::default();
    let mut own = asked.flags;
    if let Some(database) = asked.database {
        monitor.depend_on(database, FileKind::Text);
        let entry = entry_for(path, database)?;
        vetted = clang_flags::vet(
            &entry.words[1..],
            &entry.directory,
            &clang.llc_for_vetting(options, monitor),
        );
        vetted.kept.splice(0..0, clang_flags::implied_by(&entry.words[0]));
        own = clang_flags::with_absolute_paths(&own);
    } else if asked.program.is_none() {
        own.insert(0, "-O2".to_owned());
    }
    // Lines link nodes to the source, and names make blocks legible. Neither changes the code.
    let first = ["-gline-tables-only", "-fno-discard-value-names"].map(String::from);
    let last =
        ["-S", "-emit-llvm", "-fno-lto", "-w", "-fno-color-diagnostics", "-fno-crash-diagnostics"];
    let files = ["-MD", "-MF", &run.rule_file(), "-o", &run.ir_file(), &run.argument_for(path)]
        .map(String::from);
    let arguments =
        |kept: &[String]| [&first[..], kept, &own, &last.map(String::from), &files].concat();

    let ir = ir_with_known_flags(&run, path, &mut vetted, arguments)?;
    let plan = run.output(&[arguments(&vetted.kept), vec!["-###".to_owned()]].concat())?;
    let line = plan.stderr.lines().rfind(|line| line.contains("\"-cc1\""));
    let cc1 = line.and_then(shlex::split).ok_or_else(|| run.refusal(path, &plan.stderr))?;
    let compiled = Compiled::new(path, ir, clang_flags::for_llc(&cc1), clang.major)?;
    Ok(Compiled { remarks: remarks(&vetted), ..compiled })
}

pub(super) fn compile_reproducer(
    script: &Path,
    options: &LlcOptions,
    monitor: &Monitor,
) -> Result<Compiled, Error> {
    monitor.depend_on(script, FileKind::Text);
    let Reproducer { source, arguments, major } = Reproducer::read(script)?;
    monitor.depend_on(&source, FileKind::Text);
    let asked = Asked::new(&options.compiler)?;
    let clang = Clang::choose(asked.program, major, &source, options, monitor)?;
    let run = Run::new(clang.program.clone(), false, options, monitor)?;
    let folder = std::path::absolute(script).unwrap_or_default().with_file_name("");
    let mut vetted =
        clang_flags::vet(&arguments, &folder, &clang.llc_for_vetting(options, monitor));
    let own = clang_flags::with_absolute_paths(&asked.flags);
    let arguments = |kept: &[String]| {
        let first = ["-cc1", "-debug-info-kind=line-tables-only"].map(String::from);
        let last = ["-emit-llvm", "-w", "-o", &run.ir_file(), &run.argument_for(&source)];
        [&first[..], kept, &own, &last.map(String::from)].concat()
    };

    let ir = ir_with_known_flags(&run, &source, &mut vetted, arguments)?;
    let mut remarks = remarks(&vetted);
    if let Some(major) = major.filter(|major| *major != clang.major) {
        let message =
            format!("clang {major} crashed, but this is compiled by clang {}", clang.major);
        remarks.push(Diagnostic::new(Severity::Note, message));
    }
    let flags = clang_flags::for_llc(&arguments(&vetted.kept));
    Ok(Compiled { remarks, ..Compiled::new(&source, ir, flags, clang.major)? })
}

/// A file's flags may be GCC's, or another version's.
fn ir_with_known_flags(
    run: &Run<'_>,
    source: &Path,
    vetted: &mut Vetted,
    arguments: impl Fn(&[String]) -> Vec<String>,
) -> Result<String, Error> {
    let mut made = run.ir(source, &arguments(&vetted.kept));
    for _ in 0..MAX_RETRIES {
        match &made {
            Err(error) if vetted.drop_unknown(&error.to_string()) => {}
            _ => break,
        }
        made = run.ir(source, &arguments(&vetted.kept));
    }
    made
}

fn remarks(vetted: &Vetted) -> Vec<Diagnostic> {
    let help = "if you trust it, give it yourself with --compiler";
    let remark =
        |(flag, reason): &(String, &str)| not_passed(flag, "clang", reason).with_help(help);
    vetted.dropped.iter().map(remark).collect()
}

fn entry_for(path: &Path, database: &Path) -> Result<Entry, Error> {
    let is_it = |file: &Path| file.file_name() == path.file_name() && is_same_file(file, path);
    let entry = compile_commands::find(database, is_it)?.filter(|entry| !entry.words.is_empty());
    entry.ok_or_else(|| {
        Error::new(format!("{} has no entry for {}", database.display(), path.display()))
    })
}

struct Clang {
    program: PathBuf,
    major: u32,
}

impl Clang {
    fn identify(program: PathBuf, monitor: &Monitor) -> Option<Self> {
        let major =
            major_after("clang version ", &ask(&program, &["--version"], monitor).ok()?.stdout)?;
        Some(Self { program, major })
    }

    /// The user's; else one of the version that is `wanted`, or the newest whose IR llc can read.
    fn choose(
        asked: Option<PathBuf>,
        wanted: Option<u32>,
        source: &Path,
        options: &LlcOptions,
        monitor: &Monitor,
    ) -> Result<Self, Error> {
        if let Some(program) = asked {
            let message =
                format!("{} takes clang, which {} is not", source.display(), program.display());
            return Self::identify(program, monitor).ok_or_else(|| Error::new(message));
        }
        let llc = Llc::find(options, monitor).ok();
        let beside =
            llc.as_ref().filter(|_| named(options).is_some()).and_then(|it| it.sibling("clang"));
        let programs = beside.into_iter().chain(installed_as("clang"));
        let readable = llc.map_or(u32::MAX, |llc| llc.version.major);
        let rank = |clang: &Self| {
            (clang.major > readable, Some(clang.major) != wanted, clang.major.abs_diff(readable))
        };
        let best = programs.filter_map(|program| Self::identify(program, monitor)).min_by_key(rank);
        best.ok_or_else(|| {
            Diagnostic::error(format!("{} takes clang, and none is on PATH", source.display()))
                .with_help("install it (on Debian or Ubuntu: apt install clang), or name one with --compiler")
                .into()
        })
    }

    /// Judges a flag behind `-mllvm` as a `RUN:` line's would be, by the llc of this clang.
    fn llc_for_vetting<'a>(
        &self,
        options: &'a LlcOptions,
        monitor: &'a Monitor,
    ) -> impl Fn(&str) -> Option<&'static str> + use<'a> {
        let major = self.major;
        move |flag| match Llc::find_for(major, options, monitor) {
            Ok(llc) => {
                flags::vet_for(&llc.path, &[flag.to_owned()], monitor).1.pop().map(|it| it.reason)
            }
            Err(_) => Some("there is no llc to ask about it"),
        }
    }
}

//! Turning C, C++ or Rust into optimised IR, and into the flags with which llc does the rest as the
//! compiler would have.

mod clang;
mod clang_flags;
mod reproducer;
mod run;
mod rustc;

use std::path::Path;

use dagscope_trace::{Diagnostic, Error, FileRole, Gap, Monitor, Severity, SourceFile, files};

use crate::{Job, LlcOptions, flags};

const CLANG_EXTENSIONS: [&str; 9] = ["c", "i", "cpp", "cc", "cxx", "c++", "C", "ii", "cl"];

/// A file that a compiler must turn into IR.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SourceKind {
    /// C or C++.
    Clang,
    Rust,
    /// The script that clang writes when it crashes.
    Reproducer,
}

impl SourceKind {
    /// Compilers go by the extension too.
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()? {
            "rs" => Some(Self::Rust),
            "sh" if reproducer::is_one(path) => Some(Self::Reproducer),
            extension if CLANG_EXTENSIONS.contains(&extension) => Some(Self::Clang),
            _ => None,
        }
    }
}

/// What a compiler made of a source file.
pub struct Compiled {
    pub source: SourceFile,
    pub ir: SourceFile,
    /// For llc. They have not been vetted.
    flags: Vec<String>,
    /// The major version of the compiler's LLVM.
    pub llvm: u32,
    pub remarks: Vec<Diagnostic>,
}

impl Compiled {
    fn new(path: &Path, ir: String, flags: Vec<String>, llvm: u32) -> Result<Self, Error> {
        let name = path.display().to_string();
        Ok(Self {
            ir: SourceFile::new(format!("{name}.ll"), FileRole::Ir, ir),
            source: SourceFile::new(name, FileRole::Source, files::read_text(path)?),
            flags,
            llvm,
            remarks: Vec::new(),
        })
    }
}

/// Runs the compiler. Its errors are at their lines, and `monitor` learns which files it read.
pub fn compile(
    path: &Path,
    kind: SourceKind,
    options: &LlcOptions,
    monitor: &Monitor,
) -> Result<Compiled, Error> {
    match kind {
        SourceKind::Rust => rustc::compile(path, options, monitor),
        SourceKind::Reproducer => clang::compile_reproducer(path, options, monitor),
        SourceKind::Clang => match path.with_extension("sh") {
            script if reproducer::is_one(&script) => {
                clang::compile_reproducer(&script, options, monitor)
            }
            _ => clang::compile(path, options, monitor),
        },
    }
}

/// The remark on a flag of a file's that a program is not given.
fn not_passed(flag: &str, program: &str, reason: &str) -> Diagnostic {
    let message = format!("`{flag}` is not passed to {program}: {reason}");
    Diagnostic::new(Severity::Warning, message).with_gap(Gap::OtherIr)
}

impl Job {
    pub(super) fn take_compiled(&mut self, compiled: &Compiled, monitor: &Monitor) {
        self.take_text(compiled.ir.clone());
        self.original = Some(compiled.source.clone());
        self.made_by_llvm = Some(compiled.llvm);
        self.remarks.clone_from(&compiled.remarks);
        let (kept, dropped) = flags::vet_for(&self.llc.path, &compiled.flags, monitor);
        self.flags = kept;
        let dropped = dropped.iter().filter(|flag| flag.matters);
        self.remarks.extend(dropped.map(|flag| not_passed(&flag.text, "llc", flag.reason)));
        if compiled.llvm != self.llc.version.major {
            let message = format!(
                "the compiler has LLVM {}, so its own backend may do otherwise than {}",
                compiled.llvm, self.llc
            );
            self.remarks.push(Diagnostic::new(Severity::Note, message));
        }
    }

    /// Why llc may refuse what a compiler wrote.
    pub(super) fn help_on_newer_ir(&self) -> Option<String> {
        let needed = self.made_by_llvm.filter(|major| *major > self.llc.version.major)?;
        Some(format!(
            "this IR is from LLVM {needed}, and needs llc {needed} or later (on Debian or Ubuntu: apt \
             install llvm-{needed}-dev); or name an older compiler with --compiler"
        ))
    }
}

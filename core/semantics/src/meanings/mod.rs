//! What LLVM's target nodes and its rarer generic nodes compute, as files say it. docs/meanings.md
//! describes the language.
//!
//! One declaration serves all the types that its node can have, so types are worked out only when
//! it is applied to a node.

mod apply;
mod expression;
mod functions;
mod read;

use std::sync::{Arc, OnceLock};

use dagscope_trace::{Error, FileRole, SourceFile};
use rustc_hash::FxHashMap;

pub use self::apply::{Effects, Subject};
use self::expression::{Declaration, Helper};
use crate::syntax::report;

/// The declarations of one file, by opcode, in the order in which they are tried.
#[derive(Debug, Default)]
struct File {
    nodes: FxHashMap<Box<str>, Vec<Arc<Declaration>>>,
    helpers: FxHashMap<Box<str>, Arc<Helper>>,
}

/// A file that comes with dagscope. It is read when one of its nodes is first met.
struct Bundled {
    name: &'static str,
    text: &'static str,
    /// What the names of its nodes begin with. Some versions of LLVM leave the first out.
    prefixes: &'static [&'static str],
    /// What its triples begin with.
    triples: &'static [&'static str],
    file: OnceLock<File>,
}

macro_rules! bundled {
    ($name:literal, $prefixes:expr, $triples:expr) => {
        Bundled {
            name: $name,
            text: include_str!(concat!("../../meanings/", $name, ".meanings")),
            prefixes: &$prefixes,
            triples: &$triples,
            file: OnceLock::new(),
        }
    };
}

static GENERIC: Bundled = bundled!("generic", [], []);
static OTHERS: [Bundled; 8] = [
    bundled!("gisel", ["G_", "COPY"], []),
    bundled!("ir", ["ir."], []),
    bundled!("x86", ["X86ISD::", "llvm.x86."], ["x86_64", "i386", "i486", "i586", "i686"]),
    bundled!("aarch64", ["AArch64ISD::", "llvm.aarch64."], ["aarch64", "arm64"]),
    bundled!("riscv", ["RISCVISD::", "llvm.riscv."], ["riscv"]),
    bundled!("arm", ["ARMISD::", "llvm.arm."], ["arm", "thumb"]),
    bundled!("powerpc", ["PPCISD::", "llvm.ppc."], ["powerpc", "ppc"]),
    bundled!("amdgpu", ["AMDGPUISD::", "llvm.amdgcn."], ["amdgcn", "r600"]),
];

impl Bundled {
    fn file(&self) -> &File {
        self.file.get_or_init(|| {
            let source = SourceFile::new(
                format!("assets/meanings/{}.meanings", self.name),
                FileRole::Meanings,
                self.text,
            );
            let base = (self.name != GENERIC.name).then(|| GENERIC.file());
            read_file(&source, base).unwrap_or_else(|error| panic!("{error}"))
        })
    }
}

fn read_file(source: &SourceFile, base: Option<&File>) -> Result<File, Error> {
    read::read(source, base).map_err(|mistakes| report(mistakes, std::slice::from_ref(source)))
}

/// All the meanings that apply to one trace.
#[derive(Default)]
pub struct Meanings {
    /// The user's, which come first.
    own: Vec<File>,
    of_triple: Option<&'static Bundled>,
}

/// The declarations of one opcode.
#[derive(Clone, Copy, Debug)]
pub struct Forms<'a>(&'a [Arc<Declaration>]);

impl Meanings {
    pub fn new<'a>(
        triple: &str,
        files: impl IntoIterator<Item = &'a SourceFile>,
    ) -> Result<Self, Error> {
        let own = files.into_iter().map(|file| read_file(file, Some(GENERIC.file())));
        Ok(Self {
            own: own.collect::<Result<_, _>>()?,
            of_triple: OTHERS
                .iter()
                .find(|it| it.triples.iter().any(|start| triple.starts_with(start))),
        })
    }

    pub fn of(&self, opcode: &str) -> Option<Forms<'_>> {
        let has_prefix =
            |it: &&Bundled| it.prefixes.iter().any(|prefix| opcode.starts_with(prefix));
        let unprefixed = || {
            let (file, prefix) = self.of_triple.map(|it| (it.file(), it.prefixes[0]))?;
            file.nodes.get(opcode).or_else(|| file.nodes.get(&*format!("{prefix}{opcode}")))
        };
        let bundled = || match OTHERS.iter().find(has_prefix) {
            Some(bundled) => bundled.file().nodes.get(opcode),
            None => GENERIC.file().nodes.get(opcode).or_else(unprefixed),
        };
        self.own
            .iter()
            .find_map(|file| file.nodes.get(opcode))
            .or_else(bundled)
            .map(|forms| Forms(forms))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_main_targets_have_many_meanings() {
        for bundled in &OTHERS {
            let nodes =
                bundled.file().nodes.keys().filter(|name| name.starts_with(bundled.prefixes[0]));
            let least = if ["x86", "aarch64", "riscv"].contains(&bundled.name) { 100 } else { 15 };
            assert!(nodes.count() >= least, "{}", bundled.name);
        }
    }
}

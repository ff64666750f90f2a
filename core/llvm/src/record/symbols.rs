//! From the addresses in llc's stacks to functions, files and lines.
//!
//! A name is given only when a symbol starts exactly where the unwinder says that the function
//! does. In a stripped library the nearest symbol is some other function's.

use std::cell::{OnceCell, RefCell};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use addr2line::Loader;
use cpp_demangle::{DemangleOptions, Symbol};
use dagscope_trace::{Location, StackFrame};
use rustc_hash::FxHashMap;

use super::debug_files;
use super::event::RawFrame;
use crate::cache::Stamp;

/// Frames in these libraries only show how a signal or an exit reached the probe.
const SYSTEM_LIBRARIES: &[&str] =
    &["libc.", "libc-", "libgcc", "libstdc++", "libc++", "libunwind", "libasan", "linux-vdso"];

struct Object {
    path: PathBuf,
    bias: u64,
    code: Range<u64>,
    loader: OnceCell<Option<Rc<Loader>>>,
}

/// The stacks of one run. Each is resolved when a step first needs it, and each address once.
#[derive(Default)]
pub(super) struct Stacks {
    probe: PathBuf,
    objects: Vec<Object>,
    stacks: Vec<Vec<RawFrame>>,
    resolved: FxHashMap<RawFrame, Rc<[StackFrame]>>,
}

impl Stacks {
    pub fn new(probe: &Path) -> Self {
        Self { probe: probe.to_owned(), ..Self::default() }
    }

    pub fn add_object(&mut self, path: &Path, bias: u64, code: Range<u64>) {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if path != self.probe && !SYSTEM_LIBRARIES.iter().any(|start| name.starts_with(start)) {
            self.objects.push(Object {
                path: path.to_owned(),
                bias,
                code,
                loader: OnceCell::new(),
            });
        }
    }

    pub fn add(&mut self, stack: Vec<RawFrame>) {
        self.stacks.push(stack);
    }

    /// The frames of a numbered stack, innermost first.
    pub fn frames(&mut self, stack: u32) -> Vec<StackFrame> {
        self.resolve(&self.stacks.get(stack as usize).cloned().unwrap_or_default())
    }

    /// The files of llc's own code.
    pub fn objects(&self) -> impl Iterator<Item = &Path> {
        self.objects.iter().map(|object| object.path.as_path())
    }

    pub fn resolve(&mut self, stack: &[RawFrame]) -> Vec<StackFrame> {
        let mut frames = Vec::with_capacity(stack.len());
        for raw in stack {
            let known = self.resolved.entry(*raw).or_insert_with(|| {
                self.objects
                    .iter()
                    .find_map(|object| object.resolve(*raw))
                    .unwrap_or_default()
                    .into()
            });
            frames.extend_from_slice(known);
        }
        frames
    }
}

impl Object {
    /// More than one frame where the debug info shows that calls were inlined.
    fn resolve(&self, raw: RawFrame) -> Option<Vec<StackFrame>> {
        let address = raw.address.wrapping_sub(self.bias);
        let start = raw.function.wrapping_sub(self.bias);
        if !self.code.contains(&address) {
            return None;
        }
        let loader = self.loader.get_or_init(|| load(&self.path)).as_deref();
        let symbol = loader.and_then(|loader| loader.find_symbol_info(address));
        let symbol = symbol.filter(|symbol| symbol.address() == start);
        let mut frames = loader.map(|loader| debug_frames(loader, address)).unwrap_or_default();
        let mut outermost = frames.pop().unwrap_or_default();
        if let Some(symbol) = symbol {
            // Line tables alone hold no class names, so the symbol's is the better name.
            outermost.function = readable(symbol.name()).into();
        } else if outermost.function.is_empty() {
            let file = self.path.file_name().unwrap_or_default().to_string_lossy();
            outermost.function = format!("{file}+0x{address:x}").into();
            outermost.is_unnamed = true;
        }
        frames.push(outermost);
        Some(frames)
    }
}

/// Reading the symbols of libLLVM takes longer than most tests do, so a thread that runs llc again
/// keeps them until the file changes.
fn load(path: &Path) -> Option<Rc<Loader>> {
    thread_local! {
        static LOADED: RefCell<FxHashMap<PathBuf, (Stamp, Rc<Loader>)>> = RefCell::default();
    }
    let stamp = Stamp::of(path);
    LOADED.with_borrow_mut(|loaded| {
        if loaded.get(path).is_none_or(|(known, _)| *known != stamp) {
            loaded.insert(path.to_owned(), (stamp, Rc::new(debug_files::loader(path)?)));
        }
        loaded.get(path).map(|(_, loader)| Rc::clone(loader))
    })
}

fn debug_frames(loader: &Loader, address: u64) -> Vec<StackFrame> {
    let Ok(mut found) = loader.find_frames(address) else { return Vec::new() };
    let frames = std::iter::from_fn(|| found.next().ok().flatten()).map(|frame| {
        let name = frame.function.and_then(|name| Some(readable(&name.raw_name().ok()?)));
        let location = frame.location.and_then(|at| Some(Location::line(at.file?, at.line?)));
        StackFrame { function: name.unwrap_or_default().into(), location, is_unnamed: false }
    });
    frames.collect()
}

/// A symbol as a developer would say it, such as `DAGCombiner::visitADD`.
fn readable(symbol: &str) -> String {
    // Compilers add suffixes such as `.cold` and `.isra.0` to the parts of a function.
    let symbol = symbol.split_once('.').map_or(symbol, |(whole, _)| whole);
    let options = DemangleOptions::new().no_params().no_return_type();
    let demangled = symbol.starts_with("_Z").then(|| {
        Symbol::new(symbol).ok().and_then(|symbol| symbol.demangle_with_options(&options).ok())
    });
    let name = demangled.flatten().unwrap_or_else(|| symbol.to_owned());
    name.replace("(anonymous namespace)::", "").replace("llvm::", "")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_lose_their_namespaces_and_parameters() {
        let symbol = "_ZN12_GLOBAL__N_111DAGCombiner8visitADDEPN4llvm6SDNodeE.part.0";
        assert_eq!(readable(symbol), "DAGCombiner::visitADD");
        assert_eq!(readable("f"), "f");
    }

    #[test]
    fn an_address_without_a_symbol_gets_no_name() {
        let mut stacks = Stacks::new(Path::new("/probe.so"));
        stacks.add_object(Path::new("/probe.so"), 0x1000, 0..0x100);
        stacks.add_object(Path::new("/no/such/libLLVM.so"), 0x2000, 0..0x100);
        let raw = [0x1010, 0x2020].map(|address| RawFrame { address, function: address });
        let frames = stacks.resolve(&raw);
        assert_eq!(
            frames,
            [StackFrame { function: "libLLVM.so+0x20".into(), location: None, is_unnamed: true }]
        );
    }

    #[test]
    #[ignore = "needs c++ and nm"]
    fn debug_info_gives_files_and_lines() {
        let folder = tempfile::tempdir().unwrap();
        let source = "namespace llvm {\nint fold(int x) { return x + 1; }\n}\n";
        std::fs::write(folder.path().join("fold.cpp"), source).unwrap();
        let run = |words: &[&str]| {
            let mut command = std::process::Command::new(words[0]);
            command.args(&words[1..]).current_dir(&folder).output().unwrap().stdout
        };
        run(&["c++", "-g", "-shared", "fold.cpp", "-o", "fold.so"]);
        let table = String::from_utf8(run(&["nm", "fold.so"])).unwrap();
        let line = table.lines().find(|line| line.ends_with("_ZN4llvm4foldEi")).unwrap();
        let function = u64::from_str_radix(line.split(' ').next().unwrap(), 16).unwrap();

        let mut stacks = Stacks::new(Path::new("/probe.so"));
        stacks.add_object(&folder.path().join("fold.so"), 0, 0..u64::MAX);
        let frame = stacks.resolve(&[RawFrame { address: function + 1, function }]).remove(0);
        let location = frame.location.unwrap();
        assert_eq!((&*frame.function, location.line), ("fold", 2));
        assert!(Path::new(&*location.file).is_file());
    }
}

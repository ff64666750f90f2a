//! Finding things in LLVM's source: the C++ that a frame of llc's stack is in, and a target's files.

use std::path::{Path, PathBuf};

use dagscope_trace::{Diagnostic, Error, Location, Monitor, StackFrame, files};
use regex::Regex;

use crate::{Llc, LlcOptions};

/// Where the code on a stack of instruction selection is, the likeliest first.
const FOLDERS: [&str; 5] =
    ["lib/CodeGen/SelectionDAG", "lib/Target", "lib/CodeGen", "include/llvm/CodeGen", "lib"];

/// LLVM's source on this machine, if it is known.
pub struct LlvmSource {
    /// The folder that holds `lib` and `include`.
    root: Option<PathBuf>,
}

impl LlvmSource {
    /// The folder that the options name, or else the one that llc's build tree does.
    pub fn find(options: &LlcOptions, monitor: &Monitor) -> Result<Self, Error> {
        let Some(named) = &options.llvm_source else {
            let llc = Llc::find(options, monitor).ok();
            return Ok(Self { root: llc.and_then(|llc| llc.source_folder()) });
        };
        Self::in_folder(named)
    }

    /// `folder` is a checkout of llvm-project, or its `llvm`.
    pub fn in_folder(folder: &Path) -> Result<Self, Error> {
        let roots = [folder.join("llvm"), folder.to_owned()];
        match roots.into_iter().find(|root| root.join("lib/CodeGen").is_dir()) {
            Some(root) => Ok(Self { root: Some(std::path::absolute(&root).unwrap_or(root)) }),
            None => Err(Error::new(format!(
                "{} is not LLVM's source: it has neither lib/CodeGen nor llvm/lib/CodeGen",
                folder.display()
            ))),
        }
    }

    pub(crate) fn root(&self) -> Option<&Path> {
        self.root.as_deref()
    }

    pub(crate) fn major_version(&self) -> Option<u32> {
        ["../cmake/Modules/LLVMVersion.cmake", "CMakeLists.txt"].iter().find_map(|name| {
            let text = files::read_text(&self.root()?.join(name)).ok()?;
            text.split_once("set(LLVM_VERSION_MAJOR ")?.1.split_once(')')?.0.parse().ok()
        })
    }

    /// Of `ARM` and `ARC`, or a fork's `RISCV` and `RISCVX`, the one that says most of the triple.
    pub(crate) fn target_folder(&self, triple: &str) -> Option<PathBuf> {
        let names = target_names(&[], triple);
        let folders = entries(&self.root()?.join("lib/Target")).into_iter();
        folders
            .filter(|folder| is_of_target(folder, &names))
            .max_by_key(|folder| folder.as_os_str().len())
    }

    /// The .td file of this name, which is all that a pattern's location has.
    pub fn definitions_file(&self, name: &str, triple: &str) -> Option<PathBuf> {
        let root = self.root()?;
        let targets = self
            .target_folder(triple)
            .map_or_else(|| entries(&root.join("lib/Target")), |own| vec![own]);
        let within = targets.iter().flat_map(|folder| entries(folder));
        let folders =
            targets.iter().cloned().chain(within).chain([root.join("include/llvm/Target")]);
        folders.map(|folder| folder.join(name)).find(|file| !name.contains('/') && file.is_file())
    }

    /// The frame's line if it has one, else where its function is defined. Targets use the same
    /// names, so `triple` and the frames of the whole `stack` choose among them.
    pub fn locate(
        &self,
        frame: &StackFrame,
        stack: &[StackFrame],
        triple: &str,
        monitor: &Monitor,
    ) -> Result<Location, Error> {
        if let Some(location) = &frame.location
            && let Some(file) = self.file_of(Path::new(&*location.file))
        {
            return Ok(Location { file: file.display().to_string().into(), ..location.clone() });
        }
        let Some(root) = &self.root else {
            let message = "LLVM's source is not known, as this llc is in no build tree";
            let help = "name it with --llvm-source, or under Engine in the window";
            return Err(Diagnostic::error(message).with_help(help).into());
        };
        definition(root, frame, &target_names(stack, triple), monitor).ok_or_else(|| {
            Error::new(format!("{} is not defined in {}", frame.function, root.display()))
        })
    }

    /// A package's debug info has the paths of the machine that built it.
    fn file_of(&self, path: &Path) -> Option<PathBuf> {
        let parts: Vec<_> = path.iter().collect();
        let starts = (0..parts.len()).filter(|at| parts[*at] == "lib" || parts[*at] == "include");
        let moved = starts
            .filter_map(|at| Some(self.root.as_ref()?.join(PathBuf::from_iter(&parts[at..]))));
        let as_it_is = Some(path.to_owned()).filter(|path| path.is_absolute());
        as_it_is.into_iter().chain(moved).find(|file| file.is_file())
    }
}

/// Words that the name of the target's folder may begin with, or be the beginning of.
fn target_names(stack: &[StackFrame], triple: &str) -> Vec<String> {
    let architecture = triple.split('-').next().unwrap_or_default();
    let folder = match architecture {
        "i386" | "i486" | "i586" | "i686" => "x86",
        "arm64" | "arm64e" | "arm64_32" => "aarch64",
        "amdgcn" | "r600" => "amdgpu",
        "s390x" => "systemz",
        _ if architecture.starts_with("thumb") => "arm",
        _ if architecture.starts_with("ppc") => "powerpc",
        _ if architecture.starts_with("wasm") => "webassembly",
        _ => architecture,
    };
    let classes = stack.iter().filter_map(|frame| frame.name_parts().into_iter().next());
    let of_a_target =
        classes.filter(|name| name.ends_with("TargetLowering") || name.ends_with("ISel"));
    [folder.to_owned()]
        .into_iter()
        .chain(of_a_target.map(|name| name.to_ascii_lowercase()))
        .collect()
}

fn definition(
    root: &Path,
    frame: &StackFrame,
    targets: &[String],
    monitor: &Monitor,
) -> Option<Location> {
    let parts = frame.name_parts();
    let method = parts.last().filter(|_| !frame.is_unnamed)?;
    let name = regex::escape(&parts[parts.len().saturating_sub(2)..].join("::"));
    // In LLVM's style a definition begins in the first column, and a declaration ends before a `{`.
    let outside = format!(r"(?m)^(?:[A-Za-z_][^\n;(]*?[ *&])?(?:llvm::)?({name})\([^;{{]*\{{");
    let mut patterns = vec![Regex::new(&outside).ok()?];
    if let [.., class, _] = &parts[..] {
        let (class, method) = (regex::escape(class), regex::escape(method));
        let inside = format!(
            r"(?ms)^\s*(?:class|struct) (?:\w+ )?{class}\b[^;]*?\{{.*?^ {{2,4}}\w[^\n;(=]*?[ *&]({method})\([^;{{]*\{{"
        );
        patterns.push(Regex::new(&inside).ok()?);
    }
    let all_files = source_files(root, targets);
    patterns.iter().find_map(|pattern| {
        all_files.iter().take_while(|_| !monitor.is_cancelled()).find_map(|path| {
            let text = files::read_text(path).ok().filter(|text| text.contains(method.as_str()))?;
            let start = pattern.captures(&text)?.get(1)?.start();
            let line = text[..start].matches('\n').count() as u32 + 1;
            Some(Location::line(path.display().to_string(), line))
        })
    })
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

fn is_of_target(folder: &Path, targets: &[String]) -> bool {
    let name = folder.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    targets.iter().any(|target| target.starts_with(&name))
}

/// Of the targets, only the one that was compiled for, if its folder can be told.
fn source_files(root: &Path, targets: &[String]) -> Vec<PathBuf> {
    let is_the_target = |folder: &PathBuf| is_of_target(folder, targets);
    let all_targets = root.join("lib/Target");
    let folders = FOLDERS.iter().map(|folder| root.join(folder)).flat_map(|folder| {
        let within = entries(&folder);
        match within.iter().any(is_the_target) {
            true if folder == all_targets => within.into_iter().filter(is_the_target).collect(),
            _ if folder == all_targets || folder.ends_with("lib") => within,
            _ => vec![folder],
        }
    });
    let is_source = |path: &PathBuf| path.extension().is_some_and(|it| it == "cpp" || it == "h");
    folders.flat_map(|folder| entries(&folder)).filter(is_source).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const COMBINER: &str = "namespace {\nclass Folder {\n  SDValue visitADD(SDNode *N);\n\n  \
        bool small(int X) const {\n    return true;\n  }\n};\n}\n\
        static SDValue helper(SDNode *N);\n\n\
        SDValue Folder::visitADDLike(SDNode *N) {\n  return helper(N);\n}\n\
        SDValue\nFolder::visitADD(SDNode *N,\n                 bool More) {\n}\n\
        static SDValue helper(SDNode *N) {\n}\n";

    fn located(function: &str, location: Option<&str>, triple: &str) -> Result<String, Error> {
        let folder = tempfile::tempdir().unwrap();
        let fold = "static SDValue combineAdd(SDNode *N) {\n}\n";
        for (path, text) in [
            ("CodeGen/SelectionDAG/Folder.cpp", COMBINER),
            ("Target/ARM/ARMLowering.cpp", fold),
            ("Target/X86/X86Lowering.cpp", fold),
        ] {
            let path = folder.path().join("llvm/lib").join(path);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        let location = location.map(|file| Location::line(file, 3));
        let frame = StackFrame { function: function.into(), location, is_unnamed: false };
        let source = LlvmSource::in_folder(folder.path())?;
        let found = source.locate(&frame, &[], triple, &Monitor::default())?;
        Ok(found.to_string().rsplit('/').next().unwrap().to_owned())
    }

    #[test]
    fn without_debug_info_a_frame_leads_to_its_functions_definition() {
        for (function, triple, place) in [
            ("Folder::visitADD", "avr", "Folder.cpp:16"),
            ("Folder::visitADD(SDNode*)::$_0::operator()", "avr", "Folder.cpp:16"),
            ("Folder::small", "avr", "Folder.cpp:5"),
            ("helper", "avr", "Folder.cpp:19"),
            ("combineAdd", "i686-linux", "X86Lowering.cpp:1"),
            ("combineAdd", "thumbv7m", "ARMLowering.cpp:1"),
        ] {
            assert_eq!(located(function, None, triple).unwrap(), place, "{function}");
        }
        assert!(located("gone", None, "avr").is_err());
    }

    #[test]
    fn a_path_of_another_machine_is_found_in_the_source() {
        let path = "/build/llvm-22/llvm/lib/CodeGen/SelectionDAG/Folder.cpp";
        assert_eq!(located("helper", Some(path), "avr").unwrap(), "Folder.cpp:3");
    }
}

//! Finding the headers that an llc was built from, and the flags that it read them with.

use std::path::{Path, PathBuf};
use std::process::Command;

use dagscope_trace::Monitor;

use crate::Llc;
use crate::compile_commands::{Entry, with_absolute_path};
use crate::find::ANSWER_TIMEOUT;
use crate::process::Scratch;
use crate::tree::BuildTree;

/// How the flags begin that decide which headers are read and how their classes are laid out. The
/// others would only slow the probe's build or instrument it, and it reads stacks as no sanitizer
/// allows.
const DECIDE_THE_LAYOUT: [&str; 12] = [
    "-D",
    "-U",
    "-m",
    "-std",
    "-nostd",
    "--target=",
    "-pthread",
    "-fabi-version",
    "-fclang-abi-compat",
    "-fsigned-char",
    "-funsigned-char",
    "-fexperimental-library",
];
/// Likewise, but with their value in the next word.
const TAKE_A_WORD: [&str; 4] = ["-D", "-U", "-target", "-arch"];

/// How to compile against one llc.
pub(super) struct Headers {
    pub flags: Vec<String>,
    /// The compiler that built it, if it is in its build tree.
    pub compiler: Option<PathBuf>,
    /// The files that the flags were read from.
    pub sources: Vec<PathBuf>,
}

impl Headers {
    pub fn of(llc: &Llc, monitor: &Monitor) -> Option<Self> {
        let fits = |found: &Self| found.version().as_ref() == Some(&llc.version.number);
        let tree = || BuildTree::around(&llc.file).map(|tree| Self::of_tree(&tree));
        let config = llc.sibling("llvm-config");
        let configured = || Self::of_config(config.as_ref()?, llc, monitor);
        let installed = || {
            let include = llc.file.parent()?.with_file_name("include");
            Some(Self::with_flags(vec![format!("-I{}", include.display())]))
        };
        // A package's llvm-config must not hide the headers of a build with the same version number.
        let is_beside = config.as_ref().is_some_and(|config| config.parent() == llc.file.parent());
        let order: [&dyn Fn() -> Option<Self>; 3] = if is_beside {
            [&tree, &configured, &installed]
        } else {
            [&tree, &installed, &configured]
        };
        order.into_iter().find_map(|find| find().filter(fits))
    }

    fn with_flags(flags: Vec<String>) -> Self {
        Self { flags, compiler: None, sources: Vec::new() }
    }

    fn of_tree(tree: &BuildTree) -> Self {
        let command = tree.command();
        Self {
            flags: layout_flags(&command),
            compiler: command.words.first().map(PathBuf::from),
            sources: tree.configuration().into(),
        }
    }

    fn of_config(config: &Path, llc: &Llc, monitor: &Monitor) -> Option<Self> {
        let mut command = Command::new(config);
        command.args(["--assertion-mode", "--cxxflags"]);
        let answer =
            Scratch::new().ok()?.output(&mut command, ANSWER_TIMEOUT, None, monitor).ok()?;
        let (assertions, flags) = answer.stdout.split_once('\n')?;
        let flags = shlex::split(flags.trim())?;
        ((assertions == "ON") == llc.version.assertions).then(|| Self::with_flags(flags))
    }

    /// The version of the headers that the flags reach, if the probe's are among them.
    fn version(&self) -> Option<String> {
        let find = |header: &str| -> Option<PathBuf> {
            let folders = self.flags.iter().filter_map(|flag| flag.strip_prefix("-I"));
            folders.map(|folder| Path::new(folder).join(header)).find(|path| path.is_file())
        };
        find("llvm/CodeGen/SelectionDAGISel.h")?;
        let config = std::fs::read_to_string(find("llvm/Config/llvm-config.h")?).ok()?;
        let rest = config.split_once("#define LLVM_VERSION_STRING \"")?.1;
        Some(rest.split_once('"')?.0.to_owned())
    }
}

fn layout_flags(command: &Entry) -> Vec<String> {
    let mut flags = Vec::new();
    let mut words = command.words.iter().skip(1);
    while let Some(word) = words.next() {
        if matches!(word.as_str(), "-Xclang" | "-mllvm" | "-include") {
            // CMake brings in a precompiled header with these.
            words.next();
        } else if let Some(flag) = with_absolute_path(word, &mut words, &command.directory) {
            flags.extend(flag);
        } else if TAKE_A_WORD.contains(&word.as_str()) {
            flags.extend([word].into_iter().chain(words.next()).cloned());
        } else if DECIDE_THE_LAYOUT.iter().any(|start| word.starts_with(start)) {
            flags.push(word.clone());
        }
    }
    flags
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_build_tree_leads_to_its_sources() {
        let root = tempfile::tempdir().unwrap();
        let write = |path: &str, text: &str| {
            let path = root.path().join(path);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        };
        let tree = || BuildTree::around(&root.path().join("build/bin/llc"));
        write("build/include/llvm/Config/llvm-config.h", "#define LLVM_VERSION_STRING \"23git\"\n");
        write("my llvm/include/llvm/CodeGen/SelectionDAGISel.h", "");
        assert!(tree().is_none());
        let source = root.path().join("my llvm");
        write("build/CMakeCache.txt", &format!("LLVM_SOURCE_DIR:STATIC={}\n", source.display()));
        assert_eq!(Headers::of_tree(&tree().unwrap()).version().as_deref(), Some("23git"));
    }

    #[test]
    fn only_the_flags_that_decide_the_layout_are_taken() {
        let line = "clang++ -D_GLIBCXX_DEBUG -Iinclude -isystem /x -stdlib=libc++ -Werror -O3 -g \
            -gsplit-dwarf -flto=thin -fsanitize=address -arch arm64 -UNDEBUG -std=c++17 -Winvalid-pch \
            -Xclang -include-pch -Xclang a.pch -include pch.hxx -MD -MT a.o -o a.o -c /s/a.cpp";
        let command = Entry { directory: "/b".into(), words: shlex::split(line).unwrap() };
        let expected = "-D_GLIBCXX_DEBUG -I/b/include -isystem /x -stdlib=libc++ -arch arm64 -UNDEBUG -std=c++17";
        assert_eq!(layout_flags(&command).join(" "), expected);
    }
}

//! Finding the headers that an llc was built from, in an install tree or a build tree.

use std::path::{Path, PathBuf};
use std::process::Command;

use dagscope_trace::Monitor;

use super::Llc;
use super::find::ANSWER_TIMEOUT;
use super::process::Scratch;

/// The compiler flags that reach this llc's own headers, if they can be found.
pub(super) fn compiler_flags(llc: &Llc, monitor: &Monitor) -> Option<Vec<String>> {
    let fits = |flags: &Vec<String>| version_of(flags).as_ref() == Some(&llc.version.number);
    let tree = || llc.file.parent()?.parent().map(flags_of_tree);
    let config = llc.sibling("llvm-config");
    let is_beside = config.as_ref().is_some_and(|config| config.parent() == llc.file.parent());
    let configured = || flags_of_config(config.as_ref()?, llc, monitor);
    // A package's llvm-config must not hide the tree of a build with the same version number.
    if is_beside {
        configured().filter(fits).or_else(|| tree().filter(fits))
    } else {
        tree().filter(fits).or_else(|| configured().filter(fits))
    }
}

fn flags_of_config(config: &Path, llc: &Llc, monitor: &Monitor) -> Option<Vec<String>> {
    let mut command = Command::new(config);
    command.args(["--assertion-mode", "--cxxflags"]);
    let answer =
        Scratch::new().ok()?.output(&mut command, ANSWER_TIMEOUT, None, monitor).ok()?.stdout;
    let (assertions, flags) = answer.split_once('\n')?;
    let flags = shlex::split(flags.trim())?;
    ((assertions == "ON") == llc.version.assertions).then_some(flags)
}

/// For a tree with no llvm-config, as after `ninja llc`.
fn flags_of_tree(root: &Path) -> Vec<String> {
    let mut flags = vec![format!("-I{}", root.join("include").display())];
    let cache = std::fs::read_to_string(root.join("CMakeCache.txt")).unwrap_or_default();
    for (key, value) in cache.lines().filter_map(|line| line.split_once('=')) {
        match (key.split(':').next().unwrap_or_default(), value) {
            ("LLVM_SOURCE_DIR", source) => flags.push(format!("-I{source}/include")),
            ("LLVM_ENABLE_LIBCXX", "ON") => flags.push("-stdlib=libc++".to_owned()),
            _ => {}
        }
    }
    flags
}

/// The version of the headers that these flags reach, if the probe's are among them.
fn version_of(flags: &[String]) -> Option<String> {
    let find = |header: &str| -> Option<PathBuf> {
        let folders = flags.iter().filter_map(|flag| flag.strip_prefix("-I"));
        folders.map(|folder| Path::new(folder).join(header)).find(|path| path.is_file())
    };
    find("llvm/CodeGen/SelectionDAGISel.h")?;
    let config = std::fs::read_to_string(find("llvm/Config/llvm-config.h")?).ok()?;
    let rest = config.split_once("#define LLVM_VERSION_STRING \"")?.1;
    Some(rest.split_once('"')?.0.to_owned())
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
        let version = || version_of(&flags_of_tree(&root.path().join("build")));
        write("build/include/llvm/Config/llvm-config.h", "#define LLVM_VERSION_STRING \"23git\"\n");
        write("my llvm/include/llvm/CodeGen/SelectionDAGISel.h", "");
        assert_eq!(version(), None);
        let source = root.path().join("my llvm");
        write("build/CMakeCache.txt", &format!("LLVM_SOURCE_DIR:STATIC={}\n", source.display()));
        assert_eq!(version().as_deref(), Some("23git"));
    }
}

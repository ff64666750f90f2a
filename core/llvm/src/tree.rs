//! The CMake build tree that an llc lies in, and how that compiles LLVM's own code.

use std::path::{Path, PathBuf};

use crate::compile_commands::{self, Entry};

/// Of the files that include what the probe does, this one is in every tree.
const MODEL_FILE: &str = "lib/CodeGen/SelectionDAG/SelectionDAGISel.cpp";

pub(super) struct BuildTree {
    root: PathBuf,
    cache: String,
}

impl BuildTree {
    /// Generators with several configurations put llc in `Debug/bin`, not `bin`.
    pub fn around(llc: &Path) -> Option<Self> {
        llc.ancestors().skip(2).take(2).find_map(|root| {
            let cache = std::fs::read(root.join("CMakeCache.txt")).ok()?;
            Some(Self {
                root: root.to_owned(),
                cache: String::from_utf8_lossy(&cache).into_owned(),
            })
        })
    }

    /// The folder that holds `lib` and `include`.
    pub fn source(&self) -> Option<PathBuf> {
        self.value("LLVM_SOURCE_DIR").map(PathBuf::from)
    }

    /// Where a build keeps an optimised llvm-tblgen, or is told of one.
    pub fn tblgen_paths(&self) -> Vec<PathBuf> {
        let in_folder =
            self.value("LLVM_NATIVE_TOOL_DIR").map(|folder| Path::new(folder).join("llvm-tblgen"));
        let named = self.value("LLVM_TABLEGEN").map(PathBuf::from).into_iter().chain(in_folder);
        named
            .filter(|path| path.is_absolute())
            .chain([self.root.join("NATIVE/bin/llvm-tblgen")])
            .collect()
    }

    /// The files that change when the tree is configured otherwise.
    pub fn configuration(&self) -> [PathBuf; 2] {
        ["CMakeCache.txt", "compile_commands.json"].map(|name| self.root.join(name))
    }

    /// The command that compiles SelectionDAG, or as much of it as the CMake cache tells.
    pub fn command(&self) -> Entry {
        let [_, database] = self.configuration();
        let listed = compile_commands::find(&database, |file| file.ends_with(MODEL_FILE));
        listed.ok().flatten().unwrap_or_else(|| Entry {
            directory: self.root.clone(),
            words: self.words_from_cache(),
        })
    }

    fn words_from_cache(&self) -> Vec<String> {
        let mut words = vec![self.value("CMAKE_CXX_COMPILER").unwrap_or_default().to_owned()];
        let kind = self.value("CMAKE_BUILD_TYPE").unwrap_or_default().to_ascii_uppercase();
        for name in ["CMAKE_CXX_FLAGS", &format!("CMAKE_CXX_FLAGS_{kind}")] {
            words.extend(self.value(name).and_then(shlex::split).unwrap_or_default());
        }
        words.push("-Iinclude".to_owned());
        words.extend(self.source().map(|source| format!("-I{}/include", source.display())));
        words.extend(self.value("CMAKE_OSX_SYSROOT").map(|folder| format!("--sysroot={folder}")));
        for (option, flag) in [
            ("LLVM_ENABLE_LIBCXX", "-stdlib=libc++"),
            ("LLVM_ENABLE_EXPENSIVE_CHECKS", "-DEXPENSIVE_CHECKS"),
            ("CXX_SUPPORTS_GLIBCXX_DEBUG", "-D_GLIBCXX_DEBUG"),
        ] {
            // The answer to CMake's test stays in the cache when the checks are turned off again.
            let applies = !option.starts_with("CXX_") || self.is_on("LLVM_ENABLE_EXPENSIVE_CHECKS");
            words.extend((applies && self.is_on(option)).then(|| flag.to_owned()));
        }
        words
    }

    fn value(&self, name: &str) -> Option<&str> {
        let values = self.cache.lines().filter_map(|line| {
            line.strip_prefix(name)?.strip_prefix(':')?.split_once('=').map(|(_, value)| value)
        });
        values.map(str::trim).find(|value| !value.is_empty())
    }

    /// As CMake's `if` reads a variable.
    fn is_on(&self, name: &str) -> bool {
        let value = self.value(name).unwrap_or("OFF").to_ascii_uppercase();
        !["0", "OFF", "NO", "FALSE", "N", "IGNORE"].contains(&value.as_str())
            && !value.ends_with("NOTFOUND")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(cache: &str, database: Option<&str>) -> String {
        let root = tempfile::tempdir().unwrap();
        std::fs::write(root.path().join("CMakeCache.txt"), cache).unwrap();
        if let Some(database) = database {
            std::fs::write(root.path().join("compile_commands.json"), database).unwrap();
        }
        BuildTree::around(&root.path().join("bin/llc")).unwrap().command().words.join(" ")
    }

    #[test]
    fn the_cache_is_read_as_cmake_reads_it() {
        let cache = "CMAKE_CXX_COMPILER:FILEPATH=/bin/c++\nCMAKE_BUILD_TYPE:STRING=Release\n\
            CMAKE_CXX_FLAGS:STRING=-DMINE\nCMAKE_CXX_FLAGS_RELEASE:STRING=-O3\n\
            LLVM_SOURCE_DIR:STATIC=/llvm\nLLVM_ENABLE_LIBCXX:BOOL=no\n\
            CXX_SUPPORTS_GLIBCXX_DEBUG:INTERNAL=1\n";
        let plain = "/bin/c++ -DMINE -O3 -Iinclude -I/llvm/include";
        assert_eq!(words(cache, None), plain);
        for on in ["ON", "On", "1", "true", "YES"] {
            let cache = format!("{cache}LLVM_ENABLE_EXPENSIVE_CHECKS:BOOL={on}\n");
            assert_eq!(words(&cache, None), format!("{plain} -DEXPENSIVE_CHECKS -D_GLIBCXX_DEBUG"));
        }
    }

    #[test]
    fn the_list_of_commands_comes_before_the_cache() {
        let database = format!(
            r#"[{{"directory": "/b", "file": "/s/a.cpp", "command": "cc -DOTHER"}},
                {{"directory": "/b", "file": "/s/{MODEL_FILE}", "command": "clang++ -DTRUE"}}]"#
        );
        assert_eq!(words("CMAKE_CXX_COMPILER:FILEPATH=g++", Some(&database)), "clang++ -DTRUE");
        assert_eq!(words("CMAKE_CXX_COMPILER:FILEPATH=g++", Some("[{")), "g++ -Iinclude");
    }
}

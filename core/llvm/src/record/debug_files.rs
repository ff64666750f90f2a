//! Finding a program's debug info, which a package or `objcopy` may have moved to a file of its own.

use std::fs::File;
use std::path::{Path, PathBuf};

use addr2line::Loader;
use object::{Object, ReadCache};

const SYSTEM_FOLDER: &str = "/usr/lib/debug";

/// What a file says of its own debug info.
#[derive(Default)]
struct Links {
    build_id: Vec<u8>,
    /// The name and the checksum of the file that has it.
    separate: Option<(PathBuf, u32)>,
    /// The file for what several programs share.
    shared: Option<PathBuf>,
}

/// Split DWARF and dSYM bundles are found by the loader itself.
pub(super) fn loader(program: &Path) -> Option<Loader> {
    let separate = separate_file(program, Path::new(SYSTEM_FOLDER)).and_then(|file| {
        let shared = links(&file)?.shared.and_then(|shared| Some(file.parent()?.join(shared)));
        Loader::new_with_sup(&file, shared).ok()
    });
    separate.or_else(|| Loader::new(program).ok())
}

/// Looks where debuggers do. A file of another build would give wrong names, so it is passed over.
fn separate_file(program: &Path, system: &Path) -> Option<PathBuf> {
    let program = program.canonicalize().ok()?;
    let (own, folder) = (links(&program)?, program.parent()?);
    let hex: String = own.build_id.iter().map(|byte| format!("{byte:02x}")).collect();
    let by_id =
        hex.split_at_checked(2).map(|(first, rest)| format!(".build-id/{first}/{rest}.debug"));
    let folders =
        [folder.to_owned(), folder.join(".debug"), system.join(folder.strip_prefix("/").ok()?)];
    let by_name =
        own.separate.iter().flat_map(|(name, _)| folders.iter().map(move |it| it.join(name)));
    let belongs = |file: &PathBuf| match &own.separate {
        Some((_, checksum)) if own.build_id.is_empty() => {
            std::fs::read(file).is_ok_and(|bytes| crc32fast::hash(&bytes) == *checksum)
        }
        _ => *file != program && links(file).is_some_and(|its| its.build_id == own.build_id),
    };
    by_id.map(|path| system.join(path)).into_iter().chain(by_name).find(belongs)
}

fn links(path: &Path) -> Option<Links> {
    let content = ReadCache::new(File::open(path).ok()?);
    let file = object::File::parse(&content).ok()?;
    let path = |name: &[u8]| PathBuf::from(&*String::from_utf8_lossy(name));
    Some(Links {
        build_id: file.build_id().ok()?.unwrap_or_default().to_vec(),
        separate: file.gnu_debuglink().ok()?.map(|(name, checksum)| (path(name), checksum)),
        shared: file.gnu_debugaltlink().ok()?.map(|(name, _)| path(name)),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[ignore = "needs c++ and objcopy"]
    fn only_the_debug_file_of_this_very_build_is_taken() {
        let folder = tempfile::tempdir().unwrap();
        let at = |name: &str| folder.path().canonicalize().unwrap().join(name);
        let run = |line: &str| {
            let words: Vec<&str> = line.split(' ').collect();
            let mut command = std::process::Command::new(words[0]);
            assert!(command.args(&words[1..]).current_dir(&folder).status().unwrap().success());
        };
        let found = || separate_file(&at("a.so"), &at("system"));
        for id in ["none", "0xabcdef"] {
            std::fs::write(at("a.cpp"), "int fold() { return 1; }").unwrap();
            run(&format!("c++ -g -shared -Wl,--build-id={id} a.cpp -o a.so"));
            run("objcopy --only-keep-debug a.so a.debug");
            run("objcopy --strip-all --add-gnu-debuglink=a.debug a.so");
            assert_eq!(found(), Some(at("a.debug")), "{id}");
            std::fs::rename(at("a.debug"), at("kept")).unwrap();
            run("c++ -g -O1 -shared a.cpp -o a.debug");
            assert_eq!(found(), None, "{id}");
        }
        let by_id = at("system/.build-id/ab/cdef.debug");
        std::fs::create_dir_all(by_id.parent().unwrap()).unwrap();
        std::fs::rename(at("kept"), &by_id).unwrap();
        assert_eq!(found(), Some(by_id));
    }
}

//! Where in the program's source a node comes from.

use std::sync::Arc;

use crate::Location;

/// Parts of a path that mark a file as the compiler's or a library's, and not the user's own.
const LIBRARY_FOLDERS: [&str; 8] = [
    "/usr/include/",
    "/usr/lib/",
    "/lib/clang/",
    "/include/c++/",
    "/sysroot/",
    "/rustc/",
    "/rustlib/",
    "/.cargo/registry/",
];

/// A place, and the calls that it was inlined into: `vec.h:9:5 @[ bug.c:3:12 ]`. Copies share it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct DebugLocation(Arc<Box<str>>);

impl DebugLocation {
    /// `None` for no text.
    pub fn new(text: &str) -> Option<Self> {
        (!text.is_empty()).then(|| Self(Arc::new(text.into())))
    }

    /// As LLVM prints it.
    pub fn text(&self) -> &str {
        &self.0
    }

    /// The place itself, then each call that it was inlined into. Line 0 stands for no one line.
    pub fn chain(&self) -> Vec<Location> {
        let place = |text: &str| {
            let (rest, last) = text.trim_end_matches([' ', ']']).rsplit_once(':')?;
            let with_column = rest.rsplit_once(':').and_then(|(file, line)| {
                Some(Location::span(file, line.parse().ok()?, last.parse().ok()?, 0))
            });
            with_column.or_else(|| Some(Location::line(rest, last.parse().ok()?)))
        };
        self.0.split(" @[ ").filter_map(place).collect()
    }

    /// The one place to show: the innermost in the file of the outermost that is the user's own.
    pub fn own(&self) -> Option<Location> {
        let mut chain = self.chain();
        chain.retain(|place| place.line > 0);
        let is_own = |place: &&Location| {
            !place.file.starts_with("library/")
                && !LIBRARY_FOLDERS.iter().any(|folder| place.file.contains(folder))
        };
        let file = &chain.iter().rfind(is_own).or(chain.last())?.file;
        chain.iter().find(|place| place.file == *file).cloned()
    }

    /// [`Self::own`] without its folder, such as `bug.c:3:12`.
    pub fn short(&self) -> Option<Location> {
        let own = self.own()?;
        let name = own.file.rsplit(['/', '\\']).next()?.into();
        Some(Location { file: name, ..own })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn short(text: &str) -> Option<String> {
        DebugLocation::new(text)?.short().map(|place| place.to_string())
    }

    #[test]
    fn the_place_shown_is_in_the_users_own_file() {
        for (text, shown) in [
            ("src/bug.c:3:12", "bug.c:3:12"),
            (r"C:\src\bug.c:3", "bug.c:3"),
            ("/usr/include/stdio.h:9:5 @[ bug.c:3:12 @[ bug.c:20:1 ] ]", "bug.c:3:12"),
            ("util.h:9:5 @[ bug.c:3:12 ]", "bug.c:3:12"),
            ("bug.c:0 @[ bug.c:20:1 ]", "bug.c:20:1"),
            ("bug.rs:4:9 @[ /rustc/59807/library/core/src/iter.rs:70:2 ]", "bug.rs:4:9"),
            ("/usr/include/a.h:1:1 @[ /usr/include/b.h:2:2 ]", "b.h:2:2"),
        ] {
            assert_eq!(short(text).as_deref(), Some(shown), "{text}");
        }
        assert_eq!([short("bug.c:0"), short("rubbish"), short("")], [None, None, None]);
    }

    #[test]
    fn the_chain_goes_outwards() {
        let chain = DebugLocation::new("a.h:9:5 @[ my b.c:3 @[ c.c:20:1 ] ]").unwrap().chain();
        let chain: Vec<String> = chain.iter().map(Location::to_string).collect();
        assert_eq!(chain, ["a.h:9:5", "my b.c:3", "c.c:20:1"]);
    }
}

//! The pipeline's own Rust source, embedded so that a step's location can be read on any machine.

use dagscope_trace::{Location, Trace};
use include_dir::{Dir, include_dir};

/// The title of this release's traces.
pub(super) const TITLE: &str =
    concat!("dagscope ", env!("CARGO_PKG_VERSION"), " built-in pipeline");
const FOLDER: &str = "core/builtin/src/";
static FILES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/src");

/// The text of the Rust file that a [`Location`] in `trace` names, if this release of the built-in
/// pipeline made the trace. The lines of another release's would not fit.
pub fn own_code(trace: &Trace, file: &str) -> Option<&'static str> {
    let file = file.strip_prefix(FOLDER).filter(|_| &*trace.source.title == TITLE)?;
    FILES.get_file(file)?.contents_utf8()
}

/// A line of that source, as the checkout names it. The compiler's name for `file` is absolute when
/// this crate is built from a package, and holds a home folder.
pub(super) fn location(file: &str, line: u32) -> Location {
    if file.starts_with(FOLDER) {
        return Location::line(file, line);
    }
    let file = file.replace('\\', "/");
    Location::line(format!("{FOLDER}{}", file.rsplit("src/").next().unwrap_or(&file)), line)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_location_is_the_same_wherever_the_crate_was_built() {
        for file in [
            "core/builtin/src/dag/mod.rs",
            "/home/ada/builtin-0.1/src/dag/mod.rs",
            r"core\builtin\src\dag\mod.rs",
        ] {
            assert_eq!(location(file, 7).to_string(), "core/builtin/src/dag/mod.rs:7");
        }
    }
}

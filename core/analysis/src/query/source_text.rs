//! The program's source, and which of its lines a node comes from.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use dagscope_trace::{Edit, FileRole, Finding, Location, Node, Recording, Text, Trace, files};

/// A file that a trace names may be anything, and is read while the window waits.
const MAX_BYTES: u64 = 16 << 20;

/// One file of source. If it is preprocessed, its lines stand for those of other files.
#[derive(Clone, Debug, Default)]
pub struct SourceText {
    pub path: PathBuf,
    pub text: Text,
    /// From this line of the text on, the lines are those from this place on.
    runs: Vec<(u32, Location)>,
}

impl SourceText {
    /// `name` is what debug locations call it.
    pub fn new(path: PathBuf, name: &str, text: Text) -> Self {
        let markers =
            (2..).zip(text.lines()).filter_map(|(next, line)| Some((next, marker(line)?)));
        let runs = [(1, Location::line(name, 1))].into_iter().chain(markers).collect();
        Self { path, text, runs }
    }

    /// The file that the trace was compiled from.
    pub fn stored(trace: &Trace) -> Option<Self> {
        let file = trace.file_with_role(FileRole::Source)?;
        Some(Self::new((*file.name).into(), &file.name, file.text.clone()))
    }

    /// A file that debug locations name, as it is on this machine now.
    pub fn on_disk(trace: &Trace, name: &str) -> Option<Self> {
        let ir = trace.file_with_role(FileRole::Ir).or(trace.files.first())?;
        let recorded = ir.text.split_once(&format!("(filename: \"{name}\", directory: \""));
        let compiled_in = recorded.and_then(|(_, rest)| rest.split('"').next()).map(Path::new);
        let beside = Path::new(&*ir.name).parent();
        let mut paths = compiled_in.into_iter().chain(beside).map(|folder| folder.join(name));
        let path =
            paths.find(|it| it.metadata().is_ok_and(|it| it.is_file() && it.len() <= MAX_BYTES))?;
        let text = files::read_text(&path).ok()?;
        Some(Self::new(path, name, text.into()))
    }

    /// Whether it has lines of this file.
    pub fn has(&self, file: &str) -> bool {
        self.runs.iter().any(|(_, place)| is_same_file(&place.file, file))
    }

    /// The line of the text, from 1, that stands for this place.
    pub fn line_of(&self, place: &Location) -> Option<u32> {
        let ends = self.runs.iter().skip(1).map(|(next, _)| next - 1).chain([u32::MAX]);
        let lines = self.runs.iter().zip(ends).filter_map(|((start, first), end)| {
            let line = start.checked_add(place.line.checked_sub(first.line)?)?;
            (line < end && is_same_file(&first.file, &place.file)).then_some(line)
        });
        lines.last()
    }

    /// The one line to show for a node.
    pub fn line_of_node(&self, node: &Node) -> Option<u32> {
        self.line_of(&node.location()?.own()?).or_else(|| self.lines_of(node).first().copied())
    }

    /// The lines that a node comes from: its own, then those of the calls that it was inlined into.
    fn lines_of(&self, node: &Node) -> Vec<u32> {
        let chain = node.location().map(|location| location.chain()).unwrap_or_default();
        chain.iter().filter_map(|place| self.line_of(place)).collect()
    }

    /// A test of whether a node comes from this line, quick enough for all nodes of a trace.
    pub fn comes_from(&self, line: u32) -> impl Fn(&Node) -> bool {
        let run = self.runs.iter().rfind(|(start, _)| *start <= line);
        let number = run.map_or(0, |(start, first)| first.line.saturating_add(line - start));
        let mark = format!(":{number}");
        move |node| node.debug_location().contains(&mark) && self.lines_of(node).contains(&line)
    }
}

/// Where in the program a finding is: at its first node that has a place, or else at a node of its
/// line of IR.
pub fn source_of(trace: &Trace, finding: &Finding) -> Option<Location> {
    let own = finding.dag.and_then(|dag| trace.recordings.get(dag));
    let mut culprits = finding.nodes.iter().filter_map(|node| own?.last_form(node.id));
    culprits.find_map(|node| node.location()?.own()).or_else(|| {
        let line = finding.ir_line?;
        let in_function =
            |dag: &&Arc<Recording>| finding.function.as_ref().is_none_or(|it| *it == dag.function);
        let steps = trace.recordings.iter().filter(in_function).flat_map(|dag| dag.steps());
        let nodes = steps.flat_map(|step| step.edits().iter().filter_map(Edit::after));
        nodes.filter(|node| node.ir_line() == Some(line)).find_map(|node| node.location()?.own())
    })
}

/// `# 12 "bug.c" 2` or `#line 12 "bug.c"`.
fn marker(line: &str) -> Option<Location> {
    let (number, rest) =
        line.strip_prefix('#')?.trim_start_matches("line").trim_start().split_once(' ')?;
    let file = rest.strip_prefix('"')?.split('"').next()?;
    Some(Location::line(file.replace("\\\\", "\\"), number.parse().ok()?))
}

/// Compilers leave out as much of a path as it shares with the folder that they run in.
fn is_same_file(a: &str, b: &str) -> bool {
    let names =
        |path| Path::new(path).components().rev().filter(|it| matches!(it, Component::Normal(_)));
    a == b || !a.is_empty() && !b.is_empty() && names(a).zip(names(b)).all(|(a, b)| a == b)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_preprocessed_file_has_the_lines_of_others() {
        let text = "# 1 \"/src/bug.c\"\nint a;\n# 1 \"lib.h\" 1\nint b;\n#line 3 \"/src/bug.c\"\nint c;\nint d;\n";
        let source = SourceText::new("bug-1f.c".into(), "bug-1f.c", text.into());
        let line = |file, line| source.line_of(&Location::line(file, line));
        assert_eq!(
            [line("bug.c", 1), line("./lib.h", 1), line("src/bug.c", 4)],
            [2, 4, 7].map(Some)
        );
        assert_eq!([line("bug.c", 2), line("other/bug.c", 1), line("bug.c", 0)], [None; 3]);
    }
}

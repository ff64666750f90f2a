//! The parts of the probe that it can do without, if they do not compile against some LLVM.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use dagscope_trace::scan::pattern;
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::SOURCES;

/// A part of the probe's source that stands under `#ifndef WITHOUT_…`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Feature {
    Edits,
    Errors,
    Facts,
    IrLines,
    IrMeaning,
    MachineCode,
    Matcher,
    Passes,
    QuickPrint,
    Schedule,
    TypeSteps,
}

/// Each with the macro that leaves it out, and what is lost then.
const FEATURES: [(Feature, &str, &str); 11] = [
    (
        Feature::Edits,
        "WITHOUT_EDITS",
        "a change of operands may show a step late, so the steps count as inferred",
    ),
    (Feature::Errors, "WITHOUT_ERRORS", "an error after which llc goes on has no step"),
    (
        Feature::Facts,
        "WITHOUT_FACTS",
        "the target's byte order, legal types and register classes are unknown, so less is checked",
    ),
    (
        Feature::IrLines,
        "WITHOUT_IR_LINES",
        "a DAG is built in one step, and its nodes have no line of IR",
    ),
    (Feature::IrMeaning, "WITHOUT_IR_MEANING", "the first DAG is not checked against the IR"),
    (
        Feature::MachineCode,
        "WITHOUT_MACHINE_CODE",
        "there is no machine code, and its copies are not checked",
    ),
    (Feature::Matcher, "WITHOUT_MATCHER", "there is no telling why a pattern did not match"),
    (Feature::Passes, "WITHOUT_PASSES", "no pass outside the DAG is seen"),
    (Feature::QuickPrint, "WITHOUT_QUICK_PRINT", "a large module takes longer to record"),
    (Feature::Schedule, "WITHOUT_SCHEDULE", "there is no schedule, and instructions have no node"),
    (Feature::TypeSteps, "WITHOUT_TYPE_STEPS", "types are legalized in one step"),
];

impl Feature {
    pub(super) fn macro_name(self) -> &'static str {
        FEATURES[self as usize].1
    }

    pub(super) fn loss(self) -> &'static str {
        FEATURES[self as usize].2
    }

    /// The features that a compiler's messages are about. An error inside one of LLVM's templates
    /// names the probe's line only in its notes.
    pub(super) fn blamed_in(messages: &str) -> BTreeSet<Self> {
        static PLACE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(?:\./)?(\w+\.\w+):(\d+):"));
        let feature_of = |line: &str| {
            let (_, [file, number]) = PLACE.captures(line)?.extract();
            Self::at(file, number.parse().ok()?)
        };
        let errors = messages.lines().filter(|line| line.contains("error: "));
        let blamed: BTreeSet<Self> = errors.filter_map(feature_of).collect();
        if blamed.is_empty() { messages.lines().filter_map(feature_of).collect() } else { blamed }
    }

    /// The feature that a line of the probe's source belongs to.
    fn at(file: &str, line: usize) -> Option<Self> {
        let mut open: Vec<Option<Self>> = Vec::new();
        for text in SOURCES.get_file(file)?.contents_utf8()?.lines().take(line) {
            if text.starts_with("#if") {
                open.push(FEATURES.iter().find(|(_, name, _)| text.ends_with(name)).map(|it| it.0));
            } else if text.starts_with("#endif") {
                open.pop();
            }
        }
        open.into_iter().flatten().next_back()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line_with(file: &str, words: &str) -> usize {
        let text = SOURCES.get_file(file).unwrap().contents_utf8().unwrap();
        text.lines().position(|line| line.contains(words)).unwrap() + 1
    }

    #[test]
    fn an_error_is_put_down_to_the_part_that_it_is_in() {
        let [depth, needed] =
            ["Unit.Depth", "UpdateListeners"].map(|it| line_with("internals.h", it));
        let blamed = |messages: String| Vec::from_iter(Feature::blamed_in(&messages));
        assert_eq!(
            blamed(format!("./internals.h:{depth}:9: error: no member")),
            [Feature::Schedule]
        );
        assert_eq!(blamed(format!("internals.h:{needed}:9: error: no member")), []);
        let in_a_template =
            format!("/llvm/a.h:1:1: error: no\ninternals.h:{depth}:9:   required from here");
        assert_eq!(blamed(in_a_template), [Feature::Schedule]);
    }

    #[test]
    fn the_list_has_every_part_of_the_source() {
        let lines = SOURCES.files().flat_map(|file| file.contents_utf8().unwrap().lines());
        let used: BTreeSet<&str> = lines.filter_map(|line| line.strip_prefix("#ifndef ")).collect();
        assert_eq!(Vec::from_iter(used), FEATURES.map(|(feature, ..)| feature.macro_name()));
    }
}

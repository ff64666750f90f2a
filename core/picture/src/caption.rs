//! The words that let an exported picture stand alone.

use std::ops::Range;

use dagscope_trace::{Evidence, Finding, Recording, Trace};

use super::wording::{code_spans, elide};

const MAX_LINE_CHARS: usize = 160;
const MAX_PARAGRAPH_CHARS: usize = 900;

#[derive(Clone, Debug, Default)]
pub(super) struct Caption {
    /// The function and block.
    pub title: String,
    /// The stage and step.
    pub moment: String,
    /// Why the step was taken; may be empty.
    pub reason: String,
    /// A heading and a message.
    pub finding: Option<(String, String)>,
    /// What the picture leaves out; may be empty.
    pub omissions: String,
    /// What made the trace, and what drew it.
    pub source: String,
}

impl Caption {
    pub fn new(
        trace: &Trace,
        recording: &Recording,
        steps: Range<usize>,
        finding: Option<&Finding>,
        omissions: &[String],
    ) -> Self {
        let only_step = recording.step(steps.start).filter(|_| steps.len() == 1);
        let drawn_by = concat!("dagscope ", env!("CARGO_PKG_VERSION"));
        let source = elide(&trace.source.to_string(), MAX_LINE_CHARS);
        let title = recording.readable_title();
        Self {
            title: elide(&title, MAX_LINE_CHARS),
            moment: elide(&moment(recording, steps), MAX_LINE_CHARS),
            reason: paragraph(only_step.map_or("", |step| &step.cause.reason)),
            finding: finding.map(|finding| {
                let heading = format!("{}: {}", finding.severity.name(), finding.kind.name());
                (heading, paragraph(&finding.message))
            }),
            omissions: elide(&omissions.join(" · "), MAX_PARAGRAPH_CHARS),
            source: if source.contains(drawn_by) {
                format!("Source: {source}")
            } else {
                format!("Source: {source} · drawn by {drawn_by}")
            },
        }
    }
}

/// Messages quote code in backticks, which suits a terminal but not a picture.
fn paragraph(text: &str) -> String {
    let words: Vec<String> = text.split(' ').map(without_folders).collect();
    let text = words.join(" ");
    let spans = code_spans(&text).into_iter().enumerate();
    let quoted: String = spans
        .map(|(at, span)| if at % 2 == 0 { span.to_owned() } else { format!("“{span}”") })
        .collect();
    elide(&quoted, MAX_PARAGRAPH_CHARS)
}

/// Pictures get published, so an absolute path keeps only its file's name, and no home folder.
fn without_folders(word: &str) -> String {
    let path = word.trim_start_matches(['(', '`', '"', '\'']);
    match path.strip_prefix('/').and_then(|path| path.rsplit_once('/')) {
        Some((_, name)) => format!("{}…/{name}", &word[..word.len() - path.len()]),
        None => word.to_owned(),
    }
}

fn moment(recording: &Recording, steps: Range<usize>) -> String {
    let Some(last) = steps.end.checked_sub(1).and_then(|index| recording.step(index)) else {
        return "before the first step".to_owned();
    };
    let index = steps.end - 1;
    let stage = recording.stage_of(index);
    let first_stage = recording.stage_of(steps.start);
    let ends_stage =
        recording.span_of(index).is_some_and(|it| it.complete && it.steps.end == steps.end);
    match steps.len() {
        0 if ends_stage => format!("end of {stage} · after step {index}"),
        0 => format!("{stage} · after step {index}"),
        1 => {
            let name = if last.cause.name.is_empty() { "" } else { ": " };
            let evidence = match last.evidence {
                Evidence::Observed | Evidence::Logged => "",
                Evidence::Inferred => " (inferred)",
                // Such a step is the dump itself, and is named so.
                Evidence::Dump if last.subject.is_none() => "",
                Evidence::Dump => " (from a dump)",
            };
            format!("{stage} · step {index}{name}{}{evidence}", last.cause.name)
        }
        _ if first_stage == stage => format!("{stage} · steps {} to {index}", steps.start),
        _ => format!("{first_stage} to {stage} · steps {} to {index}", steps.start),
    }
}

#[cfg(test)]
mod tests {
    use super::paragraph;

    #[test]
    fn a_paragraph_has_quotes_and_no_home_folder() {
        let text = paragraph("`a / b` failed (/home/ada/llvm/DAG.cpp:52)");
        assert_eq!(text, "“a / b” failed (…/DAG.cpp:52)");
    }
}

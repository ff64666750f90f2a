//! Searching steps. A breakpoint is a search whose next hit one runs to.

use std::str::FromStr;

use dagscope_trace::{DagStage, Edit, Node, Recording, Stage, Step};

use super::with_subjects;

/// Words that a step must all match, in any case. The empty query matches every step.
///
/// | Word | The step … |
/// |---|---|
/// | `t41`, `node:t41` | is about that node, or makes, changes or removes it |
/// | `opcode:add` | is about such a node, or makes one |
/// | `type:i64` | makes a node with a result of that type |
/// | `rule:shl` | has that in its name |
/// | `fn:visitADD` | has that in a function of its stack |
/// | `stage:combine` | is in a stage whose name starts so |
/// | any other word | matches as an opcode, type, rule or function, or has it in its reason |
/// | `-word` | does not match `word` |
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StepQuery {
    terms: Vec<Term>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Term {
    field: Field,
    /// In lower case.
    word: String,
    negated: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Field {
    Node,
    Opcode,
    Type,
    Rule,
    Function,
    Stage,
    Any,
}

const FIELDS: [(&str, Field); 6] = [
    ("node", Field::Node),
    ("opcode", Field::Opcode),
    ("type", Field::Type),
    ("rule", Field::Rule),
    ("fn", Field::Function),
    ("stage", Field::Stage),
];

impl FromStr for StepQuery {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Ok(Self { terms: text.split_whitespace().map(Term::parse).collect::<Result<_, _>>()? })
    }
}

impl StepQuery {
    /// The indices of the steps that match, rising. Costs one pass over the recording.
    pub fn find(&self, recording: &Recording) -> Vec<usize> {
        if self.terms.is_empty() {
            return (0..recording.step_count()).collect();
        }
        with_subjects(recording)
            .filter(|(index, step, subject)| {
                let candidate =
                    Candidate { step, stage: recording.stage_of(*index), subject: *subject };
                self.terms.iter().all(|term| term.matches(term.field, candidate) != term.negated)
            })
            .map(|(index, ..)| index)
            .collect()
    }
}

/// A step that is tested, with the node that it is about.
#[derive(Clone, Copy)]
struct Candidate<'a> {
    step: &'a Step,
    stage: &'a Stage,
    subject: Option<&'a Node>,
}

impl Term {
    fn parse(text: &str) -> Result<Self, String> {
        let text = text.to_ascii_lowercase();
        let rest = text.strip_prefix('-').filter(|rest| !rest.is_empty());
        let (negated, text) = (rest.is_some(), rest.unwrap_or(&text));
        // A double colon belongs to a name, as in `AVRISD::RET_GLUE`.
        let (field, word) = match text.split_once(':').filter(|(_, word)| !word.starts_with(':')) {
            None if is_label(text) => (Field::Node, text),
            None => (Field::Any, text),
            Some((name, word)) => match FIELDS.iter().find(|(known, _)| *known == name) {
                Some((_, field)) => (*field, word),
                None => {
                    let known = FIELDS.map(|(name, _)| format!("{name}:")).join(" ");
                    return Err(format!("`{name}:` is no field; there are {known}"));
                }
            },
        };
        if field == Field::Stage && !DagStage::all().any(|stage| stage.name().starts_with(word)) {
            return Err(format!("no stage is called `{word}`"));
        }
        Ok(Self { field, word: word.to_owned(), negated })
    }

    fn matches(&self, field: Field, candidate: Candidate<'_>) -> bool {
        let Candidate { step, stage, subject } = candidate;
        let word = self.word.as_str();
        let has_opcode = |node: &Node| {
            let unqualified = node.unqualified_opcode();
            node.opcode().eq_ignore_ascii_case(word) || unqualified.eq_ignore_ascii_case(word)
        };
        match field {
            Field::Node => {
                let edited = step.edits.iter().filter_map(|edit| edit.after().or(edit.before()));
                edited.chain(subject).any(|node| node.label().to_string() == word)
            }
            Field::Opcode => subject.is_some_and(has_opcode) || brings(step, has_opcode),
            Field::Type => {
                brings(step, |node| node.type_names().any(|ty| ty.eq_ignore_ascii_case(word)))
            }
            Field::Rule => contains(&step.cause.name, word),
            Field::Function => step.cause.stack.iter().any(|frame| contains(&frame.function, word)),
            Field::Stage => stage.name().starts_with(word),
            Field::Any => {
                let fields = [Field::Opcode, Field::Type, Field::Rule, Field::Function];
                contains(&step.cause.reason, word)
                    || fields.into_iter().any(|field| self.matches(field, candidate))
            }
        }
    }
}

/// Whether the step makes a node with this property, or gives the property to one.
fn brings(step: &Step, property: impl Fn(&Node) -> bool) -> bool {
    let gains =
        |edit: &Edit| edit.after().is_some_and(&property) && !edit.before().is_some_and(&property);
    step.edits.iter().any(gains)
}

fn is_label(word: &str) -> bool {
    word.strip_prefix('t').is_some_and(|number| number.parse::<u32>().is_ok())
        || word.strip_prefix("0x").is_some_and(|hex| u64::from_str_radix(hex, 16).is_ok())
}

fn contains(text: &str, word: &str) -> bool {
    word.is_empty()
        || text
            .as_bytes()
            .windows(word.len())
            .any(|part| part.eq_ignore_ascii_case(word.as_bytes()))
}

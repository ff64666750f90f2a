//! The probe's lines about passes. Machine instructions are numbered from 0 in each function.

use std::borrow::Cow;
use std::ops::Range;

use dagscope_trace::Text;

use super::event::Fields;

pub(super) enum PassEvent<'a> {
    /// The function's code will be reported, first as it was given. It is definition `index`, from
    /// 1, of `size` instructions.
    Followed {
        function: Text,
        index: usize,
        size: usize,
    },
    /// A pass begins on a function that is followed.
    Begins(RunningPass),
    IrCode(Cow<'a, str>),
    /// Each field is lines of text after a dash, or an instruction's number and any new text.
    MachineCode(Vec<Cow<'a, str>>),
    Ends,
    /// GlobalISel made an instruction for the one of the IR with this ordinal.
    Built {
        instruction: u32,
        ordinal: Option<u32>,
    },
    /// The number of the instruction that a DAG has just emitted.
    Is(u32),
    /// The lines of the assembly, from 0, that an instruction was printed as.
    Printed {
        instruction: u32,
        lines: Range<usize>,
    },
    /// Those of the whole function.
    Assembly(Range<usize>),
    /// Where llc is, on any function: before an error, its end, or `Slow`.
    Running(RunningPass),
    /// The instruction that it is printing there.
    AtInstruction(u32),
    /// Another second has passed in that pass.
    Slow,
    /// A function that is not followed may have a copy between classes of different widths.
    OddCopy(Text),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct RunningPass {
    /// Empty for a pass over the module.
    pub function: Text,
    /// Its place in the pipeline.
    pub number: u32,
    /// Empty if the pass is not registered.
    pub name: Text,
    pub title: Text,
}

impl<'a> PassEvent<'a> {
    pub const WORDS: [&'static str; 13] = [
        "followed",
        "pass",
        "ir-code",
        "machine-code",
        "passed",
        "built",
        "is",
        "printed",
        "assembly",
        "running",
        "at-instruction",
        "slow",
        "odd-copy",
    ];

    pub fn parse(word: &str, f: &mut Fields<'a>) -> Option<Self> {
        let pass = |f: &mut Fields<'a>| {
            Some(RunningPass {
                function: f.text()?.into(),
                number: f.number()?,
                name: f.text()?.into(),
                title: f.text()?.into(),
            })
        };
        Some(match word {
            "followed" => {
                Self::Followed { function: f.text()?.into(), index: f.number()?, size: f.number()? }
            }
            "pass" => Self::Begins(pass(f)?),
            "ir-code" => Self::IrCode(f.text()?),
            "machine-code" => Self::MachineCode(f.rest(Fields::text)),
            "passed" => Self::Ends,
            "built" => Self::Built { instruction: f.number()?, ordinal: f.known() },
            "is" => Self::Is(f.number()?),
            "printed" => {
                Self::Printed { instruction: f.number()?, lines: f.number()?..f.number()? }
            }
            "assembly" => Self::Assembly(f.number()?..f.number()?),
            "running" => Self::Running(pass(f)?),
            "at-instruction" => Self::AtInstruction(f.number()?),
            "slow" => Self::Slow,
            "odd-copy" => Self::OddCopy(f.text()?.into()),
            _ => return None,
        })
    }
}

impl RunningPass {
    /// Such as `codegenprepare on f`.
    pub fn in_words(&self) -> String {
        let name = if self.name.is_empty() { &self.title } else { &self.name };
        if self.function.is_empty() {
            name.to_string()
        } else {
            format!("{name} on {}", dagscope_trace::demangled(&self.function))
        }
    }
}

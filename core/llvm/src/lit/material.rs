//! What a call of llc reads, as a plan for making it from the test file.

use std::fmt;
use std::sync::Arc;

use dagscope_trace::files::MAX_TEXT_BYTES;

use super::sed::Sed;

/// The most commands that may go into one input. A few lines could otherwise ask for billions.
const MAX_COMMANDS: usize = 256;

/// The programs of LLVM's that a test may run before llc.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tool {
    Opt,
    Assembler,
    Disassembler,
}

impl Tool {
    pub(super) fn named(name: &str) -> Option<Self> {
        [Self::Opt, Self::Assembler, Self::Disassembler]
            .into_iter()
            .find(|tool| tool.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Opt => "opt",
            Self::Assembler => "llvm-as",
            Self::Disassembler => "llvm-dis",
        }
    }
}

impl fmt::Display for Tool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Material {
    operation: Operation,
    inputs: Vec<Arc<Material>>,
    /// How many operations making it takes.
    commands: usize,
}

#[derive(Debug, PartialEq, Eq)]
enum Operation {
    /// The test file itself.
    Source,
    Text(String),
    Join,
    Edit(Sed),
    /// The part with this name, as `split-file` cuts it.
    Part(String),
    Run(Tool, Vec<String>),
    /// With the reason.
    Unknown(String),
}

impl Material {
    pub(super) fn source() -> Arc<Self> {
        Self::new(Operation::Source, Vec::new())
    }

    pub(super) fn text(text: String) -> Arc<Self> {
        Self::new(Operation::Text(text), Vec::new())
    }

    pub(super) fn joined(parts: Vec<Arc<Self>>) -> Arc<Self> {
        Self::new(Operation::Join, parts)
    }

    pub(super) fn edited(sed: Sed, input: Arc<Self>) -> Arc<Self> {
        Self::new(Operation::Edit(sed), vec![input])
    }

    pub(super) fn part(name: &str, whole: Arc<Self>) -> Arc<Self> {
        Self::new(Operation::Part(name.to_owned()), vec![whole])
    }

    pub(super) fn tool(tool: Tool, flags: Vec<String>, input: Arc<Self>) -> Arc<Self> {
        Self::new(Operation::Run(tool, flags), vec![input])
    }

    pub(super) fn unknown(reason: String) -> Arc<Self> {
        Self::new(Operation::Unknown(reason), Vec::new())
    }

    fn new(operation: Operation, inputs: Vec<Arc<Self>>) -> Arc<Self> {
        let commands = 1 + inputs.iter().map(|input| input.commands).sum::<usize>();
        if commands > MAX_COMMANDS {
            return Self::unknown(format!("it takes more than {MAX_COMMANDS} commands to make"));
        }
        Arc::new(Self { operation, inputs, commands })
    }

    pub fn is_the_source(&self) -> bool {
        self.operation == Operation::Source
    }

    /// Whether each of its lines stands where it does in the test file.
    pub fn keeps_the_lines(&self) -> bool {
        match &self.operation {
            Operation::Source => true,
            Operation::Edit(_) | Operation::Part(_) => self.inputs[0].keeps_the_lines(),
            _ => false,
        }
    }
}

/// Runs a tool with a file's flags on an input, and gives its output or why there is none.
type RunTool<'a> = &'a dyn Fn(Tool, &[String], &[u8]) -> Result<Vec<u8>, String>;

/// What it takes to make a [`Material`].
pub(crate) struct Workshop<'a> {
    pub source: &'a str,
    pub run_tool: RunTool<'a>,
}

impl Workshop<'_> {
    /// The error says why it cannot be made.
    pub fn make(&self, material: &Material) -> Result<Vec<u8>, String> {
        let mut input = Vec::new();
        for part in &material.inputs {
            input.append(&mut self.make(part)?);
            if input.len() as u64 > MAX_TEXT_BYTES {
                return Err(too_large());
            }
        }
        let text = || String::from_utf8_lossy(&input);
        match &material.operation {
            Operation::Source => Ok(self.source.into()),
            Operation::Text(text) => Ok(text.clone().into()),
            Operation::Join => Ok(input),
            Operation::Edit(sed) => sed.apply(&text()).map(Vec::from),
            Operation::Part(name) => part(&text(), name).map(Vec::from),
            Operation::Run(tool, flags) => (self.run_tool)(*tool, flags, &input),
            Operation::Unknown(reason) => Err(reason.clone()),
        }
    }
}

pub(super) fn too_large() -> String {
    format!("it is larger than the limit of {} MiB", MAX_TEXT_BYTES >> 20)
}

/// The lines from `;--- name` to the next such mark, after as many blank ones as came before. Only
/// the part is made, so its name is never a path.
fn part(whole: &str, name: &str) -> Result<String, String> {
    fn mark(line: &str) -> Option<&str> {
        let comment = if line.starts_with("//") { 2 } else { 1 };
        line.get(comment..)?.strip_prefix("--- ").map(str::trim)
    }
    let start = whole.lines().position(|line| mark(line) == Some(name));
    let start = start.ok_or_else(|| format!("the file has no part {name}"))? + 1;
    let lines = whole.split_inclusive('\n').skip(start).take_while(|line| mark(line).is_none());
    Ok("\n".repeat(start) + &lines.collect::<String>())
}

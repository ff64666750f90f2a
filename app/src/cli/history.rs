//! `dagscope history`

use std::io::{self, Write};

use dagscope_analysis::query;
use dagscope_core::Error;
use dagscope_llvm::gather_passes;
use dagscope_passes::{Selected, input_line, instruction_at, lineage, printed_line};
use dagscope_trace::{Engine, FileRole, FunctionPasses, NodeId, OutputKind, Recording, Trace};

use super::arguments::InputArguments;
use super::load::load;
use super::messages::{self, printable};
use super::outcome::{CommandError, Outcome, Status};
use super::progress;
use crate::position::PositionRequest;

#[derive(Debug, clap::Args)]
pub struct History {
    /// The node, such as t41
    #[arg(long, required_unless_present = "line")]
    node: Option<String>,
    /// A line of llc's assembly, from 1, to start from instead
    #[arg(long, value_name = "N", conflicts_with = "node", value_parser = clap::value_parser!(u32).range(1..))]
    line: Option<u32>,
    #[command(flatten)]
    input: InputArguments,
    #[command(flatten)]
    position: PositionRequest,
}

impl History {
    pub(super) fn run(self, out: &mut dyn Write) -> Outcome {
        let trace = load(&self.input.input(), &self.input.options())?;
        match (&self.node, self.line) {
            (Some(label), _) => self.of_node(&trace, label, out)?,
            (None, line) => self.of_assembly(&trace, line.unwrap_or(1), out)?,
        }
        Ok(Status::Done)
    }

    fn of_node(&self, trace: &Trace, label: &str, out: &mut dyn Write) -> Result<(), CommandError> {
        let position = self.position.resolve(trace)?;
        let recording = &trace.recordings[position.dag];
        let instructions = print_steps(trace, recording, position.node(trace, label)?, out)?;
        if instructions.is_empty() || trace.source.engine != Engine::Llc {
            return Ok(());
        }
        let passes = match self.passes(trace, &recording.function) {
            Err(CommandError::Unusable(error)) => {
                messages::note(&format!("the later passes are not shown: {error}"));
                return Ok(());
            }
            passes => passes?,
        };
        let own = Selected::all(trace, &passes)
            .into_iter()
            .filter(|it| it.dag == position.dag && instructions.contains(&it.instruction));
        Ok(own
            .into_iter()
            .try_for_each(|selected| print_passes(&passes, selected.line, Some(selected), out))?)
    }

    fn of_assembly(
        &self,
        trace: &Trace,
        number: u32,
        out: &mut dyn Write,
    ) -> Result<(), CommandError> {
        let assembly = trace
            .output(OutputKind::Assembly)
            .ok_or_else(|| Error::new("the run made no assembly"))?;
        let no_instruction =
            || Error::new(format!("line {number} of the assembly is no instruction of a function"));
        let (function, instruction) =
            instruction_at(assembly, number as usize - 1, &|name| trace.has_function(name))
                .ok_or_else(no_instruction)?;
        let passes = self.passes(trace, function)?;
        let line = printed_line(&passes, instruction).ok_or_else(no_instruction)?;
        let selected = Selected::behind(&Selected::all(trace, &passes), &passes, line);
        let node = selected
            .and_then(|selected| Some((&trace.recordings[selected.dag], selected.node(trace)?)));
        match node {
            Some((recording, node)) => drop(print_steps(trace, recording, node, out)?),
            None => input_line(&passes, line)
                .into_iter()
                .try_for_each(|line| print_input(trace, line, out))?,
        }
        Ok(print_passes(&passes, line, selected.filter(|_| node.is_some()), out)?)
    }

    fn passes(
        &self,
        trace: &Trace,
        function: &str,
    ) -> Result<std::sync::Arc<FunctionPasses>, CommandError> {
        if let Some(passes) = trace.passes_of(function) {
            return Ok(passes.clone());
        }
        Ok(progress::run(|monitor| {
            gather_passes(trace, Some(function), &self.input.options().llc, monitor)
        })?
        .swap_remove(0))
    }
}

fn print_input(trace: &Trace, line: u32, out: &mut dyn Write) -> io::Result<()> {
    let Some(file) = trace.file_with_role(FileRole::Ir) else { return Ok(()) };
    let text = file.text.lines().nth(line.saturating_sub(1) as usize).unwrap_or_default();
    writeln!(out, "{}", printable(&format!("{}:{line}: {}", file.name, text.trim())))
}

/// Returns the instructions that the node became.
fn print_steps(
    trace: &Trace,
    recording: &Recording,
    node: NodeId,
    out: &mut dyn Write,
) -> io::Result<Vec<usize>> {
    let history = query::history(recording, node);
    if let Some(location) =
        recording.last_form(node).map(|node| node.debug_location()).filter(|text| !text.is_empty())
    {
        writeln!(out, "{}", printable(location))?;
    }
    history.ir_lines.iter().try_for_each(|line| print_input(trace, *line, out))?;
    for event in history.events {
        let Some(step) = recording.step(event.step) else { continue };
        let stage = recording.stage_of(event.step);
        writeln!(
            out,
            "{}",
            printable(&format!(
                "{:>4}  {stage:<16} {}: {}",
                event.step, step.cause.name, event.text
            ))
        )?;
    }
    Ok(history.instructions)
}

/// What came up to `selected` has been told by the steps.
fn print_passes(
    passes: &FunctionPasses,
    line: u32,
    selected: Option<Selected>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let is_news =
        |run: usize| selected.is_none_or(|selected| run > passes.line(selected.line).run as usize);
    for link in lineage(passes, line).into_iter().filter(|link| is_news(link.run)) {
        let (name, text) =
            (&passes.runs[link.run].name, passes.line(link.line).text.trim().replace('\t', " "));
        let inferred = if link.is_inferred { " (inferred)" } else { "" };
        writeln!(
            out,
            "{}",
            printable(&format!("      {name:<16} {} {text}{inferred}", link.kind.verb()))
        )?;
    }
    Ok(())
}

//! `dagscope passes`

use std::io::{self, Write};

use dagscope_passes::{INPUT, difference, difference_text, tally};
use dagscope_trace::FunctionPasses;
use serde_json::{Value, json};

use super::arguments::InputArguments;
use super::load::load_with_passes;
use super::messages::printable;
use super::outcome::{Outcome, Status};
use crate::position::runs_named;
use crate::wording::counted;

#[derive(Debug, clap::Args)]
pub struct Passes {
    /// Only this function
    #[arg(long, value_name = "F")]
    function: Option<String>,
    /// Also list the passes that change nothing
    #[arg(long)]
    all: bool,
    /// Print what each pass changes, or only this one
    #[arg(long, value_name = "PASS", require_equals = true, conflicts_with = "json")]
    diff: Option<Option<String>>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    input: InputArguments,
}

impl Passes {
    pub(super) fn run(self, out: &mut dyn Write) -> Outcome {
        let trace = load_with_passes(&self.input, self.function.as_deref())?;
        if self.json {
            let functions = trace.passes.iter().map(
                |passes| json!({ "function": passes.function, "passes": passes_json(passes) }),
            );
            writeln!(out, "{:#}", json!({ "functions": functions.collect::<Value>() }))?;
        } else if let Some(Some(name)) = &self.diff {
            let mut runs = runs_named(&trace, name)?;
            if !self.all && runs.iter().any(|(passes, run)| passes.is_of_interest(*run)) {
                runs.retain(|(passes, run)| passes.is_of_interest(*run));
            }
            for (passes, run) in runs {
                write!(out, "{}: ", printable(&passes.function))?;
                self.print_run(passes, run, out)?;
            }
        } else {
            trace.passes.iter().try_for_each(|passes| self.print_function(passes, out))?;
        }
        Ok(Status::Done)
    }

    fn print_function(&self, passes: &FunctionPasses, out: &mut dyn Write) -> io::Result<()> {
        let runs =
            Vec::from_iter((0..passes.runs.len()).filter(|run| &*passes.runs[*run].name != INPUT));
        let shown =
            Vec::from_iter(runs.iter().filter(|run| self.all || passes.is_of_interest(**run)));
        writeln!(
            out,
            "{}:",
            printable(if passes.function.is_empty() { "a function" } else { &passes.function })
        )?;
        for run in &shown {
            write!(out, "  ")?;
            self.print_run(passes, **run, out)?;
        }
        match runs.len() - shown.len() {
            0 => Ok(()),
            left => writeln!(out, "  ({} with no change)", counted(left, "other")),
        }
    }

    fn print_run(
        &self,
        passes: &FunctionPasses,
        index: usize,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let (run, rows) = (&passes.runs[index], difference(passes, index));
        let ending = if passes.stop.is_some_and(|stop| stop.run == index) {
            " (llc stops here)"
        } else {
            ""
        };
        writeln!(
            out,
            "{}",
            printable(&format!(
                "{:<32} {:<12} {}{ending}",
                run.name,
                tally(passes, index, &rows),
                run.title
            ))
        )?;
        run.remarks.iter().try_for_each(|remark| writeln!(out, "    {}", printable(remark)))?;
        if self.diff.is_some() {
            writeln!(out, "{}", printable(&difference_text(passes, index)))?;
        }
        Ok(())
    }
}

fn passes_json(passes: &FunctionPasses) -> Value {
    let runs = passes.runs.iter().filter(|run| &*run.name != INPUT);
    runs.map(|run| json!({ "pass": run.name, "title": run.title, "changed": run.changed }))
        .collect()
}

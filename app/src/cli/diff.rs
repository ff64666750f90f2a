//! `dagscope diff`

use std::io::{self, Write};
use std::path::PathBuf;

use dagscope_analysis::query::Side;
use dagscope_core::Error;
use dagscope_core::internal::{Change, Compared, Pair, Parting, PartingSide, groups};
use dagscope_trace::Text;
use serde_json::{Value, json};

use super::arguments::{EngineArguments, OtherRunArguments};
use super::messages::{self, printable};
use super::outcome::{Outcome, Status};
use super::progress;
use crate::wording::{counted, grouped, growth};

#[derive(Debug, clap::Args)]
pub struct Diff {
    /// An input or a trace, a folder of tests, or a baseline that `record` saved
    a: PathBuf,
    /// The second [default: A again, with --llc-b, --flag-b or --option-b]
    b: Option<PathBuf>,
    /// Only this function
    #[arg(long, value_name = "F")]
    function: Option<String>,
    /// Print a line for each function, without its assembly
    #[arg(long, conflicts_with = "json")]
    list: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    other: OtherRunArguments,
    #[command(flatten)]
    engine: EngineArguments,
}

/// What is kept of the compiles once they are printed.
#[derive(Default)]
struct Tally {
    compiles: usize,
    are_traced: bool,
    culprits: Vec<Text>,
    /// A line or an object for each function that ends alike.
    meeting: Vec<(String, Value)>,
    functions: Vec<Value>,
    missing: Vec<String>,
    /// The first divergence that matters, or else the first.
    first: Option<(bool, Parting)>,
}

impl Diff {
    pub(super) fn run(self, out: &mut dyn Write) -> Outcome {
        let sides =
            self.other.sides(&self.a, self.b.as_deref(), &self.engine, self.function.as_ref());
        let sides = sides.ok_or_else(|| {
            Error::new(
                "there is nothing to compare with: name B, or give --llc-b, --flag-b or --option-b",
            )
        })?;
        let (mut tally, mut written) = (Tally { are_traced: true, ..Tally::default() }, Ok(()));
        progress::run(|monitor| {
            sides.compare(monitor, |compared| {
                if sides.are_files() && tally.compiles == 0 {
                    compared.diagnostics.iter().for_each(messages::diagnostic);
                }
                written = progress::suspended(|| {
                    self.take(compared, &mut tally, out).and_then(|()| out.flush())
                });
                written.is_ok()
            })
        })?;
        written?;
        let status = if tally.culprits.is_empty() && tally.meeting.is_empty() {
            Status::Done
        } else {
            Status::Found
        };
        if self.json {
            print_json(tally, out)?;
        } else {
            print_summary(&tally, out)?;
        }
        Ok(status)
    }

    fn take(&self, compared: Compared, tally: &mut Tally, out: &mut dyn Write) -> io::Result<()> {
        let Compared { pair, changes, missing, is_traced, .. } = compared;
        (tally.compiles, tally.are_traced) = (tally.compiles + 1, tally.are_traced && is_traced);
        let place = pair.run_line.map_or(pair.file.display().to_string(), |line| {
            format!("{}, RUN line {line}", pair.file.display())
        });
        tally.missing.extend(
            missing.into_iter().map(|what| {
                if pair.run_line.is_some() { format!("{what} ({place})") } else { what }
            }),
        );
        for change in changes {
            let line = format!("{place}: {}", summary(&change));
            let object = if self.json { change_json(&pair, &change) } else { Value::Null };
            if change.matters() {
                tally.culprits.push(change.culprit());
                match () {
                    () if self.json => tally.functions.push(object),
                    () if self.list => writeln!(out, "{}", printable(&line))?,
                    () => print_change(&line, &change, out)?,
                }
            } else {
                tally.meeting.push((line, object));
            }
            if tally.first.as_ref().is_none_or(|(matters, _)| !matters && change.matters()) {
                let matters = change.matters();
                tally.first =
                    change.parting.map(|parting| (matters, parting)).or(tally.first.take());
            }
        }
        Ok(())
    }
}

/// Such as `f: +2 instructions (11 to 13), from combine add`.
fn summary(change: &Change) -> String {
    let name = change
        .function
        .as_deref()
        .filter(|name| !name.is_empty())
        .map_or(String::new(), |name| format!("{name}: "));
    match (&change.failure, &change.assembly) {
        (Some((side, words)), _) => format!("{name}{} fails: {words}", ["A", "B"][*side]),
        (None, Some(assembly)) => {
            let [before, after] = assembly.instructions.map(grouped);
            format!(
                "{name}{} ({before} to {after} instructions), from {}",
                growth(assembly.growth()),
                change.culprit()
            )
        }
        (None, None) => format!("{name}from {}", change.culprit()),
    }
}

fn print_change(line: &str, change: &Change, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{}", printable(line))?;
    if let Some(parting) = &change.parting {
        writeln!(out, "{}", printable(&parting.divergence.message))?;
    }
    for line in change.assembly.iter().flat_map(|assembly| &assembly.lines) {
        let text = line
            .as_ref()
            .map_or(" …".to_owned(), |(mark, text)| format!("{}{text}", mark.sign()));
        writeln!(out, "{}", printable(&text))?;
    }
    writeln!(out)
}

fn print_summary(tally: &Tally, out: &mut dyn Write) -> io::Result<()> {
    let count = tally.culprits.len();
    if let Some((_, parting)) =
        tally.first.as_ref().filter(|_| count == 1 || count + tally.meeting.len() == 1)
    {
        if count == 0 {
            writeln!(out, "{}\n", printable(&parting.divergence.message))?;
        }
        for (name, side) in
            ["A", "B"].iter().zip(&parting.sides).filter(|(_, side)| !side.text.is_empty())
        {
            writeln!(out, "{name}: {}", printable(&side.text))?;
        }
    }
    if !tally.meeting.is_empty() {
        writeln!(out, "These part and meet again:")?;
        tally.meeting.iter().try_for_each(|(line, _)| writeln!(out, "  {}", printable(line)))?;
    }
    match (count, &tally.meeting[..], &tally.missing[..]) {
        (0, [], [_, ..]) => writeln!(out, "The runs agree as far as they were seen.")?,
        (0, [], []) if tally.are_traced => {
            writeln!(out, "The runs agree at the end of every stage.")?
        }
        (0, ..) => {
            writeln!(out, "No function's code differs, in {}.", counted(tally.compiles, "compile"))?
        }
        _ => writeln!(
            out,
            "{} changed, in {}.",
            counted(count, "function"),
            counted(tally.compiles, "compile")
        )?,
    }
    for (culprit, own) in groups(tally.culprits.iter().cloned()).into_iter().filter(|_| count > 1) {
        writeln!(
            out,
            "  {} of {} {} at {}",
            grouped(own),
            grouped(count),
            if own == 1 { "begins" } else { "begin" },
            printable(&culprit)
        )?;
    }
    tally.missing.iter().try_for_each(|what| writeln!(out, "missing {}", printable(what)))
}

fn print_json(tally: Tally, out: &mut dyn Write) -> io::Result<()> {
    let groups = groups(tally.culprits.into_iter())
        .into_iter()
        .map(|(culprit, count)| json!({ "begins_at": culprit, "functions": count }));
    let report = json!({
        "divergence": tally.first.map(|(_, parting)| parting_json(&parting)),
        "missing": tally.missing,
        "functions": tally.functions.into_iter().chain(tally.meeting.into_iter().map(|(_, object)| object)).collect::<Value>(),
        "groups": groups.collect::<Value>(),
    });
    writeln!(out, "{report:#}")
}

fn change_json(pair: &Pair, change: &Change) -> Value {
    let assembly = change.assembly.as_ref();
    let line = |line: &Option<(dagscope_passes::Mark, String)>| {
        line.as_ref().map_or("…".to_owned(), |(mark, text)| format!("{}{text}", mark.sign()))
    };
    json!({
        "file": pair.file.to_string_lossy(),
        "run_line": pair.run_line,
        "function": change.function,
        "assembly_differs": assembly.is_some(),
        "instructions": assembly.map(|it| json!({ "a": it.instructions[0], "b": it.instructions[1] })),
        "assembly": assembly.map(|it| it.lines.iter().map(line).collect::<Value>()),
        "failure": change.failure.as_ref().map(|(side, message)| json!({ "side": (["a", "b"][*side]), "message": message })),
        "begins_at": change.culprit(),
        "divergence": change.parting.as_ref().map(parting_json),
    })
}

fn parting_json(Parting { divergence, sides, .. }: &Parting) -> Value {
    let side = |side: &Option<Side>, told: &PartingSide| {
        side.as_ref().map(|side| json!({ "dag": side.dag, "step": side.step, "cause": told.cause, "nodes": told.nodes }))
    };
    let pass = divergence.pass.as_ref().map(|pass| &*pass.name);
    json!({
        "stage": divergence.stage.map(|stage| stage.name()).or(pass),
        "pass": pass,
        "message": divergence.message,
        "a": side(&divergence.a, &sides[0]),
        "b": side(&divergence.b, &sides[1]),
    })
}

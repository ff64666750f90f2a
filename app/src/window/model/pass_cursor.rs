//! Where the user is among a function's passes: the pass, and the line that they are following.

use std::cell::OnceCell;
use std::sync::Arc;

use dagscope_passes::{
    Block, Link, Row, Selected, blocks, difference, lineage, printed_line, tally,
};
use dagscope_trace::{CodeForm, FunctionPasses, PassPlace, Trace};

use crate::position::PassName;

/// A place among passes that may not have been gathered yet.
#[derive(Clone, Debug, PartialEq)]
pub enum PassTarget {
    /// The IR that selection is given.
    BeforeSelection,
    AfterSelection,
    Place(PassPlace),
    Named(PassName),
    /// So many instructions into the function's assembly.
    Printed(usize),
    /// An instruction of a recording.
    Instruction {
        dag: usize,
        index: usize,
    },
}

pub struct PassCursor {
    pub passes: Arc<FunctionPasses>,
    pub selected: Vec<Selected>,
    /// The passes that are not folded away, rising.
    pub stops: Vec<usize>,
    tallies: Vec<OnceCell<String>>,
    pub run: usize,
    pub rows: Vec<Row>,
    pub blocks: Vec<Block>,
    /// The line that the user chose, and its history.
    pub chosen: Option<u32>,
    pub links: Vec<Link>,
    /// The row of what stands for it in this pass.
    pub row: Option<usize>,
}

impl PassCursor {
    pub fn new(trace: &Trace, passes: Arc<FunctionPasses>, target: &PassTarget) -> Self {
        let stops = (0..passes.runs.len()).filter(|run| passes.is_of_interest(*run)).collect();
        let (selected, tallies) =
            (Selected::all(trace, &passes), vec![OnceCell::new(); passes.runs.len()]);
        let (run, rows, blocks, chosen, links, row) = Default::default();
        let mut cursor =
            Self { passes, selected, stops, tallies, run, rows, blocks, chosen, links, row };
        cursor.go_to(target);
        cursor
    }

    pub fn go_to(&mut self, target: &PassTarget) {
        let passes = &*self.passes;
        let of_line =
            |line: u32| PassPlace { run: passes.line(line).run as usize, line: Some(line) };
        let of_run = |run: usize| PassPlace { run, line: None };
        let place = match target {
            PassTarget::BeforeSelection => self
                .stops
                .iter()
                .copied()
                .rfind(|run| self.form_after(*run) == Some(CodeForm::Ir))
                .map(of_run),
            PassTarget::AfterSelection => None,
            PassTarget::Place(place) => Some(*place),
            PassTarget::Named(wanted) => {
                let named =
                    (0..passes.runs.len()).filter(|run| *passes.runs[*run].name == *wanted.name);
                named.take(wanted.instance.saturating_add(1)).last().map(of_run)
            }
            PassTarget::Printed(instruction) => printed_line(passes, *instruction).map(of_line),
            PassTarget::Instruction { dag, index } => self
                .selected
                .iter()
                .find(|it| (it.dag, it.instruction) == (*dag, *index))
                .map(|it| of_line(it.line)),
        };
        let first_machine_code = || {
            self.stops.iter().copied().find(|run| self.form_after(*run) == Some(CodeForm::Machine))
        };
        let place = place
            .or_else(|| first_machine_code().or(self.stops.last().copied()).map(of_run))
            .unwrap_or_default();
        self.choose(place.line);
        self.seek(place.run);
    }

    pub fn seek(&mut self, run: usize) {
        self.run = run.min(self.passes.runs.len().saturating_sub(1));
        self.rows = difference(&self.passes, self.run);
        self.blocks = self
            .form_after(self.run)
            .map_or(Vec::new(), |form| blocks(&self.passes, &self.rows, form));
        self.find_row();
    }

    pub fn choose(&mut self, line: Option<u32>) {
        self.chosen = line.filter(|line| (*line as usize) < self.passes.lines.len());
        self.links = self.chosen.map_or(Vec::new(), |line| lineage(&self.passes, line));
        self.find_row();
    }

    fn find_row(&mut self) {
        let told =
            self.links.iter().rev().filter(|link| link.run <= self.run).map(|link| link.line);
        let place = |line: u32| {
            self.rows
                .iter()
                .position(|row| self.before_renumbering(row.line) == self.before_renumbering(line))
        };
        self.row = self.chosen.into_iter().chain(told).take(16).find_map(place);
    }

    fn before_renumbering(&self, mut line: u32) -> u32 {
        while let dagscope_trace::Origin::Renumbered(old) = self.passes.line(line).origin {
            line = old;
        }
        line
    }

    pub fn form_after(&self, run: usize) -> Option<CodeForm> {
        self.passes.code_after(run).map(|code| code.form)
    }

    pub fn tally(&self, run: usize) -> &str {
        self.tallies[run].get_or_init(|| tally(&self.passes, run, &difference(&self.passes, run)))
    }

    pub fn name(&self) -> PassName {
        let name = self.passes.runs.get(self.run).map_or("", |run| &run.name);
        PassName {
            name: name.to_owned(),
            instance: self.passes.runs[..self.run].iter().filter(|run| *run.name == *name).count(),
        }
    }

    pub fn next_stop(&self) -> Option<usize> {
        self.stops.iter().copied().find(|run| *run > self.run)
    }

    pub fn previous_stop(&self) -> Option<usize> {
        self.stops.iter().copied().rfind(|run| *run < self.run)
    }

    pub fn text(&self) -> String {
        self.passes.code_after(self.run).map(|code| self.passes.text_of(code)).unwrap_or_default()
    }
}

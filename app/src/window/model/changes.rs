//! The list of functions that two runs compile differently, as it comes in.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};

use dagscope_core::internal::{Change, Pair, Sides, groups};
use dagscope_core::{Error, Monitor, Progress};
use dagscope_trace::Text;

use super::document::PROGRESS_INTERVAL;
use super::worker::Worker;

#[derive(Clone, Debug)]
pub struct ChangeRow {
    /// `None` if it is of the two runs that are open.
    pub pair: Option<Arc<Pair>>,
    pub function: Option<Text>,
    /// In instructions, if the assembly differs.
    pub growth: Option<isize>,
    pub culprit: Text,
    pub matters: bool,
    pub message: String,
}

impl ChangeRow {
    pub fn new(pair: Option<Arc<Pair>>, change: &Change) -> Self {
        let message = change
            .failure
            .as_ref()
            .map(|(_, words)| words)
            .or(change.parting.as_ref().map(|it| &it.divergence.message));
        Self {
            pair,
            function: change.function.clone(),
            growth: change.assembly.as_ref().map(|assembly| assembly.growth()),
            culprit: change.culprit(),
            matters: change.matters(),
            message: message.cloned().unwrap_or_default(),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Column {
    #[default]
    Test,
    Function,
    Growth,
    Culprit,
}

/// The rows of one compile, and what was not seen of it.
type News = (Vec<ChangeRow>, Vec<String>);

#[derive(Default)]
pub struct Changes {
    /// What is compared, unless that is the two runs that are open.
    pub sides: Option<Sides>,
    run: Option<(Worker<()>, Receiver<News>)>,
    pub rows: Vec<ChangeRow>,
    /// The rows that are listed, in their order.
    pub order: Vec<usize>,
    pub groups: Vec<(Text, usize)>,
    pub missing: Vec<String>,
    pub error: Option<Error>,
    /// The column to sort by, and whether backwards.
    pub sorting: (Column, bool),
    /// The only culprit to list.
    pub group: Option<Text>,
    pub chosen: Option<usize>,
}

impl Changes {
    pub fn of_sides(ctx: &egui::Context, sides: Sides) -> Self {
        let ((sender, news), own) = (channel(), sides.clone());
        let work = move |monitor: &Monitor| {
            own.compare(monitor, |compared| {
                let rows = compared
                    .changes
                    .iter()
                    .map(|change| ChangeRow::new(Some(Arc::clone(&compared.pair)), change));
                let missing = compared
                    .missing
                    .iter()
                    .map(|what| format!("{}: {what}", compared.pair.file.display()));
                sender.send((rows.collect(), missing.collect())).is_ok()
            })
        };
        Self {
            sides: Some(sides),
            run: Some((Worker::spawn(ctx, Monitor::default(), work), news)),
            ..Self::default()
        }
    }

    pub fn of_rows(rows: Vec<ChangeRow>) -> Self {
        let mut changes = Self { rows, ..Self::default() };
        changes.arrange();
        changes
    }

    pub fn progress(&self) -> Option<Progress> {
        self.run.as_ref().map(|(worker, _)| worker.monitor().progress())
    }

    pub fn cancel(&mut self) {
        if self.run.take().is_some() {
            self.missing.push("the comparison was stopped before its end".to_owned());
        }
    }

    pub fn poll(&mut self, ctx: &egui::Context) {
        let Some((worker, news)) = &self.run else { return };
        let (end, known) = (worker.poll(), self.rows.len());
        for (rows, missing) in news.try_iter() {
            self.rows.extend(rows);
            self.missing.extend(missing);
        }
        match end {
            Some(result) => (self.run, self.error) = (None, result.err()),
            None => ctx.request_repaint_after(PROGRESS_INTERVAL),
        }
        if self.rows.len() > known {
            self.arrange();
        }
    }

    /// Those that part and meet again stay last, whatever the column.
    pub fn arrange(&mut self) {
        let (rows, (column, is_backwards)) = (&self.rows, self.sorting);
        self.groups = groups(rows.iter().filter(|row| row.matters).map(|row| row.culprit.clone()));
        self.order = (0..rows.len())
            .filter(|at| self.group.as_ref().is_none_or(|group| rows[*at].culprit == *group))
            .collect();
        self.order.sort_by(|&one, &other| {
            let (a, b) = (&rows[one], &rows[other]);
            let order = match column {
                Column::Test => one.cmp(&other),
                Column::Function => a.function.cmp(&b.function),
                Column::Growth => b.growth.cmp(&a.growth),
                Column::Culprit => a.culprit.cmp(&b.culprit),
            };
            b.matters.cmp(&a.matters).then(if is_backwards { order.reverse() } else { order })
        });
    }

    /// Where the chosen row is in the list.
    pub fn place(&self) -> Option<usize> {
        self.order.iter().position(|row| Some(*row) == self.chosen)
    }

    /// Where the chosen row is among those that matter, and how many of those are listed.
    pub fn position(&self) -> (Option<usize>, usize) {
        let count = self.order.partition_point(|row| self.rows[*row].matters);
        (self.place().filter(|place| *place < count), count)
    }

    pub fn neighbour(&self, is_next: bool) -> Option<usize> {
        let place = if is_next {
            self.place().map_or(0, |place| place + 1)
        } else {
            self.place()?.checked_sub(1)?
        };
        self.order.get(place).copied()
    }
}

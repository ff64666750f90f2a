//! One compile with some of llc's work left out, and the user's test of its output.

use std::io;
use std::process::Command;
use std::sync::LazyLock;
use std::time::Instant;

use dagscope_trace::scan::pattern;
use dagscope_trace::{Error, Monitor};
use regex::Regex;

use super::BisectedPass;
use crate::Job;
use crate::process::{Poll, Scratch};

/// The word of a test that stands for the file.
const PLACEHOLDER: &str = "{}";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Answer {
    Good,
    Bad,
    /// llc fails, or the test cannot tell.
    Skip,
}

pub(super) struct Trials<'a> {
    pub job: &'a Job,
    pub test: &'a [String],
    pub monitor: &'a Monitor,
    /// How many times the test has run.
    pub count: usize,
}

impl Trials<'_> {
    /// The exit status is read as `git bisect run` reads it.
    pub fn judge(&mut self, flags: &[String]) -> Result<Answer, Error> {
        self.monitor.report(
            format!("Test {}: {}", self.count + 1, flags.last().map_or("as it is", String::as_str)),
            None,
        );
        let output = if self.job.writes_assembly() { "bisect.s" } else { "bisect.o" };
        let Some(scratch) = self.compile(flags, output, &mut |_| {})? else {
            return Ok(Answer::Skip);
        };
        let (program, words) =
            self.test.split_first().ok_or_else(|| Error::new("the test is empty"))?;
        let cannot_run =
            |error: io::Error| Error::new(format!("cannot run the test {program}: {error}"));
        let (mut command, file) = (Command::new(program), scratch.path().join(output));
        command.args(
            words
                .iter()
                .map(|word| if word == PLACEHOLDER { file.as_os_str() } else { word.as_ref() }),
        );
        command.args(Some(&file).filter(|_| !words.iter().any(|word| word == PLACEHOLDER)));
        command.current_dir(std::env::current_dir().map_err(cannot_run)?);
        let (start, mut process) =
            (Instant::now(), scratch.spawn(&mut command, None).map_err(cannot_run)?);
        self.count += 1;
        loop {
            if let Poll::Exited(status) = process.poll().map_err(cannot_run)? {
                return match status.code() {
                    Some(0) => Ok(Answer::Good),
                    Some(125) => Ok(Answer::Skip),
                    Some(1..128) => Ok(Answer::Bad),
                    _ => Err(Error::new(format!(
                        "the test ended with {status}, which stops the search; make it exit with 1 if that means bad"
                    ))),
                };
            }
            self.stop_if_cancelled()?;
            // Wrong code may well never end.
            if start.elapsed() > self.job.timeout {
                return Ok(Answer::Bad);
            }
        }
    }

    /// The passes that llc can leave out, in the order in which they run.
    pub fn optional_passes(&self) -> Result<Vec<BisectedPass>, Error> {
        static LINE: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r"^BISECT: running pass \(\d+\) (.*?) on (?:.*function \(?([^ )]+))?")
        });
        let mut passes = Vec::new();
        self.compile(&[super::limit(-1)], "/dev/null", &mut |line| {
            let Some(found) = LINE.captures(line) else { return };
            // LLVM 22 gives the name, and earlier ones the title.
            passes.push(BisectedPass {
                name: dagscope_passes::name_of(&found[1]),
                function: found.get(2).map(|name| name.as_str().into()),
                instance: 0,
            });
        })?;
        Ok(passes)
    }

    /// How many nodes the combiner takes up, if this llc counts them.
    pub fn combiner_visits(&self, flags: &[String]) -> Result<Option<usize>, Error> {
        let flags =
            [flags, &[super::combines(i32::MAX as usize), "-print-debug-counter".to_owned()]]
                .concat();
        let mut count = None;
        self.compile(&flags, "/dev/null", &mut |line| {
            let counted = line
                .strip_prefix("dagcombine")
                .and_then(|rest| rest.split_once('{')?.1.split(',').next()?.parse().ok());
            count = counted.or(count);
        })?;
        Ok(count.filter(|count| *count > 0))
    }

    /// The folder with the output, unless llc fails. `read` gets each line of its messages.
    fn compile(
        &self,
        flags: &[String],
        output: &str,
        read: &mut dyn FnMut(&str),
    ) -> Result<Option<Scratch>, Error> {
        let (job, cannot_run) = (self.job, |error: io::Error| self.job.cannot_run(&error));
        let (scratch, mut command) =
            (job.scratch().map_err(cannot_run)?, Command::new(&job.llc.path));
        job.add_arguments(&mut command, job.flags.iter().chain(flags), output);
        let memory = job.confine(&mut command);
        let (start, mut process) =
            (Instant::now(), scratch.spawn(&mut command, memory).map_err(cannot_run)?);
        let mut pending = Vec::new();
        while start.elapsed() < job.timeout {
            self.stop_if_cancelled()?;
            match process.poll().map_err(cannot_run)? {
                Poll::Stderr(bytes) => {
                    pending.extend(bytes);
                    let whole = memchr::memrchr(b'\n', &pending).map_or(0, |last| last + 1);
                    String::from_utf8_lossy(pending.drain(..whole).as_slice())
                        .lines()
                        .for_each(&mut *read);
                }
                Poll::Exited(status) => return Ok(status.success().then_some(scratch)),
                Poll::Stdout(_) | Poll::Quiet => {}
            }
        }
        Ok(None)
    }

    fn stop_if_cancelled(&self) -> Result<(), Error> {
        if self.monitor.is_cancelled() { Err(Error::new("the search was stopped")) } else { Ok(()) }
    }
}

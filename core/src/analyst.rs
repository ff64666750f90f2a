//! The analysis of a trace as the options ask for it: with the user's meanings, and with a solver.

use std::time::Duration;

use dagscope_analysis::check::{Checker, Rigour, Solver};
use dagscope_analysis::findings;
use dagscope_llvm::SmtSolver;
use dagscope_trace::{
    Diagnostic, Error, FileKind, FileRole, Finding, Gap, Judgement, Monitor, SourceFile, Trace,
    files,
};

use crate::{Options, why_not};

/// For each of many steps, and for one that is asked for by itself.
const SOLVER_TIMEOUT: Duration = Duration::from_secs(2);
const PATIENT_SOLVER_TIMEOUT: Duration = Duration::from_secs(30);

/// It is made before the compile, so that a missing file or solver is told at once.
pub(crate) struct Analyst<'a> {
    meanings: Vec<SourceFile>,
    prover: Option<Prover<'a>>,
    is_skipped: bool,
    options: &'a Options,
    monitor: &'a Monitor,
}

impl<'a> Analyst<'a> {
    pub fn new(options: &'a Options, monitor: &'a Monitor) -> Result<Self, Error> {
        let mut meanings = Vec::new();
        for path in &options.meanings {
            monitor.depend_on(path, FileKind::Text);
            let text = files::read_text(path)?;
            meanings.push(SourceFile::new(path.display().to_string(), FileRole::Meanings, text));
        }
        dagscope_analysis::check::read_meanings(&meanings)?;
        let is_skipped = options.skip_miscompile_check;
        let prover =
            (options.prove && !is_skipped).then(|| Prover::new(options, SOLVER_TIMEOUT, monitor));
        Ok(Self { meanings, prover: prover.transpose()?, is_skipped, options, monitor })
    }

    /// `is_fresh` says that the trace has just been compiled, and was not read.
    pub fn analysed(&self, mut trace: Trace, is_fresh: bool) -> Result<Trace, Error> {
        if why_not::has_unexplained_selection(&trace) && !self.options.skip_explanations {
            // This may take a while, and the finding need not wait.
            self.monitor.publish(|| {
                let mut early = trace.clone();
                let _ = findings::analyse(&mut early, Rigour::Skip, self.monitor);
                early
            });
            why_not::explain_failed_selection(
                &mut trace,
                &self.options.llc,
                is_fresh,
                self.monitor,
            );
        }
        if self.monitor.is_cancelled() && !trace.has_gap(Gap::CutShort) {
            trace.diagnostics.push(Diagnostic::stopped_early());
        }
        if !self.meanings.is_empty() {
            // A saved trace has those that it was recorded with.
            trace.files.retain(|file| file.role != FileRole::Meanings);
            trace.files.extend_from_slice(&self.meanings);
        }
        self.monitor.report("Looking for faults", None);
        let rigour = match &self.prover {
            Some(prover) => Rigour::Prove(prover),
            None if self.is_skipped => Rigour::Skip,
            None => Rigour::Test,
        };
        findings::analyse(&mut trace, rigour, self.monitor)?;
        Ok(trace)
    }
}

/// Gives one step to the solver. `None` if the step is no rewrite.
pub fn prove_step(
    trace: &Trace,
    dag: usize,
    step: usize,
    options: &Options,
    monitor: &Monitor,
) -> Result<Option<(Judgement, Option<Finding>)>, Error> {
    let prover = Prover::new(options, PATIENT_SOLVER_TIMEOUT, monitor)?;
    Ok(Checker::new(trace, Rigour::Prove(&prover), monitor)?.check_step(dag, step))
}

struct Prover<'a> {
    solver: SmtSolver,
    time_limit: Duration,
    monitor: &'a Monitor,
}

impl<'a> Prover<'a> {
    fn new(options: &Options, usual_limit: Duration, monitor: &'a Monitor) -> Result<Self, Error> {
        let solver = SmtSolver::find(options.solver.as_deref(), monitor)?;
        Ok(Self { solver, time_limit: options.solver_timeout.unwrap_or(usual_limit), monitor })
    }
}

impl Solver for Prover<'_> {
    fn solve(&self, script: &str, limit: Duration) -> Option<String> {
        self.solver.solve(script, limit, self.monitor)
    }

    fn time_limit(&self) -> Duration {
        self.time_limit
    }
}

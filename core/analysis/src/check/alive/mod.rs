//! A step as two functions of IR, `@src` and `@tgt`, as Alive2 takes them.

mod function;
mod nodes;

use std::collections::BTreeSet;

use dagscope_trace::{DagStage, Error, Value};

use self::function::{Function, Parameters};
use super::Checker;
use super::dag::DagChecker;
use super::state::{Side, State};

impl Checker<'_> {
    /// The functions hold the nodes that the step has changed, and as many of those around them as
    /// it takes to show the step right. Fails if one of them has no form in IR.
    pub fn step_as_ir(&self, dag: usize, step: usize) -> Result<String, Error> {
        let recording = &self.trace.recordings[dag];
        let refusal = |why: &str| Error::new(format!("step {step} cannot be written as IR: {why}"));
        let state = State::across(recording, step..step + 1);
        let window = DagChecker::new(self, recording).window_of(&state);
        if window.pairs.is_empty() || step == 0 || *recording.stage_of(step) == DagStage::Build {
            return Err(refusal("it replaces no value"));
        }
        let assumptions = self.target.variants(&recording.facts)[0];
        let (mut parameters, mut declarations) = (Parameters::default(), BTreeSet::new());
        let mut bodies = Vec::new();
        for side in [Side::Old, Side::New] {
            let mut function = Function::new(
                &state,
                &window,
                side,
                assumptions.booleans,
                &mut parameters,
                &mut declarations,
            );
            let values: Vec<Value> = window
                .pairs
                .iter()
                .map(|pair| if side == Side::Old { pair.old } else { pair.new })
                .collect();
            bodies.push(function.body(&values).map_err(|why| refusal(&why))?);
        }
        if bodies[0].0 != bodies[1].0 {
            return Err(refusal("its two sides give values of different types"));
        }

        // Names are the user's text, and a line break would end the comment.
        let about = format!(
            "{}, {} ({})",
            recording.title(),
            crate::findings::step_phrase(recording, step),
            self.trace.source
        );
        let mut text = format!("; {}\n", about.replace(char::is_control, " "));
        text += &format!(
            "target datalayout = \"{}\"\n",
            if assumptions.big_endian { 'E' } else { 'e' }
        );
        for (name, (ty, body)) in ["src", "tgt"].into_iter().zip(bodies) {
            text += &format!("\ndefine {ty} @{name}({}) {{\n{body}}}\n", parameters.list());
        }
        text.extend(declarations.iter().map(|declaration| format!("\n{declaration}")));
        Ok(text.trim_end().to_owned() + "\n")
    }
}

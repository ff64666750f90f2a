//! The claim that new values may take the place of old ones, and what one set of inputs says of it.

use std::hash::{Hash, Hasher};

use dagscope_trace::isd::Float;
use num_bigint::BigUint;

use super::{Open, Place, Program};
use crate::circuit::{Circuit, Doubt, Gate, Wire};
use crate::datum::Lane;
use crate::word::{Known, Word};

/// Unless `old` is poison, `new` is no poison, and has the same bits where those of `old` are defined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Claim {
    pub old: Lane,
    pub new: Lane,
    /// If it is a float, any NaN will do for another.
    pub format: Option<Float>,
    /// Whether a difference in it is sure to matter.
    pub is_certain: bool,
}

impl Claim {
    /// Whether the wires alone show that it holds.
    pub fn is_trivial(&self, circuit: &Circuit) -> bool {
        let Self { old, new, .. } = *self;
        let is_no_worse = new.poison.is_zero() || new.poison == old.poison;
        old.poison.is_ones()
            || circuit.is_undefined(old.bits)
            || (old.bits == new.bits && is_no_worse)
    }
}

#[derive(Clone, Copy, Debug, Hash)]
pub(super) struct PlacedClaim {
    pub old: Place,
    pub old_poison: Place,
    pub new: Place,
    pub new_poison: Place,
    pub format: Option<Float>,
    pub is_certain: bool,
}

/// Claims that stand by themselves, apart from their circuit.
#[derive(Clone, Debug)]
pub struct Problem {
    pub(super) program: Program,
    pub(super) claims: Vec<PlacedClaim>,
    /// Set for inputs that cannot occur.
    pub(super) invalid: Place,
    standard: Standard,
}

/// Which differences count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Standard {
    /// All but those in a value that is computed from `undef`, which LLVM often takes for `undef`.
    Likely,
    /// Of those, the ones that no doubt can explain.
    Certain,
    /// As `Certain`, and `undef` excuses only the bits that it can change.
    Strict,
}

/// What inputs have shown, the worst last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    /// The inputs cannot occur, or every old value is poison.
    Untested,
    Agrees,
    /// The bits are right, and are poison now.
    AddsPoison,
    /// The bits differ, but a value that is in doubt may account for it.
    Doubtful,
    Differs,
}

/// Inputs, and what they show of which claim.
#[derive(Clone, Debug)]
pub struct Example {
    pub outcome: Outcome,
    pub claim: usize,
    pub(super) inputs: Vec<u128>,
}

impl Problem {
    pub fn new(circuit: &Circuit, claims: &[Claim], invalid: Wire, standard: Standard) -> Self {
        let lanes = claims.iter().flat_map(|claim| [claim.old, claim.new]);
        let wires: Vec<Wire> =
            lanes.flat_map(|lane| [lane.bits, lane.poison]).chain([invalid]).collect();
        let (program, places) = Program::of(circuit, &wires);
        let placed = |(claim, &[old, old_poison, new, new_poison]): (&Claim, &[Place; 4])| {
            let Claim { format, is_certain, .. } = *claim;
            PlacedClaim { old, old_poison, new, new_poison, format, is_certain }
        };
        let claims = claims.iter().zip(places.as_chunks().0).map(placed).collect();
        Self { program, claims, invalid: places[places.len() - 1], standard }
    }

    /// The number of its gates.
    pub fn size(&self) -> usize {
        self.program.instructions.len()
    }

    /// About how many plain gates one run costs.
    pub fn cost(&self) -> usize {
        let gates = self.program.instructions.iter();
        let cost: usize = gates.map(|it| if let Gate::Float(..) = it.gate { 12 } else { 1 }).sum();
        if self.program.is_wide() { 12 * cost } else { cost }
    }

    /// The same for problems that differ only in the names of their variables.
    pub fn fingerprint(&self) -> u128 {
        let mut hasher = WideHasher(0x243f_6a88_85a3_08d3_1319_8a2e_0370_7344);
        let Program { instructions, constants, .. } = &self.program;
        (instructions, constants, &self.claims, self.invalid, self.standard).hash(&mut hasher);
        hasher.0
    }

    /// Whether it has an operation that may be rounded otherwise.
    pub fn is_inexact(&self) -> bool {
        self.program.instructions.iter().any(|it| it.gate == Gate::Doubt(Doubt::Rounding))
    }

    /// Its unknown functions, its doubts and its variables, by their gates.
    pub fn sources(&self, circuit: &Circuit) -> Vec<Gate> {
        let variables =
            self.program.variables.iter().filter_map(|(_, wire)| Some(circuit.gate_of(*wire)?.0));
        let gates = self.program.instructions.iter().map(|instruction| instruction.gate);
        gates
            .filter(|gate| matches!(gate, Gate::Unknown { .. } | Gate::Doubt(_)))
            .chain(variables)
            .collect()
    }

    /// The value of each variable in an example.
    pub fn assignment(&self, example: &Example) -> impl Iterator<Item = (Wire, u128)> {
        self.program.variables.iter().map(|(_, wire)| *wire).zip(example.inputs.iter().copied())
    }

    /// What one set of inputs shows.
    pub(super) fn try_inputs(&self, inputs: Vec<u128>) -> Example {
        let (outcome, claim) = match self.program.is_wide() {
            true => Trial::<BigUint>::new(self).run(&inputs),
            false => Trial::<u128>::new(self).run(&inputs),
        };
        Example { outcome, claim, inputs }
    }

    /// An example that shows the same with inputs that are easier to read.
    pub fn simplified(&self, mut example: Example) -> Example {
        const MAX_WORK: usize = 4_000_000;
        let tries =
            (0..example.inputs.len()).flat_map(|variable| (0..5).map(move |it| (variable, it)));
        for (variable, number) in tries.take(MAX_WORK / self.cost()) {
            let mut inputs = example.inputs.clone();
            let was = inputs[variable];
            inputs[variable] = [0, 1, 2, was & 0xff, was & 0xffff][number];
            if inputs[variable] < was {
                let tried = self.try_inputs(inputs);
                if (tried.outcome, tried.claim) == (example.outcome, example.claim) {
                    example = tried;
                }
            }
        }
        example
    }
}

/// Runs a problem on one set of inputs after another.
pub(super) struct Trial<'a, W> {
    problem: &'a Problem,
    /// Those of the last run, with what is undefined open.
    pub values: Vec<Known<W>>,
    scratch: Vec<Known<W>>,
}

impl<'a, W: Word> Trial<'a, W> {
    pub fn new(problem: &'a Problem) -> Self {
        Self { problem, values: problem.program.values(), scratch: Vec::new() }
    }

    pub fn may_be_set(&self, place: Place) -> bool {
        self.values[place as usize].may_be_set()
    }

    /// The worst that these inputs show, and of which claim.
    pub fn run(&mut self, inputs: &[u128]) -> (Outcome, usize) {
        let Problem { program, claims, invalid, standard } = self.problem;
        program.run(inputs, Open::REPLACED, &mut self.values);
        let mut worst = (Outcome::Untested, 0);
        if self.may_be_set(*invalid) {
            return worst;
        }
        // Each has the bits that differ; none, if only its poison does.
        let mut suspects: Vec<(usize, W)> = Vec::new();
        for (index, claim) in
            claims.iter().enumerate().filter(|(_, it)| !self.may_be_set(it.old_poison))
        {
            let [old, new, poison] =
                [claim.old, claim.new, claim.new_poison].map(|it| &self.values[it as usize]);
            let changed = old.bits.xor(&new.bits).without(&old.open);
            if !changed.is_zero() || !poison.bits.is_zero() {
                suspects.push((index, changed));
            } else {
                worst.0 = Outcome::Agrees;
            }
        }
        if !suspects.is_empty() && *standard != Standard::Strict {
            self.rerun(inputs, Open::TAINT);
            suspects.retain_mut(|(index, changed)| {
                let tainted = &self.scratch[claims[*index].old as usize].open;
                *changed = changed.without(tainted);
                let is_excused = changed.is_zero() && !tainted.is_zero();
                worst.0 = if is_excused { Outcome::Agrees } else { worst.0 };
                !is_excused
            });
        }
        if suspects.is_empty() {
            return worst;
        }

        // Undefined bits of a new value count against it, so they are no longer taken as open.
        self.rerun(inputs, Open::LEAST);
        let mut outcomes: Vec<Outcome> = Vec::new();
        for (index, changed) in &mut suspects {
            let (claim, was_changed) = (claims[*index], !changed.is_zero());
            *changed = changed.without(&self.scratch[claim.new as usize].open);
            outcomes.push(match was_changed {
                true if changed.is_zero() => Outcome::Agrees,
                true => Outcome::Differs,
                false => Outcome::AddsPoison,
            });
        }
        for (open, is_old) in [(Open::UNCERTAIN, true), (Open::DOUBTFUL, false)]
            .into_iter()
            .filter(|_| *standard != Standard::Likely)
        {
            self.rerun(inputs, open);
            for ((index, changed), outcome) in suspects.iter_mut().zip(&mut outcomes) {
                let claim = claims[*index];
                let value = |place: Place| &self.scratch[place as usize];
                *changed = changed.without(&value(if is_old { claim.old } else { claim.new }).open);
                let is_excused =
                    !claim.is_certain || (is_old && value(claim.old_poison).may_be_set());
                let is_poison = !is_old && !value(claim.new_poison).least().is_zero();
                *outcome = match *outcome {
                    Outcome::Differs if !is_excused && changed.is_zero() && is_poison => {
                        Outcome::AddsPoison
                    }
                    Outcome::Differs if is_excused || changed.is_zero() => Outcome::Doubtful,
                    Outcome::AddsPoison if is_excused || (!is_old && !is_poison) => Outcome::Agrees,
                    other => other,
                };
            }
        }
        let judged = outcomes.into_iter().zip(suspects.iter().map(|(index, _)| *index));
        judged.fold(worst, |worst, it| if it.0 > worst.0 { it } else { worst })
    }

    fn rerun(&mut self, inputs: &[u128], open: Open) {
        if self.scratch.is_empty() {
            self.scratch = self.problem.program.values();
        }
        self.problem.program.run(inputs, open, &mut self.scratch);
    }
}

/// Problems are told apart by their hash alone, so 64 bits are too few.
struct WideHasher(u128);

impl Hasher for WideHasher {
    fn write(&mut self, bytes: &[u8]) {
        for chunk in bytes.chunks(8) {
            let mut word = [0; 8];
            word[..chunk.len()].copy_from_slice(chunk);
            let product = (self.0 ^ u128::from(u64::from_le_bytes(word)))
                .wrapping_mul(0x2360_ed05_1fc6_5da4_4385_df64_9fcc_f645);
            self.0 = product ^ product >> 64;
        }
    }

    fn finish(&self) -> u64 {
        self.0 as u64
    }
}

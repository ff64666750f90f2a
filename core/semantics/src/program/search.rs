//! Looking for inputs that break a claim.
//!
//! Each round draws fresh inputs, and then changes them a few times: so that the old value is
//! defined, or so that some gate is at the point where its behaviour turns. The inputs depend only on
//! the problem, so a result can be cached by its structure.

use fastrand::Rng;
use num_bigint::BigUint;

use super::inputs::Generator;
use super::problem::Trial;
use super::steer::Steering;
use super::{Example, Outcome, Place, Problem};
use crate::circuit::Gate;
use crate::float::FloatGate;
use crate::word::Word;

const CHANGES_PER_ROUND: usize = 2;

impl Problem {
    /// The worst that so many sets of inputs show.
    pub fn test(&self, runs: usize) -> Example {
        let search =
            if self.program.is_wide() { Self::search::<BigUint> } else { Self::search::<u128> };
        search(self, runs, false)
    }

    /// As [`Self::test`], on small floats whose sums and products are exact in any order.
    pub fn test_without_rounding(&self, runs: usize) -> Example {
        let search =
            if self.program.is_wide() { Self::search::<BigUint> } else { Self::search::<u128> };
        search(self, runs, true)
    }

    fn search<W: Word>(&self, runs: usize, is_tame: bool) -> Example {
        let mut random = Rng::with_seed(self.size() as u64);
        let generator = Generator::new(&self.program);
        let targets = if is_tame { Vec::new() } else { self.targets() };
        let mut trial = Trial::<W>::new(self);
        let mut inputs = vec![0; self.program.variables.len()];
        let mut worst = Example { outcome: Outcome::Untested, claim: 0, inputs: Vec::new() };
        let (mut round, mut changes_left) = (0, 0);
        let mut runs_left = if inputs.is_empty() { 1 } else { runs };
        while runs_left > 0 {
            let poison = self.claims[random.usize(..self.claims.len())].old_poison;
            let obstacles = [self.invalid, poison].map(|it| trial.may_be_set(it).then_some(it));
            let mut steering = Steering::new(&generator, &trial.values, &mut inputs, &mut random);
            if changes_left > 0 && obstacles != [None; 2] {
                obstacles.into_iter().flatten().for_each(|obstacle| steering.make(obstacle, 0));
                // Most repairs are free, or a claim with many flags would be tested less.
                changes_left -= usize::from(random.u8(..3) == 0);
            } else if changes_left > 0 && !targets.is_empty() {
                steering.provoke(&targets);
                changes_left -= 1;
            } else {
                generator.draw(&mut inputs, round, is_tame, &mut random);
                (round, changes_left) = (round + 1, CHANGES_PER_ROUND);
            }
            let (outcome, claim) = trial.run(&inputs);
            // To find that a difference is in doubt takes several more runs.
            runs_left = runs_left.saturating_sub(if outcome == Outcome::Doubtful { 8 } else { 1 });
            if outcome > worst.outcome {
                worst = Example { outcome, claim, inputs: inputs.clone() };
                if outcome == Outcome::Differs {
                    break;
                }
            }
        }
        worst
    }

    /// The gates to provoke, each as often as it is likely to matter. Compares matter most, and
    /// then whatever only one side has.
    fn targets(&self) -> Vec<Place> {
        let program = &self.program;
        let old = program.cone(self.claims.iter().map(|claim| claim.old));
        let new = program.cone(self.claims.iter().flat_map(|claim| [claim.new, claim.new_poison]));
        let mut targets = Vec::new();
        for (place, instruction) in (0..).zip(&program.instructions) {
            let (is_old, is_new) = (old[place as usize], new[place as usize]);
            let weight = match instruction.gate {
                Gate::Constant | Gate::Variable { .. } | Gate::Doubt(_) | Gate::Unknown { .. } => 0,
                Gate::Equal | Gate::UnsignedLess | Gate::SignedLess => 4,
                Gate::Float(FloatGate::Compare(_), _) => 4,
                Gate::Concat | Gate::Extract { .. } | Gate::SignExtend if instruction.width > 1 => {
                    0
                }
                _ => 1,
            };
            let weight = weight * if is_old != is_new { 4 } else { usize::from(is_old) };
            targets.extend(std::iter::repeat_n(place, weight));
        }
        targets
    }
}

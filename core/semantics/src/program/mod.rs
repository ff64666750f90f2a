//! The part of a circuit that some wires need, as a list that can be run on many inputs.

mod inputs;
mod known;
mod problem;
mod search;
mod smt;
mod steer;

use num_bigint::BigUint;
use rustc_hash::FxHashMap;

pub use self::known::KnownBits;
pub use self::problem::{Claim, Example, Outcome, Problem, Standard};
use crate::circuit::{Circuit, Doubt, Gate, Source, Wire};
use crate::word::{Known, Word, compute, spread};

/// The place of a value in a program.
type Place = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Instruction {
    /// A variable's key is its number in the program, so that like programs are equal.
    gate: Gate,
    width: u32,
    /// For a constant, the first is an index into the constants.
    inputs: [Place; 3],
}

#[derive(Clone, Debug, Default)]
pub struct Program {
    /// Each comes after its inputs. The first is the constant 0.
    instructions: Vec<Instruction>,
    constants: Vec<u128>,
    variables: Vec<(Place, Wire)>,
}

/// Which bits a run takes as open, besides those that LLVM leaves unspecified.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Open {
    pub undefined: bool,
    /// What a rewrite may change, though machines agree on it.
    pub usual: bool,
    /// What nodes that are not understood give.
    pub unknown: bool,
    /// Guesses, and where symbols lie.
    pub doubtful: bool,
    pub inputs: bool,
    /// Only `undef` is open, and all of whatever is computed from it.
    pub taint: bool,
}

impl Open {
    pub const LEAST: Self = Self {
        undefined: false,
        usual: false,
        unknown: false,
        doubtful: false,
        inputs: false,
        taint: false,
    };
    const TAINT: Self = Self { taint: true, ..Self::LEAST };
    pub const UNDEFINED: Self = Self { undefined: true, ..Self::LEAST };
    const REPLACED: Self = Self { usual: true, ..Self::UNDEFINED };
    pub const UNKNOWN: Self = Self { unknown: true, ..Self::LEAST };
    pub const DOUBTFUL: Self = Self { doubtful: true, ..Self::UNKNOWN };
    pub const UNCERTAIN: Self = Self { undefined: true, usual: true, ..Self::DOUBTFUL };
    pub const ALL: Self = Self { inputs: true, ..Self::UNCERTAIN };

    fn heeds(self, doubt: Doubt) -> bool {
        match doubt {
            Doubt::Unspecified => true,
            Doubt::Usual => self.usual,
            Doubt::Rounding | Doubt::Precision | Doubt::Guess => self.doubtful,
        }
    }

    fn covers(self, source: Source) -> bool {
        match source {
            Source::Undefined => self.undefined || self.taint,
            Source::Chosen => self.undefined,
            Source::Unknown | Source::Address { is_opaque: false } => self.doubtful,
            Source::Input | Source::Address { is_opaque: true } => self.inputs,
        }
    }
}

impl Program {
    /// The program that computes these wires, and the place of each.
    fn of(circuit: &Circuit, wires: &[Wire]) -> (Self, Vec<Place>) {
        let mut program = Self::default();
        program.push_constant(0, 1);
        let mut places: FxHashMap<Wire, Place> = FxHashMap::default();
        places.insert(Wire::FALSE, 0);
        let mut pending: Vec<(Wire, bool)> =
            wires.iter().rev().map(|wire| (*wire, false)).collect();
        while let Some((wire, has_inputs)) = pending.pop() {
            if !has_inputs && places.contains_key(&wire) {
                continue;
            }
            let place = match circuit.part(wire).filter(|part| part.gate != Gate::Constant) {
                Some(part) if !has_inputs && part.gate.arity() > 0 => {
                    pending.push((wire, true));
                    let inputs = part.inputs[..part.gate.arity()].iter().rev();
                    pending.extend(inputs.map(|input| (*input, false)));
                    continue;
                }
                Some(part) => match part.gate {
                    Gate::Variable { source, .. } => program.push_variable(wire, source),
                    gate => program.push(gate, part.width, part.inputs.map(|it| places[&it])),
                },
                None => match circuit.as_constant(wire) {
                    Some(bits) => program.push_constant(bits, wire.width()),
                    None => {
                        let low = wire.as_literal().map_or(0, i64::cast_unsigned);
                        let low = program.push_constant(low.into(), 64);
                        program.push(Gate::SignExtend, wire.width(), [low, 0, 0])
                    }
                },
            };
            places.insert(wire, place);
        }
        (program, wires.iter().map(|wire| places[wire]).collect())
    }

    fn push(&mut self, gate: Gate, width: u32, inputs: [Place; 3]) -> Place {
        self.instructions.push(Instruction { gate, width, inputs });
        self.instructions.len() as Place - 1
    }

    fn push_constant(&mut self, bits: u128, width: u32) -> Place {
        self.constants.push(bits);
        self.push(Gate::Constant, width, [self.constants.len() as Place - 1, 0, 0])
    }

    fn push_variable(&mut self, wire: Wire, source: Source) -> Place {
        let key = self.variables.len() as u64;
        let place = self.push(Gate::Variable { key, source }, wire.width(), [0; 3]);
        self.variables.push((place, wire));
        place
    }

    fn at(&self, place: Place) -> Instruction {
        self.instructions[place as usize]
    }

    fn inputs_of(&self, place: Place) -> &[Place] {
        let instruction = &self.instructions[place as usize];
        &instruction.inputs[..instruction.gate.arity()]
    }

    fn constant_at(&self, place: Place) -> Option<u128> {
        let Instruction { gate, inputs, .. } = self.at(place);
        (gate == Gate::Constant).then(|| self.constants[inputs[0] as usize])
    }

    fn is_wide(&self) -> bool {
        self.instructions.iter().any(|instruction| instruction.width > 128)
    }

    /// For each place, whether one of `roots` needs it.
    fn cone(&self, roots: impl IntoIterator<Item = Place>) -> Vec<bool> {
        let mut is_needed = vec![false; self.instructions.len()];
        roots.into_iter().for_each(|root| is_needed[root as usize] = true);
        for place in (0..is_needed.len()).rev() {
            if is_needed[place] {
                self.inputs_of(place as Place).iter().for_each(|it| is_needed[*it as usize] = true);
            }
        }
        is_needed
    }

    /// Room for the values of a run, with the constants in place.
    fn values<W: Word>(&self) -> Vec<Known<W>> {
        let places = 0..self.instructions.len() as Place;
        places.map(|place| Known::exact(self.constant_at(place).unwrap_or(0).into())).collect()
    }

    fn run<W: Word>(&self, inputs: &[u128], open: Open, values: &mut [Known<W>]) {
        for (place, &Instruction { gate, width, inputs: from }) in
            self.instructions.iter().enumerate()
        {
            let all_if = |is_open: bool| if is_open { W::ones(width) } else { W::default() };
            values[place] = match gate {
                Gate::Constant => continue,
                Gate::Variable { key, source } => {
                    Known { bits: inputs[key as usize].into(), open: all_if(open.covers(source)) }
                }
                _ => {
                    let given @ [a, b, c] = from.map(|input| &values[input as usize]);
                    let from = self.at(from[0]).width;
                    let mut value = Known::exact(compute(gate, width, from, given));
                    if !(a.open.is_zero() && b.open.is_zero() && c.open.is_zero()) {
                        let is_lost = match gate {
                            Gate::Concat
                            | Gate::Extract { .. }
                            | Gate::SignExtend
                            | Gate::Doubt(_) => false,
                            Gate::Select => open.taint && !a.open.is_zero(),
                            _ => open.taint,
                        };
                        value.open =
                            if is_lost { all_if(true) } else { spread(gate, width, from, given) };
                    }
                    match gate {
                        _ if open.taint => {}
                        Gate::Unknown { .. } => value.open = all_if(open.unknown),
                        Gate::Doubt(why) if b.may_be_set() && open.heeds(why) => {
                            value.open = all_if(true);
                        }
                        Gate::Float(gate, format) if gate.gives_nan(format, value.bits.low()) => {
                            let payload = gate.open_in_nan(format, given.map(|it| it.bits.low()));
                            value.open = value.open.or(&payload.into());
                        }
                        _ => {}
                    }
                    value
                }
            };
        }
    }
}

/// The values of some wires, when each variable has the value that `input` gives.
pub fn evaluate(
    circuit: &Circuit,
    wires: &[Wire],
    open: Open,
    mut input: impl FnMut(Wire) -> u128,
) -> Vec<Known<BigUint>> {
    fn run<W: Word + Into<BigUint>>(
        program: &Program,
        inputs: &[u128],
        open: Open,
        places: &[Place],
    ) -> Vec<Known<BigUint>> {
        let mut values = program.values::<W>();
        program.run(inputs, open, &mut values);
        let wanted = places.iter().map(|place| values[*place as usize].clone());
        wanted.map(|value| Known { bits: value.bits.into(), open: value.open.into() }).collect()
    }
    let (program, places) = Program::of(circuit, wires);
    let variables = program.variables.iter();
    let inputs: Vec<u128> =
        variables.map(|(_, wire)| input(*wire) & u128::ones(wire.width())).collect();
    let run = if program.is_wide() { run::<BigUint> } else { run::<u128> };
    run(&program, &inputs, open, &places)
}

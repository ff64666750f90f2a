//! What LLVM's generic nodes compute, after ISDOpcodes.h and the LangRef.
//!
//! The nodes that others are made of are here. The rest are in assets/meanings/generic.meanings.

mod float;
mod integer;
mod vector;

use std::cell::{Cell, RefCell};
use std::ops::Deref;

use dagscope_trace::isd::{CondCode, Flags, Float, Op, Vt};
use dagscope_trace::{BooleanContent, Booleans, FloatOptions};
use smallvec::{SmallVec, smallvec};

pub(crate) use self::float::format_of;
use crate::circuit::{Circuit, Doubt, Source, Wire, key};
use crate::datum::{Datum, Lane, Operand};

/// A larger value would use up the budget of its whole DAG.
const MAX_LANES: u32 = 2048;
const MAX_WIDTH: u32 = 1 << 14;

pub type Results = SmallVec<[Datum; 2]>;

/// One way that the target may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Assumptions {
    pub big_endian: bool,
    pub booleans: Booleans,
    pub vscale: u32,
    pub floats: FloatOptions,
}

impl Default for Assumptions {
    fn default() -> Self {
        let booleans = Booleans::all(BooleanContent::Undefined);
        Self { big_endian: false, booleans, vscale: 1, floats: FloatOptions::default() }
    }
}

/// Which assumptions have made a difference so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Consulted {
    pub byte_order: bool,
    pub booleans: bool,
    pub vscale: bool,
}

/// Translates nodes into a circuit.
#[derive(Debug, Default)]
pub struct Semantics {
    circuit: Circuit,
    assumptions: Cell<Assumptions>,
    consulted: Cell<Consulted>,
    /// Names the next undefined value.
    site: Cell<(u64, u32)>,
    conditions: RefCell<Conditions>,
}

/// What the nodes translated so far ask of the inputs.
#[derive(Debug, Default)]
pub struct Conditions {
    /// Each is set where the program's behaviour is undefined, which a rewrite seldom relies on.
    pub traps: Vec<Wire>,
    /// Each is set where a node has an operand that it cannot have, which rewrites rely on.
    pub impossible: Vec<Wire>,
}

impl Deref for Semantics {
    type Target = Circuit;

    fn deref(&self) -> &Circuit {
        &self.circuit
    }
}

/// One lane of a node, whose operands that are values have been picked out.
struct Scalar<'a> {
    op: Op,
    flags: Flags,
    /// The elements of the first result and of the first operand.
    ty: Vt,
    from: Vt,
    inputs: &'a [Lane],
    condition: Option<CondCode>,
    named: Option<Vt>,
}

impl Semantics {
    /// Translates for another target from now on.
    pub fn assume(&self, assumptions: Assumptions) {
        self.assumptions.set(assumptions);
        self.consulted.take();
    }

    /// Forgets all wires.
    pub fn start_over(&self) {
        self.circuit.clear();
        self.take_conditions();
    }

    pub fn consulted(&self) -> Consulted {
        self.consulted.get()
    }

    pub fn take_conditions(&self) -> Conditions {
        self.conditions.take()
    }

    pub fn is_big_endian(&self) -> bool {
        self.consulted.update(|it| Consulted { byte_order: true, ..it });
        self.assumptions.get().big_endian
    }

    pub fn vscale(&self) -> u32 {
        self.consulted.update(|it| Consulted { vscale: true, ..it });
        self.assumptions.get().vscale
    }

    fn booleans(&self) -> Booleans {
        self.consulted.update(|it| Consulted { booleans: true, ..it });
        self.assumptions.get().booleans
    }

    /// Notes that the behaviour is undefined where `when` is set.
    pub fn trap(&self, when: Wire) {
        if !when.is_zero() {
            self.conditions.borrow_mut().traps.push(when);
        }
    }

    /// Notes that `when` is never set.
    pub fn rule_out(&self, when: Wire) {
        if !when.is_zero() {
            self.conditions.borrow_mut().impossible.push(when);
        }
    }

    /// Names the undefined values from now on. A node that is translated twice at one site gets the
    /// same ones.
    pub fn enter_site(&self, site: u64) {
        self.site.set((site, 0));
    }

    pub fn undefined_bits(&self, width: u32) -> Wire {
        self.fresh(Source::Undefined, width)
    }

    pub fn chosen_bits(&self, width: u32) -> Wire {
        self.fresh(Source::Chosen, width)
    }

    fn fresh(&self, source: Source, width: u32) -> Wire {
        let (site, number) = self.site.get();
        self.site.set((site, number + 1));
        self.variable(key((site, number)), source, width)
    }

    pub fn guess(&self, value: Wire) -> Wire {
        self.doubt(Doubt::Guess, value, Wire::TRUE)
    }

    /// How many lanes a type has, and how wide they are; `None` for one that is too large, and for
    /// a pair of doubles. A type of a target's own is 64 bits that mean nothing.
    pub fn layout(&self, ty: Vt) -> Option<(usize, u32)> {
        let lanes = match ty {
            Vt::Vector { lanes, is_scalable: true, .. } => lanes.saturating_mul(self.vscale()),
            _ => ty.lanes(),
        };
        let width = if ty.is_data() { ty.element().bits() } else { 64 };
        let fits = lanes <= MAX_LANES && width <= MAX_WIDTH && lanes * width <= 4 * MAX_WIDTH;
        (fits && ty != Vt::Float(Float::DoubleDouble)).then_some((lanes as usize, width))
    }

    /// A value whose lanes `make` gives, from their number and their width.
    pub fn make<L: Into<Lane>>(
        &self,
        ty: Vt,
        mut make: impl FnMut(usize, u32) -> L,
    ) -> Option<Datum> {
        let (lanes, width) = self.layout(ty)?;
        Some(Datum::new(ty, (0..lanes).map(|index| make(index, width).into())))
    }

    pub fn undefined(&self, ty: Vt) -> Option<Datum> {
        self.make(ty, |_, width| self.undefined_bits(width))
    }

    pub fn poison(&self, ty: Vt) -> Option<Datum> {
        self.make(ty, |_, width| Lane { bits: self.undefined_bits(width), poison: Wire::TRUE })
    }

    /// A truth value in so many bits, as a compare of values of type `compared` gives it.
    pub fn boolean(&self, truth: Wire, width: u32, compared: Vt) -> Wire {
        match (width > 1).then(|| self.booleans().comparing(compared)) {
            None | Some(BooleanContent::ZeroOrOne) => self.zero_resize(truth, width),
            Some(BooleanContent::ZeroOrNegativeOne) => self.sign_resize(truth, width),
            Some(_) => self.any_resize(truth, width),
        }
    }

    /// Whether a boolean is true. One that is not as the target has them is poison.
    pub fn truth(&self, boolean: Lane, is_vector: bool) -> Lane {
        let (bits, low) = (boolean.bits, self.bit(boolean.bits, 0));
        if bits.width() == 1 {
            return boolean;
        }
        let Booleans { integer, float, vector } = self.booleans();
        let conforms = |content: BooleanContent| match content {
            BooleanContent::ZeroOrOne => self.fits(bits, 1, false),
            BooleanContent::ZeroOrNegativeOne => self.fits(bits, 1, true),
            BooleanContent::Undefined | BooleanContent::Unknown => Wire::TRUE,
        };
        let strays = self.not(if is_vector {
            conforms(vector)
        } else {
            self.or(conforms(integer), conforms(float))
        });
        // A machine tests a whole register, but any bits of a lane, or of a float compare's own form.
        let truth = if is_vector || integer != float {
            self.doubt(Doubt::Guess, low, strays)
        } else {
            self.or(low, strays)
        };
        Lane { bits: truth, poison: self.or(boolean.poison, strays) }
    }

    /// Cuts a value down, or extends it by undefined bits.
    pub fn any_resize(&self, wire: Wire, width: u32) -> Wire {
        match width.checked_sub(wire.width()) {
            Some(added @ 1..) if self.is_undefined(wire) => {
                self.undefined_bits(wire.width() + added)
            }
            Some(added @ 1..) => self.concat(wire, self.chosen_bits(added)),
            _ => self.extract(wire, 0, width),
        }
    }

    /// A value with other elements: extended as `extension` says, or cut down. A float keeps its
    /// value if it stays a float, and else counts as its bits.
    pub fn resized(&self, value: &Datum, element: Vt, extension: Op) -> Option<Datum> {
        let width = Some(element.bits()).filter(|width| (1..=MAX_WIDTH).contains(width))?;
        let formats = format_of(value.ty.element()).zip(format_of(element));
        Some(value.map(element, |bits| match (extension, formats) {
            (Op::FpExtend, Some((from, to))) => self.convert(bits, from, to),
            (Op::SignExtend, _) => self.sign_resize(bits, width),
            (Op::AnyExtend, _) => self.any_resize(bits, width),
            _ => self.zero_resize(bits, width),
        }))
    }

    /// Only the lane that is chosen passes its poison on.
    pub fn choose(&self, truth: Lane, yes: Lane, no: Lane) -> Lane {
        let poison = self.or(truth.poison, self.select(truth.bits, yes.poison, no.poison));
        Lane { bits: self.select(truth.bits, yes.bits, no.bits), poison }
    }

    /// The results of a generic node that has no chain. A carry in glue is an `i1`. `None` if it is
    /// not one of those here, or if its types do not fit it.
    pub fn node(
        &self,
        op: Op,
        flags: Flags,
        types: &[Vt],
        operands: &[Operand],
    ) -> Option<Results> {
        let ty = *types.first()?;
        let data: SmallVec<[&Datum; 4]> = operands.iter().filter_map(Operand::datum).collect();
        if let Some(result) = self.moved(op, flags, ty, &data) {
            return Some(smallvec![result]);
        }
        let (mut condition, mut named) = (None, None);
        for operand in operands {
            match *operand {
                Operand::Condition(it) => condition = Some(it),
                Operand::Type(it) => named = Some(it.element()),
                _ => {}
            }
        }
        let (count, width) = self.layout(ty)?;
        let first = *data.first()?;
        if data.iter().any(|it| it.ty.is_vector() && it.len() != count) || types.len() > 2 {
            return None;
        }
        if matches!(op, Op::Select | Op::Vselect) {
            let (is_vector, mut results) = (first.ty.is_vector(), SmallVec::<[Lane; 1]>::new());
            let [_, yes, no] = data[..] else { return None };
            if [yes.width(), no.width()] != [width; 2] {
                return None;
            }
            for index in 0..count {
                let lane = self.choose(
                    self.truth(first.lane(index), is_vector),
                    yes.lane(index),
                    no.lane(index),
                );
                results.push(self.with_float_flags(lane, ty.element(), flags));
            }
            return Some(smallvec![Datum::new(ty, results)]);
        }

        let mut results: [SmallVec<[Lane; 1]>; 2] = Default::default();
        for index in 0..count {
            let inputs: SmallVec<[Lane; 4]> = data.iter().map(|it| it.lane(index)).collect();
            let (ty, from) = (ty.element(), first.ty.element());
            let lanes =
                self.scalar(&Scalar { op, flags, ty, from, inputs: &inputs, condition, named })?;
            for (number, result_type) in types.iter().enumerate() {
                let (mut lane, width) = (lanes[number]?, self.layout(*result_type)?.1);
                if op == Op::Setcc || (number == 1 && op.reports_overflow()) {
                    lane.bits = self.boolean(lane.bits, width, first.ty);
                }
                results[number].push(Some(lane).filter(|lane| lane.bits.width() == width)?);
            }
        }
        Some(types.iter().zip(results).map(|(ty, lanes)| Datum::new(*ty, lanes)).collect())
    }

    /// A compare gives one bit here, and so does an overflow.
    fn scalar(&self, node: &Scalar<'_>) -> Option<[Option<Lane>; 2]> {
        let only = match (node.op, node.inputs) {
            (Op::Freeze, &[value]) => {
                let any = || self.chosen_bits(value.bits.width());
                let bits = if value.poison.is_zero() {
                    value.bits
                } else {
                    self.select(value.poison, any(), value.bits)
                };
                bits.into()
            }
            (Op::ArithFence, &[value]) => value,
            (Op::SelectCc, &[a, b, yes, no]) if yes.bits.width() == no.bits.width() => {
                let [truth, _] =
                    self.scalar(&Scalar { op: Op::Setcc, ty: Vt::I1, inputs: &[a, b], ..*node })?;
                self.with_float_flags(self.choose(truth?, yes, no), node.ty, node.flags)
            }
            (Op::BuildPair, &[low, high]) => Lane {
                bits: self.concat(low.bits, high.bits),
                poison: self.or(low.poison, high.poison),
            },
            (Op::ExtractElement, &[pair, half]) if pair.bits.width() == 2 * node.ty.bits() => {
                let half = self.as_constant(half.bits).filter(|half| *half < 2)? as u32;
                pair.with(self.extract(pair.bits, half * node.ty.bits(), node.ty.bits()))
            }
            _ if node.ty.is_float() || node.from.is_float() => self.float(node)?,
            _ if node.ty.is_int() && node.from.is_int() => return self.integer(node),
            _ => return None,
        };
        Some([Some(only), None])
    }

    fn any_poison(&self, lanes: &[Lane]) -> Wire {
        self.any(lanes.iter().map(|lane| lane.poison))
    }
}

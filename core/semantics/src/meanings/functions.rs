//! The functions that a meaning may call. Most work on plain numbers, and on values lane by lane,
//! taking a float as its bits.

use std::fmt;

use dagscope_trace::isd::{Op, Vt, mask};

use super::apply::{Interpreter, Item};
use crate::circuit::{Circuit, Doubt, Gate, Wire};
use crate::datum::{Datum, Lane, Operand};
use crate::float::Layout;
use crate::node::format_of;

type Body = fn(&mut Interpreter<'_>, &[Item]) -> Option<Item>;

pub(super) struct Function {
    pub name: &'static str,
    /// `None` for one or more arguments.
    pub arity: Option<usize>,
    pub body: Body,
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

const fn function(name: &'static str, arity: usize, body: Body) -> Function {
    Function { name, arity: Some(arity), body }
}

pub(super) static FUNCTIONS: &[Function] = &[
    function("add", 2, |it, a| it.arithmetic(a, i128::wrapping_add, Circuit::add)),
    function("sub", 2, |it, a| it.arithmetic(a, i128::wrapping_sub, Circuit::sub)),
    function("mul", 2, |it, a| it.arithmetic(a, i128::wrapping_mul, Circuit::mul)),
    function("and", 2, |it, a| it.arithmetic(a, |x, y| x & y, Circuit::and)),
    function("or", 2, |it, a| it.arithmetic(a, |x, y| x | y, Circuit::or)),
    function("xor", 2, |it, a| it.arithmetic(a, |x, y| x ^ y, Circuit::xor)),
    function("min", 2, |it, a| it.arithmetic(a, i128::min, |c, x, y| c.min(x, y, false))),
    function("max", 2, |it, a| it.arithmetic(a, i128::max, |c, x, y| c.max(x, y, false))),
    function("not", 1, |it, a| {
        it.arithmetic(&[a[0].clone(), Item::Number(-1)], |x, _| !x, Circuit::xor)
    }),
    function("neg", 1, |it, a| {
        it.arithmetic(&[Item::Number(0), a[0].clone()], i128::wrapping_sub, Circuit::sub)
    }),
    function("shl", 2, |it, a| it.shift(a, Gate::Shl, i128::unbounded_shl)),
    function("srl", 2, |it, a| {
        it.shift(a, Gate::Srl, |x, by| x.cast_unsigned().unbounded_shr(by).cast_signed())
    }),
    function("sra", 2, |it, a| it.shift(a, Gate::Sra, i128::unbounded_shr)),
    function("eq", 2, |it, a| it.relation(a, i128::eq, Circuit::equal)),
    function("ne", 2, |it, a| it.relation(a, i128::ne, |c, x, y| c.not(c.equal(x, y)))),
    function("lt", 2, |it, a| it.relation(a, i128::lt, |c, x, y| c.less(x, y, false))),
    function("le", 2, |it, a| it.relation(a, i128::le, |c, x, y| c.not(c.less(y, x, false)))),
    function("div", 2, |it, a| {
        Some(Item::Number(it.number(&a[0])?.checked_div(it.number(&a[1])?)?))
    }),
    function("rem", 2, |it, a| {
        Some(Item::Number(it.number(&a[0])?.checked_rem_euclid(it.number(&a[1])?)?))
    }),
    function("mask", 1, |it, a| Some(Item::Number(mask(it.small(&a[0])?).cast_signed()))),
    // Types
    function("bits", 1, |it, a| Some(Item::Number(it.semantics.layout(a[0].ty()?)?.1.into()))),
    function("lanes", 1, |it, a| Some(Item::Number(it.semantics.layout(a[0].ty()?)?.0 as i128))),
    function("element", 1, |_, a| Some(Item::Operand(Operand::Type(a[0].ty()?.element())))),
    function("integer", 1, |it, a| Some(Item::Operand(Operand::Type(Vt::Int(it.width(&a[0])?))))),
    function("fraction_bits", 1, |_, a| {
        Some(Item::Number(Layout::of(format_of(a[0].ty()?.element())?).fraction_bits.into()))
    }),
    function("is_vector", 1, |_, a| Some(a[0].ty()?.is_vector().into())),
    function("is_float", 1, |_, a| Some(a[0].ty()?.element().is_float().into())),
    function("is_integer", 1, |_, a| Some(a[0].ty()?.element().is_int().into())),
    function("is_data", 1, |_, a| Some(a[0].ty()?.is_data().into())),
    function("is_const", 1, |it, a| Some(it.number(&a[0]).is_some().into())),
    function("is_register", 1, |_, a| {
        Some(matches!(a[0], Item::Operand(Operand::Register(_))).into())
    }),
    function("is_flagged", 1, |_, a| {
        Some(matches!(a[0], Item::Operand(Operand::Flagged { .. })).into())
    }),
    // Bits and lanes
    function("zext", 2, |it, a| it.extended(a, Op::ZeroExtend)),
    function("sext", 2, |it, a| it.extended(a, Op::SignExtend)),
    function("anyext", 2, |it, a| it.extended(a, Op::AnyExtend)),
    function("field", 3, |it, a| it.field(&a[0], it.small(&a[1])?, it.width(&a[2])?)),
    Function { name: "join", arity: None, body: |it, a| it.join(a) },
    function("as", 2, |it, a| it.regrouped(a[0].datum()?, a[1].ty()?.element())),
    function("lane", 2, |it, a| it.lane(a[0].datum()?, &a[1])),
    // The target
    function("boolean", 2, |it, a| {
        let (truths, compared, width) =
            (it.typed(&a[0], Vt::I1)?, a[1].ty()?, it.result.element().bits());
        (truths.width() == 1 && width > 0).then(|| {
            truths.map(Vt::Int(width), |bit| it.semantics.boolean(bit, width, compared)).into()
        })
    }),
    function("truth", 1, |it, a| {
        let booleans = a[0].datum()?;
        let truths = booleans.iter().map(|lane| it.semantics.truth(*lane, booleans.ty.is_vector()));
        Some(Datum::new(booleans.ty.with_element(Vt::I1), truths).into())
    }),
    function("is_big_endian", 0, |it, _| Some(it.semantics.is_big_endian().into())),
    function("vscale", 0, |it, _| Some(Item::Number(it.semantics.vscale().into()))),
    function("has_immediate", 0, |it, _| Some(it.subject.has_immediate.into())),
    function("llvm_version", 0, |it, _| Some(Item::Number(it.subject.llvm_version?.into()))),
    // What is not certain
    function("guess", 1, |it, a| it.doubted(&a[0], &Item::Number(1), Doubt::Guess)),
    function("doubtful", 2, |it, a| it.doubted(&a[0], &a[1], Doubt::Guess)),
    function("unspecified", 2, |it, a| it.doubted(&a[0], &a[1], Doubt::Unspecified)),
    function("inexact", 1, |it, a| it.doubted(&a[0], &Item::Number(1), Doubt::Rounding)),
    // Memory
    function("memory_bits", 0, |it, _| {
        Some(Item::Number(it.subject.memory?.operands[0].bits?.into()))
    }),
    function("is_plain_access", 0, |it, _| {
        let access = it.subject.memory?;
        Some((access.indexing.is_none() && !access.manner.contains("ing")).into())
    }),
    function("has_unsigned_index", 0, |it, _| {
        Some(it.subject.memory?.manner.contains("unsigned").into())
    }),
    function("from_memory", 1, |it, a| {
        let mut loaded = it.load(a[0].datum()?, it.type_in_memory(it.result)?)?;
        if it.subject.memory?.operands[0].has_range {
            loaded = loaded.map(loaded.ty.element(), |bits| it.semantics.guess(bits));
        }
        let extension = if it.result.element().is_float() {
            Op::FpExtend
        } else {
            it.subject.memory?.extension.op()
        };
        let (semantics, narrow) = (it.semantics, loaded.width());
        let value = semantics.resized(&loaded, it.result.element(), extension)?;
        // A target may rely on how its own instructions extend, where the node does not say.
        let vague = |bits: Wire| {
            semantics.concat(
                semantics.extract(bits, 0, narrow),
                semantics.guess(semantics.extract(bits, narrow, value.width() - narrow)),
            )
        };
        Some(
            if extension == Op::AnyExtend && value.width() > narrow {
                value.map(value.ty.element(), vague)
            } else {
                value
            }
            .into(),
        )
    }),
    function("to_memory", 1, |it, a| {
        let value = a[0].datum()?;
        it.semantics
            .resized(value, it.type_in_memory(value.ty)?.element(), Op::FpExtend)
            .map(Item::from)
    }),
];

impl Interpreter<'_> {
    fn small(&self, item: &Item) -> Option<u32> {
        self.number(item)?.try_into().ok()
    }

    fn width(&self, item: &Item) -> Option<u32> {
        self.small(item).filter(|width| (1..=1 << 14).contains(width))
    }

    /// `combine` applied to each pair of lanes. A scalar serves for all.
    fn zipped(
        &self,
        x: &Datum,
        y: &Datum,
        element: Vt,
        combine: impl Fn(Wire, Wire) -> Wire,
    ) -> Option<Item> {
        let shape = if x.ty.is_vector() { x } else { y };
        if y.ty.is_vector() && y.len() != shape.len() {
            return None;
        }
        let lanes = (0..shape.len()).map(|index| {
            let (x, y) = (x.lane(index), y.lane(index));
            Lane { bits: combine(x.bits, y.bits), poison: self.semantics.or(x.poison, y.poison) }
        });
        Some(Datum::new(shape.ty.with_element(element), lanes).into())
    }

    /// Two arguments as values, and the element of the wider.
    fn pair(&self, arguments: &[Item], least_width: u32) -> Option<(Datum, Datum, Vt)> {
        let elements = arguments.iter().filter_map(|it| Some(it.datum()?.ty.element())).rev();
        let widest = elements.max_by_key(|ty| ty.bits()).filter(|ty| ty.is_data())?;
        let element = if widest.bits() < least_width { Vt::Int(least_width) } else { widest };
        let value = |item: &Item| match self.typed(item, element)? {
            value if value.width() == element.bits() => Some(value),
            value => self.semantics.resized(&value, element, Op::ZeroExtend),
        };
        Some((value(&arguments[0])?, value(&arguments[1])?, element))
    }

    fn arithmetic(
        &self,
        arguments: &[Item],
        on_numbers: fn(i128, i128) -> i128,
        on_wires: fn(&Circuit, Wire, Wire) -> Wire,
    ) -> Option<Item> {
        if let [Item::Number(x), Item::Number(y)] = arguments {
            return Some(Item::Number(on_numbers(*x, *y)));
        }
        let (x, y, element) = self.pair(arguments, 0)?;
        self.zipped(&x, &y, element, |x, y| on_wires(self.semantics, x, y))
    }

    /// A value is unsigned, and is widened to hold a positive number that it is compared with.
    fn relation(
        &self,
        arguments: &[Item],
        on_numbers: fn(&i128, &i128) -> bool,
        on_wires: fn(&Circuit, Wire, Wire) -> Wire,
    ) -> Option<Item> {
        if let [Item::Number(x), Item::Number(y)] = arguments {
            return Some(on_numbers(x, y).into());
        }
        let length = |item: &Item| {
            if let Item::Number(number @ 1..) = item { number.ilog2() + 1 } else { 0 }
        };
        let (x, y, _) = self.pair(arguments, arguments.iter().map(length).max()?)?;
        self.zipped(&x, &y, Vt::I1, |x, y| on_wires(self.semantics, x, y))
    }

    fn shift(
        &self,
        arguments: &[Item],
        gate: Gate,
        on_numbers: fn(i128, u32) -> i128,
    ) -> Option<Item> {
        if let [Item::Number(x), Item::Number(amount)] = arguments {
            return Some(Item::Number(on_numbers(*x, (*amount).try_into().unwrap_or(u32::MAX))));
        }
        let amount = self.typed(&arguments[1], Vt::I64)?;
        let value = self.typed(&arguments[0], amount.ty)?;
        self.zipped(&value, &amount, value.ty.element(), |x, amount| {
            self.semantics.shift(gate, x, amount)
        })
    }

    fn extended(&self, arguments: &[Item], extension: Op) -> Option<Item> {
        let element = Vt::Int(self.width(&arguments[1])?);
        self.semantics
            .resized(&self.typed(&arguments[0], element)?, element, extension)
            .map(Item::from)
    }

    fn field(&self, item: &Item, low: u32, width: u32) -> Option<Item> {
        if let Item::Number(number) = item {
            return Some(Item::Number(number.unbounded_shr(low) & mask(width).cast_signed()));
        }
        let value = item.datum().filter(|value| low.saturating_add(width) <= value.width())?;
        Some(value.map(Vt::Int(width), |bits| self.semantics.extract(bits, low, width)).into())
    }

    /// The first argument has the lowest bits. A plain number is one bit.
    fn join(&self, arguments: &[Item]) -> Option<Item> {
        arguments[1..].iter().try_fold(arguments[0].clone(), |low, high| {
            let (low, high) = (self.typed(&low, Vt::I1)?, self.typed(high, Vt::I1)?);
            let element = Vt::Int(low.width() + high.width());
            self.semantics.layout(element)?;
            self.zipped(&low, &high, element, |low, high| self.semantics.concat(low, high))
        })
    }

    /// The bits of a register as other lanes: the first lane has the lowest, in either byte order.
    fn regrouped(&self, value: &Datum, element: Vt) -> Option<Item> {
        let (total, width) = (value.len() as u32 * value.width(), element.bits());
        let ty = match total.checked_div(width).filter(|count| count * width == total)? {
            _ if width == value.width() => value.ty.with_element(element),
            1 => element,
            count => element.vector(count),
        };
        Some(Datum::new(ty, self.semantics.regroup(value, width, false)).into())
    }

    /// Poison beyond the last. A vector of indices gives a vector.
    fn lane(&self, vector: &Datum, index: &Item) -> Option<Item> {
        let indices = self.typed(index, Vt::I64)?;
        let lanes = indices.iter().map(|index| self.semantics.lane_at(vector, *index));
        Some(Datum::new(indices.ty.with_element(vector.ty.element()), lanes).into())
    }

    fn doubted(&self, value: &Item, when: &Item, why: Doubt) -> Option<Item> {
        let value = self.typed(value, self.result)?;
        let when = self.typed(when, Vt::I1).filter(|when| when.width() == 1)?;
        self.zipped(&value, &when, value.ty.element(), |bits, when| {
            self.semantics.doubt(why, bits, when)
        })
    }

    /// That of a value of type `ty` which the node reads or writes.
    fn type_in_memory(&self, ty: Vt) -> Option<Vt> {
        let access = self.subject.memory?;
        let narrower =
            access.operands[0].bits.filter(|bits| ty.is_int() && (1..ty.bits()).contains(bits));
        Some(
            access
                .narrow_type
                .map(|narrow| ty.with_element(narrow.element()))
                .or(narrower.map(Vt::Int))
                .unwrap_or(ty),
        )
    }
}

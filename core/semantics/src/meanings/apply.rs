//! Applying a declaration to a node.

use std::sync::Arc;

use dagscope_trace::MemoryAccess;
use dagscope_trace::isd::{Flags, Op, Vt, mask, sign_extend};
use smallvec::SmallVec;

use super::Forms;
use super::expression::{Declaration, Expression, Opcode, OperandKind, Output};
use crate::datum::{Datum, Lane, Operand};
use crate::node::{Results, Semantics, format_of};

/// The most expressions that are computed for one node.
const FUEL: usize = 1 << 19;

/// The node that a meaning is applied to.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    /// Of its results, less the chain. A meaning may leave out a glue that carries nothing.
    pub types: &'a [Vt],
    /// Less the chain. What its glue carries comes last.
    pub operands: &'a [Operand],
    pub flags: Flags,
    pub memory: Option<&'a MemoryAccess>,
    /// Whether an operand is a `TargetConstant`.
    pub has_immediate: bool,
    pub llvm_version: Option<u32>,
}

/// What a node can do besides giving values.
pub trait Effects {
    fn load(&mut self, address: Lane, ty: Vt) -> Option<Datum>;
    /// Only the lanes that `mask` has set are written.
    fn store(&mut self, address: Lane, value: &Datum, mask: Option<&Datum>) -> Option<()>;
    fn branch(&mut self, condition: Lane, block: Lane);
}

/// The value of an expression. The first four take the type of what they meet.
#[derive(Clone, Debug)]
pub(super) enum Item {
    Number(i128),
    Float(f64),
    Undef,
    Poison,
    Operand(Operand),
}

impl From<Datum> for Item {
    fn from(datum: Datum) -> Self {
        Self::Operand(datum.into())
    }
}

impl From<bool> for Item {
    fn from(truth: bool) -> Self {
        Self::Number(truth.into())
    }
}

impl Item {
    pub fn datum(&self) -> Option<&Datum> {
        if let Self::Operand(operand) = self { operand.datum() } else { None }
    }

    /// The type that it has or is.
    pub fn ty(&self) -> Option<Vt> {
        if let Self::Operand(Operand::Type(ty)) = self {
            Some(*ty)
        } else {
            self.datum().map(|it| it.ty)
        }
    }
}

type Items = SmallVec<[Item; 4]>;

impl Forms<'_> {
    /// The node's results, by the first form that fits it.
    pub fn apply(
        self,
        semantics: &Semantics,
        subject: Subject<'_>,
        effects: &mut dyn Effects,
    ) -> Option<Results> {
        let mut interpreter =
            Interpreter { semantics, subject, effects, result: Vt::Chain, fuel: FUEL };
        let operands: Items = subject.operands.iter().cloned().map(Item::Operand).collect();
        interpreter.apply(self.0, subject.types, &operands)
    }
}

pub(super) struct Interpreter<'a> {
    pub semantics: &'a Semantics,
    pub subject: Subject<'a>,
    effects: &'a mut dyn Effects,
    /// The type of the result that is being computed.
    pub result: Vt,
    fuel: usize,
}

impl Interpreter<'_> {
    fn apply(
        &mut self,
        forms: &[Arc<Declaration>],
        types: &[Vt],
        operands: &[Item],
    ) -> Option<Results> {
        let outer =
            std::mem::replace(&mut self.result, types.first().copied().unwrap_or(Vt::Chain));
        let (form, mut frame) =
            forms.iter().find_map(|form| Some((form, self.frame(form, types, operands)?)))?;
        let mut results = Results::new();
        for output in &form.outputs {
            match output {
                Output::Value { value, .. } => {
                    self.result = types[results.len()];
                    let value = self.evaluate(value, &mut frame)?;
                    results.push(self.as_result(&value)?);
                }
                Output::Store { value, address, mask } => {
                    let value = self.data(value, &mut frame)?;
                    let address = self.data(address, &mut frame)?;
                    let mask = match mask {
                        Some(mask) => Some(self.truths(mask, &mut frame)?),
                        None => None,
                    };
                    self.store(&address, &value, mask.as_ref())?;
                }
                Output::Branch { condition, block } => {
                    let (condition, block) =
                        (self.truths(condition, &mut frame)?, self.data(block, &mut frame)?);
                    self.effects.branch(condition[0], block[0]);
                }
                Output::Require(condition) => {
                    let holds = self.truths(condition, &mut frame)?;
                    holds
                        .iter()
                        .for_each(|lane| self.semantics.rule_out(self.semantics.not(lane.bits)));
                }
            }
        }
        self.result = outer;
        Some(results)
    }

    /// The values of a form's operands, if it fits the node.
    fn frame(&mut self, form: &Declaration, types: &[Vt], operands: &[Item]) -> Option<Vec<Item>> {
        let kinds = form.operands.strip_suffix(&[OperandKind::Rest]).unwrap_or(&form.operands);
        if operands.len() < kinds.len()
            || (operands.len() > kinds.len() && kinds.len() == form.operands.len())
        {
            return None;
        }
        let mut frame: Vec<Item> = kinds
            .iter()
            .zip(operands)
            .map(|(kind, it)| self.operand(*kind, it))
            .collect::<Option<_>>()?;
        frame.resize(form.slots, Item::Undef);
        let mut left = types.iter();
        for output in &form.outputs {
            if let Output::Value { ty, .. } = output {
                let actual = *left.next()?;
                if let Some(ty) = ty
                    && self.evaluate(ty, &mut frame)?.ty()? != actual
                {
                    return None;
                }
            }
        }
        if left.any(|ty| *ty != Vt::Glue) {
            return None;
        }
        for (guard, must_hold) in &form.guards {
            let value = self.evaluate(guard, &mut frame)?;
            if (self.number(&value)? != 0) != *must_hold {
                return None;
            }
        }
        Some(frame)
    }

    fn operand(&self, kind: OperandKind, operand: &Item) -> Option<Item> {
        match (kind, operand) {
            (OperandKind::Number { bits, is_signed }, _) => {
                let width = operand.datum().map_or(bits, |it| it.width().min(bits));
                let number = self.number(operand)?.cast_unsigned();
                Some(Item::Number(if is_signed {
                    sign_extend(number, width)
                } else {
                    (number & mask(width)).cast_signed()
                }))
            }
            (OperandKind::Symbol, Item::Operand(Operand::Flagged { address, .. })) => {
                Some(address.clone().into())
            }
            (OperandKind::Typed(ty), _) if operand.ty() != Some(ty) => None,
            _ => Some(operand.clone()),
        }
    }

    /// A plain number, or a constant scalar as an unsigned one.
    pub fn number(&self, item: &Item) -> Option<i128> {
        match item {
            Item::Number(number) => Some(*number),
            _ => {
                let scalar =
                    item.datum().filter(|it| !it.ty.is_vector() && it[0].poison.is_zero())?;
                self.semantics.as_constant(scalar[0].bits).map(u128::cast_signed)
            }
        }
    }

    /// The item as a value; as a scalar of this type, if it has none yet.
    pub fn typed(&self, item: &Item, element: Vt) -> Option<Datum> {
        let (semantics, element) = (self.semantics, element.element());
        match item {
            Item::Operand(operand) => operand.datum().cloned(),
            Item::Number(number) => {
                semantics.make(element, |_, width| semantics.signed(*number, width))
            }
            Item::Float(number) => {
                let bits = crate::float::from_f64(*number, format_of(element)?);
                semantics.make(element, |_, width| semantics.constant(bits, width))
            }
            Item::Undef => semantics.undefined(element),
            Item::Poison => semantics.poison(element),
        }
    }

    /// A scalar fills every lane of the result, and a value of its size is bitcast.
    fn as_result(&self, item: &Item) -> Option<Datum> {
        let value = self.typed(item, self.result)?;
        let (count, width) = self.semantics.layout(self.result)?;
        match value.len() {
            _ if self.result == Vt::Glue => Some(value),
            lanes if value.width() == width && (lanes == count || !value.ty.is_vector()) => {
                self.semantics.make(self.result, |index, _| value.lane(index))
            }
            _ => self.semantics.bitcast(&value, self.result),
        }
    }

    fn data(&mut self, expression: &Expression, frame: &mut [Item]) -> Option<Datum> {
        self.evaluate(expression, frame)?.datum().cloned()
    }

    fn truths(&mut self, expression: &Expression, frame: &mut [Item]) -> Option<Datum> {
        let item = self.evaluate(expression, frame)?;
        self.typed(&item, Vt::I1).filter(|truths| truths.width() == 1)
    }

    fn all(&mut self, expressions: &[Expression], frame: &mut [Item]) -> Option<Items> {
        expressions.iter().map(|expression| self.evaluate(expression, frame)).collect()
    }

    fn count(&mut self, expression: &Expression, frame: &mut [Item]) -> Option<u32> {
        let count = self.evaluate(expression, frame)?;
        u32::try_from(self.number(&count)?).ok().filter(|count| *count > 0)
    }

    fn evaluate(&mut self, expression: &Expression, frame: &mut [Item]) -> Option<Item> {
        self.fuel = self.fuel.checked_sub(1)?;
        Some(match expression {
            Expression::Number(number) => Item::Number(*number),
            Expression::Float(number) => Item::Float(*number),
            Expression::Undef => Item::Undef,
            Expression::Poison => Item::Poison,
            Expression::Condition(condition) => Item::Operand(Operand::Condition(*condition)),
            Expression::Type(ty) => Item::Operand(Operand::Type(*ty)),
            Expression::Result => Item::Operand(Operand::Type(self.result)),
            Expression::Slot(slot) => frame[*slot].clone(),
            Expression::Named(slot, value) => {
                frame[*slot] = self.evaluate(value, frame)?;
                frame[*slot].clone()
            }
            Expression::Let(slot, parts) => {
                frame[*slot] = self.evaluate(&parts[0], frame)?;
                self.evaluate(&parts[1], frame)?
            }
            Expression::Each { index, count, lane } => {
                let shape = match count {
                    Some(count) => Vt::I1.vector(self.count(count, frame)?),
                    None => self.result.with_element(Vt::I1),
                };
                let lanes = (0..self.semantics.layout(shape)?.0).map(|number| {
                    frame[*index] = Item::Number(number as i128);
                    self.evaluate(lane, frame)
                });
                let lanes: Vec<Item> = lanes.collect::<Option<_>>()?;
                self.vector(shape, &lanes)?.into()
            }
            Expression::Fold { op, index, count_and_term } => {
                let mut total: Option<Item> = None;
                for number in 0..self.count(&count_and_term[0], frame)? {
                    frame[*index] = Item::Number(number.into());
                    let term = self.evaluate(&count_and_term[1], frame)?;
                    total = Some(match total {
                        Some(total) => self.generic(*op, None, &[total, term])?.into(),
                        None => term,
                    });
                }
                total?
            }
            Expression::Pick(parts) => {
                let number = self.evaluate(&parts[0], frame)?;
                self.evaluate(parts[1..].get(usize::try_from(self.number(&number)?).ok()?)?, frame)?
            }
            Expression::Node { opcode, ty, operands } => {
                let ty = match ty {
                    Some(ty) => Some(self.evaluate(ty, frame)?.ty()?),
                    None => None,
                };
                self.node(opcode, ty, operands, frame)?
            }
            Expression::Call(function, arguments) => {
                let arguments = self.all(arguments, frame)?;
                (function.body)(self, &arguments)?
            }
            Expression::Helper(helper, arguments) => {
                let mut inner: SmallVec<[Item; 8]> =
                    self.all(arguments, frame)?.into_iter().collect();
                inner.resize(helper.slots, Item::Undef);
                self.evaluate(&helper.body, &mut inner)?
            }
        })
    }

    /// Its element is that of the first lane that has a type, or else that of the result.
    fn vector(&self, shape: Vt, lanes: &[Item]) -> Option<Datum> {
        let element = lanes.iter().find_map(Item::ty).unwrap_or(self.result).element();
        let lane = |item: &Item| {
            self.typed(item, element)
                .filter(|it| it.len() == 1 && it.width() == element.bits())
                .map(|it| it[0])
        };
        Some(Datum::new(
            shape.with_element(element),
            lanes.iter().map(lane).collect::<Option<Vec<Lane>>>()?,
        ))
    }

    fn node(
        &mut self,
        opcode: &Opcode,
        ty: Option<Vt>,
        operands: &[Expression],
        frame: &mut [Item],
    ) -> Option<Item> {
        let mut items = self.all(operands.get(..1).unwrap_or_default(), frame)?;
        // The arm that is not taken may be one that has no value for this node.
        if let (Opcode::Generic(Op::Select), Some(truth)) =
            (opcode, items.first().and_then(|it| self.number(it)))
        {
            return self.evaluate(&operands[if truth == 0 { 2 } else { 1 }], frame);
        }
        items.extend(self.all(operands.get(1..).unwrap_or_default(), frame)?);
        let value = match opcode {
            Opcode::Generic(Op::Load) => self.load(items[0].datum()?, ty.unwrap_or(self.result))?,
            Opcode::Generic(op) => self.generic(*op, ty, &items)?,
            Opcode::Declared(forms) => {
                let first = items.iter().find_map(Item::ty).unwrap_or(self.result);
                let ty =
                    ty.map_or(first, |ty| if ty.is_vector() { ty } else { first.with_element(ty) });
                self.apply(forms, &[ty], &items)?.pop()?
            }
        };
        Some(value.into())
    }

    /// Works out the node's type: its element from `stated`, the operands or the result, and its
    /// lanes from the operands.
    fn generic(&self, op: Op, stated: Option<Vt>, items: &[Item]) -> Option<Datum> {
        use Op::*;
        let types = || items.iter().filter_map(|item| Some(item.datum()?.ty));
        let choosers = usize::from(matches!(op, Select | Vselect));
        let own = items.iter().skip(choosers).find_map(|item| Some(item.datum()?.ty));
        let lanewise = |element: Vt| {
            types().find(|ty| ty.is_vector()).unwrap_or(Vt::I1).with_element(element.element())
        };
        let ty = match op {
            Bitcast | BuildVector | ConcatVectors | ExtractSubvector | ScalarToVector
            | SplatVector | Vscale => stated.unwrap_or(self.result),
            _ if op.extension_in_register().is_some() => stated.unwrap_or(self.result),
            _ if op.reads_a_vector() => stated.or(own)?.element(),
            Setcc => lanewise(Vt::I1),
            FpToSint | FpToUint | FpToSintSat | FpToUintSat | SintToFp | UintToFp | Scmp | Ucmp => {
                lanewise(stated.unwrap_or(self.result))
            }
            _ if op.is_conversion() => lanewise(stated.unwrap_or(self.result)),
            _ => lanewise(stated.or(own).unwrap_or(self.result)),
        };
        let operand = |(position, item): (usize, &Item)| {
            let is_index = matches!(
                op,
                ExtractSubvector | InsertSubvector | ExtractVectorElt | InsertVectorElt
            ) && position + 1 == items.len();
            match item {
                Item::Operand(operand) => Some(operand.clone()),
                _ if is_index => self.typed(item, Vt::I64).map(Operand::Data),
                _ => self.typed(item, if op == Setcc { own? } else { ty }).map(Operand::Data),
            }
        };
        let operands: SmallVec<[Operand; 4]> =
            items.iter().enumerate().map(operand).collect::<Option<_>>()?;
        self.semantics.node(op, self.subject.flags, &[ty], &operands)?.pop()
    }

    /// With a vector of addresses, each lane has its own.
    pub fn load(&mut self, address: &Datum, ty: Vt) -> Option<Datum> {
        if !address.ty.is_vector() {
            return self.effects.load(address[0], ty);
        }
        let lanes = address.iter().map(|lane| Some(self.effects.load(*lane, ty.element())?[0]));
        Some(Datum::new(
            address.ty.with_element(ty.element()),
            lanes.collect::<Option<Vec<Lane>>>()?,
        ))
    }

    fn store(&mut self, address: &Datum, value: &Datum, mask: Option<&Datum>) -> Option<()> {
        let fits = |other: &Datum| !other.ty.is_vector() || other.len() == value.len();
        if !fits(address) || !mask.is_none_or(fits) {
            return None;
        } else if !address.ty.is_vector() {
            return self.effects.store(address[0], value, mask);
        }
        (0..value.len()).try_for_each(|index| {
            let mask = mask.map(|mask| Datum::integer(mask.lane(index)));
            self.effects.store(
                address[index],
                &Datum::scalar(value.ty.element(), value[index]),
                mask.as_ref(),
            )
        })
    }
}

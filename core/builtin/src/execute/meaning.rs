//! Works out what an instruction is declared to compute.

use dagscope_semantics::eval::{self, NoValue, Operand};
use dagscope_trace::isd::{Op, Vt, sign_extend};
use smallvec::SmallVec;

use super::Outcome;
use super::memory::Memory;
use crate::dag::Extension;
use crate::rules::{Body, Expression, Item, Keyword, NodeExpression, Role, TypeName};

/// What undefined bits read as. It is not zero, so that code that relies on them goes wrong.
pub(super) const GARBAGE: u128 = u128::MAX / 0xff * 0xa5;

pub(super) struct Evaluator<'a> {
    pub operands: &'a [Item],
    pub memory: &'a Memory,
    pub pointer: Vt,
}

impl Evaluator<'_> {
    /// The low bits of an expression, as many as `ty` has.
    pub fn bits(&self, expression: &Expression, ty: Vt) -> Outcome<u128> {
        Ok(self.item(expression, Some(ty))?.bits & ty.mask())
    }

    /// `hint` is the type for a node that has none of its own.
    pub fn item(&self, expression: &Expression, hint: Option<Vt>) -> Outcome<Item> {
        Ok(match expression {
            Expression::Slot(slot) => self.operands[*slot],
            Expression::Node(node) => self.node(node, hint)?,
            Expression::Call(function, arguments) => {
                let items = arguments.iter().map(|argument| self.item(argument, None));
                let items = items.collect::<Outcome<SmallVec<[Item; 3]>>>()?;
                let Body::Pure(body) = function.body else { return Err(function.name.to_owned()) };
                body(&items)
            }
            Expression::Float(number) => {
                let ty = hint.filter(|ty| ty.is_float()).unwrap_or(Vt::F64);
                Item::wrapped(eval::from_f64(*number, ty), Some(ty))
            }
            _ => expression.fixed().unwrap_or(Item::wrapped(GARBAGE, None)),
        })
    }

    fn node(&self, node: &NodeExpression, hint: Option<Vt>) -> Outcome<Item> {
        let named = node.ty.and_then(|name| match name {
            TypeName::Fixed(ty) => Some(ty),
            TypeName::Like(slot) => self.operands[slot].ty,
        });
        if node.operation.op == Op::Load {
            return self.load(node, named.or(hint).unwrap_or(self.pointer));
        }
        let mut items: SmallVec<[Item; 3]> = SmallVec::new();
        let (mut same, mut peer) = (named, None);
        for (role, operand) in &node.operands {
            let item =
                self.item(operand, if *role == Role::Same { same.or(hint) } else { peer })?;
            match role {
                Role::Same => same = same.or(item.ty),
                Role::Peer => peer = peer.or(item.ty),
                _ => {}
            }
            items.push(item);
        }
        let ty = same.or(hint).unwrap_or(Vt::I128);
        let typed = |((role, _), item): (&(Role, Expression), Item)| {
            let own = match (item.keyword, role) {
                (Some(Keyword::Condition(condition)), _) => return Operand::Condition(condition),
                (Some(Keyword::Type(named)), _) => return Operand::Type(named),
                (_, Role::Same) => ty,
                (_, Role::Peer) => peer.unwrap_or(Vt::I128),
                _ => item.ty.unwrap_or(Vt::I128),
            };
            Operand::Bits(item.bits & own.mask(), own)
        };
        let operands: SmallVec<[Operand; 3]> = node.operands.iter().zip(items).map(typed).collect();
        let bits = match eval::compute(node.operation.op, ty, &operands) {
            Ok([bits, _]) => bits,
            Err(NoValue::Poison) => GARBAGE,
            Err(NoValue::Undefined) => return Err(DIVISION.to_owned()),
            Err(NoValue::NotComputable) => {
                return Err(format!(
                    "its `{}` has operands of the wrong types",
                    node.operation.op.name()
                ));
            }
        };
        Ok(Item::wrapped(bits, Some(ty)))
    }

    fn load(&self, node: &NodeExpression, ty: Vt) -> Outcome<Item> {
        let address = self.bits(&node.operands[0].1, self.pointer)? as u64;
        let stored = node.operation.memory.unwrap_or(ty);
        let bits = self.memory.load(address, stored)?;
        let bits = match node.operation.extension {
            Some(_) if stored.is_float() => eval::from_f64(eval::to_f64(bits, stored), ty),
            Some(Extension::Sign) => sign_extend(bits, stored.bits()) as u128,
            Some(Extension::Any) => bits | GARBAGE & !stored.mask(),
            _ => bits,
        };
        Ok(Item::wrapped(bits, Some(ty)))
    }
}

pub(super) const DIVISION: &str = "it divides by zero, or its quotient overflows";

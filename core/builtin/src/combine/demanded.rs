//! Folds that follow from which bits are known and which are used, as in LLVM's
//! `SimplifyDemandedBits`.

use dagscope_trace::isd::{Op, Vt, mask};
use dagscope_trace::{NodeId, Value};

use super::miss::{Folded, Miss, first_of, refuse, require};
use super::{ANY, Fold};
use crate::context::{Context, Rewrite};
use crate::dag::{Extension, Known, MAX_DEPTH};
use crate::target::Action;

pub(super) const FOLDS: &[Fold] = &[
    ("known-bits", ANY, |cx, id| Demand::whole(cx, id)?.to_constant(cx)),
    ("redundant-*", ANY, |cx, id| Demand::whole(cx, id)?.bypass(cx)),
    ("demanded-bits", ANY, |cx, id| Demand::whole(cx, id)?.pass_on(cx)),
    ("demanded-bits", &[Op::Store], simplify_stored),
    ("redundant-shifts", &[Op::Sra], drop_shifts),
    ("shifts-to-sign_extend_inreg", &[Op::Sra], shifts_to_extension),
];

/// The bits of a scalar integer that are used. Its rewrites have one value, which is simpler and
/// agrees in those bits.
#[derive(Clone, Copy)]
struct Demand {
    value: Value,
    ty: Vt,
    bits: u128,
    /// How many operands below the visited node it is.
    depth: u32,
}

impl Demand {
    /// Every bit of the node that is visited.
    fn whole(cx: &Context<'_>, id: NodeId) -> Folded<Self> {
        match cx.dag[id].types[..] {
            [ty] if ty.is_int() => {
                Ok(Self { value: Value::new(id, 0), ty, bits: ty.mask(), depth: 0 })
            }
            [ty] if ty.element().is_int() => refuse!(cx, "only for scalars"),
            _ => Err(Miss::Unrelated),
        }
    }

    fn noun(self) -> &'static str {
        if self.bits == self.ty.mask() { "bit" } else { "bit that is used" }
    }

    /// Tries all the folds on an operand of which only some bits are used.
    fn simplify(self, cx: &mut Context<'_>) -> Folded {
        let Self { value, bits, depth, .. } = self;
        if !self.ty.is_int() || cx.dag[value].is_leaf() {
            return Err(Miss::Unrelated);
        }
        require!(cx, depth < MAX_DEPTH, "the search ends {MAX_DEPTH} operands deep");
        if let Ok(rewrite) = self.to_constant(cx).or_else(|_| self.bypass(cx)) {
            return Ok(rewrite);
        }
        // Its other users may need the other bits, and a second copy would be no gain.
        cx.require_one_use(value)?;
        match self.weaken(cx).or_else(|_| self.pass_on(cx)) {
            Ok(rewrite) => Ok(rewrite),
            Err(_) => refuse!(cx, "nothing simpler gives the bits {bits:#x} of {}", cx.name(value)),
        }
    }

    fn to_constant(self, cx: &mut Context<'_>) -> Folded {
        let known = cx.dag.known_bits_at(self.value, self.depth);
        let unknown = self.bits & !(known.zero | known.one);
        require!(cx, unknown == 0, "its bits {unknown:#x} are not known");
        let name = cx.dag.op_name(cx.dag[self.value].op);
        let reason = format!("Every {} of the {name} is known.", self.noun());
        Ok(Rewrite::new("known-bits", reason, &[cx.dag.constant(known.one, self.ty)]))
    }

    /// Gives an operand that already has the demanded bits of the result.
    fn bypass(self, cx: &mut Context<'_>) -> Folded {
        let node = &cx.dag[self.value];
        let kept = match (node.op, &node.operands[..]) {
            (Op::SignExtendInreg, &[a, from]) => {
                let from = cx.dag.as_type(from).ok_or(Miss::Unrelated)?;
                require!(
                    cx,
                    self.bits <= from.mask() || cx.dag.sign_bits(a) > self.ty.bits() - from.bits(),
                    "{} is not known to be extended from an {from} already",
                    cx.name(a)
                );
                a
            }
            (Op::And | Op::Or | Op::Xor | Op::Add | Op::Sub, &[a, b]) => {
                let known = |operand| cx.dag.known_bits_at(operand, self.depth + 1);
                let (known_a, known_b) = (known(a), known(b));
                let changed = |own: Known, other: Known| match node.op {
                    Op::And => self.bits & !(own.zero | other.one),
                    Op::Or => self.bits & !(own.one | other.zero),
                    Op::Xor => self.bits & !other.zero,
                    _ => up_to_highest(self.bits) & !other.zero,
                };
                match changed(known_a, known_b) {
                    0 => a,
                    _ if node.op != Op::Sub && changed(known_b, known_a) == 0 => b,
                    _ => {
                        refuse!(cx, "as far as is known, it may change the bits of either operand")
                    }
                }
            }
            _ => return Err(Miss::Unrelated),
        };
        let name = node.op.name();
        let reason = format!("The {name} changes no {}.", self.noun());
        Ok(Rewrite::new(&format!("redundant-{name}"), reason, &[kept]))
    }

    /// Gives a cheaper operation that differs only in bits that nothing uses.
    fn weaken(self, cx: &mut Context<'_>) -> Folded {
        let (node, ty) = (&cx.dag[self.value], self.ty);
        let (cheaper, kept) = match node.op {
            Op::ZeroExtend | Op::SignExtend => (Op::AnyExtend, cx.dag.ty(node.operands[0]).mask()),
            Op::Sra => (Op::Srl, ty.mask() >> cx.require_constant_shift(self.value)?),
            _ => return Err(Miss::Unrelated),
        };
        require!(cx, self.bits <= kept, "the upper bits of {} are used", cx.name(self.value));
        cx.require_emittable(cheaper, ty)?;
        let (name, operands) = (node.op.name(), node.operands.clone());
        let reason = format!(
            "Nothing uses the upper bits that the {name} fills in, so {} will do.",
            cheaper.name()
        );
        Ok(Rewrite::new(&format!("weaken-{name}"), reason, &[cx.dag.get(cheaper, ty, &operands)]))
    }

    /// Gives the same operation on a simpler operand.
    fn pass_on(self, cx: &mut Context<'_>) -> Folded {
        first_of((0..cx.dag[self.value].operands.len().min(3)).map(|index| {
            let mut rewrite = self.of_operand(cx, index)?.simplify(cx)?;
            // The node's flags spoke of bits that may now differ, so they are not kept.
            let mut operands = cx.dag[self.value].operands.clone();
            operands[index] = rewrite.values[0];
            rewrite.values[0] = cx.dag.get(cx.dag[self.value].op, self.ty, &operands);
            Ok(rewrite)
        }))
    }

    /// The bits of one operand on which the demanded bits of the result depend.
    fn of_operand(self, cx: &Context<'_>, index: usize) -> Folded<Self> {
        use Op::*;
        let (node, demanded) = (&cx.dag[self.value], self.bits);
        let (value, depth) = (node.operands[index], self.depth + 1);
        let ty = cx.dag.ty(value);
        let other = || cx.dag.known_bits_at(node.operands[1 - index], depth);
        let with_sign = |from: Vt| {
            demanded & from.mask() | if demanded > from.mask() { from.sign_bit() } else { 0 }
        };
        let bits = match (node.op, index) {
            _ if cx.dag[value].is_leaf() => return Err(Miss::Unrelated),
            (And, _) => demanded & !other().zero,
            (Or, _) => demanded & !other().one,
            (Xor | Truncate | AnyExtend | ZeroExtend, _) | (Select, 1 | 2) => demanded,
            (Add | Sub | Mul, _) => up_to_highest(demanded),
            (Shl, 0) => {
                let amount = cx.dag.constant_shift(self.value);
                amount.map_or(up_to_highest(demanded), |by| demanded >> by)
            }
            (Srl, 0) => demanded << cx.require_constant_shift(self.value)?,
            (Sra, 0) => demanded << cx.require_constant_shift(self.value)? | ty.sign_bit(),
            (SignExtend, _) => with_sign(ty),
            (SignExtendInreg, 0) => {
                with_sign(cx.dag.as_type(node.operands[1]).ok_or(Miss::Unrelated)?)
            }
            _ => return Err(Miss::Unrelated),
        } & ty.mask();
        // With every bit demanded there is nothing to learn that the operand's own visit does not.
        require!(cx, bits != ty.mask(), "every bit of {} is used", cx.name(value));
        Ok(Self { value, ty, bits, depth })
    }
}

/// All bits up to the highest demanded one, as a carry only moves up.
fn up_to_highest(demanded: u128) -> u128 {
    mask(128 - demanded.leading_zeros())
}

fn simplify_stored(cx: &mut Context<'_>, id: NodeId) -> Folded {
    let [_, value] = cx.operands(id);
    let (ty, size) = (cx.dag.ty(value), cx.dag[id].memory().ok_or(Miss::Unrelated)?.ty);
    require!(cx, size.is_int() && size != ty, "every bit of {} is stored", cx.name(value));
    let mut rewrite = Demand { value, ty, bits: size.mask(), depth: 1 }.simplify(cx)?;
    rewrite.values = cx.with_operand(id, 1, rewrite.values[0]);
    Ok(rewrite)
}

/// The value that a node shifts up and back with its sign, and by how much.
fn shifted_up_and_back(cx: &Context<'_>, id: NodeId) -> Folded<(Value, u32)> {
    let [raised] = cx.operands(id);
    let [x] = cx.require_node(raised, Op::Shl)?;
    let up = cx.require_constant_shift(raised)?;
    let down = cx.require_constant_shift(Value::new(id, 0))?;
    require!(cx, up == down, "{} shifts up by {up}, not {down}", cx.name(raised));
    Ok((x, up))
}

fn drop_shifts(cx: &mut Context<'_>, id: NodeId) -> Folded {
    let (x, by) = shifted_up_and_back(cx, id)?;
    let is_extended = cx.dag.sign_bits(x) > by;
    require!(
        cx,
        is_extended,
        "the top {} bits of {} are not known to be alike",
        by + 1,
        cx.name(x)
    );
    Ok(Rewrite::new("redundant-shifts", "The bits shifted out were all copies of the sign.", &[x]))
}

fn shifts_to_extension(cx: &mut Context<'_>, id: NodeId) -> Folded {
    let (x, by) = shifted_up_and_back(cx, id)?;
    let from = Vt::Int(cx.dag.ty(x).bits() - by);
    let is_legal = cx.target.action(Op::SignExtendInreg, from).action == Action::Legal;
    require!(cx, is_legal, "sign_extend_inreg is not legal for {from}");
    let reason = format!("Shifting up and back by {by} extends the sign of an {from}.");
    let extended = cx.dag.extend_in_register(x, from, Extension::Sign);
    Ok(Rewrite::new("shifts-to-sign_extend_inreg", reason, &[extended]))
}

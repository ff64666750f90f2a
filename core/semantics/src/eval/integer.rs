//! Integer operations, at any width up to 128 bits.

use dagscope_trace::isd::{Op, Vt, mask, sign_extend};

use super::NoValue;

/// `from` is the type of the first operand.
pub(super) fn compute(op: Op, ty: Vt, from: Vt, bits: [u128; 3]) -> Result<[u128; 2], NoValue> {
    use Op::*;
    let [a, b, c] = bits;
    let width = from.bits();
    if !ty.is_int() || !from.is_int() {
        return Err(NoValue::NotComputable);
    }
    let (all, sign) = (from.mask(), from.sign_bit());
    let (signed_a, signed_b) = (sign_extend(a, width), sign_extend(b, width));
    let sum = |carry: u128| a.wrapping_add(b).wrapping_add(carry) & all;
    let difference = |borrow: u128| a.wrapping_sub(b).wrapping_sub(borrow) & all;
    let sum_overflows = (sum(0) ^ a) & (sum(0) ^ b) & sign != 0;
    let difference_overflows = (a ^ b) & (a ^ difference(0)) & sign != 0;
    let limit = if signed_a < 0 { sign } else { sign - 1 };
    let carry = c & 1;
    let low = a.wrapping_mul(b) & all;
    let unsigned_high = || high_product(a, b, width);
    let signed_high = || {
        let correction = |negative: bool, other: u128| if negative { other } else { 0 };
        let high = unsigned_high().wrapping_sub(correction(signed_a < 0, b));
        high.wrapping_sub(correction(signed_b < 0, a)) & all
    };
    let leading_zeros = (a.leading_zeros() + width).saturating_sub(128);

    let with_flag = |value: u128, flag: bool| Ok([value, flag.into()]);
    let first = match op {
        Addc | Uaddo | Adde => {
            return with_flag(sum(carry), sum(carry) < a || (carry == 1 && sum(carry) == a));
        }
        Subc | Usubo | Sube => {
            return with_flag(difference(carry), a < b || (carry == 1 && a == b));
        }
        Saddo => return with_flag(sum(0), sum_overflows),
        Ssubo => return with_flag(difference(0), difference_overflows),
        Umulo => return with_flag(low, unsigned_high() != 0),
        Smulo => return with_flag(low, signed_high() != if low & sign == 0 { 0 } else { all }),
        UmulLohi => return Ok([low, unsigned_high()]),
        SmulLohi => return Ok([low, signed_high()]),
        Add => sum(0),
        Sub => difference(0),
        Mul => low,
        Mulhu => unsigned_high(),
        Mulhs => signed_high(),
        Udiv | Urem | Sdiv | Srem if b == 0 => return Err(NoValue::Undefined),
        Sdiv | Srem if a == sign && b == all => return Err(NoValue::Undefined),
        Udiv => a / b,
        Urem => a % b,
        Sdiv => (signed_a / signed_b) as u128,
        Srem => (signed_a % signed_b) as u128,
        Uaddsat => a.saturating_add(b).min(all),
        Usubsat => a.saturating_sub(b),
        Saddsat if sum_overflows => limit,
        Saddsat => sum(0),
        Ssubsat if difference_overflows => limit,
        Ssubsat => difference(0),
        Smin => signed_a.min(signed_b) as u128,
        Smax => signed_a.max(signed_b) as u128,
        Umin => a.min(b),
        Umax => a.max(b),
        Scmp => signed_a.cmp(&signed_b) as i128 as u128,
        Ucmp => a.cmp(&b) as i128 as u128,
        Abs => signed_a.unsigned_abs(),
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        Shl | Srl | Sra if b >= width.into() => return Err(NoValue::Poison),
        Shl => a << b,
        Srl => a >> b,
        Sra => (signed_a >> b) as u128,
        Rotl => funnel(a, a, b, width, true),
        Rotr => funnel(a, a, b, width, false),
        Fshl => funnel(a, b, c, width, true),
        Fshr => funnel(a, b, c, width, false),
        Bswap => a.swap_bytes() >> (128 - width),
        Bitreverse => a.reverse_bits() >> (128 - width),
        Ctpop => a.count_ones().into(),
        CtlzZeroUndef | CttzZeroUndef if a == 0 => return Err(NoValue::Poison),
        Ctlz | CtlzZeroUndef => leading_zeros.into(),
        Cttz | CttzZeroUndef => a.trailing_zeros().min(width).into(),
        SignExtend => signed_a as u128,
        ZeroExtend | AnyExtend | Truncate => a,
        BuildPair => a | b.unbounded_shl(width),
        ExtractElement => a.unbounded_shr((b as u32).saturating_mul(ty.bits())),
        _ => return Err(NoValue::NotComputable),
    };
    Ok([first & ty.mask(), 0])
}

/// The upper `width` bits of the unsigned product.
fn high_product(a: u128, b: u128, width: u32) -> u128 {
    let (low, high) = a.carrying_mul(b, 0);
    (low.unbounded_shr(width) | high << (128 - width)) & mask(width)
}

fn funnel(high: u128, low: u128, amount: u128, width: u32, left: bool) -> u128 {
    let amount = (amount % u128::from(width)) as u32;
    let up = if left { amount } else { width - amount };
    high.unbounded_shl(up) | low.unbounded_shr(width - up)
}

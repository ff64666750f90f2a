//! Values of any type as parts of legal types, which is how they cross calls and blocks.
//!
//! LLVM does this in `getCopyToParts` and `getCopyFromParts`. Parts are listed from the least
//! significant up, and a vector lane by lane, whatever the byte order.

use dagscope_trace::Value;
use dagscope_trace::isd::{Op, Vt};
use smallvec::smallvec;

use crate::dag::{Dag, Extension, Operands};
use crate::target::Target;

/// The type of the registers that hold a `ty`, and how many it takes.
pub(crate) fn breakdown(target: &Target, ty: Vt) -> (Vt, u32) {
    if target.is_legal_type(ty) {
        return (ty, 1);
    }
    if ty.is_vector() {
        let (part, count) = breakdown(target, ty.element());
        return (part, count * ty.lanes());
    }
    let part = target.integer_holding(ty.bits()).unwrap_or_else(|| target.widest_integer());
    (part, ty.bits().div_ceil(part.bits()))
}

/// The parts of `value`. `extension` fills what is left over in the last.
pub(crate) fn split(
    dag: &mut Dag,
    target: &Target,
    value: Value,
    extension: Extension,
) -> Operands {
    let ty = dag.ty(value);
    let (part, count) = breakdown(target, ty);
    if part == ty {
        return smallvec![value];
    }
    if ty.is_vector() {
        let lanes = (0..ty.lanes()).flat_map(|lane| {
            let element = dag.extract_lane(value, lane);
            split(dag, target, element, Extension::Any)
        });
        return lanes.collect();
    }
    let integer = dag.get(Op::Bitcast, ty.as_integer(), &[value]);
    let mut bits = part.bits() * count.next_power_of_two();
    let mut parts: Operands = smallvec![dag.resize(integer, Vt::Int(bits), extension)];
    while bits > part.bits() {
        bits /= 2;
        let halves = parts.iter().flat_map(|whole| {
            let [high, low] = [1, 0].map(|half| dag.extract_half(*whole, half));
            [low, high]
        });
        parts = halves.collect();
    }
    parts.truncate(count as usize);
    parts
}

/// The value of type `ty` that was split into `parts` with `extension`.
pub(crate) fn join(dag: &mut Dag, parts: &[Value], ty: Vt, extension: Extension) -> Value {
    let part = dag.ty(parts[0]);
    if part == ty {
        return parts[0];
    }
    if ty.is_vector() {
        let lanes = parts.chunks(parts.len() / ty.lanes() as usize);
        let lanes: Operands =
            lanes.map(|lane| join(dag, lane, ty.element(), Extension::Any)).collect();
        return dag.get(Op::BuildVector, ty, &lanes);
    }
    let mut level = Operands::from_slice(parts);
    while level.len() > 1 {
        let half = dag.ty(level[0]);
        let pairs = level.chunks(2).map(|pair| {
            let high = pair.get(1).copied().unwrap_or_else(|| dag.undef(half));
            dag.get(Op::BuildPair, Vt::Int(2 * half.bits()), &[pair[0], high])
        });
        level = pairs.collect();
    }
    let mut whole = level[0];
    if parts.len() == 1 && ty.is_int() && extension != Extension::Any {
        let assertion = if extension == Extension::Sign { Op::AssertSext } else { Op::AssertZext };
        let narrow = dag.value_type(ty);
        whole = dag.binary(assertion, whole, narrow);
    }
    let integer = dag.get(Op::Truncate, ty.as_integer(), &[whole]);
    dag.get(Op::Bitcast, ty, &[integer])
}

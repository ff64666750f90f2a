//! Loads and stores that the target cannot do in one go: of an odd size, misaligned, or with an
//! extension or truncation that it lacks.

use dagscope_trace::isd::{Op, Vt};
use dagscope_trace::{NodeId, Value};

use crate::context::{Context, Rewrite, make};
use crate::dag::{Access, Dag, Extension, Memory, Operands};

impl Access {
    /// The node's results if the access is to `memory` instead, from or to a register of type
    /// `ty`, and `convert` changes the value before a store or after a load.
    fn redo(
        &self,
        cx: &mut Context<'_>,
        ty: Vt,
        memory: Memory,
        convert: impl FnOnce(&mut Dag, Value) -> Value,
    ) -> Operands {
        if let Some(value) = self.stored {
            let value = convert(cx.dag, value);
            return [cx.dag.store(self.chain, value, self.pointer, memory)][..].into();
        }
        let (value, chain) = cx.dag.load(ty, self.chain, self.pointer, memory);
        [convert(cx.dag, value), chain][..].into()
    }

    /// The node's results if the low `low_bits` of an integer and the rest are accessed apart.
    fn split(&self, cx: &mut Context<'_>, low_bits: u32) -> Operands {
        let (low, high) = (Vt::Int(low_bits), Vt::Int(self.memory.ty.bits() - low_bits));
        let [low_at, high_at] = part_offsets(cx, low, high);
        let [low_pointer, high_pointer] =
            [low_at, high_at].map(|at| cx.dag.offset_pointer(self.pointer, at));
        let (low, high) = (self.memory.part(low, low_at), self.memory.part(high, high_at));
        if let Some(value) = self.stored {
            let upper = make!(cx, (Srl value low_bits));
            let stores = [
                cx.dag.store(self.chain, value, low_pointer, low),
                cx.dag.store(self.chain, upper, high_pointer, high),
            ];
            return [cx.dag.token_factor(&stores)][..].into();
        }
        let (low, low_chain) =
            cx.dag.load(self.ty, self.chain, low_pointer, low.extended(Extension::Zero));
        let (high, high_chain) = cx.dag.load(self.ty, self.chain, high_pointer, high);
        [make!(cx, (Or (Shl high low_bits) low)), cx.dag.token_factor(&[low_chain, high_chain])][..]
            .into()
    }
}

/// Where the low and the high part of an integer lie in memory.
pub(super) fn part_offsets(cx: &Context<'_>, low: Vt, high: Vt) -> [u32; 2] {
    if cx.target.layout.big_endian { [high.bytes(), 0] } else { [0, low.bytes()] }
}

/// `None` if the size in memory is a power of two of bytes.
pub(super) fn split_odd_access(cx: &mut Context<'_>, id: NodeId) -> Option<Rewrite> {
    let size = cx.dag[id].memory().map(|memory| memory.ty).filter(|ty| is_odd(*ty))?;
    let access = cx.dag.access(id)?;
    if size.bits().is_multiple_of(8) {
        let low_bits = 1 << size.bits().ilog2();
        let reason = format!(
            "No access has the size of an {size}, so take {low_bits} bits and then the rest."
        );
        return Some(Rewrite::new("split-odd-access", reason, &access.split(cx, low_bits)));
    }
    let bytes = Vt::Int(8 * size.bytes());
    // A predicate register is narrower than the byte that holds it.
    let holder =
        if access.ty >= bytes { access.ty } else { cx.target.integer_holding(bytes.bits())? };
    let extension = access.memory.extension;
    let loaded = if extension == Extension::Zero { extension } else { Extension::Any };
    let memory = Memory { ty: bytes, extension: loaded, ..access.memory.clone() };
    let values = access.redo(cx, holder, memory, |dag, value| {
        if access.stored.is_some() {
            let value = dag.resize(value, holder, Extension::Zero);
            return dag.extend_in_register(value, size, Extension::Zero);
        }
        let value = dag.extend_in_register(value, size, extension);
        dag.resize(value, access.ty, Extension::Any)
    });
    let reason = format!(
        "Memory holds whole bytes, so an {size} is kept there as an {bytes}, with zeros above it."
    );
    Some(Rewrite::new("round-to-bytes", reason, &values))
}

/// Whether no machine accesses an integer of this size.
pub(crate) fn is_odd(ty: Vt) -> bool {
    ty.is_int() && (ty.bits() < 8 || !ty.bits().is_power_of_two())
}

pub(super) fn split_misaligned(cx: &mut Context<'_>, id: NodeId) -> Option<Rewrite> {
    let access = cx.dag.access(id)?;
    let (size, align) = (access.memory.ty, access.memory.align);
    let why = format!("The target cannot access an {size} that is aligned to only {align}.");
    let integer = size.as_integer();
    let (values, how) = if size.is_int() {
        (access.split(cx, size.bits() / 2), "Access its halves")
    } else if size != access.ty {
        return separate_conversion(cx, id, &why);
    } else if cx.target.is_legal_type(integer) {
        let to = if access.stored.is_some() { integer } else { size };
        let memory = Memory { ty: integer, ..access.memory.clone() };
        (
            access.redo(cx, integer, memory, |dag, value| dag.get(Op::Bitcast, to, &[value])),
            "Access its bits as an integer",
        )
    } else {
        (copy_through_stack(cx, &access), "Copy it word by word through an aligned stack slot")
    };
    Some(Rewrite::new("split-misaligned", format!("{why} {how}."), &values))
}

fn copy_through_stack(cx: &mut Context<'_>, access: &Access) -> Operands {
    let word = cx.target.pointer;
    let slot = stack_slot(cx, access.ty);
    let place = (access.pointer, access.memory.clone());
    let (chain, from, to) = match access.stored {
        Some(value) => (cx.dag.store(access.chain, value, slot.0, slot.1.clone()), &slot, &place),
        None => (access.chain, &place, &slot),
    };
    let mut copies = Vec::new();
    for offset in (0..access.ty.bytes()).step_by(word.bytes() as usize) {
        let [source, sink] = [from.0, to.0].map(|pointer| cx.dag.offset_pointer(pointer, offset));
        let (value, chain) = cx.dag.load(word, chain, source, from.1.part(word, offset));
        copies.push(cx.dag.store(chain, value, sink, to.1.part(word, offset)));
    }
    let copied = cx.dag.token_factor(&copies);
    if access.stored.is_some() {
        return [copied][..].into();
    }
    let (value, _) = cx.dag.load(access.ty, copied, slot.0, slot.1);
    [value, copied][..].into()
}

/// Does the extension of a load, or the truncation of a store, as an operation of its own.
pub(super) fn separate_conversion(cx: &mut Context<'_>, id: NodeId, why: &str) -> Option<Rewrite> {
    let access = cx.dag.access(id)?;
    let (ty, size, extension) = (access.ty, access.memory.ty, access.memory.extension);
    let memory = access.memory.clone();
    if access.stored.is_some() {
        let (op, via) = if size.is_float() {
            (Op::FpRound, size)
        } else {
            (Op::Truncate, cx.target.integer_holding(size.bits()).filter(|via| *via < ty)?)
        };
        let values = access.redo(cx, via, memory, |dag, value| dag.get(op, via, &[value]));
        return Some(Rewrite::new(
            "expand-truncating-store",
            format!("{why} Narrow the value first, then store it."),
            &values,
        ));
    }
    let values = if cx.may_use(size) {
        let op = if size.is_float() { Op::FpExtend } else { extension.op() };
        access.redo(cx, size, memory, |dag, value| dag.get(op, ty, &[value]))
    } else {
        let kinds = [Extension::Any, Extension::Zero, Extension::Sign];
        let other = kinds.into_iter().find(|kind| cx.has_load(*kind, ty, size))?;
        access.redo(cx, ty, memory.extended(other), |dag, value| {
            dag.extend_in_register(value, size, extension)
        })
    };
    Some(Rewrite::new(
        "expand-extending-load",
        format!("{why} Load in a way that it can, then extend."),
        &values,
    ))
}

/// The address of a new stack slot for a `ty`, and an access to all of it.
pub(super) fn stack_slot(cx: &mut Context<'_>, ty: Vt) -> (Value, Memory) {
    let index = cx.function.stack_temporary(ty.bytes().into(), ty.bytes().into());
    (cx.dag.frame_index(index), Memory::new(ty, ty.bytes(), format!("%stack.{index}")))
}

/// Stores `value` on the stack and loads a `ty` from `offset` bytes into it.
pub(super) fn reload(cx: &mut Context<'_>, value: Value, ty: Vt, offset: u32) -> Value {
    let (slot, memory) = stack_slot(cx, cx.dag.ty(value));
    let part = memory.part(ty, offset);
    let stored = cx.dag.store(Dag::ENTRY, value, slot, memory);
    let pointer = cx.dag.offset_pointer(slot, offset);
    cx.dag.load(ty, stored, pointer, part).0
}

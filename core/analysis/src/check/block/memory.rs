//! Loads and stores, byte by byte.

use std::ops::Range;

use dagscope_semantics::circuit::{Doubt, Source, Wire, key};
use dagscope_semantics::meanings::Effects;
use dagscope_semantics::{Datum, Lane, Operand, Results};
use dagscope_trace::isd::{Flags, Op, Vt};
use dagscope_trace::{MemoryAccess, MemoryOperand, PoolEntry};
use smallvec::SmallVec;

use super::addresses::{BaseId, Object, bytes_from, split};
use super::events::{Action, Barrier, Past, bytes_of};
use super::{Block, Parts};

/// Where a byte of memory has its value from.
#[derive(Clone, Copy, PartialEq)]
enum Byte {
    Initial,
    Undefined,
    /// It is this byte of a value.
    Of(Lane, i64),
}

impl Block<'_, '_> {
    pub(super) fn load_node(&mut self, parts: &Parts<'_>) -> Option<Results> {
        let (access, ty) = (parts.node.memory()?, *parts.types.first()?);
        let (address, moved) =
            self.addresses_of(access, parts.operands.first()?, parts.operands.get(1)?)?;
        let mut value = self.load(address, access.narrow_type.unwrap_or(ty))?;
        if access.operands[0].has_range {
            value = value.map(value.ty.element(), |bits| self.semantics.guess(bits));
        }
        let extension =
            if value.ty.element().is_float() { Op::FpExtend } else { access.extension.op() };
        let value = if value.ty == ty {
            value
        } else if extension == Op::AnyExtend && ty.is_int() && self.target.may_fill_loads_with_zeros
        {
            let above = self
                .semantics
                .guess(self.semantics.constant(0, ty.bits().checked_sub(value.ty.bits())?));
            value.map(ty, |bits| self.semantics.concat(bits, above))
        } else {
            self.semantics.resized(&value, ty.element(), extension)?
        };
        Some(std::iter::once(value).chain(moved).collect())
    }

    pub(super) fn store_node(&mut self, parts: &Parts<'_>) -> Option<Results> {
        let (access, value) = (parts.node.memory()?, parts.operands.first()?.datum()?);
        let (address, moved) =
            self.addresses_of(access, parts.operands.get(1)?, parts.operands.get(2)?)?;
        match access.narrow_type {
            Some(narrow) if narrow.lanes() != value.ty.lanes() => return None,
            Some(narrow) => self.store(
                address,
                &self.semantics.resized(value, narrow.element(), Op::FpExtend)?,
                None,
            )?,
            None => self.store(address, value, None)?,
        }
        Some(moved.into_iter().collect())
    }

    /// The address that is accessed, and the one that an indexed access gives back.
    fn addresses_of(
        &self,
        access: &MemoryAccess,
        base: &Operand,
        offset: &Operand,
    ) -> Option<(Lane, Option<Datum>)> {
        let base = base.datum().filter(|base| base.ty.is_int())?;
        let Some(indexing) = access.indexing else {
            self.demand_alignment(base[0].bits, &access.operands[0]);
            return Some((base[0], None));
        };
        let offset = self.semantics.resized(offset.datum()?, base.ty, Op::SignExtend)?;
        let op = if indexing.downwards { Op::Sub } else { Op::Add };
        let mut moved = self
            .semantics
            .node(op, Flags::NONE, &[base.ty], &[base.clone().into(), offset.into()])?
            .pop()?;
        if indexing.downwards {
            // Targets disagree on the sign of the offset here.
            moved = moved.map(base.ty, |bits| self.semantics.guess(bits));
        }
        Some((if indexing.before_access { moved[0] } else { base[0] }, Some(moved)))
    }

    /// Only a counterexample needs it.
    fn demand_alignment(&self, address: Wire, operand: &MemoryOperand) {
        let alignment = operand
            .alignment
            .or(operand.bits.map(|bits| (bits / 8).into()))
            .filter(|it| it.is_power_of_two());
        if let Some(low @ 1..) = alignment
            .filter(|_| self.window.is_uncut())
            .map(|it| it.ilog2().min(6).min(address.width()))
        {
            self.semantics.trap(self.semantics.is_set(self.semantics.extract(address, 0, low)));
        }
    }

    /// The lanes in which a type lies in memory, and the bytes of each.
    fn layout_in_memory(&self, ty: Vt) -> Option<(usize, i64)> {
        let (count, width) = self.semantics.layout(ty).filter(|_| ty.is_data())?;
        Some(match width.is_multiple_of(8) {
            true => (count, (width / 8).into()),
            false => (1, (count as u32 * width).div_ceil(8).into()),
        })
    }

    fn place(&mut self, address: Lane, length: i64) -> (BaseId, i64) {
        self.semantics.trap(address.poison);
        let space = self.access.map_or(0, |access| access.operands[0].address_space);
        self.shared.addresses.place(self.semantics, address.bits, space, length)
    }

    /// The values of `count` runs of `size` bytes from `start` on, after these events.
    pub fn read(
        &mut self,
        past: &Past,
        base: BaseId,
        start: i64,
        count: usize,
        size: i64,
    ) -> SmallVec<[Lane; 2]> {
        let bytes = self.bytes_at(past, base, start..start + count as i64 * size);
        let memory = self.memory_after(past, base);
        let doubt = match self.window.is_uncut() {
            true => self.shared.addresses.doubt_of(self.semantics, base),
            false => Wire::FALSE,
        };
        let runs = bytes.chunks(size as usize).zip((start..).step_by(size as usize));
        let lanes = runs.map(|(bytes, start)| self.joined(bytes, base, memory, start));
        let lanes: SmallVec<[Lane; 2]> = lanes.collect();
        lanes
            .into_iter()
            .map(|lane| lane.with(self.semantics.doubt(Doubt::Guess, lane.bits, doubt)))
            .collect()
    }

    fn bytes_at(&mut self, past: &Past, base: BaseId, range: Range<i64>) -> SmallVec<[Byte; 8]> {
        let mut bytes: SmallVec<[Byte; 8]> = range.clone().map(|_| Byte::Initial).collect();
        let (object, is_private) = {
            let entry = &self.shared.addresses.bases[base];
            (
                entry.object.filter(|_| entry.is_on_stack()).map(|(wire, _)| wire),
                entry.is_temporary(),
            )
        };
        let events: SmallVec<[usize; 8]> =
            if is_private { past.ordered.iter().collect() } else { past.recent().collect() };
        let semantics = self.semantics;
        let is_in_the_object = |operand: &Operand| {
            let scalar = operand.datum().filter(|datum| datum.ty.is_int()).zip(object);
            scalar
                .is_some_and(|(datum, object)| split(semantics, datum[0].bits).0.contains(&object))
        };
        self.work += events.len();
        for index in events {
            match &self.events[index].action {
                Action::Forget(address) if Some(*address) == object => bytes.fill(Byte::Undefined),
                // No barrier reaches a temporary, unless it is given the address.
                Action::Barrier { operands, .. }
                    if is_private && operands.iter().any(is_in_the_object) =>
                {
                    bytes.fill(Byte::Initial)
                }
                Action::Write { base: written, pieces } if *written == base => {
                    for piece @ (offset, lane) in pieces {
                        for at in bytes_of(piece).start.max(range.start)
                            ..bytes_of(piece).end.min(range.end)
                        {
                            bytes[(at - range.start) as usize] = Byte::Of(*lane, at - offset);
                        }
                    }
                }
                Action::Write { base: written, pieces }
                    if object.is_some()
                        && self.shared.addresses.bases[*written].object.map(|it| it.0)
                            == object =>
                {
                    let (written, pieces) = (*written, pieces.clone());
                    self.overlay(&mut bytes, (past, base, range.start), written, &pieces);
                }
                _ => {}
            }
        }
        bytes
    }

    /// Writes to the same stack object as `base` has, at a distance that is known only when the block runs.
    fn overlay(
        &mut self,
        bytes: &mut [Byte],
        (past, base, start): (&Past, BaseId, i64),
        written: BaseId,
        pieces: &[(i64, Lane)],
    ) {
        let (semantics, memory) = (self.semantics, self.memory_after(past, base));
        let [read_from, written_to] =
            [base, written].map(|it| self.shared.addresses.bases[it].wire);
        let distance =
            semantics.sub(read_from, semantics.zero_resize(written_to, read_from.width()));
        for (at, byte) in (start..).zip(bytes) {
            let mut value = self.joined(&[*byte], base, memory, at);
            for piece @ (offset, lane) in pieces {
                for source in bytes_of(piece) {
                    let is_it =
                        semantics.equal(distance, Wire::literal(source - at, distance.width()));
                    let new = lane.with(bytes_from(
                        semantics,
                        lane.bits,
                        source - offset..source - offset + 1,
                    ));
                    value = semantics.choose(is_it.into(), new, value);
                }
            }
            *byte = Byte::Of(value, 0);
        }
    }

    /// Names the memory that the last barriers have left, and says whether it can hold anything.
    pub(super) fn memory_after(&self, past: &Past, base: BaseId) -> (u64, Source) {
        let (memory, is_free) = self.last_barriers(past);
        let base = &self.shared.addresses.bases[base];
        match base.is_on_stack() {
            true if base.is_temporary() => (0, Source::Unknown),
            // A call can reach only the objects whose addresses have escaped.
            true if memory != 0 || base.is_indexed() => (memory, Source::Unknown),
            _ => (memory, if is_free { Source::Input } else { Source::Unknown }),
        }
    }

    /// A name for them, which is 0 for none, and whether all are calls.
    pub(super) fn last_barriers(&self, past: &Past) -> (u64, bool) {
        past.recent().map(|index| &self.events[index]).fold(
            (0, true),
            |(name, are_calls), event| match event.action {
                Action::Barrier { kind, .. } => {
                    (name ^ key(event.node), are_calls && kind == Barrier::Call)
                }
                _ => (name, are_calls),
            },
        )
    }

    /// One value of bytes that follow one another in memory from `start` on.
    fn joined(
        &mut self,
        bytes: &[Byte],
        base: BaseId,
        memory: (u64, Source),
        mut start: i64,
    ) -> Lane {
        let semantics = self.semantics;
        let continues = |a: &Byte, b: &Byte| match (a, b) {
            (Byte::Of(one, index), Byte::Of(other, next)) => one == other && index + 1 == *next,
            _ => a == b,
        };
        let (mut parts, mut poison) = (SmallVec::<[Wire; 4]>::new(), Wire::FALSE);
        for run in bytes.chunk_by(continues) {
            let length = run.len() as i64;
            match run[0] {
                Byte::Initial => parts.extend(self.shared.addresses.initial(
                    semantics,
                    base,
                    memory,
                    start..start + length,
                )),
                // A lifetime may be that of only a part of the object.
                Byte::Undefined => {
                    parts.push(semantics.guess(semantics.undefined_bits(8 * length as u32)))
                }
                Byte::Of(lane, first) => {
                    parts.push(bytes_from(semantics, lane.bits, first..first + length));
                    poison = semantics.or(poison, lane.poison);
                }
            }
            start += length;
        }
        if parts.len() > 1 && semantics.is_big_endian() {
            parts.reverse();
        }
        Lane { bits: semantics.join(&parts), poison }
    }

    /// Runs of bytes from an entry of the constant pool at `symbol`.
    fn read_pool(
        &mut self,
        entry: &PoolEntry,
        offset: Wire,
        count: usize,
        size: i64,
    ) -> SmallVec<[Lane; 2]> {
        let (semantics, width) = (self.semantics, entry.element.bits());
        let element = |bits: &Option<u128>| {
            bits.map_or_else(|| semantics.undefined_bits(width), |it| semantics.constant(it, width))
        };
        let elements: Vec<Lane> = entry.elements.iter().map(|bits| element(bits).into()).collect();
        let each = i64::from(width / 8);
        let byte = |at: i64| {
            let lane =
                usize::try_from(at.div_euclid(each)).ok().and_then(|index| elements.get(index));
            lane.map_or(Byte::Of(semantics.guess(Wire::zero(8)).into(), 0), |lane| {
                Byte::Of(*lane, at % each)
            })
        };
        let mut run_at = |start: i64| {
            self.joined(
                &(start..start + size).map(byte).collect::<Vec<Byte>>(),
                0,
                (0, Source::Unknown),
                0,
            )
        };
        let lane = |index: i64| match offset.as_literal() {
            Some(start) => run_at(start + index * size),
            None => (0..each * elements.len() as i64).step_by(each.min(size) as usize).fold(
                run_at(-size),
                |other, start| {
                    let is_it = semantics.equal(offset, Wire::literal(start, offset.width()));
                    semantics.choose(is_it.into(), run_at(start + index * size), other)
                },
            ),
        };
        (0..count as i64).map(lane).collect()
    }

    /// An access through a null pointer is undefined, so LLVM takes it to overlap no other.
    fn doubt_if_null(&self, lanes: &mut [Lane]) {
        if self.access.is_some_and(|access| access.operands[0].text.contains("ptr null")) {
            lanes.iter_mut().for_each(|lane| lane.bits = self.semantics.guess(lane.bits));
        }
    }

    /// Adds an access, or widens the node's last one.
    fn note_access(&mut self, action: Action) {
        let last = self.events.last_mut().filter(|last| last.node == self.at);
        match (last.map(|last| &mut last.action), action) {
            (Some(Action::Read { base, bytes }), Action::Read { base: same, bytes: more })
                if *base == same && bytes.end == more.start =>
            {
                bytes.end = more.end;
            }
            (Some(Action::Write { base, pieces }), Action::Write { base: same, pieces: more })
                if *base == same =>
            {
                pieces.extend(more)
            }
            (_, action) => self.add_event(action),
        }
    }
}

impl Effects for Block<'_, '_> {
    fn load(&mut self, address: Lane, ty: Vt) -> Option<Datum> {
        let (semantics, (count, size)) = (self.semantics, self.layout_in_memory(ty)?);
        let (base, start) = self.place(address, count as i64 * size);
        let is_invariant = self.access.is_some_and(|access| access.operands[0].is_invariant);
        let entry = &self.shared.addresses.bases[base];
        let lanes = match entry.object {
            Some((symbol, Object::Pool(pool))) => {
                let is_flagged = semantics.low_zeros(symbol) == 0;
                let is_indexed = entry.is_indexed() && !is_flagged;
                let offset = if is_indexed {
                    semantics.sub(address.bits, symbol)
                } else {
                    Wire::literal(start, 64)
                };
                let lanes = self.read_pool(pool, offset, count, size).into_iter();
                lanes
                    .map(
                        |lane| {
                            if is_flagged { lane.with(semantics.guess(lane.bits)) } else { lane }
                        },
                    )
                    .collect()
            }
            _ if is_invariant && !entry.is_on_stack() => {
                // A fold may have read a constant global's initializer, which the DAG does not show.
                let is_initialized = matches!(entry.object, Some((_, Object::Global)));
                let mut lanes = self.read(&Past::default(), base, start, count, size);
                for lane in lanes.iter_mut().filter(|_| is_initialized) {
                    lane.bits = semantics.guess(lane.bits);
                }
                lanes
            }
            _ => {
                let past = self.past.clone();
                self.note_access(Action::Read { base, bytes: start..start + count as i64 * size });
                let mut lanes = self.read(&past, base, start, count, size);
                self.doubt_if_null(&mut lanes);
                lanes
            }
        };
        let (lane_count, width) = semantics.layout(ty)?;
        if width.is_multiple_of(8) {
            return Some(Datum::new(ty, lanes));
        }
        // LLVM stores a narrow integer with zeros above it, and relies on that.
        let (whole, used) = (lanes[0], lane_count as u32 * width);
        semantics.rule_out(semantics.not(semantics.fits(whole.bits, used, false)));
        semantics.bitcast(&Datum::integer(whole.with(semantics.extract(whole.bits, 0, used))), ty)
    }

    fn store(&mut self, address: Lane, value: &Datum, mask: Option<&Datum>) -> Option<()> {
        let (semantics, (count, size)) = (self.semantics, self.layout_in_memory(value.ty)?);
        let mut lanes = value.to_vec();
        if !value.width().is_multiple_of(8) {
            let used = value.len() as u32 * value.width();
            let whole = semantics.bitcast(value, Vt::Int(used)).filter(|_| mask.is_none())?[0];
            let padding = match 8 * size as u32 - used {
                0 => None,
                unused if value.ty.is_vector() => Some(semantics.undefined_bits(unused)),
                unused => Some(semantics.guess(Wire::zero(unused))),
            };
            lanes =
                vec![whole.with(
                    padding.map_or(whole.bits, |padding| semantics.concat(whole.bits, padding)),
                )];
        }
        self.doubt_if_null(&mut lanes);
        let (base, start) = self.place(address, count as i64 * size);
        let mut pieces: Vec<(i64, Lane)> = (start..).step_by(size as usize).zip(lanes).collect();
        if let Some(mask) = mask {
            let kept = self.read(&self.past.clone(), base, start, count, size);
            let written = pieces
                .into_iter()
                .enumerate()
                .filter(|(index, _)| !mask.lane(*index).bits.is_zero());
            pieces = written
                .map(|(index, (offset, lane))| {
                    (offset, semantics.choose(mask.lane(index), lane, kept[index]))
                })
                .collect();
        }
        self.note_access(Action::Write { base, pieces });
        Some(())
    }

    fn branch(&mut self, condition: Lane, block: Lane) {
        self.semantics.trap(condition.poison);
        self.add_event(Action::Branch { condition, block: block.bits });
    }
}

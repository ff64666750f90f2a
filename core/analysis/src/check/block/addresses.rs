//! Addresses as a base and an offset, and what memory holds before the block writes it. Both sides
//! of a change share these.
//!
//! Two bases are taken never to meet. Alias analysis may have told the compiler so, and a DAG does
//! not show what it said. Inputs on which they do meet are no counterexample.

use std::collections::BTreeMap;
use std::ops::Range;

use dagscope_semantics::Semantics;
use dagscope_semantics::circuit::{Doubt, Gate, Source, Wire, key};
use dagscope_semantics::program::{Open, evaluate};
use dagscope_trace::PoolEntry;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

/// A larger offset counts as a term of the base, so that sums of offsets cannot overflow.
const MAX_OFFSET: i64 = 1 << 48;

pub type BaseId = usize;

/// What a symbol stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Object<'a> {
    /// A temporary is one that the change itself has made.
    Stack {
        is_temporary: bool,
    },
    Global,
    Pool(&'a PoolEntry),
    /// It may overlap others, or be only a part of an address.
    Vague,
}

#[derive(Debug)]
pub struct Base<'a> {
    terms: SmallVec<[Wire; 2]>,
    pub space: u32,
    /// The sum of the terms.
    pub wire: Wire,
    /// The symbol among the terms.
    pub object: Option<(Wire, Object<'a>)>,
    /// Whether a term was only a guess.
    is_guessed: bool,
    touched: Range<i64>,
    /// The variables for its bytes, by the memory that they are in and by their offset.
    cells: BTreeMap<(u64, i64), Wire>,
}

impl Base<'_> {
    /// Whether it is a symbol and something that varies.
    pub fn is_indexed(&self) -> bool {
        self.object.is_some() && self.terms.len() > 1
    }

    pub fn is_on_stack(&self) -> bool {
        matches!(self.object, Some((_, Object::Stack { .. })))
    }

    pub fn is_temporary(&self) -> bool {
        matches!(self.object, Some((_, Object::Stack { is_temporary: true })))
    }
}

/// The parts of an address that are no constants.
type Summands = SmallVec<[Wire; 2]>;

#[derive(Debug, Default)]
pub struct Addresses<'a> {
    pub objects: FxHashMap<Wire, Object<'a>>,
    pub bases: Vec<Base<'a>>,
    numbers: FxHashMap<(Summands, u32), (BaseId, i64)>,
    /// How many bases there were before the new side, if its new ones may be those in another form.
    pub old_bases: Option<usize>,
    samples: Vec<[i64; 2]>,
    /// The addresses that have been taken to be equal.
    pub equations: Vec<[Wire; 2]>,
}

impl<'a> Addresses<'a> {
    /// Where `length` bytes at this address lie.
    pub fn place(
        &mut self,
        semantics: &Semantics,
        address: Wire,
        space: u32,
        length: i64,
    ) -> (BaseId, i64) {
        let (terms, offset, is_guessed) = split(semantics, address);
        let (base, shift) = match self.numbers.get(&(terms.clone(), space)) {
            Some(known) => *known,
            None => {
                let known = self.add_base(semantics, &terms, space, address.width());
                self.numbers.insert((terms, space), known);
                known
            }
        };
        let (entry, offset) = (&mut self.bases[base], offset + shift);
        entry.is_guessed |= is_guessed;
        entry.touched = match entry.touched.is_empty() {
            true => offset..offset + length,
            false => entry.touched.start.min(offset)..entry.touched.end.max(offset + length),
        };
        (base, offset)
    }

    fn add_base(
        &mut self,
        semantics: &Semantics,
        terms: &[Wire],
        space: u32,
        width: u32,
    ) -> (BaseId, i64) {
        let wire = terms.iter().fold(Wire::zero(width), |sum, term| semantics.add(sum, *term));
        let object = terms.iter().find_map(|term| Some((*term, *self.objects.get(term)?)));
        if let Some(known) = self
            .in_another_form(semantics, wire, space)
            .filter(|_| object.is_none() || terms.len() > 1)
        {
            self.equations.push([
                semantics.add(self.bases[known.0].wire, Wire::literal(known.1, width)),
                wire,
            ]);
            return known;
        }
        let (terms, cells) = (terms.into(), BTreeMap::new());
        self.bases.push(Base {
            terms,
            space,
            wire,
            object,
            is_guessed: false,
            touched: 0..0,
            cells,
        });
        (self.bases.len() - 1, 0)
    }

    /// A base of the old side that stays at one distance from this one on two samples.
    fn in_another_form(
        &mut self,
        semantics: &Semantics,
        wire: Wire,
        space: u32,
    ) -> Option<(BaseId, i64)> {
        let count =
            self.old_bases.filter(|count| (1..=512).contains(count) && wire.width() <= 64)?;
        let sample = |wire: Wire| {
            [0_u8, 1].map(|round| {
                // Small, so that they are what assertions and flags promise.
                let value =
                    evaluate(semantics, &[wire], Open::LEAST, |it| (key((it, round)) % 120).into());
                value[0].bits.iter_u64_digits().next().unwrap_or(0).cast_signed()
            })
        };
        self.samples
            .extend(self.bases[self.samples.len()..count].iter().map(|base| sample(base.wire)));
        let own = sample(wire);
        let distances = self
            .samples
            .iter()
            .map(|other| [0, 1].map(|round| own[round].wrapping_sub(other[round])));
        let is_alike = |base: &Base<'_>| base.space == space && base.wire.width() == wire.width();
        let fixed = distances.enumerate().filter(|(base, [a, b])| {
            a == b && a.unsigned_abs() < 1 << 16 && is_alike(&self.bases[*base])
        });
        fixed
            .map(|(base, [distance, _])| (base, distance))
            .min_by_key(|(_, distance)| distance.abs())
    }

    /// The variables for some bytes of one memory, in order of their addresses.
    pub fn initial(
        &mut self,
        semantics: &Semantics,
        base: BaseId,
        (memory, source): (u64, Source),
        bytes: Range<i64>,
    ) -> SmallVec<[Wire; 2]> {
        let (cells, mut parts, mut at) = (&mut self.bases[base].cells, smallvec![], bytes.start);
        while at < bytes.end {
            let end_of = |start: i64, cell: Wire| start + i64::from(cell.width() / 8);
            let found = cells
                .range((memory, i64::MIN)..=(memory, at))
                .next_back()
                .map(|((_, start), cell)| (*start, *cell));
            let (start, cell) =
                found.filter(|(start, cell)| end_of(*start, *cell) > at).unwrap_or_else(|| {
                    let end = cells
                        .range((memory, at)..(memory, bytes.end))
                        .next()
                        .map_or(bytes.end, |((_, next), _)| *next);
                    let cell =
                        semantics.variable(key((base, memory, at)), source, 8 * (end - at) as u32);
                    cells.insert((memory, at), cell);
                    (at, cell)
                });
            let end = end_of(start, cell).min(bytes.end);
            parts.push(bytes_from(semantics, cell, at - start..end - start));
            at = end;
        }
        parts
    }

    /// A wire that is never set, but is in doubt if the place of this base is.
    pub fn doubt_of(&self, semantics: &Semantics, base: BaseId) -> Wire {
        let base = &self.bases[base];
        if base.is_guessed || matches!(base.object, Some((_, Object::Vague))) {
            return Wire::TRUE;
        }
        let varying = base.terms.iter().filter(|term| !self.objects.contains_key(term));
        semantics.any(varying.map(|term| semantics.is_set(semantics.xor(*term, *term))))
    }

    /// Whether accesses through these two may touch the same bytes, for all that the DAG shows.
    pub fn may_meet(&self, a: BaseId, b: BaseId) -> bool {
        let (a, b) = (&self.bases[a], &self.bases[b]);
        match (a.object, b.object) {
            _ if a.space != b.space || a.is_temporary() || b.is_temporary() => false,
            (Some((one, _)), Some((other, _))) => one == other,
            _ => true,
        }
    }

    /// Set where two bases meet; `None` if there are too many to tell.
    pub fn meeting(&self, semantics: &Semantics) -> Option<Wire> {
        const MAX_BASES: usize = 64;
        if self.bases.len() > MAX_BASES {
            return None;
        }
        let meet = |a: &Base<'_>, b: &Base<'_>| {
            // Some machines ignore the top byte.
            let width = a.wire.width().min(b.wire.width()).min(56);
            let start = |it: &Base<'_>| {
                semantics.add(
                    semantics.extract(it.wire, 0, width),
                    Wire::literal(it.touched.start, width),
                )
            };
            let [a_length, b_length] = [a, b].map(|it| it.touched.end - it.touched.start);
            let distance = semantics
                .add(semantics.sub(start(a), start(b)), Wire::literal(a_length - 1, width));
            semantics.less(distance, Wire::literal(a_length + b_length - 1, width), false)
        };
        let is_settled = |a: &Base<'_>, b: &Base<'_>| match (a.object, b.object) {
            (Some((one, object)), Some((other, _))) => {
                one != other || matches!(object, Object::Stack { .. } | Object::Pool(_))
            }
            _ => false,
        };
        let pairs = self
            .bases
            .iter()
            .enumerate()
            .flat_map(|(index, a)| self.bases[..index].iter().map(move |b| (a, b)));
        Some(semantics.any(pairs.filter(|(a, b)| !is_settled(a, b)).map(|(a, b)| meet(a, b))))
    }
}

/// The terms of a sum that vary, the sum of the others, and whether any was only a guess.
pub(super) fn split(semantics: &Semantics, address: Wire) -> (SmallVec<[Wire; 2]>, i64, bool) {
    const MAX_GATES: usize = 24;
    let (mut terms, mut offset, mut is_guessed) = (SmallVec::<[Wire; 2]>::new(), 0_i64, false);
    let (mut pending, mut gates): (SmallVec<[Wire; 4]>, usize) = (smallvec![address], 0);
    while let Some(term) = pending.pop() {
        gates += 1;
        match (term.as_literal(), semantics.gate_of(term).filter(|_| gates < MAX_GATES)) {
            (Some(number), _) if number.unsigned_abs() < MAX_OFFSET.unsigned_abs() => {
                offset += number
            }
            (_, Some((Gate::Add, [a, b, _]))) => pending.extend([a, b]),
            (_, Some((Gate::Or, [a, b, _])))
                if b.as_literal()
                    .is_some_and(|it| it >= 0 && it.unbounded_shr(semantics.low_zeros(a)) == 0) =>
            {
                pending.extend([a, b]);
            }
            (_, Some((Gate::Doubt(Doubt::Guess), [value, Wire::TRUE, _]))) => {
                is_guessed = true;
                pending.push(value);
            }
            _ => terms.push(term),
        }
    }
    terms.sort_unstable();
    (terms, Wire::literal(offset, address.width()).as_literal().unwrap_or(offset), is_guessed)
}

/// Some of the bytes that a value has in memory.
pub fn bytes_from(semantics: &Semantics, value: Wire, bytes: Range<i64>) -> Wire {
    let (start, width) = (8 * bytes.start as u32, 8 * (bytes.end - bytes.start) as u32);
    let is_counted_down = width < value.width() && semantics.is_big_endian();
    semantics.extract(
        value,
        if is_counted_down { value.width() - start - width } else { start },
        width,
    )
}

//! Nodes that move lanes about, or reduce them to one.
//!
//! An integer that goes into a lane may be wider than it, and one that comes out may be too.

use dagscope_trace::isd::{Flags, Op, Vt};
use smallvec::SmallVec;

use super::{Scalar, Semantics};
use crate::circuit::{Doubt, Wire};
use crate::datum::{Datum, Lane};

impl Semantics {
    /// `None` for any other node, and for types that do not fit.
    pub(super) fn moved(&self, op: Op, flags: Flags, ty: Vt, data: &[&Datum]) -> Option<Datum> {
        let (count, width) = self.layout(ty)?;
        let element = |scalar: &Datum| {
            (!scalar.ty.is_vector() && scalar.width() >= width).then(|| self.cut(scalar[0], width))
        };
        let lanes: Vec<Lane> = match (op, data) {
            (Op::Bitcast, [value]) => return self.bitcast(value, ty),
            (Op::Vscale, [factor]) if factor.width() == width => {
                vec![self.mul(factor[0].bits, self.constant(self.vscale().into(), width)).into()]
            }
            (Op::BuildVector, _) => data.iter().map(|it| element(it)).collect::<Option<_>>()?,
            (Op::SplatVector, [value]) => vec![element(value)?; count],
            (Op::ScalarToVector, [value]) => {
                let first = element(value)?;
                return self.make(ty, |index, _| {
                    if index == 0 { first } else { self.undefined_bits(width).into() }
                });
            }
            (Op::ConcatVectors, _) => data.iter().flat_map(|part| part.iter().copied()).collect(),
            (Op::ExtractSubvector, [whole, start]) => {
                let start = self.first_lane(start, ty)?;
                (start..start + count)
                    .map(|at| whole.get(at).copied().unwrap_or_else(|| self.no_lane(width)))
                    .collect()
            }
            (Op::InsertSubvector, [whole, part, start]) => {
                let (start, mut lanes) = (self.first_lane(start, part.ty)?, whole.to_vec());
                match lanes.get_mut(start..start + part.len()) {
                    Some(place) => place.copy_from_slice(part),
                    None => lanes.fill(self.no_lane(width)),
                }
                lanes
            }
            (Op::ExtractVectorElt, [vector, index]) if width >= vector.width() => {
                let lane = self.lane_at(vector, index[0]);
                vec![lane.with(self.any_resize(lane.bits, width))]
            }
            (Op::InsertVectorElt, [vector, value, index]) if vector.width() == width => {
                let (value, index) = (element(value)?, index[0]);
                let is_beyond = self.not(self.is_below(index.bits, count as u32));
                let inserted = (0..).zip(vector.iter()).map(|(at, old)| {
                    let lane = self.choose(index.with(self.is_number(index.bits, at)), value, *old);
                    Lane {
                        bits: self.doubt(Doubt::Guess, lane.bits, is_beyond),
                        poison: self.or(lane.poison, is_beyond),
                    }
                });
                inserted.collect()
            }
            (_, [vector]) if let Some(extension) = op.extension_in_register() => {
                let first = Datum::new(
                    ty.with_element(vector.ty.element()),
                    vector.get(..count)?.iter().copied(),
                );
                return self.node(extension, Flags::NONE, &[ty], &[first.into()])?.pop();
            }
            (_, [.., vector]) if op.reduced_with().is_some() && width >= vector.width() => {
                let total = self.reduced(op, flags, data)?;
                vec![total.with(self.any_resize(total.bits, width))]
            }
            _ => return None,
        };
        let fits = lanes.len() == count && lanes.iter().all(|lane| lane.bits.width() == width);
        fits.then(|| Datum::new(ty, lanes))
    }

    pub fn shuffle(
        &self,
        ty: Vt,
        mask: &[Option<u32>],
        first: &Datum,
        second: &Datum,
    ) -> Option<Datum> {
        if first.ty != second.ty || first.ty.element().vector(mask.len() as u32) != ty {
            return None;
        }
        let lane = |pick: &Option<u32>| match pick.map(|pick| pick as usize) {
            Some(pick) => first.get(pick).or_else(|| second.get(pick - first.len())).copied(),
            None => Some(self.undefined_bits(first.width()).into()),
        };
        Some(Datum::new(ty, mask.iter().map(lane).collect::<Option<Vec<Lane>>>()?))
    }

    /// The same bits as another type, as if they were stored and loaded again.
    pub fn bitcast(&self, value: &Datum, ty: Vt) -> Option<Datum> {
        let (count, width) = self.layout(ty)?;
        if count as u32 * width != value.len() as u32 * value.width()
            || ty.is_data() != value.ty.is_data()
        {
            return None;
        }
        Some(Datum::new(
            ty,
            self.regroup(value, width, count != value.len() && self.is_big_endian()),
        ))
    }

    /// The bits of these lanes, which have one width, in lanes of another. The first lane has the
    /// lowest bits, or with `is_big_endian` the highest.
    pub fn regroup(&self, lanes: &[Lane], width: u32, is_big_endian: bool) -> Vec<Lane> {
        let from = lanes[0].bits.width();
        let by_weight = |index: u32| {
            lanes[if is_big_endian { lanes.len() - 1 - index as usize } else { index as usize }]
        };
        let lane = |low: u32| {
            let (mut parts, mut poison) = (SmallVec::<[Wire; 8]>::new(), Wire::FALSE);
            for index in low / from..(low + width).div_ceil(from) {
                let (lane, start) = (by_weight(index), low.max(index * from));
                parts.push(self.extract(
                    lane.bits,
                    start - index * from,
                    (low + width).min((index + 1) * from) - start,
                ));
                poison = self.or(poison, lane.poison);
            }
            let is_undefined = parts.len() > 1 && parts.iter().all(|part| self.is_undefined(*part));
            Lane {
                bits: if is_undefined { self.undefined_bits(width) } else { self.join(&parts) },
                poison,
            }
        };
        let mut regrouped: Vec<Lane> =
            (0..lanes.len() as u32 * from / width).map(|it| lane(it * width)).collect();
        if is_big_endian {
            regrouped.reverse();
        }
        regrouped
    }

    /// The lane that an index picks, or poison.
    pub(crate) fn lane_at(&self, lanes: &[Lane], index: Lane) -> Lane {
        let width = lanes[0].bits.width();
        if let Some(at) = self.as_constant(index.bits) {
            let lane = usize::try_from(at).ok().and_then(|at| lanes.get(at).copied());
            return lane.unwrap_or_else(|| self.no_lane(width));
        }
        // Each bit of the index halves the lanes that are left.
        let mut left = lanes.to_vec();
        for bit in 0..index.bits.width().min(lanes.len().next_power_of_two().ilog2()) {
            let is_odd = self.bit(index.bits, bit).into();
            left = left
                .chunks(2)
                .map(|pair| self.choose(is_odd, pair[pair.len() - 1], pair[0]))
                .collect();
        }
        let is_beyond = self.not(self.is_below(index.bits, lanes.len() as u32));
        Lane {
            bits: self.doubt(Doubt::Guess, left[0].bits, is_beyond),
            poison: self.any([left[0].poison, index.poison, is_beyond]),
        }
    }

    fn no_lane(&self, width: u32) -> Lane {
        Lane { bits: self.guess(Wire::zero(width)), poison: Wire::TRUE }
    }

    fn cut(&self, lane: Lane, width: u32) -> Lane {
        lane.with(self.extract(lane.bits, 0, width))
    }

    /// The index of a scalable part counts in units of vscale.
    fn first_lane(&self, index: &Datum, part: Vt) -> Option<usize> {
        let index = u32::try_from(self.as_constant(index[0].bits)?).ok()? as usize;
        Some(
            index
                * if let Vt::Vector { is_scalable: true, .. } = part {
                    self.vscale() as usize
                } else {
                    1
                },
        )
    }

    fn reduced(&self, op: Op, mut flags: Flags, data: &[&Datum]) -> Option<Lane> {
        if matches!(op, Op::VecreduceFadd | Op::VecreduceFmul) {
            flags = flags | Flags::REASSOC;
        }
        let (op, ty) = (op.reduced_with()?, data.last()?.ty.element());
        let mut lanes = data.iter().flat_map(|it| it.iter().copied());
        let first = lanes.next()?;
        lanes.try_fold(first, |total, lane| {
            let inputs = &[total, lane];
            self.scalar(&Scalar { op, flags, ty, from: ty, inputs, condition: None, named: None })?
                [0]
        })
    }
}

//! Judging under each way that the target may be, where the source leaves something open.

use dagscope_semantics::{Assumptions, Consulted};
use dagscope_trace::Unchecked;
use dagscope_trace::isd::{Op, Vt};

use super::judge::{Judge, Verdict};
use super::state::Side;
use super::target::vscales;

impl Judge<'_, '_> {
    /// A change is right, or wrong, only if it is so under all of `variants` that make a difference.
    pub(super) fn under_all(
        &mut self,
        variants: &[Assumptions],
        decide: &impl Fn(&mut Self) -> Verdict,
    ) -> Verdict {
        let (mut verdict, mut tried) = (None::<Verdict>, Vec::<(Assumptions, Consulted)>::new());
        for variant in variants {
            let covers = |(known, consulted): &(Assumptions, Consulted)| {
                (!consulted.byte_order || known.big_endian == variant.big_endian)
                    && (!consulted.booleans || known.booleans == variant.booleans)
            };
            if tried.iter().any(covers) {
                continue;
            }
            let found = self.at_each_vscale(*variant, decide);
            tried.push((*variant, self.scene.semantics.consulted()));
            verdict = Some(match (verdict, found) {
                (None, unchecked @ Verdict::Unchecked(_)) => return unchecked,
                (None, found) | (Some(found @ Verdict::Wrong(_)), Verdict::Wrong(_)) => found,
                (Some(Verdict::Wrong(_)), _) | (_, Verdict::Wrong(_) | Verdict::Unchecked(_)) => {
                    let is_byte_order = variant.big_endian != variants[0].big_endian;
                    return Verdict::Unchecked(Unchecked::Fact(if is_byte_order {
                        "byte order"
                    } else {
                        "booleans"
                    }));
                }
                (Some(found @ Verdict::AddsPoison(_)), Verdict::AddsPoison(_)) => found,
                (Some(Verdict::Holds { is_proved: so_far }), Verdict::Holds { is_proved }) => {
                    Verdict::Holds { is_proved: so_far && is_proved }
                }
                _ => Verdict::Holds { is_proved: false },
            });
        }
        verdict.unwrap_or(Verdict::Unchecked(Unchecked::Skipped))
    }

    /// It is wrong if it is wrong at any.
    fn at_each_vscale(
        &mut self,
        variant: Assumptions,
        decide: &impl Fn(&mut Self) -> Verdict,
    ) -> Verdict {
        let (facts, mut all_proved) = (&self.scene.state.recording.facts, true);
        self.scene.semantics.assume(variant);
        let mut verdict = decide(self);
        if !self.scene.semantics.consulted().vscale {
            return verdict;
        }
        for vscale in vscales(facts).into_iter().skip(1) {
            match verdict {
                Verdict::Holds { is_proved } => all_proved &= is_proved,
                Verdict::Unchecked(Unchecked::NoDefinedInput) => {}
                _ => break,
            }
            self.scene.semantics.assume(Assumptions { vscale, ..variant });
            verdict = decide(self);
        }
        match verdict {
            Verdict::Wrong(_) if facts.vscale.is_none() && self.may_rely_on_vscale() => {
                Verdict::Unchecked(Unchecked::Fact("vscale"))
            }
            Verdict::Holds { is_proved } => Verdict::Holds { is_proved: is_proved && all_proved },
            other => other,
        }
    }

    /// Whether the change works with a length that is fixed, which a compiler that knows vscale may.
    fn may_rely_on_vscale(&self) -> bool {
        let state = self.scene.state;
        let is_fixed = |ty: &Vt| matches!(ty, Vt::Vector { is_scalable: false, .. });
        let mut touched = state.touched.iter().filter_map(|id| state.node(*id, Side::New));
        touched.any(|node| {
            node.is(Op::Vscale)
                || node.is_target_node() && !node.types().contains(&Vt::Chain)
                || node.types().iter().any(is_fixed)
        })
    }
}

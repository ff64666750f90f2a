//! How a fold gives up. Each check carries its own words, so `why_not` cannot disagree with the
//! combiner. They are only written out if the context asks for them.

use std::fmt::Display;

use dagscope_trace::isd::{Op, Vt};
use dagscope_trace::{DagStage, Failure, Location, NodeId, Value};

use crate::context::{Context, Rewrite};
use crate::dag::caller_location;
use crate::rules::Item;

/// What a fold, or a part of one, comes to.
pub(super) type Folded<T = Rewrite> = Result<T, Miss>;

pub(super) enum Miss {
    /// The fold is for another kind of node.
    Unrelated,
    /// A check failed.
    Refused(Option<Box<Refusal>>),
    /// The fold began, and cannot go on. That ends the stage.
    Aborted(Box<(Failure, Location)>),
}

pub(super) struct Refusal {
    pub words: String,
    /// The line of the check.
    pub location: Location,
}

/// Leaves a fold with these words, given as to `format!`.
macro_rules! refuse {
    ($cx:expr, $($words:tt)+) => {
        return Err($cx.refusal(|| format!($($words)+)))
    };
}
pub(super) use refuse;

/// Leaves a fold with these words unless a condition holds.
macro_rules! require {
    ($cx:expr, $condition:expr, $($words:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            $crate::combine::miss::refuse!($cx, $($words)+);
        }
    };
}
pub(super) use require;

impl Miss {
    /// The miss of two alternatives that both failed.
    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Refused(Some(mut first)), Self::Refused(Some(second))) => {
                if !first.words.contains(&second.words) {
                    first.words.extend(["; ", &second.words]);
                }
                Self::Refused(Some(first))
            }
            (Self::Unrelated, miss) | (_, miss @ Self::Aborted(_)) | (miss, _) => miss,
        }
    }
}

/// The first alternative that works, or else why none does.
pub(super) fn first_of<T>(alternatives: impl IntoIterator<Item = Folded<T>>) -> Folded<T> {
    let mut all = Miss::Unrelated;
    for alternative in alternatives {
        match alternative {
            Ok(found) => return Ok(found),
            Err(miss) => all = all.and(miss),
        }
    }
    Err(all)
}

/// The checks that many folds make. Each is located at its caller.
impl Context<'_> {
    #[track_caller]
    pub(super) fn refusal(&self, words: impl FnOnce() -> String) -> Miss {
        if !self.explains_misses {
            return Miss::Refused(None);
        }
        Miss::Refused(Some(Box::new(Refusal { words: words(), location: caller_location() })))
    }

    /// A value as the misses of rules name it: `t7`, or a constant's number.
    pub(super) fn name(&self, value: Value) -> impl Display {
        Item::of(self.dag, value).display(self.dag)
    }

    /// The first operands of the node that is visited.
    pub(super) fn operands<const N: usize>(&self, id: NodeId) -> [Value; N] {
        std::array::from_fn(|index| self.dag[id].operands[index])
    }

    /// The first operands of a value that has to be an `op`.
    #[track_caller]
    pub(super) fn require_node<const N: usize>(&self, value: Value, op: Op) -> Folded<[Value; N]> {
        match self.dag.operands_if(value, op) {
            Some(operands) => Ok(operands),
            None if self.dag[value].is_leaf() => {
                refuse!(self, "{} is not `{}`", self.name(value), op.name())
            }
            None => {
                let found = self.dag[value].op;
                refuse!(
                    self,
                    "{} is `{}`, not `{}`",
                    self.name(value),
                    self.dag.op_name(found),
                    op.name()
                )
            }
        }
    }

    #[track_caller]
    pub(super) fn require_constant(&self, value: Value) -> Folded<u128> {
        match self.dag.as_constant(value) {
            Some(bits) => Ok(bits),
            None => refuse!(self, "{} is not an integer constant", self.name(value)),
        }
    }

    /// The amount of a shift.
    #[track_caller]
    pub(super) fn require_constant_shift(&self, shift: Value) -> Folded<u32> {
        match self.dag.constant_shift(shift) {
            Some(amount) => Ok(amount),
            None => {
                refuse!(self, "{} does not shift by a constant below its width", self.name(shift))
            }
        }
    }

    #[track_caller]
    pub(super) fn require_one_use(&self, value: Value) -> Folded<()> {
        require!(self, self.dag.has_one_use(value), "{} has other users", self.name(value));
        Ok(())
    }

    #[track_caller]
    pub(super) fn require_emittable(&self, op: Op, ty: Vt) -> Folded<()> {
        require!(
            self,
            self.may_emit(op, ty),
            "{} is not legal for {ty}, and it is too late to legalize it",
            op.name()
        );
        Ok(())
    }

    #[track_caller]
    pub(super) fn require_first_combine(&self) -> Folded<()> {
        require!(self, self.dag.stage() <= DagStage::Combine1, "only before types are legalized");
        Ok(())
    }
}

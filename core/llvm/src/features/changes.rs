//! The ways in which a subtarget's features can be changed, and what each brings along.

use std::collections::BTreeSet;

#[derive(Clone, Debug)]
pub(crate) struct SubtargetFeature {
    pub name: String,
    pub is_on: bool,
    pub implies: Vec<String>,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Change {
    /// Such as `+zba`.
    pub flag: String,
    /// The features that it switches, its own among them, by their place in the list.
    switched: BTreeSet<usize>,
}

impl Change {
    pub fn is_addition(&self) -> bool {
        self.flag.starts_with('+')
    }

    pub fn reach(&self) -> usize {
        self.switched.len()
    }

    pub fn brings(&self, other: &Self) -> bool {
        self.switched.is_superset(&other.switched)
    }
}

/// Additions first, and of each kind those first that switch the fewest. Adding a feature adds what
/// it implies, and taking one away takes what implies it.
pub(super) fn changes(features: &[SubtargetFeature]) -> Vec<Change> {
    let change = |(start, feature): (usize, &SubtargetFeature)| {
        let (mut switched, mut pending) = (BTreeSet::from([start]), vec![feature]);
        while let Some(next) = pending.pop() {
            for (index, other) in
                features.iter().enumerate().filter(|(_, it)| it.is_on == feature.is_on)
            {
                let (implier, implied) = if feature.is_on { (other, next) } else { (next, other) };
                if implier.implies.contains(&implied.name) && switched.insert(index) {
                    pending.push(other);
                }
            }
        }
        Change {
            flag: format!("{}{}", if feature.is_on { '-' } else { '+' }, feature.name),
            switched,
        }
    };
    let mut all = Vec::from_iter(features.iter().enumerate().map(change));
    all.sort_by_key(|change| (!change.is_addition(), change.reach()));
    all
}

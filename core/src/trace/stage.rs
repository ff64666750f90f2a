//! The stages of lowering and their names.

use std::fmt;

/// A stage of lowering one DAG. Stages compare in the order in which they run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Stage {
    /// A pasted dump that does not say where it is from.
    Unknown,
    /// IR becomes nodes.
    Build,
    /// The first combine.
    Combine1,
    /// Illegal types are promoted, expanded, softened or split.
    LegalizeTypes,
    /// The combine after type legalization.
    CombineTypes,
    /// Vector operations are made legal.
    LegalizeVectors,
    /// Types that vector legalization brought back are made legal.
    LegalizeTypes2,
    /// The combine after vector legalization.
    CombineVectors,
    /// Operations are made legal.
    LegalizeOps,
    /// The last combine.
    Combine2,
    /// Nodes become instructions.
    Select,
    /// Instructions are put in order.
    Schedule,
    /// Machine code is written out.
    Emit,
}

/// Each stage, its name, and the word before "selection DAG" in the header of LLVM's dump of its end.
const NAMES: [(Stage, &str, Option<&str>); 13] = [
    (Stage::Unknown, "unknown", None),
    (Stage::Build, "build", Some("Initial")),
    (Stage::Combine1, "combine-1", Some("Optimized lowered")),
    (Stage::LegalizeTypes, "legalize-types", Some("Type-legalized")),
    (Stage::CombineTypes, "combine-types", Some("Optimized type-legalized")),
    (Stage::LegalizeVectors, "legalize-vectors", Some("Vector-legalized")),
    (Stage::LegalizeTypes2, "legalize-types-2", Some("Vector/type-legalized")),
    (Stage::CombineVectors, "combine-vectors", Some("Optimized vector-legalized")),
    (Stage::LegalizeOps, "legalize-ops", Some("Legalized")),
    (Stage::Combine2, "combine-2", Some("Optimized legalized")),
    (Stage::Select, "select", Some("Selected")),
    (Stage::Schedule, "schedule", None),
    (Stage::Emit, "emit", None),
];

impl Stage {
    /// Every stage, in order.
    pub fn all() -> impl Iterator<Item = Self> {
        NAMES.iter().map(|row| row.0)
    }

    /// Its name on the command line and in JSON, such as `combine-2`.
    pub fn name(self) -> &'static str {
        NAMES[self as usize].1
    }

    /// The stage with this name.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::all().find(|stage| stage.name() == name)
    }

    /// What LLVM calls the DAG at the end of this stage, such as `Optimized legalized`.
    pub fn dump_title(self) -> Option<&'static str> {
        NAMES[self as usize].2
    }

    /// Whether the combiner runs in it.
    pub fn is_combine(self) -> bool {
        matches!(self, Self::Combine1 | Self::CombineTypes | Self::CombineVectors | Self::Combine2)
    }

    /// Whether one of the legalizers runs in it.
    pub fn is_legalize(self) -> bool {
        matches!(
            self,
            Self::LegalizeTypes | Self::LegalizeVectors | Self::LegalizeTypes2 | Self::LegalizeOps
        )
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

//! The stages of a compile and their names.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// A stretch of a recording. Stages have no order but their position there, and one may come twice.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stage {
    /// One of SelectionDAG's own.
    #[doc(hidden)]
    Dag(DagStage),
    /// Any other pass.
    #[doc(hidden)]
    Pass(Arc<Pass>),
}

/// A pass that runs before or after SelectionDAG.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Pass {
    pub kind: StageKind,
    /// llc's name for it, such as `machine-cp`.
    pub name: Box<str>,
}

/// What a stage does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum StageKind {
    /// A pasted dump does not say.
    Unknown,
    /// Rewrites IR.
    Ir,
    /// Turns IR into generic operations.
    Build,
    /// Simplifies them.
    Combine,
    /// Leaves only those that the target has.
    Legalize,
    /// Turns them into instructions.
    Select,
    /// Puts instructions in order.
    Schedule,
    /// Writes instructions out.
    Emit,
    /// Rewrites machine code.
    Machine,
}

impl Stage {
    /// Its name on the command line and in JSON, such as `combine-2`.
    pub fn name(&self) -> &str {
        match self {
            Self::Dag(stage) => stage.name(),
            Self::Pass(pass) => &pass.name,
        }
    }
}

#[doc(hidden)]
impl Stage {
    pub fn kind(&self) -> StageKind {
        match self {
            Self::Dag(stage) => stage.kind(),
            Self::Pass(pass) => pass.kind,
        }
    }

    /// Which of SelectionDAG's stages it is, if it is one.
    pub fn in_dag(&self) -> Option<DagStage> {
        match self {
            Self::Dag(stage) => Some(*stage),
            Self::Pass(_) => None,
        }
    }
}

impl StageKind {
    /// Whether it goes on until nothing is left to rewrite, and so could loop.
    pub fn rewrites(self) -> bool {
        matches!(self, Self::Combine | Self::Legalize | Self::Unknown)
    }
}

impl From<DagStage> for Stage {
    fn from(stage: DagStage) -> Self {
        Self::Dag(stage)
    }
}

impl PartialEq<DagStage> for Stage {
    fn eq(&self, other: &DagStage) -> bool {
        self.in_dag() == Some(*other)
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A stage of lowering one DAG. LLVM fixes their order, and they compare by it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum DagStage {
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
const NAMES: [(DagStage, &str, Option<&str>); 13] = [
    (DagStage::Unknown, "unknown", None),
    (DagStage::Build, "build", Some("Initial")),
    (DagStage::Combine1, "combine-1", Some("Optimized lowered")),
    (DagStage::LegalizeTypes, "legalize-types", Some("Type-legalized")),
    (DagStage::CombineTypes, "combine-types", Some("Optimized type-legalized")),
    (DagStage::LegalizeVectors, "legalize-vectors", Some("Vector-legalized")),
    (DagStage::LegalizeTypes2, "legalize-types-2", Some("Vector/type-legalized")),
    (DagStage::CombineVectors, "combine-vectors", Some("Optimized vector-legalized")),
    (DagStage::LegalizeOps, "legalize-ops", Some("Legalized")),
    (DagStage::Combine2, "combine-2", Some("Optimized legalized")),
    (DagStage::Select, "select", Some("Selected")),
    (DagStage::Schedule, "schedule", None),
    (DagStage::Emit, "emit", None),
];

impl DagStage {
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

    pub fn kind(self) -> StageKind {
        use DagStage::*;
        match self {
            Unknown => StageKind::Unknown,
            Build => StageKind::Build,
            Combine1 | CombineTypes | CombineVectors | Combine2 => StageKind::Combine,
            LegalizeTypes | LegalizeVectors | LegalizeTypes2 | LegalizeOps => StageKind::Legalize,
            Select => StageKind::Select,
            Schedule => StageKind::Schedule,
            Emit => StageKind::Emit,
        }
    }

    /// Whether the combiner runs in it.
    pub fn is_combine(self) -> bool {
        self.kind() == StageKind::Combine
    }

    /// Whether one of the legalizers runs in it.
    pub fn is_legalize(self) -> bool {
        self.kind() == StageKind::Legalize
    }
}

impl fmt::Display for DagStage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

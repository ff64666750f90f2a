//! The `--option NAME=VALUE` switches, which choose between behaviours that LLVM has or once had.

use dagscope_trace::{Diagnostic, Error};

/// One switch of the built-in pipeline, for [`BuiltinOptions`](crate::BuiltinOptions).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Switch {
    /// The `NAME` of `--option NAME=VALUE`.
    pub name: &'static str,
    /// What it decides, in a sentence.
    pub description: &'static str,
    /// Its values, the default first.
    pub values: &'static [SwitchValue],
}

/// One value of a [`Switch`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SwitchValue {
    /// The `VALUE` of `--option NAME=VALUE`.
    pub name: &'static str,
    /// What the pipeline then does, in a sentence.
    pub description: &'static str,
}

impl Switch {
    /// The value that holds unless another is given.
    pub fn default_value(&self) -> &'static str {
        self.values[0].name
    }
}

/// Every switch of the built-in pipeline.
pub fn switches() -> &'static [Switch] {
    TABLE
}

/// Declares the public table, and for each switch an enum and a field of [`Switches`].
macro_rules! switches {
    ($($field:ident: $kind:ident $name:literal $description:literal {
        $($variant:ident $value:literal $meaning:literal)+
    })+) => {
        const TABLE: &[Switch] = &[$(Switch {
            name: $name,
            description: $description,
            values: &[$(SwitchValue { name: $value, description: $meaning }),+],
        }),+];

        $(#[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(super) enum $kind { $($variant),+ })+

        /// The value of every switch.
        #[derive(Clone, Debug)]
        pub(super) struct Switches { $(pub $field: $kind),+ }

        impl Switches {
            /// Of two settings with one name, the later wins.
            pub fn new(settings: &[(String, String)]) -> Result<Self, Error> {
                let mut switches = Self { $($field: [$($kind::$variant),+][0]),+ };
                for (name, value) in settings {
                    match (name.as_str(), value.as_str()) {
                        $($(($name, $value) => switches.$field = $kind::$variant,)+)+
                        _ => return Err(unknown(name, value)),
                    }
                }
                Ok(switches)
            }
        }
    };
}

switches! {
    carry: Carry "carry" "How a wide sum passes its carry on a target that has a carry flag." {
        Glue "glue" "Through addc and adde, glued together, as in LLVM."
        Compare "compare" "Through a compare, with no glue."
    }
    predecessors: Predecessors "predecessors" "Which edges an indexed load or store follows to rule out a cycle." {
        Operands "operands" "Operands only, as in LLVM, which misses a cycle through glued nodes."
        ThroughGlue "through-glue" "Operands, and glue in both directions."
    }
    glue_groups: GlueGroups "glue-groups" "What the scheduler does when glued nodes lie on a cycle." {
        Keep "keep" "It keeps them in one unit, as in LLVM, and fails."
        Split "split" "It splits the unit, and says whether the flags are then clobbered."
    }
    compare_libcall: CompareLibcall "compare-libcall" "Whether the library call for a softened compare is legalized." {
        Legalized "legalized" "The caller legalizes the result, so the call becomes the target's call sequence."
        Unlegalized "unlegalized" "The result is used as it is, as in LLVM 2.3, so a generic call survives."
    }
    negation: Negation "negation" "How the cost of negating a float expression is judged while it is rewritten." {
        RespectUses "respect-uses" "A value with several uses is not free to negate, unless it is a constant."
        IgnoreUses "ignore-uses" "The rewrite ignores use counts though the estimate heeds them, which can loop."
        Recount "recount" "The rewrite counts uses again, its own new ones too, which can crash."
        TieBreak "tie-break" "As recount, but of two factors of equal cost the first is negated only if it is a constant."
    }
}

fn unknown(name: &str, value: &str) -> Error {
    let (message, choices): (String, Vec<&str>) = match TABLE.iter().find(|row| row.name == name) {
        Some(switch) => (
            format!("the option `{name}` has no value `{value}`"),
            switch.values.iter().map(|value| value.name).collect(),
        ),
        None => {
            (format!("there is no option `{name}`"), TABLE.iter().map(|row| row.name).collect())
        }
    };
    Diagnostic::error(message).with_help(format!("choose from {}", choices.join(", "))).into()
}

//! The target and rule files that are part of the program.

use dagscope_trace::{FileRole, SourceFile};

macro_rules! asset {
    ($($part:expr),*) => {
        (
            concat!("assets/", $($part),*),
            include_str!(concat!("../../assets/", $($part),*)),
        )
    };
}

macro_rules! builtin {
    ($name:literal $(in $folder:literal)?) => {{
        let (path, text) = asset!("targets/", $($folder, "/",)? $name, ".target");
        BuiltinTarget { name: $name, path, text }
    }};
}

const TARGETS: &[BuiltinTarget] = &[
    builtin!("riscv32"),
    builtin!("avr"),
    builtin!("xcore"),
    builtin!("ppc-spe"),
    builtin!("aarch64"),
    builtin!("pred32"),
    builtin!("ppc-spe-extload-copy" in "samples"),
    builtin!("ppc-spe-extload-subreg" in "samples"),
    builtin!("ppc-spe-extload-expand" in "samples"),
    builtin!("pred32-default-setcc" in "samples"),
];

/// What every target starts from.
pub(super) fn foundations() -> [SourceFile; 2] {
    let (defaults, rules) = (asset!("targets/defaults.target"), asset!("rules/generic.rules"));
    [
        SourceFile::new(defaults.0, FileRole::Target, defaults.1),
        SourceFile::new(rules.0, FileRole::Rules, rules.1),
    ]
}

/// The targets that can be chosen by name: the machines first, then the variants that samples use.
pub fn builtin_targets() -> &'static [BuiltinTarget] {
    TARGETS
}

/// A target file that is part of the program.
#[derive(Debug)]
pub struct BuiltinTarget {
    name: &'static str,
    path: &'static str,
    text: &'static str,
}

impl BuiltinTarget {
    /// The one that `--target` knows by this name.
    pub fn named(name: &str) -> Option<&'static Self> {
        TARGETS.iter().find(|target| target.name == name)
    }

    /// The target for a module whose triple names no other.
    pub fn fallback() -> &'static Self {
        &TARGETS[0]
    }

    /// The one for a triple such as `riscv32-unknown-elf`.
    pub fn for_triple(triple: &str) -> Option<&'static Self> {
        let architecture = triple.split('-').next()?;
        Self::named(match architecture {
            "powerpc" | "powerpcspe" | "ppc" | "ppc32" => "ppc-spe",
            "arm64" => "aarch64",
            _ if architecture.starts_with("riscv32") => "riscv32",
            _ => architecture,
        })
    }

    /// Its name for `--target` and for `extends`.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// What it is, in one line.
    pub fn description(&self) -> &'static str {
        let heading = self.text.lines().find(|line| line.starts_with("target "));
        heading.and_then(|line| line.split('"').nth(1)).unwrap_or_default()
    }

    /// The whole file. A copy of it is a target too.
    pub fn text(&self) -> &'static str {
        self.text
    }

    /// A short target file that extends this one, with comments that show how to go on.
    pub fn starting_point(&self) -> String {
        let name = self.name;
        let (_, advice) = asset!("targets/starting-point.txt");
        format!("target my-{name} \"{name}, with my changes\"\nextends {name}\n\n{advice}")
    }

    pub(super) fn source(&self) -> SourceFile {
        SourceFile::new(self.path, FileRole::Target, self.text)
    }
}

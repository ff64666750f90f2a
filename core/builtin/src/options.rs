//! What the user asks of the built-in pipeline.

use std::path::PathBuf;

/// Settings of the built-in pipeline. Setting any of them implies that engine.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct BuiltinOptions {
    /// A built-in target's name or a target file's path. By default the module's triple decides.
    pub target: Option<String>,
    /// Rule files, tried before the built-in rules.
    pub rules: Vec<PathBuf>,
    /// `NAME=VALUE` switches; of two with one name the later wins.
    pub switches: Vec<(String, String)>,
    /// The folder that the target's files must lie in, if an IR file chose the target.
    #[doc(hidden)]
    pub confined_to: Option<PathBuf>,
}

//! What the window remembers between runs.
//!
//! It is stored as JSON with a version. Each key is read by itself: one that is unknown is kept
//! for the version that wrote it, and one that cannot be read takes its default.

use std::path::{Path, PathBuf};

use dagscope_trace::FileRole;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// The key in eframe's storage.
pub const STORAGE_KEY: &str = "settings";
const VERSION: u32 = 1;
const MAX_RECENT: usize = 10;

/// The text panes under the timeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Pane {
    Ir,
    Log,
    DagText,
    Schedule,
    MachineCode,
    MachineIr,
    Assembly,
    CompilerOutput,
    /// The rules or the compiler's own code behind a step.
    #[serde(rename = "source")]
    Code,
    /// The C, C++ or Rust that is being compiled.
    #[serde(rename = "program")]
    Source,
}

impl Pane {
    /// The pane that shows a stored file.
    pub fn for_role(role: FileRole) -> Self {
        match role {
            FileRole::Ir | FileRole::Test => Self::Ir,
            FileRole::Log => Self::Log,
            FileRole::Target | FileRole::Rules | FileRole::Meanings => Self::Code,
            FileRole::Source => Self::Source,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    version: u32,
    /// `None` follows the desktop.
    pub dark: Option<bool>,
    pub recent: Vec<PathBuf>,
    /// The llc to prefer to those on `PATH`.
    pub llc: Option<PathBuf>,
    /// The command that opens a file, with `{file}` and `{line}`; empty to look for an editor.
    pub editor: String,
    pub show_navigator: bool,
    pub show_inspector: bool,
    pub show_legend: bool,
    pub show_minimap: bool,
    pub animate: bool,
    pub pane: Option<Pane>,
    #[serde(flatten)]
    unknown: Map<String, Value>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            version: VERSION,
            dark: None,
            recent: Vec::new(),
            llc: None,
            editor: String::new(),
            show_navigator: true,
            show_inspector: true,
            show_legend: true,
            show_minimap: true,
            animate: true,
            pane: None,
            unknown: Map::new(),
        }
    }
}

impl Settings {
    pub fn from_json(json: &str) -> Self {
        let mut keys: Map<String, Value> = serde_json::from_str(json).unwrap_or_default();
        keys.retain(|key, value| {
            let alone = Map::from_iter([(key.clone(), value.clone())]);
            serde_json::from_value::<Self>(alone.into()).is_ok()
        });
        serde_json::from_value(keys.into()).unwrap_or_default()
    }

    pub fn to_json(&self) -> Option<String> {
        serde_json::to_string(self).ok()
    }

    /// Puts a file first among the recent ones.
    pub fn remember(&mut self, file: &Path) {
        // JSON cannot hold a path that is not Unicode.
        let Some(file) = file.canonicalize().ok().filter(|file| file.to_str().is_some()) else {
            return;
        };
        self.recent.retain(|other| *other != file);
        self.recent.insert(0, file);
        self.recent.truncate(MAX_RECENT);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_later_version_loses_only_what_cannot_be_read() {
        let json = r#"{"version":9,"dark":true,"pane":"hologram","future":[1]}"#;
        let settings = Settings::from_json(json);
        assert_eq!((settings.dark, settings.pane), (Some(true), None));
        assert!(settings.to_json().unwrap().contains(r#""future":[1]"#));
    }

    /// The file is as release 0.1.0 stored it, and is never to be edited.
    #[test]
    fn settings_of_version_1_are_read_whole() {
        let expected = Settings {
            dark: Some(true),
            recent: vec!["/src/bug.ll".into()],
            llc: Some("/opt/llvm/bin/llc".into()),
            editor: "code --goto {file}:{line}".to_owned(),
            show_navigator: false,
            show_inspector: false,
            show_legend: false,
            show_minimap: false,
            animate: false,
            pane: Some(Pane::MachineCode),
            ..Settings::default()
        };
        assert_eq!(Settings::from_json(include_str!("settings-v1.json")), expected);
    }

    #[test]
    fn rubbish_gives_the_defaults() {
        assert_eq!(Settings::from_json("(dark: "), Settings::default());
    }
}

//! The files of `sample_inputs`, embedded by the build script.

use std::path::{Path, PathBuf};

use dagscope_core::Error;
use dagscope_trace::files::write_file;

/// Each file's path under `sample_inputs`, and its text.
const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/samples.rs"));

/// Files that samples name, and that are no samples themselves.
const SUPPORT: [&str; 3] = [".target", ".rules", ".md"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sample {
    pub name: &'static str,
    pub text: &'static str,
}

impl Sample {
    pub fn all() -> impl Iterator<Item = Self> {
        let samples = FILES.iter().map(|&(name, text)| Self { name, text });
        samples.filter(|sample| !SUPPORT.iter().any(|ending| sample.name.ends_with(ending)))
    }

    /// The first sentence of the file's opening comment.
    pub fn summary(self) -> String {
        let lines = self.text.lines().map(|line| match line.strip_prefix(';') {
            Some(comment) => comment.trim(),
            None if self.name.ends_with(".ll") => "",
            None => line.trim(),
        });
        let paragraph: Vec<&str> = lines
            .filter(|line| !line.starts_with("dagscope:") && !line.starts_with("RUN:"))
            .skip_while(|line| line.is_empty())
            .take_while(|line| !line.is_empty())
            .collect();
        let paragraph = paragraph.join(" ");
        paragraph.split_inclusive(". ").next().unwrap_or_default().trim().to_owned()
    }

    /// Makes the sample a file under `data_folder`, beside the files it may name, so that it can
    /// be edited and reloaded. Files that are already there keep the user's edits.
    pub fn unpack(self, data_folder: &Path) -> Result<PathBuf, Error> {
        let folder = data_folder.join(concat!("samples-", env!("CARGO_PKG_VERSION")));
        for (name, text) in FILES {
            let path = folder.join(name);
            if !path.exists() {
                // Should this fail, writing the file does too, and says why.
                let _ = std::fs::create_dir_all(path.parent().unwrap_or(&folder));
                write_file(&path, |file| file.write_all(text.as_bytes()))?;
            }
        }
        Ok(folder.join(self.name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_summary_is_the_first_sentence_of_prose() {
        let text = "; dagscope: --target avr\n; A store that\n; loops. More.\ndefine void @f()";
        assert_eq!(Sample { name: "a.ll", text }.summary(), "A store that loops.");
    }
}

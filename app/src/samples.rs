//! The files of `sample_inputs`, which are inside the program so that an installed one has them.

use include_dir::{Dir, DirEntry, include_dir};

/// A link to the workspace's folder, which `cargo package` follows.
static FOLDER: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/sample_inputs");

/// Files that samples name, and that are no samples themselves.
const SUPPORT: [&str; 3] = [".target", ".rules", ".md"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sample {
    pub name: &'static str,
    pub text: &'static str,
}

impl Sample {
    pub fn all() -> impl Iterator<Item = Self> {
        let samples = text_files(&FOLDER).into_iter();
        samples.filter(|sample| !SUPPORT.iter().any(|ending| sample.name.ends_with(ending)))
    }

    /// The first sentence of the file's opening comment.
    pub fn summary(self) -> String {
        let lines = self.text.lines().map(|line| {
            match line.strip_prefix(if self.name.ends_with(".mir") { '#' } else { ';' }) {
                Some(comment) => comment.trim(),
                None if self.name.ends_with(".ll") || self.name.ends_with(".mir") => "",
                None => line.trim(),
            }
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
    #[cfg(feature = "window")]
    pub fn unpack(
        self,
        data_folder: &std::path::Path,
    ) -> Result<std::path::PathBuf, dagscope_core::Error> {
        let folder = data_folder.join(concat!("samples-", env!("CARGO_PKG_VERSION")));
        for Self { name, text } in text_files(&FOLDER) {
            let path = folder.join(name);
            if !path.exists() {
                // Should this fail, writing the file does too, and says why.
                let _ = std::fs::create_dir_all(path.parent().unwrap_or(&folder));
                dagscope_trace::files::write_file(&path, |file| file.write_all(text.as_bytes()))?;
            }
        }
        Ok(folder.join(self.name))
    }
}

fn text_files(folder: &Dir<'static>) -> Vec<Sample> {
    let mut files = Vec::new();
    for entry in folder.entries() {
        match entry {
            DirEntry::Dir(inner) => files.extend(text_files(inner)),
            DirEntry::File(file) => {
                if let (Some(name), Some(text)) = (file.path().to_str(), file.contents_utf8())
                    && !is_left_by_an_editor(name)
                {
                    files.push(Sample { name, text });
                }
            }
        }
    }
    files
}

fn is_left_by_an_editor(path: &str) -> bool {
    path.split('/').any(|name| name.starts_with(['.', '#']) || name.ends_with('~'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn swap_files_and_binary_files_are_no_samples() {
        use include_dir::File;
        static ENTRIES: [DirEntry<'_>; 4] = [
            DirEntry::File(File::new(".a.ll.swp", b"b0VIM")),
            DirEntry::File(File::new("a.bc", b"BC\xc0\xde")),
            DirEntry::File(File::new("a.ll", b"; A.")),
            DirEntry::File(File::new("a.ll~", b"; A.")),
        ];
        assert_eq!(text_files(&Dir::new("", &ENTRIES)), [Sample { name: "a.ll", text: "; A." }]);
    }

    #[test]
    fn the_summary_is_the_first_sentence_of_prose() {
        let text = "; dagscope: --target avr\n; A store that\n; loops. More.\ndefine void @f()";
        assert_eq!(Sample { name: "a.ll", text }.summary(), "A store that loops.");
    }
}

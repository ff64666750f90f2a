//! Embeds every file of `sample_inputs`, so that an installed binary can offer them.

use std::error::Error;
use std::fmt::Write;
use std::path::PathBuf;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    // A link to the workspace's folder, which `cargo package` follows.
    let root = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?).join("sample_inputs");
    println!("cargo::rerun-if-changed=sample_inputs");

    let mut files = Vec::new();
    let mut folders = vec![root.clone()];
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder)? {
            let path = entry?.path();
            if path.is_dir() {
                folders.push(path);
            } else if fs::read_to_string(&path).is_ok() {
                files.push(path);
            }
        }
    }
    files.sort();

    let mut table = String::from("&[\n");
    for path in &files {
        let name = path.strip_prefix(&root)?;
        // An editor's swap file is no sample.
        if !name.to_string_lossy().starts_with('.') {
            writeln!(table, "({name:?}, include_str!({path:?})),")?;
        }
    }
    table.push(']');
    Ok(fs::write(PathBuf::from(env::var("OUT_DIR")?).join("samples.rs"), table)?)
}

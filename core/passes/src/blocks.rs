//! A function's blocks, and which leads to which.

use std::ops::Range;

use dagscope_trace::{CodeForm, FunctionPasses, LineRole};
use rustc_hash::FxHashMap;

use crate::syntax::registers;
use crate::{Mark, Row};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    /// As its label has it, such as `bb.2.loop`.
    pub name: String,
    pub rows: Range<usize>,
    pub successors: Vec<usize>,
    pub is_changed: bool,
}

/// The blocks of the code that these rows of a difference end in. The assembly has those of the
/// machine code that it was printed from, and is not read for them.
pub fn blocks(passes: &FunctionPasses, rows: &[Row], form: CodeForm) -> Vec<Block> {
    let (mut blocks, mut targets): (Vec<Block>, Vec<Vec<&str>>) = Default::default();
    for (index, row) in rows.iter().enumerate().filter(|_| form != CodeForm::Assembly) {
        let (line, is_there) = (passes.line(row.line), row.mark != Mark::Removed);
        let is_unlabelled_entry = blocks.is_empty() && line.role == LineRole::Instruction;
        if is_there && (line.role == LineRole::Label || is_unlabelled_entry) {
            let name = if is_unlabelled_entry {
                "entry"
            } else {
                line.text.trim().split([':', ' ']).next().unwrap_or_default()
            };
            blocks.push(Block {
                name: name.to_owned(),
                rows: index..index,
                successors: Vec::new(),
                is_changed: false,
            });
            targets.push(Vec::new());
        }
        let Some((block, named)) = blocks.last_mut().zip(targets.last_mut()) else { continue };
        block.rows.end = index + 1;
        block.is_changed |= row.mark != Mark::Kept;
        match line.text.trim_start().strip_prefix("successors:") {
            _ if !is_there => {}
            Some(list) => named.extend(registers(list.split(';').next().unwrap_or_default())),
            None if form == CodeForm::Ir => named
                .extend(line.text.split("label ").skip(1).filter_map(|it| registers(it).next())),
            None => {}
        }
    }
    // A machine block is `bb.2.loop` in its label, and `%bb.2` elsewhere.
    let key = |name: &str| match form {
        CodeForm::Machine => name.split('.').nth(1).unwrap_or_default().to_owned(),
        _ => name.trim_start_matches('%').to_owned(),
    };
    let places: FxHashMap<String, usize> =
        blocks.iter().enumerate().map(|(at, block)| (key(&block.name), at)).collect();
    for (block, named) in blocks.iter_mut().zip(targets) {
        block.successors.extend(named.into_iter().filter_map(|name| places.get(&key(name))));
        block.successors.sort_unstable();
        block.successors.dedup();
    }
    blocks
}

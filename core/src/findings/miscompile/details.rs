//! Reading what a node's details say: constants, symbols and memory accesses.

use std::hash::{BuildHasher, Hash};

use rustc_hash::FxBuildHasher;

use crate::isd::Vt;

pub(super) fn key(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

/// What stands in the angle brackets of `<-1>`.
pub(super) fn bracketed(details: &str) -> Option<&str> {
    Some(details.strip_prefix('<')?.split_once('>')?.0)
}

pub(super) fn integer(details: &str) -> Option<u128> {
    let text = bracketed(details)?;
    text.parse::<i128>().map(|signed| signed as u128).or_else(|_| text.parse()).ok()
}

/// The name and offset in `<ptr @table> + 4`. A target flag makes it only part of an address.
pub(super) fn global(details: &str) -> Option<(&str, u128)> {
    if details.contains("[TF=") {
        return None;
    }
    let (symbol, offset) = details.rsplit_once('>')?;
    let offset = offset.trim_start_matches([' ', '+']).split(' ').next()?;
    Some((symbol.split_once('@')?.1, offset.parse::<i128>().ok()? as u128))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Extension {
    Any,
    Sign,
    Zero,
}

/// How a load or store is printed to differ from a plain one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Access {
    /// The type in memory.
    pub ty: Vt,
    pub extension: Extension,
    pub indexing: Option<Indexing>,
    /// The compiler knows bounds on the value that the text does not show.
    pub has_range: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Indexing {
    pub before_access: bool,
    pub downwards: bool,
}

/// Reads `<(load (s8) from %ir.p), zext from i8, <post-inc>>`, for a value of type `value`.
pub(super) fn access(details: &str, value: Vt) -> Option<Access> {
    // Names may hold anything, so only what follows the memory operand is searched.
    let (operand, tail) = details.rsplit_once(')')?;
    let changes = [
        ("anyext from ", Extension::Any),
        ("sext from ", Extension::Sign),
        ("zext from ", Extension::Zero),
        ("trunc to ", Extension::Any),
    ];
    let change =
        changes.iter().find_map(|(words, extension)| Some((tail.split_once(words)?.1, *extension)));
    let (ty, extension) = match change {
        Some((rest, extension)) => (Vt::parse(rest.split([',', '>']).next()?)?, extension),
        None => (value, Extension::Any),
    };
    let before_access = tail.contains("<pre-");
    let indexing = (before_access || tail.contains("<post-"))
        .then(|| Indexing { before_access, downwards: tail.contains("-dec>") });
    Some(Access { ty, extension, indexing, has_range: operand.contains("!range") })
}

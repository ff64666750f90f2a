//! LLVM's data layout string: byte order, pointer size and alignments.

/// How a machine lays values out in memory. Sizes and alignments are in bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct DataLayout {
    pub big_endian: bool,
    pub pointer_size: u64,
    pub(super) pointer_align: u64,
    /// The least alignment of a struct.
    pub(super) aggregate_align: u64,
    /// Pairs of a width in bits and its alignment, by rising width.
    integers: Vec<(u64, u64)>,
    floats: Vec<(u64, u64)>,
    vectors: Vec<(u64, u64)>,
}

impl Default for DataLayout {
    fn default() -> Self {
        Self {
            big_endian: false,
            pointer_size: 8,
            pointer_align: 8,
            aggregate_align: 1,
            integers: vec![(1, 1), (8, 1), (16, 2), (32, 4), (64, 4)],
            floats: Vec::new(),
            vectors: Vec::new(),
        }
    }
}

impl DataLayout {
    /// Reads a string such as `e-p:32:32-i64:64`. Only address space 0 is kept.
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut layout = Self::default();
        for part in text.split('-').filter(|part| !part.is_empty()) {
            layout.apply(part).ok_or_else(|| format!("`{part}` is not valid in a data layout"))?;
        }
        Ok(layout)
    }

    fn apply(&mut self, part: &str) -> Option<()> {
        let (letter, rest) = part.split_at_checked(1)?;
        let mut fields = rest.split(':');
        let first = fields.next()?;
        let mut bytes = || {
            let bits = fields.next()?.parse::<u16>().ok()?;
            (bits % 8 == 0).then_some(u64::from(bits / 8))
        };
        let alignment = |bytes: u64| Some(bytes.max(1)).filter(|bytes| bytes.is_power_of_two());
        match letter {
            "e" | "E" if rest.is_empty() => self.big_endian = letter == "E",
            "p" if matches!(first, "" | "0") => {
                self.pointer_size = bytes().filter(|size| (1..=16).contains(size))?;
                self.pointer_align = alignment(bytes()?)?;
            }
            "a" => self.aggregate_align = alignment(bytes()?)?,
            "i" | "f" | "v" => {
                let entry = (first.parse().ok()?, alignment(bytes()?)?);
                let table = match letter {
                    "i" => &mut self.integers,
                    "f" => &mut self.floats,
                    _ => &mut self.vectors,
                };
                match table.binary_search_by_key(&entry.0, |known| known.0) {
                    Ok(at) => table[at] = entry,
                    Err(at) => table.insert(at, entry),
                }
            }
            "p" | "m" | "n" | "s" | "A" | "F" | "G" | "P" | "S" => {}
            _ => return None,
        }
        Some(())
    }

    /// That of the next listed width, or of the widest.
    pub fn integer_align(&self, bits: u64) -> u64 {
        let wide_enough = self.integers.iter().find(|entry| entry.0 >= bits);
        wide_enough.or(self.integers.last()).map_or(1, |entry| entry.1)
    }

    pub fn float_align(&self, bits: u64) -> u64 {
        listed_or_natural(&self.floats, bits)
    }

    pub fn vector_align(&self, bits: u64) -> u64 {
        listed_or_natural(&self.vectors, bits)
    }
}

fn listed_or_natural(table: &[(u64, u64)], bits: u64) -> u64 {
    let listed = table.iter().find(|entry| entry.0 == bits);
    listed.map_or(bits.div_ceil(8).next_power_of_two(), |entry| entry.1)
}

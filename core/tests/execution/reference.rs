//! What LLVM's lli makes of the random programs.

use std::fmt::Write;
use std::ops::Range;

use crate::generator::{Program, RUNS};
use crate::tools::output_of;

/// A program's result for each run: on a little-endian machine, then on a big-endian one.
pub type Results = [[u32; RUNS]; 2];

/// The results of the programs with these seeds, from one run of lli per byte order.
pub fn by_lli(seeds: Range<u64>) -> Vec<Results> {
    let [little, big] = [false, true].map(|big_endian| run(seeds.clone(), big_endian));
    let (little, big) = (little.as_chunks::<RUNS>().0, big.as_chunks::<RUNS>().0);
    assert_eq!([little.len(), big.len()], [seeds.count(); 2]);
    little.iter().zip(big).map(|(little, big)| [*little, *big]).collect()
}

fn run(seeds: Range<u64>, big_endian: bool) -> Vec<u32> {
    let mut module = "@format = constant [4 x i8] c\"%u\\0A\\00\"\n".to_owned();
    module.push_str("declare i32 @printf(ptr, ...)\n");
    let mut main = "define i32 @main() {\n".to_owned();
    for seed in seeds {
        let Program { text, entry, arguments } = Program::new(seed, big_endian);
        module.push_str(&text);
        for (run, [a, b, c]) in arguments.into_iter().enumerate() {
            writeln!(main, "%{entry}.{run} = call i32 @{entry}(i64 {a}, i64 {b}, i64 {c})")
                .unwrap();
            writeln!(main, "call i32 (ptr, ...) @printf(ptr @format, i32 %{entry}.{run})").unwrap();
        }
    }
    let file = tempfile::NamedTempFile::with_suffix(".ll").unwrap();
    std::fs::write(&file, module + &main + "ret i32 0\n}\n").unwrap();
    let output = output_of(["lli-22".as_ref(), "-O0".as_ref(), file.path().as_os_str()]);
    output.lines().map(|line| line.parse().unwrap()).collect()
}

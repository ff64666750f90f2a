//! How fast a debug log opens, findings included, and how the time grows with its size.
//!
//! The logs are five of the corpus, repeated. Sizes in MB may be given as arguments.

use std::hint::black_box;
use std::io::Read;
use std::time::Instant;

use dagscope_core::{Input, Monitor, Options};
use dagscope_corpus::corpus;

const LOGS: [&str; 5] = [
    "llvm22/avr-strings",
    "llvm22/x86_64-wide",
    "llvm22/amdgcn-fma",
    "llvm22/aarch64-strings.g",
    "llvm11/xcore-wide",
];
const RUNS: usize = 3;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut sample = String::new();
    for name in LOGS {
        let file = std::fs::File::open(corpus(&format!("logs/{name}.log.gz")))?;
        flate2::read::GzDecoder::new(file).read_to_string(&mut sample)?;
    }
    let asked: Vec<usize> = std::env::args().filter_map(|word| word.parse().ok()).collect();

    println!("| Log | DAGs | Steps | Time | Speed |\n|--:|--:|--:|--:|--:|");
    for megabytes in if asked.is_empty() { vec![10, 100] } else { asked } {
        let text = sample.repeat((megabytes * 1_000_000).div_ceil(sample.len()));
        let (size, input) = (text.len() as f64 / 1e6, Input::text("bench.log", &text));
        drop(text);
        let (mut best, mut counts) = (f64::MAX, (0, 0));
        for _ in 0..RUNS {
            let start = Instant::now();
            let trace =
                dagscope_core::open(black_box(&input), &Options::default(), &Monitor::default())?;
            best = best.min(start.elapsed().as_secs_f64());
            let steps = trace.recordings.iter().map(|recording| recording.step_count()).sum();
            counts = (trace.recordings.len(), steps);
        }
        println!(
            "| {size:.0} MB | {} | {} | {best:.2} s | {:.0} MB/s |",
            counts.0,
            counts.1,
            size / best
        );
    }
    Ok(())
}

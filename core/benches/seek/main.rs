//! Seeking in a million steps, and the memory that they take.

mod million;

use std::error::Error;
use std::io::BufWriter;
use std::time::{Duration, Instant};

use dagscope_core::{Input, Monitor, Options, open};

fn main() -> Result<(), Box<dyn Error>> {
    let file = tempfile::NamedTempFile::new()?;
    million::write_trace(&mut BufWriter::new(file.as_file()))?;

    let before = resident_bytes()?;
    let start = Instant::now();
    let trace = open(&Input::File(file.path().into()), &Options::default(), &Monitor::default())?;
    let opening = start.elapsed();
    let recording = &trace.recordings[0];
    let per_step = (resident_bytes()? - before) / recording.step_count();

    let mut random = fastrand::Rng::with_seed(1);
    let mut times: Vec<Duration> = Vec::new();
    for _ in 0..1000 {
        let (step, start) = (random.usize(..recording.step_count()), Instant::now());
        std::hint::black_box(recording.dag_after(step));
        times.push(start.elapsed());
    }
    times.sort();

    println!("| 1,000,000 steps on 1,000 nodes | Measured |\n|---|---|");
    println!("| Seek: median, worst of 1,000 | {:.2?}, {:.2?} |", times[500], times[999]);
    println!("| Resident memory per step | {per_step} bytes |");
    println!("| Opening the .dagtrace, with analysis | {opening:.1?} |");
    Ok(())
}

/// Linux only.
fn resident_bytes() -> Result<usize, Box<dyn Error>> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).ok_or("no VmRSS")?;
    Ok(1024 * line.trim_end_matches("kB").trim().parse::<usize>()?)
}

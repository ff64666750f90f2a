//! Prints each finding of a file, with the step to blame and the DAG after it.
//!
//! `cargo run -p dagscope-core --example findings -- sample_inputs/avr-glue-cycle.ll`

use dagscope_core::{Error, Input, Monitor, Options, open};

fn main() -> Result<(), Error> {
    let path = std::env::args_os().nth(1).ok_or_else(|| Error::new("usage: findings FILE"))?;
    let trace = open(&Input::File(path.into()), &Options::default(), &Monitor::default())?;
    for finding in &trace.findings {
        println!("{}: {}", finding.kind.name(), finding.message);
        if let (Some(dag), Some(step)) = (finding.dag, finding.step) {
            let recording = &trace.recordings[dag];
            println!(
                "after step {step}, in {} of {}:",
                recording.stage_of(step),
                recording.title()
            );
            println!("{}", recording.dag_after(step).to_text());
        }
    }
    println!("{}: {}", trace.source, trace.verdict().name());
    Ok(())
}

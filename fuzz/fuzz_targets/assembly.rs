//! llc's assembly, as `diff` splits it into functions and compares those.
#![no_main]

use dagscope_analysis::query;
use dagscope_trace::{Engine, Output, OutputKind, Source, Trace};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let half = text.floor_char_boundary(text.len() / 2);
    let [a, b] = [text, &text[..half]].map(|text| {
        let mut trace = Trace::new(Source::new(Engine::Llc, "llc"));
        trace.outputs.push(Output {
            kind: OutputKind::Assembly,
            function: None,
            text: text.into(),
        });
        trace
    });
    drop(query::changed_assembly(&a, &b));
    drop(dagscope_passes::assembly::listings(text, &|_| true));
    drop(dagscope_passes::assembly::instructions_of(text, "f"));
});

//! The outcome of a bisection, as the terminal and the window both tell it.

use dagscope_llvm::Bisected;
use dagscope_trace::Trace;

use crate::position::{At, PassName, PositionRequest};

pub fn sentence(trace: &Trace, found: &Bisected) -> String {
    let step = found.step.and_then(|(dag, index)| {
        Some((&trace.recordings[dag], index, trace.recordings[dag].step(index)?))
    });
    match (step, &found.pass) {
        (Some((recording, index, step)), _) => format!(
            "The test begins to fail with step {index} (`{}`, in {}) of {}.",
            step.cause.name,
            recording.stage_of(index),
            recording.readable_title()
        ),
        (None, Some(pass)) => {
            let place =
                pass.function.as_deref().map_or("the module".into(), dagscope_trace::demangled);
            format!("The test begins to fail with `{}` on {place}.", pass.name)
        }
        (None, None) => {
            "The test begins to fail with a combine that runs even with every optional pass off."
                .to_owned()
        }
    }
}

/// Where to look.
pub fn position(found: &Bisected) -> PositionRequest {
    match (found.step, &found.pass) {
        (Some((dag, step)), _) => PositionRequest::at(dag, At::Step(step)),
        (None, pass) => PositionRequest {
            function: pass.as_ref().and_then(|pass| pass.function.as_deref()).map(str::to_owned),
            pass: pass
                .as_ref()
                .filter(|pass| !pass.is_selection())
                .map(|pass| PassName { name: pass.name.clone(), instance: pass.instance }),
            ..PositionRequest::default()
        },
    }
}

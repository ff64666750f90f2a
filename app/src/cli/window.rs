//! `dagscope` with no command, which opens the window.

use std::path::PathBuf;

use dagscope_core::{Input, Options};

use super::arguments::{EngineArguments, FILE_HELP, OtherRunArguments, PictureArguments};
use super::outcome::Outcome;
use crate::position::{PassName, PositionRequest};
#[cfg(feature = "window")]
use crate::window::{InitialView, Launch};

#[derive(Debug, clap::Args)]
pub struct Window {
    #[arg(help = FILE_HELP)]
    file: Option<PathBuf>,
    /// A second input, trace or folder to compare it with, as `diff` does
    b: Option<PathBuf>,
    #[command(flatten)]
    other: OtherRunArguments,
    #[command(flatten)]
    engine: EngineArguments,
    #[command(flatten)]
    position: PositionRequest,
    /// Open on this pass of the function, or on its run number N, from 0
    #[arg(long, value_name = "PASS[,N]", conflicts_with = "at")]
    pass: Option<PassName>,
    #[command(flatten)]
    picture: PictureArguments,
}

impl Window {
    #[cfg(feature = "window")]
    pub(super) fn run(self) -> Outcome {
        let view = self.picture.view();
        let sides = self.file.as_deref().and_then(|a| {
            self.other.sides(a, self.b.as_deref(), &self.engine, self.position.function.as_ref())
        });
        crate::window::run(Launch {
            input: self.file.as_deref().map(super::arguments::input).filter(|_| sides.is_none()),
            sides,
            options: self.engine.options(),
            dark: self.picture.theme().map(|theme| theme == dagscope_picture::Theme::Dark),
            initial_view: InitialView {
                position: PositionRequest { pass: self.pass, ..self.position },
                focus: self.picture.focus,
                view,
            },
        })?;
        Ok(super::outcome::Status::Done)
    }

    #[cfg(not(feature = "window"))]
    pub(super) fn run(self) -> Outcome {
        no_window()
    }
}

#[cfg(feature = "window")]
pub(super) fn open_on(input: Input, options: Options, position: PositionRequest) -> Outcome {
    let initial_view = InitialView { position, ..InitialView::default() };
    crate::window::run(Launch { input: Some(input), options, initial_view, ..Launch::default() })?;
    Ok(super::outcome::Status::Done)
}

#[cfg(not(feature = "window"))]
pub(super) fn open_on(_: Input, _: Options, _: PositionRequest) -> Outcome {
    no_window()
}

#[cfg(not(feature = "window"))]
fn no_window() -> Outcome {
    let message = format!(
        "cannot open a window: this dagscope was built without one\nTo get it, install \
         dagscope again without `--no-default-features`.\n{}",
        crate::wording::COMMANDS_WITHOUT_A_WINDOW
    );
    Err(dagscope_core::Error::new(message).into())
}

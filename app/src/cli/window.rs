//! `dagscope` with no command, which opens the window.

use std::path::PathBuf;

use super::arguments::{EngineArguments, FILE_HELP, PictureArguments};
use super::outcome::Outcome;
use crate::position::PositionRequest;

#[derive(Debug, clap::Args)]
pub struct Window {
    #[arg(help = FILE_HELP)]
    file: Option<PathBuf>,
    #[command(flatten)]
    engine: EngineArguments,
    #[command(flatten)]
    position: PositionRequest,
    #[command(flatten)]
    picture: PictureArguments,
}

impl Window {
    #[cfg(feature = "window")]
    pub(super) fn run(self) -> Outcome {
        use crate::window::{InitialView, Launch};

        let view = self.picture.view();
        crate::window::run(Launch {
            input: self.file.as_deref().map(super::arguments::input),
            options: self.engine.options(),
            dark: self.picture.theme().map(|theme| theme == dagscope_picture::Theme::Dark),
            initial_view: InitialView { position: self.position, focus: self.picture.focus, view },
        })?;
        Ok(super::outcome::Status::Done)
    }

    #[cfg(not(feature = "window"))]
    pub(super) fn run(self) -> Outcome {
        let message = format!(
            "cannot open a window: this dagscope was built without one\nTo get it, install \
             dagscope again without `--no-default-features`.\n{}",
            crate::wording::COMMANDS_WITHOUT_A_WINDOW
        );
        Err(dagscope_core::Error::new(message).into())
    }
}

//! What the command line hands to the window.

use dagscope_core::{Input, Options};

use super::model::navigation::InitialView;

#[derive(Default)]
pub struct Launch {
    pub input: Option<Input>,
    pub options: Options,
    pub initial_view: InitialView,
    /// `None` leaves the theme to the settings.
    pub dark: Option<bool>,
}

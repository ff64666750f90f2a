//! What the command line hands to the window.

use dagscope_core::{Input, Options};

use crate::position::PositionRequest;

/// What the window opens with.
#[derive(Clone, Debug, Default)]
pub struct Launch {
    pub input: Option<Input>,
    pub options: Options,
    pub position: PositionRequest,
    /// Labels of the nodes to focus on.
    pub focus: Vec<String>,
    pub all_edges: bool,
    pub classic_layout: bool,
    /// `None` leaves the theme to the settings.
    pub dark: Option<bool>,
}

//! The look of the window, and the parts that its panels are built from.

pub mod icons;
pub mod list;
pub mod logo;
pub mod syntax;
pub mod theme;
pub mod widgets;

//! One description of a picture, for the canvas and every export.

//! What nodes compute.

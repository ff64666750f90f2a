//! Tracing a real llc.

//! LLVM IR text.

//! LLVM's generic opcodes, value types and condition codes.

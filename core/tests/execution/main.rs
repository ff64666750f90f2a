//! The built-in pipeline against independent references: LLVM's lli, native code and LLVM's logs.

mod building;
mod corpus;
mod generator;
mod machine;
mod native;
mod nearness;
mod random;
mod reference;
mod tools;

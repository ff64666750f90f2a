//! LLVM's generic opcodes, value types, condition codes and node flags.
//!
//! Each is a small `Copy` value that prints and parses under the name LLVM's dumps use.

mod condition;
mod flags;
mod opcode;
mod signature;
mod types;

pub use condition::CondCode;
pub use flags::Flags;
pub use opcode::Op;
pub use types::{Float, Scalar, Vt, mask, sign_extend};

/// Files hold these values by their names.
macro_rules! stored_by_name {
    ($ty:ty, $parse:expr) => {
        impl serde::Serialize for $ty {
            fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
                out.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $ty {
            fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                let name = String::deserialize(from)?;
                $parse(&name).ok_or_else(|| serde::de::Error::custom(format!("unknown `{name}`")))
            }
        }
    };
}

stored_by_name!(Vt, |name| Some(Vt::named(name)));
stored_by_name!(Op, Op::parse);
stored_by_name!(CondCode, CondCode::parse);

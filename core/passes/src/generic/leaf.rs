//! The operands that are no virtual register, as the leaves that a DAG would have.

use super::instruction::Register;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Leaf {
    pub opcode: String,
    pub ty: String,
    pub details: String,
    pub float_bits: Option<u128>,
}

impl Leaf {
    pub fn new(opcode: &str, ty: &str, details: String) -> Self {
        Self { opcode: opcode.to_owned(), ty: ty.to_owned(), details, float_bits: None }
    }

    pub fn register(name: &str, ty: &str) -> Self {
        Self::new("Register", ty, format!(" {name}"))
    }

    pub fn block(name: &str) -> Self {
        Self::new("BasicBlock", "ch", format!("<{name}>"))
    }

    /// `ty` is that of the instruction's result, which an address has too.
    pub fn read(operand: &str, ty: &str) -> Self {
        let (first, value) = operand.split_once(' ').unwrap_or((operand, ""));
        let inside = |lead: &str| operand.strip_prefix(lead)?.strip_suffix(')');
        let known = match first {
            _ if operand.parse::<i64>().is_ok() => {
                Some(Self::new("TargetConstant", "i64", format!("<{operand}>")))
            }
            _ if operand.starts_with("%bb.") => Some(Self::block(operand)),
            _ if let Some(name) = inside("intpred(") => Some(Self::new(
                &format!("set{}", name.trim_start_matches('s')),
                "ch",
                String::new(),
            )),
            _ if let Some(name) = inside("floatpred(") => {
                let name = [("ord", "o"), ("uno", "uo")]
                    .iter()
                    .find(|it| it.0 == name)
                    .map_or(name, |it| it.1);
                Some(Self::new(&format!("set{name}"), "ch", String::new()))
            }
            _ if let Some(object) = operand.strip_prefix("%stack.") => object
                .split('.')
                .next()
                .map(|index| Self::new("FrameIndex", ty, format!("<{index}>"))),
            _ if operand.starts_with('@') => {
                let (name, offset) = operand.rsplit_once(" + ").unwrap_or((operand, "0"));
                (!name.contains(" - "))
                    .then(|| Self::new("GlobalAddress", ty, format!("<ptr {name}> {offset}")))
            }
            _ if let Some(register) = Register::read(operand) => {
                Some(Self::register(register.name, "Untyped"))
            }
            "half" | "float" | "double" => float(first, value),
            _ if first.strip_prefix('i').is_some_and(|bits| bits.parse::<u32>().is_ok()) => {
                let value = [("true", "-1"), ("false", "0")]
                    .iter()
                    .find(|it| it.0 == value)
                    .map_or(value, |it| it.1);
                Some(Self::new("Constant", first, format!("<{value}>")))
            }
            _ => None,
        };
        known.unwrap_or_else(|| Self::other(operand))
    }

    /// One with no meaning. It is cut short, as a register mask lists hundreds.
    pub fn other(operand: &str) -> Self {
        Self::new("Operand", "Untyped", format!("<{operand:.80}>"))
    }
}

/// IR writes a float as the double of the same value, in decimal only where that is exact.
fn float(ty: &str, text: &str) -> Option<Leaf> {
    let double = match text.strip_prefix("0x") {
        Some(hex) => u64::from_str_radix(hex, 16).ok().map(f64::from_bits),
        None => text.parse().ok(),
    };
    let (ty, bits, shown) = match ty {
        "half" => {
            let bits = u128::from_str_radix(text.strip_prefix("0xH")?, 16).ok()?;
            ("f16", bits, format!("APFloat({bits})"))
        }
        "float" => (
            "f32",
            (double.filter(|it| !it.is_nan())? as f32).to_bits().into(),
            format!("{:e}", double? as f32),
        ),
        _ => ("f64", double?.to_bits().into(), format!("{:e}", double?)),
    };
    Some(Leaf { float_bits: Some(bits), ..Leaf::new("ConstantFP", ty, format!("<{shown}>")) })
}

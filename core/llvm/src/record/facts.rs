//! Gathering what the probe says of the target.
//!
//! Each function has a subtarget of its own, and a trace keeps one set of facts. Where functions
//! disagree, the fact is not known.

use dagscope_trace::isd::Vt;
use dagscope_trace::{BooleanContent, RegisterClass, TargetFacts, Text};

use super::event::Fact;

/// `is_first_function` says that no earlier function can disagree.
pub(super) fn learn(known: &mut TargetFacts, fact: Fact<'_>, is_first_function: bool) {
    match fact {
        Fact::LlvmVersion(major) => known.llvm_version = Some(major),
        Fact::BigEndian(big_endian) => known.big_endian = Some(big_endian),
        Fact::MatcherChecksum(sum) => known.matcher_checksum = Some(sum),
        // Only a type that is legal in no function is certainly illegal.
        Fact::LegalTypes(types) => {
            for ty in types {
                if !matches!(ty, Vt::Other(_)) && !known.legal_types.contains(&ty) {
                    known.legal_types.push(ty);
                }
            }
        }
        Fact::Booleans(booleans) if is_first_function => known.booleans = booleans,
        Fact::Booleans(booleans) => {
            forget_unless_equal(&mut known.booleans.integer, booleans.integer);
            forget_unless_equal(&mut known.booleans.float, booleans.float);
            forget_unless_equal(&mut known.booleans.vector, booleans.vector);
        }
        Fact::Pointer { address_space, bits } => {
            if bits > 0 && known.pointer_bits.iter().all(|(space, _)| *space != address_space) {
                known.pointer_bits.push((address_space, bits));
            }
        }
        Fact::RegisterClass { name, bits, bank } => {
            let name = name.to_ascii_lowercase();
            match known.register_classes.iter_mut().find(|class| *class.name == name) {
                // Alone in a bank, it is compared with no other class.
                Some(class) if class.bits != bits => class.bank = format!("{name} alone").into(),
                Some(_) => {}
                None => known.register_classes.push(RegisterClass {
                    name: name.into(),
                    bits,
                    bank: bank.to_ascii_lowercase().into(),
                    is_assumed: false,
                }),
            }
        }
    }
}

/// LLVM knows which registers are constant, but not what they hold.
pub(super) fn zero_registers(triple: &str) -> Vec<Text> {
    const REGISTERS: [(&str, &[&str]); 5] = [
        ("aarch64", &["wzr", "xzr"]),
        ("arm64", &["wzr", "xzr"]),
        ("riscv", &["x0"]),
        ("mips", &["zero", "zero_64"]),
        ("loongarch", &["r0"]),
    ];
    let of_target = REGISTERS.iter().filter(|(start, _)| triple.starts_with(start));
    of_target.flat_map(|(_, names)| names.iter().map(|name| Text::from(*name))).collect()
}

/// The least and the greatest vscale that all these bounds allow.
pub(super) fn vscale_range(bounds: &[(u32, u32)]) -> (u32, u32) {
    let least = bounds.iter().map(|(least, _)| *least).fold(1, u32::max);
    let greatest =
        bounds.iter().map(|(_, greatest)| *greatest).filter(|greatest| *greatest > 0).min();
    (least, greatest.unwrap_or(u32::MAX).max(least))
}

fn forget_unless_equal(known: &mut BooleanContent, said: BooleanContent) {
    if *known != said {
        *known = BooleanContent::Unknown;
    }
}

//! One of the matcher's operations, as a line of the table spells it in LLVM 14 to 23.
//!
//! To save bytes, later versions move more and more operands into the name: `OPC_CheckChild1TypeI32`
//! was `OPC_CheckChild1Type, MVT::i32`, and `OPC_CheckPredicate3` was `OPC_CheckPredicate, 3`.

use super::table::{Question, QuestionKind, Test};

/// The first version whose signed numbers are in two's complement, not with the sign in bit 0.
const TWOS_COMPLEMENT_SINCE: u32 = 22;

/// `operand` is one of the node at hand, and `None` that node itself.
pub(super) enum Effect {
    None,
    Up,
    Down(u8),
    Across(u8),
    Record { operand: Option<u8>, number: u64 },
    Check { operand: Option<u8>, test: Test },
    Same { operand: Option<u8>, recorded: u64 },
    ComplexPattern { recorded: u64, test: Test, results: Vec<u64> },
    JoinChains(Vec<u64>),
    Make(String),
    Coverage(usize),
}

pub(super) struct Operation<'a> {
    /// Without `OPC_`.
    name: &'a str,
    operands: &'a str,
    comment: &'a str,
}

impl<'a> Operation<'a> {
    pub fn parse(code: &'a str) -> Option<Self> {
        let (code, comment) = code.split_once("// ").unwrap_or((code, ""));
        let code = code.strip_prefix("OPC_")?;
        let (name, operands) =
            code.split_at(code.find(|c: char| !c.is_ascii_alphanumeric() && c != '_')?);
        Some(Self { name, operands: operands.trim_start_matches(','), comment: comment.trim() })
    }

    /// `None` for an operation that is not known.
    pub fn effect(&self, major: u32) -> Option<Effect> {
        if let Some(check) = self.name.strip_prefix("Check") {
            return match check.strip_prefix("Child") {
                Some(rest) => self.check(rest.get(1..)?, Some(rest.get(..1)?.parse().ok()?), major),
                None => self.check(check, None, major),
            };
        }
        let starts = |start: &str| self.name.starts_with(start);
        let operand = |stem: &str| u8::try_from(*self.numbers_after(stem).first()?).ok();
        Some(match self.name {
            "MoveParent" => Effect::Up,
            "RecordNode" => Effect::Record { operand: None, number: *self.slots().first()? },
            "Coverage" => {
                Effect::Coverage(self.operands.split_once('(')?.1.split_once(')')?.0.parse().ok()?)
            }
            "RecordMemRef" | "CompleteMatch" | "EmitNodeXForm" => Effect::None,
            _ if starts("MoveChild") => Effect::Down(operand("MoveChild")?),
            _ if starts("MoveSibling") => Effect::Across(operand("MoveSibling")?),
            _ if starts("RecordChild") => Effect::Record {
                operand: Some(operand("RecordChild")?),
                number: *self.slots().first()?,
            },
            _ if starts("EmitMergeInputChains1_") => {
                Effect::JoinChains(self.numbers_after("EmitMergeInputChains1_"))
            }
            "EmitMergeInputChains" => Effect::JoinChains(self.numbers().get(1..)?.to_vec()),
            _ if starts("EmitNode") || starts("MorphNodeTo") => {
                Effect::Make(self.wrapped()?.to_owned())
            }
            _ if starts("Emit") || starts("Capture") => Effect::None,
            _ => return None,
        })
    }

    fn check(&self, name: &str, operand: Option<u8>, major: u32) -> Option<Effect> {
        let number = || Some(number_at_start(self.operands)?.0);
        let ask = |kind: QuestionKind, number: u64, name: &str| {
            Some(Test::Ask {
                question: Question { kind, number: number.try_into().ok()? },
                name: name.to_owned(),
            })
        };
        let predicate = self.comment.trim_start_matches("Predicate_");
        let test = match name {
            "Same" => return Some(Effect::Same { operand, recorded: number()?.unsigned() }),
            "Opcode" => Test::Opcode(self.wrapped()?.to_owned()),
            "Integer" => Test::Integer(number()?.signed(major)),
            "AndImm" | "OrImm" => {
                Test::Mask { is_and: name == "AndImm", bits: number()?.unsigned() }
            }
            "ImmAllOnesV" | "ImmAllZerosV" => Test::Splat { of_ones: name == "ImmAllOnesV" },
            "CondCode" => Test::Condition(word_after(self.operands, "ISD::")?.to_ascii_lowercase()),
            "ValueType" => Test::ValueType(type_names(self.operands)?.pop()?),
            "FoldableChainNode" => Test::Foldable,
            "TypeI32" | "TypeI64" => {
                Test::Type { result: None, names: vec![name[4..].to_ascii_lowercase()] }
            }
            "PatternPredicateTwoByte" => {
                ask(QuestionKind::Subtarget, self.wrapped()?.parse().ok()?, self.comment)?
            }
            "PredicateWithOperands" => {
                ask(QuestionKind::NodeWithOperands, *self.numbers().last()?, predicate)?
            }
            _ if name.starts_with("Type") => {
                let result = if name.starts_with("TypeRes") {
                    Some(number()?.unsigned() as u32)
                } else {
                    None
                };
                Test::Type { result, names: type_names(self.operands)? }
            }
            _ if name.starts_with("PatternPredicate") => ask(
                QuestionKind::Subtarget,
                *self.numbers_after("CheckPatternPredicate").first()?,
                self.comment,
            )?,
            _ if name.starts_with("Predicate") => {
                ask(QuestionKind::Node, *self.numbers_after("CheckPredicate").first()?, predicate)?
            }
            _ if name.starts_with("ComplexPat") => {
                let [number, recorded] = self.numbers_after("CheckComplexPat")[..] else {
                    return None;
                };
                let test =
                    ask(QuestionKind::ComplexPattern, number, self.comment.rsplit_once(":$")?.0)?;
                return Some(Effect::ComplexPattern { recorded, test, results: self.slots() });
            }
            _ => return None,
        };
        Some(Effect::Check { operand, test })
    }

    fn numbers(&self) -> Vec<u64> {
        let numbers = std::iter::successors(number_at_start(self.operands), |(_, rest)| {
            number_at_start(rest)
        });
        numbers.map(|(number, _)| number.unsigned()).collect()
    }

    /// The number that the name has after `stem`, if any, and then the operands.
    fn numbers_after(&self, stem: &str) -> Vec<u64> {
        let in_name = self.name.strip_prefix(stem).and_then(|digits| digits.parse().ok());
        in_name.into_iter().chain(self.numbers()).collect()
    }

    /// The numbers under which it puts values aside.
    fn slots(&self) -> Vec<u64> {
        self.comment.split(' ').filter_map(|word| word.strip_prefix('#')?.parse().ok()).collect()
    }

    fn wrapped(&self) -> Option<&str> {
        Some(self.operands.split_once("TARGET_VAL(")?.1.split_once(')')?.0)
    }
}

/// Seven bits to a byte, the lowest first.
#[derive(Clone, Copy)]
pub(super) struct Number {
    bits: u128,
    width: u32,
}

impl Number {
    pub fn unsigned(self) -> u64 {
        self.bits as u64
    }

    fn signed(self, major: u32) -> i64 {
        let magnitude = (self.unsigned() >> 1).cast_signed();
        match self.unsigned() {
            _ if major >= TWOS_COMPLEMENT_SINCE => {
                dagscope_trace::isd::sign_extend(self.bits, self.width) as i64
            }
            1 => i64::MIN,
            odd if odd & 1 == 1 => -magnitude,
            _ => magnitude,
        }
    }
}

/// A number such as `106|128,119/*15338*/`, and what follows its comma.
pub(super) fn number_at_start(mut text: &str) -> Option<(Number, &str)> {
    let mut number = Number { bits: 0, width: 0 };
    while number.width < 77 {
        let (byte, rest) = text.split_once(',').unwrap_or((text, ""));
        let byte = byte.trim();
        let byte =
            byte.strip_prefix("/*").and_then(|it| it.split_once("*/")).map_or(byte, |it| it.1);
        let digits = byte.find(|c: char| !c.is_ascii_digit()).unwrap_or(byte.len());
        number.bits |= u128::from(byte[..digits].parse::<u16>().ok()?) << number.width;
        number.width += 7;
        if !byte[digits..].starts_with("|128") {
            return Some((number, rest));
        }
        text = rest;
    }
    None
}

/// From `MVT::i32`, in a comment or not, or from a list by hardware mode: `{(*:i32),(m1:i64)}`.
pub(super) fn type_names(text: &str) -> Option<Vec<String>> {
    if let Some(name) = word_after(text, "MVT::") {
        return Some(vec![name.to_owned()]);
    }
    let modes = text.split_once('{')?.1.split_once('}')?.0.split(',');
    modes.map(|mode| Some(word_after(mode, ":")?.to_owned())).collect()
}

fn word_after<'a>(text: &'a str, start: &str) -> Option<&'a str> {
    text.split_once(start)?.1.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next()
}

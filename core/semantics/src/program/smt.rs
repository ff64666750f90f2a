//! A problem in SMT-LIB, and a solver's model as inputs.
//!
//! Every value is a bit vector. All names are ours, so nothing of the user's gets into a script.

use std::collections::BTreeSet;
use std::fmt::Write;

use dagscope_trace::isd::{CondCode, Float, mask};

use super::problem::PlacedClaim;
use super::{Example, Instruction, Place, Problem, Program};
use crate::circuit::{Gate, Source};
use crate::float::{FloatGate, Layout, Rounding};

impl Problem {
    /// A script that is unsatisfiable if the claims hold for all inputs.
    pub fn script(&self) -> String {
        let program = &self.program;
        let mut writer = Writer::new(program);
        let mut body = String::new();
        for place in 0..program.instructions.len() as Place {
            if let Some(term) = writer.term(place) {
                let _ = writeln!(body, "(let ((v{place} {term}))");
            }
        }
        let closing = ")".repeat(body.lines().count());
        let breaches: Vec<String> = self.claims.iter().map(|claim| writer.breach(claim)).collect();
        let (facts, valid) = (writer.facts.join(" "), writer.is_clear(self.invalid));
        let mut formula =
            format!("{body}(and true {facts} {valid} (or false {})){closing}", breaches.join(" "));

        // The old side may choose its undefined values to suit the new one.
        let new = program.cone(self.claims.iter().flat_map(|claim| [claim.new, claim.new_poison]));
        let is_chosen = |place: &Place| {
            !new[*place as usize]
                && matches!(
                    program.at(*place).gate,
                    Gate::Variable { source: Source::Undefined | Source::Chosen, .. }
                )
        };
        let (chosen, free): (Vec<Place>, Vec<Place>) =
            program.variables.iter().map(|it| it.0).partition(is_chosen);
        let declared = |place: &Place| format!("v{place} (_ BitVec {})", program.at(*place).width);
        if !chosen.is_empty() {
            let bound: String =
                chosen.iter().map(|place| format!("({})", declared(place))).collect();
            formula = format!("(forall ({bound}) {formula})");
        }
        let logic = match (writer.functions.is_empty() && !writer.has_floats, chosen.is_empty()) {
            (true, true) => "QF_BV",
            (true, false) => "BV",
            (false, _) => "ALL",
        };
        let mut script = format!("(set-option :produce-models true)\n(set-logic {logic})\n");
        script
            .extend(writer.functions.iter().map(|function| format!("(declare-fun {function})\n")));
        script.extend(free.iter().map(|place| format!("(declare-const {})\n", declared(place))));
        let _ = writeln!(script, "(assert {formula})\n(check-sat)");
        if !free.is_empty() {
            let names: Vec<String> = free.iter().map(|place| format!("v{place}")).collect();
            let _ = writeln!(script, "(get-value ({}))", names.join(" "));
        }
        script
    }

    /// What the inputs in a solver's answer to [`Self::script`] show on our own evaluator.
    pub fn replay(&self, answer: &str) -> Example {
        let mut inputs = vec![0; self.program.variables.len()];
        let words: Vec<&str> =
            answer.split(['(', ')', ' ', '\n', '\r']).filter(|it| !it.is_empty()).collect();
        for (at, word) in words.iter().enumerate() {
            if let Some(place) =
                word.strip_prefix('v').and_then(|number| number.parse::<usize>().ok())
                && let Some(&Instruction { gate: Gate::Variable { key, .. }, width, .. }) =
                    self.program.instructions.get(place)
                && let Some(bits) = literal(&words[at + 1..])
            {
                inputs[key as usize] = bits & mask(width);
            }
        }
        self.try_inputs(inputs)
    }
}

/// `#x1f`, `#b101` or `_ bv31 8`.
fn literal(words: &[&str]) -> Option<u128> {
    match words {
        ["_", number, ..] => number.strip_prefix("bv")?.parse().ok(),
        [word, ..] => match word.split_at_checked(2)? {
            ("#x", digits) => u128::from_str_radix(digits, 16).ok(),
            ("#b", digits) => u128::from_str_radix(digits, 2).ok(),
            _ => None,
        },
        [] => None,
    }
}

struct Writer<'a> {
    program: &'a Program,
    /// The declarations of the functions that the solver must choose.
    functions: BTreeSet<String>,
    /// What holds of those.
    facts: Vec<String>,
    has_floats: bool,
}

impl<'a> Writer<'a> {
    fn new(program: &'a Program) -> Self {
        Self { program, functions: BTreeSet::new(), facts: Vec::new(), has_floats: false }
    }

    fn name(&self, place: Place) -> String {
        match self.program.constant_at(place) {
            Some(bits) => format!("(_ bv{bits} {})", self.program.at(place).width),
            None => format!("v{place}"),
        }
    }

    fn is_clear(&self, place: Place) -> String {
        format!("(= {} #b0)", self.name(place))
    }

    fn breach(&mut self, claim: &PlacedClaim) -> String {
        let (old, new) = (self.name(claim.old), self.name(claim.new));
        let mut is_same = format!("(= {old} {new})");
        if let Some(format) = claim.format.filter(|_| self.has_floats) {
            is_same = format!("(= {} {})", as_float(&old, format), as_float(&new, format));
        }
        let (was_defined, is_defined) =
            (self.is_clear(claim.old_poison), self.is_clear(claim.new_poison));
        format!("(and {was_defined} (not (and {is_defined} {is_same})))")
    }

    /// `None` for a constant or a variable.
    fn term(&mut self, place: Place) -> Option<String> {
        let Instruction { gate, width, inputs } = self.program.at(place);
        if gate.arity() == 0 {
            return None;
        }
        let ([a, b, c], from) =
            (inputs.map(|input| self.name(input)), self.program.at(inputs[0]).width);
        let binary = |name: &str| format!("({name} {a} {b})");
        Some(match gate {
            Gate::Constant | Gate::Variable { .. } | Gate::Doubt(_) => a,
            Gate::Add => binary("bvadd"),
            Gate::Sub => binary("bvsub"),
            Gate::Mul => binary("bvmul"),
            Gate::Udiv => binary("bvudiv"),
            Gate::Urem => binary("bvurem"),
            Gate::Sdiv => binary("bvsdiv"),
            Gate::Srem => binary("bvsrem"),
            Gate::And => binary("bvand"),
            Gate::Or => binary("bvor"),
            Gate::Xor => binary("bvxor"),
            Gate::Shl => binary("bvshl"),
            Gate::Srl => binary("bvlshr"),
            Gate::Sra => binary("bvashr"),
            Gate::Equal => as_bit(&binary("=")),
            Gate::UnsignedLess => as_bit(&binary("bvult")),
            Gate::SignedLess => as_bit(&binary("bvslt")),
            Gate::Select => format!("(ite (= {a} #b1) {b} {c})"),
            Gate::Concat => format!("(concat {b} {a})"),
            Gate::Extract { low } => extract(&a, low, width),
            Gate::SignExtend => format!("((_ sign_extend {}) {a})", width - from),
            Gate::Popcount => (0..width).fold(format!("(_ bv0 {width})"), |sum, bit| {
                format!("(bvadd {sum} ((_ zero_extend {}) {}))", width - 1, extract(&a, bit, 1))
            }),
            Gate::Fits { bits, is_signed } => {
                let how = if is_signed { "sign" } else { "zero" };
                as_bit(&format!(
                    "(= {a} ((_ {how}_extend {}) {}))",
                    from - bits,
                    extract(&a, 0, bits)
                ))
            }
            Gate::Unknown { key } => self.unknown(&format!("u{key:x}"), place),
            Gate::Float(gate, format) => self.float(gate, format, place),
        })
    }

    /// A function of a gate's inputs that the solver may choose.
    fn unknown(&mut self, name: &str, place: Place) -> String {
        let inputs = self.program.inputs_of(place);
        let widths: Vec<u32> =
            inputs.iter().chain([&place]).map(|it| self.program.at(*it).width).collect();
        let name = widths.iter().fold(name.to_owned(), |name, width| format!("{name}_{width}"));
        let sorts: Vec<String> = widths.iter().map(|width| format!("(_ BitVec {width})")).collect();
        let (parameters, result) = sorts.split_at(inputs.len());
        self.functions.insert(format!("{name} ({}) {}", parameters.join(" "), result[0]));
        inputs
            .iter()
            .fold(format!("({name}"), |call, input| format!("{call} {}", self.name(*input)))
            + ")"
    }

    fn float(&mut self, gate: FloatGate, format: Float, place: Place) -> String {
        self.has_floats = true;
        let Instruction { width, inputs, .. } = self.program.at(place);
        let [a, b, c] = inputs.map(|input| as_float(&self.name(input), format));
        let value = match gate {
            // SMT-LIB's remainder is not C's.
            FloatGate::Rem => return self.unknown(&format!("fmod{format:?}"), place),
            FloatGate::Library(index) => {
                return self.unknown(&format!("libm{index}{format:?}"), place);
            }
            FloatGate::Compare(condition) => return as_bit(&compare(condition, &a, &b)),
            FloatGate::ToInteger { is_signed } => {
                return format!(
                    "((_ fp.to_{}bv {width}) RTZ {a})",
                    if is_signed { 's' } else { 'u' }
                );
            }
            FloatGate::Add => format!("(fp.add RNE {a} {b})"),
            FloatGate::Mul => format!("(fp.mul RNE {a} {b})"),
            FloatGate::Div => format!("(fp.div RNE {a} {b})"),
            FloatGate::Fma => format!("(fp.fma RNE {a} {b} {c})"),
            FloatGate::Sqrt => format!("(fp.sqrt RNE {a})"),
            FloatGate::ToIntegral(rounding) => {
                let mode = match rounding {
                    Rounding::Down => "RTN",
                    Rounding::Up => "RTP",
                    Rounding::TowardsZero => "RTZ",
                    Rounding::NearestEven => "RNE",
                    Rounding::NearestAway => "RNA",
                };
                format!("(fp.roundToIntegral {mode} {a})")
            }
            FloatGate::Convert(to) => format!("((_ to_fp {}) RNE {a})", sizes(to)),
            FloatGate::FromInteger { is_signed } => {
                let unsigned = if is_signed { "" } else { "_unsigned" };
                format!("((_ to_fp{unsigned} {}) RNE {})", sizes(format), self.name(inputs[0]))
            }
        };
        // SMT-LIB cannot take a float apart, so the solver is asked for bits that encode it.
        let format = gate.result_format(format).unwrap_or(format);
        let (name, nan) = (format!("bits{format:?}"), Layout::of(format).nan());
        self.functions
            .insert(format!("{name} ((_ FloatingPoint {})) (_ BitVec {width})", sizes(format)));
        let bits = format!("v{place}");
        self.facts.push(format!("(= {} {value})", as_float(&bits, format)));
        if format == Float::X87 {
            let is_normal = as_bit(&format!("(distinct {} (_ bv0 15))", extract(&bits, 64, 15)));
            self.facts.push(format!("(= {} {is_normal})", extract(&bits, 63, 1)));
        }
        format!("(ite (fp.isNaN {value}) (_ bv{nan} {width}) ({name} {value}))")
    }
}

fn as_bit(truth: &str) -> String {
    format!("(ite {truth} #b1 #b0)")
}

fn extract(value: &str, low: u32, width: u32) -> String {
    format!("((_ extract {} {low}) {value})", low + width - 1)
}

fn sizes(format: Float) -> String {
    let layout = Layout::of(format);
    format!("{} {}", layout.exponent_bits, layout.fraction_bits + 1)
}

fn as_float(bits: &str, format: Float) -> String {
    let packed = match format {
        Float::X87 => format!("(concat {} {})", extract(bits, 64, 16), extract(bits, 0, 63)),
        _ => bits.to_owned(),
    };
    format!("((_ to_fp {}) {packed})", sizes(format))
}

fn compare(condition: CondCode, a: &str, b: &str) -> String {
    use std::cmp::Ordering::{Equal, Greater, Less};
    let cases = [(Some(Equal), "eq"), (Some(Less), "lt"), (Some(Greater), "gt"), (None, "")];
    let holding = cases.into_iter().filter(|(ordering, _)| condition.holds(*ordering));
    let tests = holding.map(|(ordering, name)| match ordering {
        Some(_) => format!(" (fp.{name} {a} {b})"),
        None => format!(" (fp.isNaN {a}) (fp.isNaN {b})"),
    });
    format!("(or false false{})", tests.collect::<String>())
}

//! The evaluator and an SMT solver give each gate the same value.

use std::time::Duration;

use dagscope_core::Monitor;
use dagscope_llvm::SmtSolver;
use dagscope_semantics::circuit::{Source, Wire};
use dagscope_semantics::float::Layout;
use dagscope_semantics::program::{Claim, Open, Outcome, Problem, Standard, evaluate};
use dagscope_semantics::{Datum, Lane, Operand, Semantics};
use dagscope_trace::isd::{CondCode, Flags, Op, Vt};
use fastrand::Rng;

const INTEGERS: [&str; 7] = ["i1", "i5", "i8", "i32", "i64", "i128", "i200"];
const FLOATS: [&str; 6] = ["bf16", "f16", "f32", "f64", "f80", "f128"];
const ON_INTEGERS: &str = "add sub mul udiv sdiv urem srem mulhs mulhu and or xor shl srl sra rotl fshr smin umax abs ctpop \
    ctlz cttz bitreverse saddsat usubsat setcc sint_to_fp uint_to_fp";
const ON_FLOATS: &str = "fadd fsub fmul fdiv fma fsqrt ffloor fceil ftrunc fround frint fminimum fcopysign setcc fp_extend \
    fp_to_sint_sat fp_to_uint_sat";

fn bits(ty: Vt, width: u32, random: &mut Rng) -> u128 {
    let any = random.u128(..);
    let bits = match (ty, random.u8(..5)) {
        (Vt::Float(format), 0) => {
            random.choice([0, 1, Layout::of(format).infinity(), Layout::of(format).nan()]).unwrap()
        }
        (Vt::Float(format), 1) => Layout::of(format).valid(any & ty.mask()),
        (Vt::Float(format), _) => {
            any & ty.sign_bit()
                | Layout::of(format).encode(Layout::of(format).bias() + random.u128(..9) - 2, any)
        }
        (_, 0) => random.choice([0, u128::MAX, 1 << (width - 1)]).unwrap(),
        (_, 1) => random.u128(..70),
        _ => any,
    };
    bits & dagscope_trace::isd::mask(width)
}

/// A node on variables, and the type of its operands.
fn some_node(semantics: &Semantics, random: &mut Rng) -> Option<(Op, Vt, Datum)> {
    let is_float = random.u8(..5) < 2;
    let [integer, float, other_float] =
        [&INTEGERS[..], &FLOATS, &FLOATS].map(|names| Vt::named(random.choice(names).unwrap()));
    let (names, from) = if is_float { (ON_FLOATS, float) } else { (ON_INTEGERS, integer) };
    let op = Op::parse(random.choice(names.split(' ').collect::<Vec<_>>())?).unwrap();
    let (ty, word) = match op {
        Op::Setcc if is_float => (
            Vt::I1,
            Some(Operand::Condition(random.choice([CondCode::Olt, CondCode::Ueq, CondCode::O])?)),
        ),
        Op::Setcc => (
            Vt::I1,
            Some(Operand::Condition(random.choice([CondCode::Le, CondCode::Ugt, CondCode::Ne])?)),
        ),
        Op::SintToFp | Op::UintToFp | Op::FpExtend => (other_float, None),
        Op::FpToSintSat | Op::FpToUintSat => (integer, Some(Operand::Type(integer))),
        _ => (from, None),
    };
    let variable = |number: usize| {
        Datum::scalar(from, semantics.variable(number as u64, Source::Input, from.bits())).into()
    };
    let operands: Vec<Operand> =
        (0..op.arity()? - usize::from(word.is_some())).map(variable).chain(word).collect();
    let flags = if is_float {
        Flags::NONE
    } else {
        random.choice([Flags::NONE, Flags::NSW, Flags::NUW, Flags::EXACT])?
    };
    Some((op, from, semantics.node(op, flags, &[ty], &operands)?.pop()?))
}

#[test]
#[ignore = "needs a solver"]
fn the_solver_proves_what_the_evaluator_computes_and_refutes_all_else() {
    let (monitor, mut random) = (Monitor::default(), Rng::with_seed(1));
    let (solver, mut compared) = (SmtSolver::find(None, &monitor).unwrap(), 0);
    while compared < 300 {
        let semantics = Semantics::default();
        let Some((op, from, result)) = some_node(&semantics, &mut random) else { continue };
        let (lane, mut inputs) = (result[0], Vec::new());
        let values = evaluate(&semantics, &[lane.bits, lane.poison], Open::LEAST, |variable| {
            inputs.push((variable, bits(from, variable.width(), &mut random)));
            inputs[inputs.len() - 1].1
        });
        let constant = |index: usize, width: u32| {
            let bits =
                (0..width).map(|bit| Wire::literal(values[index].bits.bit(bit.into()).into(), 1));
            semantics.join(&bits.collect::<Vec<_>>())
        };
        let differs = |(variable, bits): &(Wire, u128)| {
            semantics.not(semantics.equal(*variable, semantics.constant(*bits, variable.width())))
        };
        let other_inputs = semantics.any(inputs.iter().map(differs));
        let answer = |wire: Wire, expected: Wire| {
            let claim = Claim {
                old: Lane::from(expected),
                new: wire.into(),
                format: None,
                is_certain: true,
            };
            let problem = Problem::new(&semantics, &[claim], other_inputs, Standard::Likely);
            let answer =
                solver.solve(&problem.script(), Duration::from_secs(60), &monitor).unwrap();
            (answer.lines().next().unwrap().to_owned(), problem.replay(&answer).outcome)
        };
        let both = semantics.concat(lane.poison, lane.bits);
        let expected = semantics.concat(constant(1, 1), constant(0, lane.bits.width()));
        assert_eq!(answer(both, expected).0, "unsat", "{op} of {from} {inputs:x?}");
        let wrong = semantics.xor(expected, Wire::literal(1, expected.width()));
        assert_eq!(
            answer(both, wrong),
            ("sat".to_owned(), Outcome::Differs),
            "{op} of {from} {inputs:x?}"
        );
        compared += 1;
    }
}

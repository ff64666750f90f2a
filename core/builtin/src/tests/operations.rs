//! Every operation at every kind of width, on the built-in targets and on altered ones.

use dagscope_trace::isd::Vt;

use super::TARGETS;
use super::expression::check;

const WIDTHS: [u32; 11] = [1, 3, 8, 13, 16, 24, 32, 33, 64, 100, 128];

const INTEGER_BINARY: &str = "add sub mul sdiv udiv srem urem and or xor shl srl sra smin smax umin \
    umax uaddsat saddsat usubsat ssubsat uaddo saddo usubo ssubo umulo smulo scmp:i8 ucmp:i8 seteq \
    setne setlt setle setgt setge setult setule setugt setuge";
const INTEGER_UNARY: &str = "abs ctpop ctlz cttz ctlz_zero_undef cttz_zero_undef bitreverse freeze \
    reload sint_to_fp:f32 uint_to_fp:f64";
const FLOAT_BINARY: &str = "fadd fsub fmul fdiv frem fcopysign fminnum fmaximum setoeq setogt setoge \
    setolt setole setone seto setuo setueq setugt setuge setult setule setune";
const FLOAT_UNARY: &str = "fneg fabs fsqrt ffloor reload fp_to_sint:i8 fp_to_uint:i16 fp_to_uint:i32 \
    fp_to_sint:i64 fp_to_uint:i128 fp_to_sint_sat:i8 fp_to_sint_sat:i32 fp_to_uint_sat:i64 fp_to_uint_sat:i128";

/// The same operations, with some of the target's instructions taken away.
const ALTERED: [(&str, &str); 6] = [
    ("riscv32", "mulhu, mulhs, srem, urem, select i32 expand"),
    ("riscv32", "setgt, setle, setge, setugt, setule, setuge, seteq i32 expand"),
    (
        "aarch64",
        "add, sub, mul, sdiv, udiv, and, or, shl, srl, sra, ctlz, cttz, ctpop, bitreverse, rotr, abs, setcc, select_cc, sint_to_fp, fp_to_uint i32 promote",
    ),
    ("aarch64", "fadd, fmul, fdiv, fsqrt, fneg, setcc, select_cc f32 promote"),
    (
        "aarch64",
        "fneg, fabs, bitcast, setone, setueq, seto, setuo, setoge, setole, setult, setugt, setule, setuge, setune f32, f64 expand",
    ),
    ("aarch64", "mul, sdiv, udiv, fadd, fp_to_uint, uint_to_fp any libcall"),
];

fn expressions(ty: Vt) -> Vec<String> {
    let bits = ty.bits();
    let (binary, unary) =
        if ty.is_float() { (FLOAT_BINARY, FLOAT_UNARY) } else { (INTEGER_BINARY, INTEGER_UNARY) };
    let mut all: Vec<String> = unary.split_whitespace().map(|op| format!("({op} x)")).collect();
    for op in binary.split_whitespace() {
        all.push(format!("({op} x y)"));
        let constants = match op {
            _ if ty.is_float() => vec![2],
            _ if bits < 8 => vec![],
            "shl" | "srl" | "sra" => vec![1, i64::from(bits / 2), i64::from(bits - 1)],
            "sdiv" | "udiv" | "srem" | "urem" => vec![3, 7, 8, 10, -4, -7, -128],
            _ => vec![0, -1, 100],
        };
        all.extend(constants.iter().map(|constant| format!("({op} x {constant})")));
        if op.starts_with("set") {
            all.push(format!("(select ({op} x y) y z)"));
        }
    }
    let others = match ty {
        Vt::F32 => "(fma x y z);(fp_extend:f64 (reload x));(bitcast:f32 (add (bitcast:i32 x) 1))"
            .to_owned(),
        Vt::F64 => {
            "(fma x y z);(reload (fp_round:f32 x));(bitcast:f64 (add (bitcast:i64 x) 1))".to_owned()
        }
        _ => "(fshl x y z);(fshr x y z);(fshl x x z);(fshr x x z);(fshl x y 5);(fshr x x 5)"
            .to_owned(),
    };
    all.extend(others.split(';').map(String::from));
    if ty.is_int() {
        all.extend(bits.is_multiple_of(16).then(|| "(bswap x)".to_owned()));
        for other in WIDTHS {
            if other > bits {
                all.push(format!("(zero_extend:i{other} (add x y))"));
                all.push(format!("(sign_extend:i{other} (reload x))"));
                all.push(format!("(mul (sign_extend:i{other} x) (sign_extend:i{other} y))"));
            } else if other < bits {
                all.push(format!("(sign_extend:{ty} (truncate:i{other} x))"));
            }
        }
    }
    all
}

/// Checks one case in `stride`, picked by a seeded draw.
fn check_operations(target: &str, types: &[Vt], stride: usize) {
    let mut random = fastrand::Rng::with_seed(target.len() as u64);
    for ty in types {
        for expression in expressions(*ty).iter().filter(|_| random.usize(..stride) == 0) {
            check(expression, *ty, target);
        }
    }
}

fn check_built_in_targets(stride: usize) {
    let types: Vec<Vt> = WIDTHS.into_iter().map(Vt::Int).chain([Vt::F32, Vt::F64]).collect();
    TARGETS.iter().for_each(|target| check_operations(target, &types, stride));
}

fn check_altered_targets(stride: usize) {
    let folder = tempfile::tempdir().unwrap();
    for (index, (base, action)) in ALTERED.iter().enumerate() {
        let path = folder.path().join(format!("altered{index}.target"));
        let text =
            format!("target altered \"Altered\"\nextends {base}\naction {action} \"A test.\"\n");
        std::fs::write(&path, text).unwrap();
        check_operations(path.to_str().unwrap(), &[Vt::I32, Vt::I64, Vt::F32, Vt::F64], stride);
    }
}

#[test]
fn a_share_of_the_operations_computes_what_it_should() {
    check_built_in_targets(50);
    check_altered_targets(25);
}

#[test]
#[ignore = "needs a release build to be quick"]
fn every_operation_computes_what_it_should() {
    check_built_in_targets(1);
}

#[test]
#[ignore = "needs a release build to be quick"]
fn every_operation_computes_what_it_should_with_other_actions() {
    check_altered_targets(1);
}

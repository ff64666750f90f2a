//! Rules made wrong on purpose are caught at their own step, and their right twins are not.

use dagscope_trace::{FindingKind, Trace};

use crate::{kinds, lower_for_text, step_named};

/// A target; lines to add to it, which hold a rule named `it` and a `[right|wrong]` choice; a type;
/// and the body of `T f(T %x, T %y, ptr %p)` that computes `%r`, with `;` for a new line.
#[rustfmt::skip]
const CASES: &[(&str, &str, &str, &str)] = &[
    // Combines
    ("riscv32", "combine it 'r' (mul x c:const) if pow2(c) => (shl x [log2(c)|c])", "i32", "%r = mul T %x, 8"),
    ("riscv32", "combine it 'r' ([udiv|sdiv] x 4) => (srl x 2)", "i32", "%a = udiv T %x, 4; %b = sdiv T %y, 4; %r = add T %a, %b"),
    ("riscv32", "combine it 'r' (sdiv x 2) => (sra [(add x (srl x 31))|x] 1)", "i32", "%r = sdiv T %x, 2"),
    ("riscv32", "combine it 'r' (urem x c:const) if pow2(c) => (and x [sub(c, 1)|c])", "i32", "%r = urem T %x, 16"),
    ("riscv32", "combine it 'r' (sub 0 (sub x y)) => (sub [y x|x y])", "i32", "%a = sub T %x, %y; %r = sub T 0, %a"),
    ("riscv32", "combine it 'r' (srl (shl x 8) 8) => [(and x 0xffffff)|x]", "i32", "%a = shl T %x, 8; %r = lshr T %a, 8"),
    ("riscv32", "combine it 'r' (setcc x 7 setle) => (setcc x [8|7] setlt)", "i32", "%c = icmp sle T %x, 7; %r = zext i1 %c to T"),
    ("riscv32", "combine it 'r' (setcc (sub x y) 0 [seteq|setlt]) => (setcc x y [seteq|setlt])", "i32",
        "%a = sub T %x, %y; %c = icmp slt T %a, 0; %b = sub T %y, %x; %d = icmp eq T %b, 0; %e = xor i1 %c, %d; %r = zext i1 %e to T"),
    ("xcore", "combine it 'r' (add (and x y) (xor x y)) => ([or|add] x y)", "i32", "%a = and T %x, %y; %b = xor T %x, %y; %r = add T %a, %b"),
    ("xcore", "combine it 'r' (select (setcc x y setult) x y) if before_legal_types() => ([umin|smin] x y)", "i32", "%c = icmp ult T %x, %y; %r = select i1 %c, T %x, T %y"),
    ("avr", "combine it 'r' (mul x 3) => (add (shl x 1) [x|1])", "i16", "%r = mul T %x, 3"),
    ("aarch64", "combine it 'r' (zero_extend (truncate x:i64)) => [(and x 0xffffffff)|x]", "i64", "%a = trunc T %x to i32; %r = zext i32 %a to T"),
    ("aarch64", "combine it 'r' (fsub [-0.0|0.0] x) => (fneg x)", "double", "%a = fsub T -0.0, %x; store T %a, ptr %p; %r = fsub T 0.0, %y"),
    ("aarch64", "combine it 'r' (fdiv x [4.0|3.0]) => (fmul x [0.25|0.3333333333333333])", "double", "%a = fdiv T %x, 4.0; %r = fdiv T %y, 3.0; store T %a, ptr %p"),
    // Expansions
    ("riscv32", "expand it 'r' (abs x) => (sub (xor x s@([sra|srl] x 31)) s)", "i32", "%r = call T @llvm.abs.T(T %x, i1 false)"),
    ("riscv32", "expand it 'r' (umax x y) => (select (setcc x y [setugt|setgt]) x y)", "i32", "%r = call T @llvm.umax.T(T %x, T %y)"),
    ("xcore", "expand it 'r' (usubsat x y) => (select (setcc x y setult) [0|-1] (sub x y))", "i32", "%r = call T @llvm.usub.sat.T(T %x, T %y)"),
    ("pred32", "expand it 'r' (uaddo x y) => sum@(add x y), (setcc sum x [setult|setule])", "i32",
        "%o = call {T, i1} @llvm.uadd.with.overflow.T(T %x, T %y); %c = extractvalue {T, i1} %o, 1; %s = extractvalue {T, i1} %o, 0; %r = select i1 %c, T 9, T %s"),
    ("ppc-spe", "expand it 'r' (srem x y) => (sub x (mul ([sdiv|udiv] x y) y))", "i32", "%r = srem T %x, %y"),
    ("avr", "expand it 'r' (bswap x) => (or (shl x 8) ([srl|sra] x 8))", "i16", "%r = call T @llvm.bswap.T(T %x)"),
    // Custom lowerings
    ("riscv32", "custom it 'r' (select (setcc x:i32 y cc) a b) => (RISCVISD::SELECT_CC x y cc [a b|b a])", "i32", "%c = icmp slt T %x, %y; %r = select i1 %c, T 100, T %y"),
    ("avr", "custom it 'r' (select_cc x y a b cc) => (AVRISD::SELECT_CC a b [swapped(cc)|cc] (AVRISD::CMP y x))", "i8", "%c = icmp ult T %x, %y; %r = select i1 %c, T 100, T %y"),
    ("avr", "custom it 'r' (br_cc setgt x y to) => (AVRISD::BRCOND to [setlt|setge] (AVRISD::CMP y x))", "i16",
        "%c = icmp sgt T %x, %y; br i1 %c, label %b, label %a; a:; ret T 0; b:; %r = add T %x, 1"),
    ("aarch64", "custom it 'r' (select_cc x y a b setolt) => (AArch64ISD::CSEL b a [setuge|setoge] (AArch64ISD::FCMP x y))", "float",
        "%c = fcmp olt T %x, %y; %r = select i1 %c, T 1.0, T 2.0"),
    // Patterns
    ("riscv32", "pattern it 'r' (sub:i32 x y) => (SUB [x y|y x])", "i32", "%r = sub T %x, %y"),
    ("riscv32", "pattern it 'r' (add x c:const) if fits_signed(c, [12|13]) => (ADDI x c)", "i32", "%a = add T %x, 2047; %b = add T %y, 2048; %r = mul T %a, %b"),
    ("riscv32", "pattern it 'r' c:const:i32 if !fits_signed(c, 12) => (ADDI (LUI srl([add(c, 0x800)|c], 12)) sra(shl(c, 20), 20))", "i32", "%r = mul T %x, 305421567"),
    ("riscv32", "pattern it 'r' (sextloadi8 (address base c)) if eq(c, 0) => ([LB|LBU] base c)", "i32", "%a = load i8, ptr %p; %r = sext i8 %a to T"),
    ("riscv32", "pattern it 'r' (truncstorei16 v (address base c)) if eq(c, 0) => ([SH|SB] v base c)", "i32", "%a = trunc T %x to i16; store i16 %a, ptr %p; %r = add T %y, 1"),
    ("riscv32", "pattern it 'r' (brcond (setcc x y setult) to) => ([BLTU|BLT] x y to)", "i32", "%c = icmp ult T %x, %y; br i1 %c, label %b, label %a; a:; ret T 0; b:; %r = add T %x, 1"),
    ("xcore", "pattern it 'r' (load (address base c)) if eq(c, 8) => (LDW_2rus base [srl(c, 2)|c])", "i32", "%q = getelementptr T, ptr %p, i32 2; %r = load T, ptr %q, align 4"),
    ("avr", "pattern it 'r' (adde:i16 x y f) => [(ADCWRdRr x y f)|(SBCWRdRr x y f)]", "i32", "%r = add T %x, %y"),
    ("avr", "pattern it 'r' (addc:i16 x y) => ([ADDWRdRr|SUBWRdRr] x y)", "i32", "%r = add T %x, %y"),
    ("avr", "pattern it 'r' (truncate:i8 x:i16) => (EXTRACT_SUBREG x [sub_lo|sub_hi])", "i16", "%a = trunc T %x to i8; store i8 %a, ptr %p; %r = add T %y, 1"),
    ("avr", "pattern it 'r' (zero_extend:i16 x:i8) => [(ZEXT x)|(INSERT_SUBREG (IMPLICIT_DEF) x sub_lo)]", "i16", "%a = load i8, ptr %p; %r = zext i8 %a to T"),
    ("ppc-spe", "pattern it 'r' (sub:i32 x y) => (SUBF [y x|x y])", "i32", "%r = sub T %x, %y"),
    ("ppc-spe", "pattern it 'r' (extloadf32:f64 (address b c)) if eq(c, 0) => [(EFDCFS (SPELWZ:f32 c b))|(SUBREG_TO_REG 1 (SPELWZ:f32 c b) sub_32)]", "double", "%a = load float, ptr %p; %r = fpext float %a to T"),
    ("aarch64", "pattern it 'r' (fadd:f64 (fmul x y) z) => [(FADDDrr (FMULDrr x y) z)|(FMADDDrrr x y z)]", "double", "%a = fmul T %x, %y; %z = load T, ptr %p; %r = fadd T %a, %z"),
    ("aarch64", "pattern it 'r' (sra:i64 x c:const) if le(c, 63) => ([SBFMXri|UBFMXri] x c 63)", "i64", "%r = ashr T %x, 5"),
    ("pred32", "pattern it 'r' (sign_extend:i32 p:i1) => ([PSEXT|PZEXT] p)", "i32", "%c = icmp eq T %x, %y; %r = sext i1 %c to T"),
];

/// `text` with the first or the second of each `[a|b]`.
fn chosen(text: &str, index: usize) -> String {
    let parts = text.split(['[', ']']).enumerate();
    parts
        .map(|(at, part)| if at % 2 == 1 { part.split('|').nth(index).unwrap() } else { part })
        .collect()
}

fn trace(&(target, rule, ty, body): &(&str, &str, &str, &str), choice: usize) -> Trace {
    let body = body.replace("; ", "\n");
    let ir = format!("define T @f(T %x, T %y, ptr %p) {{\n{body}\nret T %r\n}}").replace('T', ty);
    let text = format!("extends {target}\n{}", chosen(rule, choice).replace('\'', "\""));
    lower_for_text(&ir, &text).unwrap_or_else(|error| panic!("{rule}: {error}")).trace().clone()
}

#[test]
fn each_wrong_rule_is_caught_at_its_own_step() {
    let blamed = |trace: &Trace| {
        let finding = trace.findings.iter().find(|own| own.kind == FindingKind::Miscompile)?;
        Some(trace.recordings[finding.dag?].step(finding.step?)?.cause.name.to_string())
    };
    let mut faults = Vec::new();
    for case in CASES {
        let (right, wrong) = (trace(case, 0), trace(case, 1));
        if step_named(&right, "it").is_none() || !right.findings.is_empty() {
            faults.push(format!("right, but unfired or with {:?}: {}", kinds(&right), case.1));
        }
        if blamed(&wrong).as_deref() != Some("it") {
            faults.push(format!("wrong, but blames {:?}: {}", blamed(&wrong), case.1));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

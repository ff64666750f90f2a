//! Each generic node as instructions of IR.

use dagscope_trace::isd::{CondCode, Op, Vt};
use dagscope_trace::{BooleanContent, Extension, Node, Payload};

use super::function::{Function, Term, Written, no_form, type_name};

/// The nodes that are one intrinsic of their own type. Those of libm drop their `f`.
#[rustfmt::skip]
const INTRINSICS: [(&str, &str); 23] = [
    ("smin", "smin"), ("smax", "smax"), ("umin", "umin"), ("umax", "umax"), ("bswap", "bswap"), ("ctpop", "ctpop"),
    ("bitreverse", "bitreverse"), ("uaddsat", "uadd.sat"), ("saddsat", "sadd.sat"), ("usubsat", "usub.sat"),
    ("ssubsat", "ssub.sat"), ("sshlsat", "sshl.sat"), ("ushlsat", "ushl.sat"), ("fma", "fma"), ("fabs", "fabs"),
    ("fminnum", "minnum"), ("fmaxnum", "maxnum"), ("fminimum", "minimum"), ("fmaximum", "maximum"),
    ("fminimumnum", "minimumnum"), ("fmaximumnum", "maximumnum"), ("fcanonicalize", "canonicalize"),
    ("vector_reverse", "vector.reverse"),
];
const LIBM: [&str; 16] = [
    "sqrt",
    "floor",
    "ceil",
    "trunc",
    "round",
    "roundeven",
    "rint",
    "nearbyint",
    "sin",
    "cos",
    "exp",
    "exp2",
    "log",
    "log2",
    "log10",
    "pow",
];
const FAST_MATH: &str = "nnan ninf nsz arcp contract afn reassoc";

impl<'a> Function<'_, 'a> {
    /// The node's results, less its chain.
    pub(super) fn operation(&mut self, node: &'a Node) -> Written<Vec<Term>> {
        if node.memory().is_some() {
            return self.access(node);
        }
        let (mut terms, mut condition, mut named) = (Vec::new(), None, None);
        for operand in node.operands() {
            match *self.node(operand.node)?.payload() {
                Payload::Condition(it) => condition = Some(it),
                Payload::Type(it) => named = Some(it),
                _ if node.types().contains(&Vt::Chain) => return Err(no_form(node)),
                _ => terms.push(self.term(*operand)?),
            }
        }
        let ty = node.result_type(0).ok_or_else(|| no_form(node))?;
        let results = match node.types() {
            [_, second] => self.two_results(node, [ty, *second], &terms),
            _ => (self.scalar(node, ty, &terms, condition, named))
                .or_else(|| self.vector(node, ty, &terms))
                .or_else(|| self.by_name(node, ty, &terms))
                .map(|only| vec![only]),
        };
        results.ok_or_else(|| no_form(node))
    }

    fn scalar(
        &mut self,
        node: &Node,
        ty: Vt,
        terms: &[Term],
        condition: Option<CondCode>,
        named: Option<Vt>,
    ) -> Option<Term> {
        use Op::*;
        let (op, width) = (node.op()?, ty.element().bits());
        let with = |name: &str, allowed: &str| {
            let flags =
                node.flag_list().split(' ').filter(|flag| allowed.split(' ').any(|it| it == *flag));
            flags.fold(name.to_owned(), |text, flag| format!("{text} {flag}")).trim_end().to_owned()
        };
        Some(match (op, terms) {
            (Add | Sub | Mul | Shl, [a, b]) => self.binary(&with(op.name(), "nuw nsw"), a, b),
            (PtrAdd, [a, b]) => self.binary("add", a, b),
            (Udiv | Sdiv, [a, b]) => self.binary(&with(op.name(), "exact"), a, b),
            (Srl | Sra, [a, b]) => {
                self.binary(&with(if op == Srl { "lshr" } else { "ashr" }, "exact"), a, b)
            }
            (Urem | Srem | And | Xor, [a, b]) => self.binary(op.name(), a, b),
            (Or, [a, b]) => self.binary(&with("or", "disjoint"), a, b),
            (Fadd | Fsub | Fmul | Fdiv | Frem, [a, b]) => {
                self.binary(&with(op.name(), FAST_MATH), a, b)
            }
            (Fneg | Freeze, [a]) => self.instruction(
                ty,
                format!("{} {a}", with(op.name(), if op == Fneg { FAST_MATH } else { "" })),
            ),
            (Mulhs | Mulhu, [a, b]) => self.high_product(a, b, op == Mulhs),
            (Rotl | Rotr | Fshl | Fshr, [a, .., amount]) => {
                let amount = Some(self.resized(amount, ty, "zext"))
                    .filter(|_| width.is_power_of_two() || amount.ty.bits() <= ty.bits())?;
                self.call(
                    if matches!(op, Rotl | Fshl) { "fshl" } else { "fshr" },
                    ty,
                    &[ty],
                    &[a.clone(), terms[terms.len() - 2].clone(), amount],
                )
            }
            (Abs | Ctlz | Cttz | CtlzZeroUndef | CttzZeroUndef, [a]) => {
                let is_poison =
                    Term::word(Vt::I1, if op.name().len() > 4 { "true" } else { "false" });
                self.call(
                    op.name().trim_end_matches("_zero_undef"),
                    ty,
                    &[ty],
                    &[a.clone(), is_poison],
                )
            }
            (Scmp | Ucmp, [a, _]) => self.call(op.name(), ty, &[ty, a.ty], terms),
            (Fcopysign, [a, b]) => {
                let sign = self.resized(b, ty, "fpext");
                self.call("copysign", ty, &[ty], &[a.clone(), sign])
            }
            (SignExtend, [a]) => self.cast("sext", a, ty),
            (ZeroExtend, [a]) => self.cast(&with("zext", "nneg"), a, ty),
            (AnyExtend, [a]) => self.any_extended(a, ty),
            (Truncate, [a]) => self.cast(&with("trunc", "nuw nsw"), a, ty),
            (Bitcast, [a]) => self.cast("bitcast", a, ty),
            (FpExtend | FpRound, [a, ..]) => self.resized(a, ty, "fpext"),
            (FpToSint, [a]) => self.cast("fptosi", a, ty),
            (FpToUint, [a]) => self.cast("fptoui", a, ty),
            (SintToFp, [a]) => self.cast("sitofp", a, ty),
            (UintToFp, [a]) => self.cast(&with("uitofp", "nneg"), a, ty),
            (FpToSintSat | FpToUintSat, [a]) => {
                let (narrow, sign) =
                    (ty.with_element(named?.element()), if op == FpToSintSat { 's' } else { 'u' });
                let bounded =
                    self.call(&format!("fpto{sign}i.sat"), narrow, &[narrow, a.ty], terms);
                self.resized(&bounded, ty, if op == FpToSintSat { "sext" } else { "zext" })
            }
            (SignExtendInreg | AssertSext | AssertZext, [a]) => {
                let (cut, extension) = match op {
                    AssertZext => ("trunc nuw", "zext"),
                    AssertSext => ("trunc nsw", "sext"),
                    _ => ("trunc", "sext"),
                };
                let low = self.cast(cut, a, ty.with_element(named?.element()));
                self.cast(extension, &low, ty)
            }
            (BuildPair, [low, high]) => self.pair(low, high, ty),
            (ExtractElement, [whole, half]) => {
                let shifted = self.binary(
                    "lshr",
                    whole,
                    &Term::constant(whole.ty, width * half.name.parse::<u32>().ok()?),
                );
                self.cast("trunc", &shifted, ty)
            }
            (Setcc, [a, b]) => {
                let truth = self.compare(a, b, condition?, &with("", "nnan ninf samesign"))?;
                self.boolean(&truth, ty, a.ty)
            }
            (Select | Vselect | SelectCc, [first, .., yes, no]) => {
                let truth = match op {
                    SelectCc => self.compare(first, &terms[1], condition?, "")?,
                    _ => self.resized(first, first.ty.with_element(Vt::I1), "zext"),
                };
                let name = with("select", if ty.element().is_float() { FAST_MATH } else { "" });
                self.instruction(ty, format!("{name} {truth}, {yes}, {no}"))
            }
            (Vscale, [factor]) => {
                let vscale = self.call("vscale", ty, &[ty], &[]);
                self.binary("mul", &vscale, factor)
            }
            _ => return None,
        })
    }

    fn vector(&mut self, node: &Node, ty: Vt, terms: &[Term]) -> Option<Term> {
        let (op, undefined) = (node.op()?, Term::word(ty, "undef"));
        let index = |number: &Term| Term::constant(Vt::I64, &number.name);
        Some(match (op, terms) {
            (Op::BuildVector, _) => {
                let insert = |vector: Term, (at, lane): (u32, &Term)| {
                    self.inserted(&vector, lane, &Term::constant(Vt::I32, at))
                };
                (0..).zip(terms).fold(Term::word(ty, "poison"), insert)
            }
            (Op::ScalarToVector, [first]) => {
                self.inserted(&undefined, first, &Term::constant(Vt::I32, 0))
            }
            (Op::SplatVector, [lane]) => {
                let first = self.inserted(&undefined, lane, &Term::constant(Vt::I32, 0));
                self.instruction(
                    ty,
                    format!(
                        "shufflevector {first}, {undefined}, {} zeroinitializer",
                        type_name(ty.with_element(Vt::I32))
                    ),
                )
            }
            (Op::InsertVectorElt, [vector, lane, at]) => self.inserted(vector, lane, at),
            (Op::ExtractVectorElt, [vector, at]) => {
                let lane =
                    self.instruction(vector.ty.element(), format!("extractelement {vector}, {at}"));
                self.any_extended(&lane, ty)
            }
            (Op::VectorShuffle, [a, b]) if let Payload::Shuffle(mask) = node.payload() => {
                let picks: Vec<String> = mask
                    .iter()
                    .map(|pick| pick.map_or("i32 poison".to_owned(), |it| format!("i32 {it}")))
                    .collect();
                self.instruction(
                    ty,
                    format!(
                        "shufflevector {a}, {b}, <{} x i32> <{}>",
                        picks.len(),
                        picks.join(", ")
                    ),
                )
            }
            (Op::ConcatVectors, _) => self.concatenated(terms, ty),
            (Op::ExtractSubvector, [whole, at]) => {
                self.call("vector.extract", ty, &[ty, whole.ty], &[whole.clone(), index(at)])
            }
            (Op::InsertSubvector, [whole, part, at]) => self.call(
                "vector.insert",
                ty,
                &[ty, part.ty],
                &[whole.clone(), part.clone(), index(at)],
            ),
            (_, [whole]) if let Some(extension) = op.extension_in_register() => {
                let narrow = ty.with_element(whole.ty.element());
                let first = self.call(
                    "vector.extract",
                    narrow,
                    &[narrow, whole.ty],
                    &[whole.clone(), Term::constant(Vt::I64, 0)],
                );
                self.extended(&first, ty, Extension::of(extension)?)
            }
            (_, [.., vector])
                if let Some(with) = op.reduced_with()
                    && !matches!(op, Op::VecreduceFadd | Op::VecreduceFmul) =>
            {
                let total = self.call(
                    &format!("vector.reduce.{}", with.name().trim_end_matches("num")),
                    vector.ty.element(),
                    &[vector.ty],
                    terms,
                );
                self.any_extended(&total, ty)
            }
            _ => return None,
        })
    }

    fn by_name(&mut self, node: &Node, ty: Vt, terms: &[Term]) -> Option<Term> {
        let opcode = node.opcode();
        let extension = if opcode.ends_with('s') { "sext" } else { "zext" };
        match (opcode.trim_end_matches(['s', 'u']), terms) {
            ("abd", [_, _]) => {
                let [most, least] = ["max", "min"]
                    .map(|name| self.call(&format!("{}{name}", &opcode[3..]), ty, &[ty], terms));
                Some(self.binary("sub", &most, &least))
            }
            (kind @ ("avgfloor" | "avgceil"), [a, b]) => {
                let wide = ty.with_element(Vt::Int(ty.element().bits() + 1));
                let [a, b] = [a, b].map(|term| self.cast(extension, term, wide));
                let sum = self.binary("add", &a, &b);
                let sum = if kind == "avgceil" {
                    self.binary("add", &sum, &Term::constant(wide, 1))
                } else {
                    sum
                };
                let half = self.binary("lshr", &sum, &Term::constant(wide, 1));
                Some(self.cast("trunc", &half, ty))
            }
            _ => {
                let of_libm = || opcode.strip_prefix('f').filter(|name| LIBM.contains(name));
                let name = INTRINSICS
                    .iter()
                    .find(|row| row.0 == opcode)
                    .map(|row| row.1)
                    .or_else(of_libm)?;
                let arguments: Vec<Term> =
                    terms.iter().map(|term| self.resized(term, ty, "zext")).collect();
                let flags = node.flag_list().split(' ').filter(|flag| {
                    ty.element().is_float() && FAST_MATH.split(' ').any(|it| it == *flag)
                });
                let call = self.call_text(name, &type_name(ty), &[ty], &arguments);
                Some(self.instruction(
                    ty,
                    format!(
                        "call {}{call}",
                        flags.map(|flag| format!("{flag} ")).collect::<String>()
                    ),
                ))
            }
        }
    }

    fn two_results(
        &mut self,
        node: &Node,
        [ty, second]: [Vt; 2],
        terms: &[Term],
    ) -> Option<Vec<Term>> {
        let [a, b] = terms else { return None };
        let (sign, rest) = node.opcode().split_at_checked(1)?;
        Some(match rest {
            "mul_lohi" => vec![self.binary("mul", a, b), self.high_product(a, b, sign == "s")],
            "divrem" => {
                ["div", "rem"].map(|name| self.binary(&format!("{sign}{name}"), a, b)).into()
            }
            "addo" | "subo" | "mulo" => {
                let truth = ty.with_element(Vt::I1);
                let both = format!("{{ {}, {} }}", type_name(ty), type_name(truth));
                let call = self.call_text(
                    &format!("{sign}{}.with.overflow", &rest[..3]),
                    &both,
                    &[ty],
                    terms,
                );
                let call = self.instruction(Vt::Untyped, format!("call {call}")).name;
                let overflow = self.instruction(truth, format!("extractvalue {both} {call}, 1"));
                vec![
                    self.instruction(ty, format!("extractvalue {both} {call}, 0")),
                    self.boolean(&overflow, second, ty),
                ]
            }
            _ => return None,
        })
    }

    fn access(&mut self, node: &'a Node) -> Written<Vec<Term>> {
        let access = node
            .memory()
            .filter(|access| access.indexing.is_none())
            .ok_or_else(|| no_form(node))?;
        match (node.op(), node.operands(), node.types()) {
            (Some(Op::Load), &[_, address, _], &[ty, _]) => {
                let (pointer, narrow) = (self.pointer(address)?, access.narrow_type.unwrap_or(ty));
                let loaded = self.instruction(
                    narrow,
                    format!("load {}, ptr {pointer}, align 1", type_name(narrow)),
                );
                Ok(vec![self.extended(&loaded, ty, access.extension)])
            }
            (Some(Op::Store), &[_, value, address, _], _) => {
                let (value, pointer) = (self.term(value)?, self.pointer(address)?);
                let value = self.resized(&value, access.narrow_type.unwrap_or(value.ty), "zext");
                self.effect(format!("store {value}, ptr {pointer}, align 1"));
                Ok(Vec::new())
            }
            _ => Err(no_form(node)),
        }
    }

    /// The amount of a shift may have a type of its own.
    fn binary(&mut self, name: &str, a: &Term, b: &Term) -> Term {
        let b = self.resized(b, a.ty, "zext");
        self.instruction(a.ty, format!("{name} {a}, {}", b.name))
    }

    pub(super) fn cast(&mut self, name: &str, value: &Term, ty: Vt) -> Term {
        if value.ty == ty {
            value.clone()
        } else {
            self.instruction(ty, format!("{name} {value} to {}", type_name(ty)))
        }
    }

    /// Cuts a value down, or extends it. A float keeps its value.
    pub(super) fn resized(&mut self, value: &Term, ty: Vt, extension: &str) -> Term {
        match (ty.element().is_float(), ty.element().bits() < value.ty.element().bits()) {
            _ if value.name.parse::<u8>().is_ok_and(|small| small < 128)
                && ty.is_int()
                && ty.bits() >= 8 =>
            {
                Term::word(ty, &value.name)
            }
            (true, is_narrower) => {
                self.cast(if is_narrower { "fptrunc" } else { "fpext" }, value, ty)
            }
            (false, is_narrower) => {
                self.cast(if is_narrower { "trunc" } else { extension }, value, ty)
            }
        }
    }

    fn extended(&mut self, value: &Term, ty: Vt, extension: Extension) -> Term {
        match extension {
            Extension::Any => self.any_extended(value, ty),
            Extension::Sign => self.resized(value, ty, "sext"),
            Extension::Zero => self.resized(value, ty, "zext"),
        }
    }

    fn any_extended(&mut self, value: &Term, ty: Vt) -> Term {
        let low = self.resized(value, ty, "zext");
        if value.ty == ty || ty.element().is_float() {
            return low;
        }
        let any = self.instruction(ty, format!("freeze {}", Term::word(ty, "poison")));
        let high = self.binary("shl", &any, &Term::constant(ty, value.ty.element().bits()));
        self.binary("or", &low, &high)
    }

    fn compare(&mut self, a: &Term, b: &Term, condition: CondCode, flags: &str) -> Option<Term> {
        let name = &condition.name()[3..];
        let (kind, name) = match (a.ty.element().is_float(), name) {
            (false, "gt" | "ge" | "lt" | "le") => ("icmp", format!("s{name}")),
            (false, "eq" | "ne" | "ugt" | "uge" | "ult" | "ule") => ("icmp", name.to_owned()),
            (false, _) | (true, "false2" | "true2") => return None,
            (true, "o") => ("fcmp", "ord".to_owned()),
            (true, "uo") => ("fcmp", "uno".to_owned()),
            // These leave the result for a NaN open.
            (true, _) if condition == condition.plain() => ("fcmp nnan", format!("o{name}")),
            (true, _) => ("fcmp", name.to_owned()),
        };
        let fits = |flag: &&str| !flag.is_empty() && (*flag == "samesign") == (kind == "icmp");
        let flags: String = flags.split(' ').filter(fits).map(|flag| format!(" {flag}")).collect();
        Some(self.instruction(
            a.ty.with_element(Vt::I1),
            format!("{kind}{flags} {name} {a}, {}", b.name),
        ))
    }

    fn boolean(&mut self, truth: &Term, ty: Vt, compared: Vt) -> Term {
        let extension = match self.booleans.comparing(compared) {
            BooleanContent::ZeroOrOne => Extension::Zero,
            BooleanContent::ZeroOrNegativeOne => Extension::Sign,
            BooleanContent::Undefined | BooleanContent::Unknown => Extension::Any,
        };
        self.extended(truth, ty, extension)
    }

    fn high_product(&mut self, a: &Term, b: &Term, is_signed: bool) -> Term {
        let (ty, width) = (a.ty, a.ty.element().bits());
        let wide = ty.with_element(Vt::Int(2 * width));
        let [a, b] =
            [a, b].map(|term| self.cast(if is_signed { "sext" } else { "zext" }, term, wide));
        let product = self.binary("mul", &a, &b);
        let high = self.binary("lshr", &product, &Term::constant(wide, width));
        self.cast("trunc", &high, ty)
    }

    pub(super) fn pair(&mut self, low: &Term, high: &Term, ty: Vt) -> Term {
        let (half, whole) = (Vt::Int(low.ty.bits()), Vt::Int(ty.bits()));
        let [low, high] = [low, high].map(|part| {
            let bits = self.cast("bitcast", part, half);
            self.cast("zext", &bits, whole)
        });
        let high = self.binary("shl", &high, &Term::constant(whole, half.bits()));
        let both = self.binary("or", &high, &low);
        self.cast("bitcast", &both, ty)
    }

    pub(super) fn concatenated(&mut self, parts: &[Term], ty: Vt) -> Term {
        let mut at = 0;
        parts.iter().fold(Term::word(ty, "poison"), |whole, part| {
            let start = Term::constant(Vt::I64, at);
            at += part.ty.lanes();
            self.call("vector.insert", ty, &[ty, part.ty], &[whole, part.clone(), start])
        })
    }

    fn inserted(&mut self, vector: &Term, lane: &Term, at: &Term) -> Term {
        let lane = self.resized(lane, vector.ty.element(), "zext");
        self.instruction(vector.ty, format!("insertelement {vector}, {lane}, {at}"))
    }
}

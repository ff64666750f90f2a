//! The syntax of instructions, and of the constant expressions that share their opcodes.

use dagscope_trace::isd::{CondCode, Op};

use super::lexer::Kind;
use super::typing::{Class, shuffle_mask};
use super::{Parsed, Parser, mistake, unsupported};
use crate::ir::{
    Access, Call, CastOp, Instruction, MAX_LANES, Opcode, Operand, Signature, Type, TypeId, Value,
};

#[rustfmt::skip]
const INTEGER_PREDICATES: &[(&str, CondCode)] = {
    use CondCode::*;
    &[
        ("eq", Eq), ("ne", Ne), ("ugt", Ugt), ("uge", Uge), ("ult", Ult), ("ule", Ule),
        ("sgt", Gt), ("sge", Ge), ("slt", Lt), ("sle", Le),
    ]
};
#[rustfmt::skip]
const FLOAT_PREDICATES: &[(&str, CondCode)] = {
    use CondCode::*;
    &[
        ("oeq", Oeq), ("ogt", Ogt), ("oge", Oge), ("olt", Olt), ("ole", Ole), ("one", One), ("ord", O),
        ("ueq", Ueq), ("ugt", Ugt), ("uge", Uge), ("ult", Ult), ("ule", Ule), ("une", Une), ("uno", Uo),
        ("true", True), ("false", False),
    ]
};
const UNSUPPORTED: &str = "catchswitch catchpad catchret cleanuppad cleanupret indirectbr callbr \
    atomicrmw cmpxchg fence va_arg";

/// What an opcode's word stands for, where the word alone does not drive the parse.
#[derive(Clone, Copy)]
enum Form {
    Integer(Op),
    Float(Op),
    Cast(CastOp),
    Other,
}

/// The form of each opcode that a constant expression could have in some LLVM.
fn form(word: &str) -> Option<Form> {
    Some(match word {
        "add" | "sub" | "mul" | "udiv" | "sdiv" | "urem" | "srem" | "shl" | "and" | "or"
        | "xor" => Form::Integer(Op::parse(word)?),
        "lshr" => Form::Integer(Op::Srl),
        "ashr" => Form::Integer(Op::Sra),
        "fadd" | "fsub" | "fmul" | "fdiv" | "frem" => Form::Float(Op::parse(word)?),
        "trunc" => Form::Cast(CastOp::Node(Op::Truncate)),
        "zext" => Form::Cast(CastOp::Node(Op::ZeroExtend)),
        "sext" => Form::Cast(CastOp::Node(Op::SignExtend)),
        "fptrunc" => Form::Cast(CastOp::Node(Op::FpRound)),
        "fpext" => Form::Cast(CastOp::Node(Op::FpExtend)),
        "fptoui" => Form::Cast(CastOp::Node(Op::FpToUint)),
        "fptosi" => Form::Cast(CastOp::Node(Op::FpToSint)),
        "uitofp" => Form::Cast(CastOp::Node(Op::UintToFp)),
        "sitofp" => Form::Cast(CastOp::Node(Op::SintToFp)),
        "ptrtoint" | "ptrtoaddr" => Form::Cast(CastOp::PtrToInt),
        "inttoptr" => Form::Cast(CastOp::IntToPtr),
        "bitcast" => Form::Cast(CastOp::Node(Op::Bitcast)),
        "addrspacecast" => Form::Cast(CastOp::AddrSpaceCast),
        "fneg" | "icmp" | "fcmp" | "select" | "getelementptr" | "extractelement"
        | "insertelement" | "shufflevector" | "extractvalue" | "insertvalue" => Form::Other,
        _ => return None,
    })
}

pub(super) fn is_expression_word(word: &str) -> bool {
    form(word).is_some()
}

/// An opcode, the type of its result and its operands.
pub(super) type Operation = (Opcode, TypeId, Vec<Operand>);

impl Parser<'_> {
    /// Reads an instruction, from its opcode to just before its metadata.
    pub(super) fn instruction(&mut self) -> Parsed<Instruction> {
        let start = self.token.span;
        if let Some(form) = form(self.token.text) {
            return self.computation(form, false);
        }
        if matches!(self.token.text, "tail" | "musttail" | "notail") {
            self.bump();
        }
        let word = self.expect_kind(Kind::Word, "an instruction")?;
        let flags = self.flags();
        let is_volatile = self.eat("volatile");
        let mut blocks = Vec::new();
        let (opcode, ty, operands) = match word.text {
            "load" | "store" if self.at("atomic") => {
                return unsupported(self.token.span, "atomic memory access");
            }
            "load" => {
                let ty = self.value_type()?;
                self.expect(",")?;
                let pointer = self.operand_of(TypeId::POINTER)?;
                let access = Access { align: self.trailing_alignment()?, is_volatile };
                (Opcode::Load(access), ty, vec![pointer])
            }
            "store" => {
                let value = self.operand()?;
                self.expect(",")?;
                let operands = vec![value, self.operand_of(TypeId::POINTER)?];
                let access = Access { align: self.trailing_alignment()?, is_volatile };
                (Opcode::Store(access), TypeId::VOID, operands)
            }
            "alloca" => self.alloca()?,
            "call" | "invoke" => self.call()?,
            "landingpad" => self.landing_pad()?,
            "resume" => self.operand().map(|_| (Opcode::Unreachable, TypeId::VOID, Vec::new()))?,
            "freeze" => self.operand().map(|value| (Opcode::Freeze, value.ty, vec![value]))?,
            "phi" => self.phi(&mut blocks)?,
            "ret" => (Opcode::Ret, TypeId::VOID, self.returned()?),
            "br" => (Opcode::Br, TypeId::VOID, self.branch(&mut blocks)?),
            "switch" => (Opcode::Switch, TypeId::VOID, self.switch(&mut blocks)?),
            "unreachable" => (Opcode::Unreachable, TypeId::VOID, Vec::new()),
            text if UNSUPPORTED.split(' ').any(|known| known == text) => {
                return unsupported(word.span, format!("`{text}`"));
            }
            text => return mistake(word.span, format!("`{text}` is not an instruction")),
        };
        let span = self.since(start);
        Ok(Instruction { opcode, ty, operands, blocks, flags, result: None, span })
    }

    pub(super) fn expression(&mut self) -> Parsed<Instruction> {
        self.computation(form(self.token.text).unwrap_or(Form::Other), true)
    }

    /// A constant expression has its operands in parentheses, each with its type.
    fn computation(&mut self, form: Form, is_constant: bool) -> Parsed<Instruction> {
        let word = self.bump();
        let flags = self.flags();
        let predicate = match word.text {
            "icmp" => self.predicate(INTEGER_PREDICATES)?,
            "fcmp" => self.predicate(FLOAT_PREDICATES)?,
            _ => CondCode::False,
        };
        if is_constant {
            if self.eat("inrange") {
                self.skip_group()?;
            }
            self.expect("(")?;
        }
        let mut pair = |opcode, classes: &[Class]| self.pair(opcode, classes, is_constant);
        let (opcode, ty, operands) = match (form, word.text) {
            (Form::Integer(op), _) => pair(Opcode::Binary(op), &[Class::Integer])?,
            (Form::Float(op), _) => pair(Opcode::Binary(op), &[Class::Float])?,
            (Form::Cast(op), _) => self.cast(op, word.text)?,
            (_, "icmp") => pair(Opcode::Compare(predicate), &[Class::Integer, Class::Pointer])?,
            (_, "fcmp") => pair(Opcode::Compare(predicate), &[Class::Float])?,
            (_, "fneg") => {
                self.operand_in(&[Class::Float]).map(|x| (Opcode::FNeg, x.ty, vec![x]))?
            }
            (_, "select") => self.select()?,
            (_, "getelementptr") => self.address()?,
            (_, "extractelement") => self.lane_access(false)?,
            (_, "insertelement") => self.lane_access(true)?,
            (_, "shufflevector") => self.shuffle()?,
            (_, text) => self.member_access(text == "insertvalue")?,
        };
        if is_constant {
            self.expect(")")?;
        }
        let span = self.since(word.span);
        Ok(Instruction { opcode, ty, operands, blocks: Vec::new(), flags, result: None, span })
    }

    fn predicate(&mut self, known: &[(&str, CondCode)]) -> Parsed<CondCode> {
        if let Some((_, condition)) = known.iter().find(|(name, _)| self.eat(name)) {
            return Ok(*condition);
        }
        let names: Vec<&str> = known.iter().map(|(name, _)| *name).collect();
        self.expected(&format!("a predicate ({})", names.join(", ")))
    }

    fn pair(&mut self, opcode: Opcode, classes: &[Class], both_typed: bool) -> Parsed<Operation> {
        let left = self.operand_in(classes)?;
        self.expect(",")?;
        let right = if both_typed { self.operand_of(left.ty)? } else { self.value(left.ty)? };
        let ty = match opcode {
            Opcode::Binary(_) => left.ty,
            _ => self.shaped_like(left.ty, TypeId::BOOL),
        };
        Ok((opcode, ty, vec![left, right]))
    }

    fn cast(&mut self, op: CastOp, word: &str) -> Parsed<Operation> {
        let start = self.token.span;
        let value = self.operand()?;
        self.expect("to")?;
        let ty = self.value_type()?;
        if !self.can_cast(op, value.ty, ty) {
            let (from, to) = (self.types.display(value.ty), self.types.display(ty));
            return mistake(self.since(start), format!("`{word}` cannot turn {from} into {to}"));
        }
        Ok((Opcode::Cast(op), ty, vec![value]))
    }

    fn select(&mut self) -> Parsed<Operation> {
        let start = self.token.span;
        let condition = self.operand()?;
        let condition_span = self.since(start);
        self.expect(",")?;
        let chosen = self.operand()?;
        if condition.ty != TypeId::BOOL {
            let mask = self.shaped_like(chosen.ty, TypeId::BOOL);
            self.require_type(condition_span, mask, condition.ty)?;
        }
        self.expect(",")?;
        let other = self.operand_of(chosen.ty)?;
        Ok((Opcode::Select, chosen.ty, vec![condition, chosen, other]))
    }

    /// Takes a comma, unless it belongs to the metadata after the instruction.
    pub(super) fn eat_operand_comma(&mut self) -> bool {
        self.at(",") && self.peek().kind != Kind::Metadata && self.eat(",")
    }

    fn address(&mut self) -> Parsed<Operation> {
        let start = self.token.span;
        let source = self.value_type()?;
        self.expect(",")?;
        let mut operands = vec![self.operand_in(&[Class::Pointer])?];
        while self.eat_operand_comma() {
            self.eat("inrange");
            operands.push(self.operand_in(&[Class::Integer])?);
        }
        let ty = self.address_type(self.since(start), source, &operands)?;
        Ok((Opcode::GetElementPtr { source }, ty, operands))
    }

    fn lane_access(&mut self, inserts: bool) -> Parsed<Operation> {
        let mut operands = vec![self.vector_operand()?];
        let (vector, lane) = (operands[0].ty, self.types.scalar(operands[0].ty));
        if inserts {
            self.expect(",")?;
            operands.push(self.operand_of(lane)?);
        }
        self.expect(",")?;
        operands.push(self.integer_operand()?);
        Ok(match inserts {
            true => (Opcode::InsertElement, vector, operands),
            false => (Opcode::ExtractElement, lane, operands),
        })
    }

    fn shuffle(&mut self) -> Parsed<Operation> {
        let first = self.vector_operand()?;
        self.expect(",")?;
        let second = self.operand_of(first.ty)?;
        self.expect(",")?;
        let start = self.token.span;
        let mask = self.vector_operand()?;
        let lanes = |ty| self.types.lanes(ty).unwrap_or(1);
        if lanes(mask.ty) > MAX_LANES {
            return unsupported(self.since(start), format!("vectors of over {MAX_LANES} lanes"));
        }
        let Some(picks) = shuffle_mask(&mask, lanes(mask.ty), 2 * u64::from(lanes(first.ty)))
        else {
            let message = "a shuffle's mask holds constants that each name a lane of the operands";
            return mistake(self.since(start), message);
        };
        let ty = self.shaped_like(mask.ty, self.types.scalar(first.ty));
        Ok((Opcode::ShuffleVector(picks), ty, vec![first, second]))
    }

    fn member_access(&mut self, inserts: bool) -> Parsed<Operation> {
        let start = self.token.span;
        let mut operands = vec![self.operand()?];
        self.expect(",")?;
        if inserts {
            operands.push(self.operand()?);
            self.expect(",")?;
        }
        let mut path = vec![self.number("an index")?];
        while self.eat_operand_comma() {
            path.push(self.number("an index")?);
        }
        let member = self.member_type(self.since(start), operands[0].ty, &path)?;
        if inserts {
            self.require_type(self.since(start), member, operands[1].ty)?;
            return Ok((Opcode::InsertValue(path.into()), operands[0].ty, operands));
        }
        Ok((Opcode::ExtractValue(path.into()), member, operands))
    }

    fn trailing_alignment(&mut self) -> Parsed<Option<u64>> {
        if !self.eat_operand_comma() {
            return Ok(None);
        }
        self.expect("align")?;
        self.alignment().map(Some)
    }

    fn alloca(&mut self) -> Parsed<Operation> {
        if self.at("inalloca") || self.at("swifterror") {
            return unsupported(self.token.span, format!("`{}`", self.token.text));
        }
        let element = self.value_type()?;
        let (mut count, mut align) = (None, None);
        while self.eat_operand_comma() {
            if self.eat("align") {
                align = Some(self.alignment()?);
            } else if self.eat("addrspace") {
                self.skip_group()?;
            } else {
                count = Some(self.integer_operand()?);
            }
        }
        Ok((Opcode::Alloca { element, align }, TypeId::POINTER, count.into_iter().collect()))
    }

    fn call(&mut self) -> Parsed<Operation> {
        let mut result = self.result()?;
        if let Type::Function { result: ty, .. } = self.types.get(result.ty) {
            result.ty = *ty;
        }
        if let Type::Other(name) = self.types.get(result.ty) {
            return unsupported(self.previous, format!("the type {name}"));
        }
        let callee = self.value(TypeId::POINTER)?;
        self.expect("(")?;
        let arguments = self.list(")", |parser| {
            if parser.at("...") {
                return unsupported(parser.token.span, "forwarding variable arguments");
            }
            if parser.eat("metadata") {
                while !parser.at(",") && !parser.at(")") {
                    parser.skip_group()?;
                }
                return Ok(None);
            }
            let passing = parser.parameter()?;
            Ok(Some((passing, parser.value(passing.ty)?)))
        })?;
        self.skip_call_attributes()?;
        let (parameters, operands) = arguments.into_iter().flatten().unzip();
        let signature = Signature { result, parameters };
        Ok((Opcode::Call(Call { callee, signature }.into()), result.ty, operands))
    }

    /// Only unwinding leads here, so the block is dropped and any instruction will do.
    fn landing_pad(&mut self) -> Parsed<Operation> {
        let ty = self.value_type()?;
        self.eat("cleanup");
        while self.eat("catch") || self.eat("filter") {
            self.operand()?;
        }
        Ok((Opcode::Freeze, ty, vec![Operand { ty, value: Value::Undef }]))
    }

    /// Skips function attributes and operand bundles.
    fn skip_call_attributes(&mut self) -> Parsed<()> {
        while !self.at_new_line() {
            match (self.token.kind, self.token.text) {
                (_, "to" | "br" | "ret" | "switch" | "unreachable" | "store" | "call" | "tail") => {
                    break;
                }
                (Kind::Word | Kind::Hash | Kind::String, _) | (_, "(" | "[" | "=") => {
                    self.skip_group()?;
                }
                _ => break,
            }
        }
        Ok(())
    }
}

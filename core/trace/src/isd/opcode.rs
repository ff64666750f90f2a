//! The table of generic opcodes.
//!
//! Operands are in LLVM's order. Arities and signatures are those of target and rule files, where
//! `fp_round` has no second operand, and the operands of `BUILD_VECTOR` and the result of
//! `extract_vector_elt` have exactly the lane's type.

use std::fmt;

const COMMUTES: bool = true;
const ORDERED: bool = false;

macro_rules! opcodes {
    (
        basic { $($variant:ident $name:literal $arity:expr, $commutes:expr;)* }
        others { $($other:ident $other_name:literal;)* }
    ) => {
        /// What a node does.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Op {
            $($variant,)*
            $($other,)*
            /// One of the target's own nodes, by its index among them.
            Target(u16),
            /// A selected instruction, by its index among the target's.
            Machine(u16),
        }

        impl Op {
            /// The opcodes that target and rule files may name.
            pub const BASIC: &[Self] = &[$(Self::$variant,)*];

            /// Whether it is one of [`Self::BASIC`].
            pub fn is_basic(self) -> bool {
                matches!(self, $(Self::$variant)|*)
            }

            /// The generic opcode that LLVM prints like this.
            pub fn parse(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$variant),)*
                    $($other_name => Some(Self::$other),)*
                    "ctlz_zero_poison" => Some(Self::CtlzZeroUndef),
                    "cttz_zero_poison" => Some(Self::CttzZeroUndef),
                    "G_SHUFFLE_VECTOR" => Some(Self::VectorShuffle),
                    "G_BUILD_VECTOR" | "G_BUILD_VECTOR_TRUNC" => Some(Self::BuildVector),
                    "G_CONCAT_VECTORS" => Some(Self::ConcatVectors),
                    _ => None,
                }
            }

            fn row(self) -> (&'static str, Option<usize>, bool) {
                match self {
                    $(Self::$variant => ($name, $arity, $commutes),)*
                    $(Self::$other => ($other_name, None, ORDERED),)*
                    Self::Target(_) => ("target node", None, ORDERED),
                    Self::Machine(_) => ("instruction", None, ORDERED),
                }
            }
        }
    };
}

opcodes! {
    basic {
        EntryToken "EntryToken" Some(0), ORDERED;
        TokenFactor "TokenFactor" None, ORDERED;
        Constant "Constant" Some(0), ORDERED;
        TargetConstant "TargetConstant" Some(0), ORDERED;
        ConstantFp "ConstantFP" Some(0), ORDERED;
        TargetConstantFp "TargetConstantFP" Some(0), ORDERED;
        GlobalAddress "GlobalAddress" Some(0), ORDERED;
        TargetGlobalAddress "TargetGlobalAddress" Some(0), ORDERED;
        ExternalSymbol "ExternalSymbol" Some(0), ORDERED;
        TargetExternalSymbol "TargetExternalSymbol" Some(0), ORDERED;
        FrameIndex "FrameIndex" Some(0), ORDERED;
        TargetFrameIndex "TargetFrameIndex" Some(0), ORDERED;
        ConstantPool "ConstantPool" Some(0), ORDERED;
        TargetConstantPool "TargetConstantPool" Some(0), ORDERED;
        BasicBlock "BasicBlock" Some(0), ORDERED;
        Register "Register" Some(0), ORDERED;
        ValueType "ValueType" Some(0), ORDERED;
        Condition "CondCode" Some(0), ORDERED;
        Undef "undef" Some(0), ORDERED;
        CopyFromReg "CopyFromReg" None, ORDERED;
        CopyToReg "CopyToReg" None, ORDERED;
        AssertSext "AssertSext" Some(2), ORDERED;
        AssertZext "AssertZext" Some(2), ORDERED;
        Freeze "freeze" Some(1), ORDERED;
        Add "add" Some(2), COMMUTES;
        Sub "sub" Some(2), ORDERED;
        Mul "mul" Some(2), COMMUTES;
        Sdiv "sdiv" Some(2), ORDERED;
        Udiv "udiv" Some(2), ORDERED;
        Srem "srem" Some(2), ORDERED;
        Urem "urem" Some(2), ORDERED;
        Mulhs "mulhs" Some(2), COMMUTES;
        Mulhu "mulhu" Some(2), COMMUTES;
        SmulLohi "smul_lohi" Some(2), COMMUTES;
        UmulLohi "umul_lohi" Some(2), COMMUTES;
        Addc "addc" Some(2), COMMUTES;
        Adde "adde" Some(3), ORDERED;
        Subc "subc" Some(2), ORDERED;
        Sube "sube" Some(3), ORDERED;
        Uaddo "uaddo" Some(2), COMMUTES;
        Saddo "saddo" Some(2), COMMUTES;
        Usubo "usubo" Some(2), ORDERED;
        Ssubo "ssubo" Some(2), ORDERED;
        Umulo "umulo" Some(2), COMMUTES;
        Smulo "smulo" Some(2), COMMUTES;
        Uaddsat "uaddsat" Some(2), COMMUTES;
        Saddsat "saddsat" Some(2), COMMUTES;
        Usubsat "usubsat" Some(2), ORDERED;
        Ssubsat "ssubsat" Some(2), ORDERED;
        Smin "smin" Some(2), COMMUTES;
        Smax "smax" Some(2), COMMUTES;
        Umin "umin" Some(2), COMMUTES;
        Umax "umax" Some(2), COMMUTES;
        Scmp "scmp" Some(2), ORDERED;
        Ucmp "ucmp" Some(2), ORDERED;
        Abs "abs" Some(1), ORDERED;
        And "and" Some(2), COMMUTES;
        Or "or" Some(2), COMMUTES;
        Xor "xor" Some(2), COMMUTES;
        Shl "shl" Some(2), ORDERED;
        Srl "srl" Some(2), ORDERED;
        Sra "sra" Some(2), ORDERED;
        Rotl "rotl" Some(2), ORDERED;
        Rotr "rotr" Some(2), ORDERED;
        Fshl "fshl" Some(3), ORDERED;
        Fshr "fshr" Some(3), ORDERED;
        Bswap "bswap" Some(1), ORDERED;
        Bitreverse "bitreverse" Some(1), ORDERED;
        Ctpop "ctpop" Some(1), ORDERED;
        Ctlz "ctlz" Some(1), ORDERED;
        Cttz "cttz" Some(1), ORDERED;
        CtlzZeroUndef "ctlz_zero_undef" Some(1), ORDERED;
        CttzZeroUndef "cttz_zero_undef" Some(1), ORDERED;
        Setcc "setcc" Some(3), ORDERED;
        Select "select" Some(3), ORDERED;
        Vselect "vselect" Some(3), ORDERED;
        SelectCc "select_cc" Some(5), ORDERED;
        SignExtend "sign_extend" Some(1), ORDERED;
        ZeroExtend "zero_extend" Some(1), ORDERED;
        AnyExtend "any_extend" Some(1), ORDERED;
        Truncate "truncate" Some(1), ORDERED;
        SignExtendInreg "sign_extend_inreg" Some(2), ORDERED;
        Bitcast "bitcast" Some(1), ORDERED;
        BuildPair "build_pair" Some(2), ORDERED;
        ExtractElement "extract_element" Some(2), ORDERED;
        Fadd "fadd" Some(2), COMMUTES;
        Fsub "fsub" Some(2), ORDERED;
        Fmul "fmul" Some(2), COMMUTES;
        Fdiv "fdiv" Some(2), ORDERED;
        Frem "frem" Some(2), ORDERED;
        Fma "fma" Some(3), ORDERED;
        Fneg "fneg" Some(1), ORDERED;
        Fabs "fabs" Some(1), ORDERED;
        Fcopysign "fcopysign" Some(2), ORDERED;
        Fsqrt "fsqrt" Some(1), ORDERED;
        Fminnum "fminnum" Some(2), COMMUTES;
        Fmaxnum "fmaxnum" Some(2), COMMUTES;
        Fminimum "fminimum" Some(2), COMMUTES;
        Fmaximum "fmaximum" Some(2), COMMUTES;
        Ffloor "ffloor" Some(1), ORDERED;
        Fceil "fceil" Some(1), ORDERED;
        Ftrunc "ftrunc" Some(1), ORDERED;
        Fround "fround" Some(1), ORDERED;
        Froundeven "froundeven" Some(1), ORDERED;
        Frint "frint" Some(1), ORDERED;
        Fnearbyint "fnearbyint" Some(1), ORDERED;
        Fsin "fsin" Some(1), ORDERED;
        Fcos "fcos" Some(1), ORDERED;
        Fexp "fexp" Some(1), ORDERED;
        Fexp2 "fexp2" Some(1), ORDERED;
        Flog "flog" Some(1), ORDERED;
        Flog2 "flog2" Some(1), ORDERED;
        Flog10 "flog10" Some(1), ORDERED;
        Fpow "fpow" Some(2), ORDERED;
        FpExtend "fp_extend" Some(1), ORDERED;
        FpRound "fp_round" Some(1), ORDERED;
        FpToSint "fp_to_sint" Some(1), ORDERED;
        FpToUint "fp_to_uint" Some(1), ORDERED;
        FpToSintSat "fp_to_sint_sat" Some(2), ORDERED;
        FpToUintSat "fp_to_uint_sat" Some(2), ORDERED;
        SintToFp "sint_to_fp" Some(1), ORDERED;
        UintToFp "uint_to_fp" Some(1), ORDERED;
        BuildVector "BUILD_VECTOR" None, ORDERED;
        ConcatVectors "concat_vectors" None, ORDERED;
        ExtractSubvector "extract_subvector" Some(2), ORDERED;
        ExtractVectorElt "extract_vector_elt" Some(2), ORDERED;
        InsertVectorElt "insert_vector_elt" Some(3), ORDERED;
        VectorShuffle "vector_shuffle" Some(2), ORDERED;
        VecreduceAdd "vecreduce_add" Some(1), ORDERED;
        VecreduceMul "vecreduce_mul" Some(1), ORDERED;
        VecreduceAnd "vecreduce_and" Some(1), ORDERED;
        VecreduceOr "vecreduce_or" Some(1), ORDERED;
        VecreduceXor "vecreduce_xor" Some(1), ORDERED;
        VecreduceSmin "vecreduce_smin" Some(1), ORDERED;
        VecreduceSmax "vecreduce_smax" Some(1), ORDERED;
        VecreduceUmin "vecreduce_umin" Some(1), ORDERED;
        VecreduceUmax "vecreduce_umax" Some(1), ORDERED;
        VecreduceFadd "vecreduce_fadd" Some(1), ORDERED;
        VecreduceFmul "vecreduce_fmul" Some(1), ORDERED;
        VecreduceFmin "vecreduce_fmin" Some(1), ORDERED;
        VecreduceFmax "vecreduce_fmax" Some(1), ORDERED;
        VecreduceSeqFadd "vecreduce_seq_fadd" Some(2), ORDERED;
        VecreduceSeqFmul "vecreduce_seq_fmul" Some(2), ORDERED;
        Load "load" Some(3), ORDERED;
        Store "store" Some(4), ORDERED;
        Br "br" Some(2), ORDERED;
        Brcond "brcond" Some(3), ORDERED;
        BrCc "br_cc" Some(5), ORDERED;
        CallseqStart "callseq_start" None, ORDERED;
        CallseqEnd "callseq_end" None, ORDERED;
        Call "call" None, ORDERED;
        Trap "trap" Some(1), ORDERED;
    }
    others {
        Poison "poison";
        PtrAdd "ptradd";
        MergeValues "merge_values";
        LifetimeStart "lifetime.start";
        LifetimeEnd "lifetime.end";
        ArithFence "arith_fence";
        MemBarrier "MemBarrier";
        AssertAlign "AssertAlign";
        OpaqueConstant "OpaqueConstant";
        OpaqueTargetConstant "OpaqueTargetConstant";
        GlobalTlsAddress "GlobalTLSAddress";
        TargetGlobalTlsAddress "TargetGlobalTLSAddress";
        BlockAddress "BlockAddress";
        TargetBlockAddress "TargetBlockAddress";
        JumpTable "JumpTable";
        TargetJumpTable "TargetJumpTable";
        TargetIndex "TargetIndex";
        McSymbol "MCSymbol";
        SrcValue "SrcValue";
        MdNode "MDNode";
        RegisterMask "RegisterMask";
        Vscale "vscale";
        Ftan "ftan";
        Fasin "fasin";
        Facos "facos";
        Fatan "fatan";
        Fatan2 "fatan2";
        Fsinh "fsinh";
        Fcosh "fcosh";
        Ftanh "ftanh";
        Fexp10 "fexp10";
        Fcbrt "fcbrt";
        InsertSubvector "insert_subvector";
        ScalarToVector "scalar_to_vector";
        SplatVector "splat_vector";
        AnyExtendVectorInreg "any_extend_vector_inreg";
        SignExtendVectorInreg "sign_extend_vector_inreg";
        ZeroExtendVectorInreg "zero_extend_vector_inreg";
    }
}

impl Op {
    /// A generic opcode's name in LLVM's dumps. Only a DAG knows the names of the others.
    pub fn name(self) -> &'static str {
        self.row().0
    }

    /// How many operands it takes, chain included; `None` if that varies.
    pub fn arity(self) -> Option<usize> {
        self.row().1
    }

    /// Whether its two operands can be exchanged.
    pub fn is_commutative(self) -> bool {
        self.row().2
    }

    pub fn is_machine(self) -> bool {
        matches!(self, Self::Machine(_))
    }

    /// Whether it is a leaf in the form that selection leaves alone, such as `TargetConstant`.
    pub fn is_target_leaf(self) -> bool {
        use Op::*;
        matches!(self, TargetConstant | TargetConstantFp | TargetFrameIndex | TargetConstantPool)
            || matches!(self, TargetGlobalAddress | TargetGlobalTlsAddress | TargetExternalSymbol)
            || matches!(self, TargetBlockAddress | TargetJumpTable | TargetIndex)
    }

    /// Whether it is a leaf that stands for a place in memory.
    pub fn is_address(self) -> bool {
        use Op::*;
        matches!(self, GlobalAddress | GlobalTlsAddress | BlockAddress | ExternalSymbol | McSymbol)
            || matches!(self, FrameIndex | ConstantPool | JumpTable)
            || (self.is_target_leaf() && !matches!(self, TargetConstant | TargetConstantFp))
    }

    /// Whether its second operand is a shift amount, which may have a type of its own.
    pub fn is_shift(self) -> bool {
        matches!(self, Self::Shl | Self::Srl | Self::Sra | Self::Rotl | Self::Rotr)
    }

    /// Whether it widens an integer.
    pub fn is_extension(self) -> bool {
        matches!(self, Self::SignExtend | Self::ZeroExtend | Self::AnyExtend)
    }

    /// The extension that it applies to the first lanes of a vector.
    pub fn extension_in_register(self) -> Option<Self> {
        match self {
            Self::AnyExtendVectorInreg => Some(Self::AnyExtend),
            Self::SignExtendVectorInreg => Some(Self::SignExtend),
            Self::ZeroExtendVectorInreg => Some(Self::ZeroExtend),
            _ => None,
        }
    }

    /// Whether it changes only the width or the type of a value, so that it may have nothing to do.
    pub fn is_conversion(self) -> bool {
        use Op::*;
        self.is_extension() || matches!(self, Truncate | Bitcast | FpExtend | FpRound)
    }

    /// Whether its second result tells of overflow.
    pub fn reports_overflow(self) -> bool {
        use Op::*;
        matches!(self, Uaddo | Saddo | Usubo | Ssubo | Umulo | Smulo)
    }

    /// Whether it makes a scalar of a vector.
    pub fn reads_a_vector(self) -> bool {
        self == Self::ExtractVectorElt || self.reduced_with().is_some()
    }

    /// The operation that a reduction applies across the lanes.
    pub fn reduced_with(self) -> Option<Self> {
        use Op::*;
        Some(match self {
            VecreduceAdd => Add,
            VecreduceMul => Mul,
            VecreduceAnd => And,
            VecreduceOr => Or,
            VecreduceXor => Xor,
            VecreduceSmin => Smin,
            VecreduceSmax => Smax,
            VecreduceUmin => Umin,
            VecreduceUmax => Umax,
            VecreduceFadd | VecreduceSeqFadd => Fadd,
            VecreduceFmul | VecreduceSeqFmul => Fmul,
            VecreduceFmin => Fminnum,
            VecreduceFmax => Fmaxnum,
            _ => return None,
        })
    }
}

impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

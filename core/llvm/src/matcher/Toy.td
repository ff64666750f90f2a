// A small target for the tests of the table's reader. Each kind of check is in some pattern.

include "llvm/Target/Target.td"

let Namespace = "Toy" in {
  def R0 : Register<"r0">;
  def V0 : Register<"v0">;
}
def GPR : RegisterClass<"Toy", [i32], 32, (add R0)>;
def VR : RegisterClass<"Toy", [v4i32, v8i16], 128, (add V0)>;

def HasShiftAdd : Predicate<"Subtarget->hasShiftAdd()">;
def HasVectors : Predicate<"Subtarget->hasVectors()">;

def simm12 : Operand<i32>, ImmLeaf<i32, [{ return isInt<12>(Imm); }]>;
def address : ComplexPattern<i32, 2, "selectAddress">;
def once : PatFrag<(ops node:$a, node:$b), (mul node:$a, node:$b), [{ return N->hasOneUse(); }]>;
def toy_twist : SDNode<"ToyISD::TWIST", SDTIntUnaryOp>;
def negated : SDNodeXForm<imm, [{ return negate(N); }]>;

class Op<dag results, dag operands, list<dag> pattern = []> : Instruction {
  let Namespace = "Toy";
  let OutOperandList = results;
  let InOperandList = operands;
  let Pattern = pattern;
}
class Binary<list<dag> pattern = []> : Op<(outs GPR:$d), (ins GPR:$a, GPR:$b), pattern>;
class Unary<list<dag> pattern = []> : Op<(outs GPR:$d), (ins GPR:$a), pattern>;

def ADD : Binary<[(set GPR:$d, (add GPR:$a, GPR:$b))]>;
def ADDI : Op<(outs GPR:$d), (ins GPR:$a, simm12:$b), [(set GPR:$d, (add GPR:$a, simm12:$b))]>;
def SH2ADD : Binary;
def MADD : Op<(outs GPR:$d), (ins GPR:$a, GPR:$b, GPR:$c)>;
def ADDM : Op<(outs GPR:$d), (ins GPR:$a, GPR:$base, i32imm:$offset)> { let mayLoad = 1; }
def DOUBLE : Unary<[(set GPR:$d, (add GPR:$a, GPR:$a))]>;
def LOWBYTE : Unary<[(set GPR:$d, (and GPR:$a, 255))]>;
def SEXTB : Unary<[(set GPR:$d, (sext_inreg GPR:$a, i8))]>;
def TWIST : Unary<[(set GPR:$d, (toy_twist GPR:$a))]>;
def SLT : Binary<[(set GPR:$d, (setlt GPR:$a, GPR:$b))]>;
def VADD : Op<(outs VR:$d), (ins VR:$a, VR:$b)>;
def VNOT : Op<(outs VR:$d), (ins VR:$a)>;

let Predicates = [HasShiftAdd] in
def : Pat<(add (shl GPR:$a, (i32 2)), GPR:$b), (SH2ADD GPR:$a, GPR:$b)>;
def : Pat<(add (once GPR:$a, GPR:$b), GPR:$c), (MADD GPR:$a, GPR:$b, GPR:$c)>;
def : Pat<(add GPR:$a, (load (address GPR:$base, i32imm:$offset))), (ADDM GPR:$a, GPR:$base, i32imm:$offset)>;
def : Pat<(sub GPR:$a, simm12:$b), (ADDI GPR:$a, (negated imm:$b))>;
def : Pat<(xor GPR:$a, -1000), (DOUBLE (LOWBYTE GPR:$a))>;
def : Pat<(or GPR:$a, 127), (LOWBYTE GPR:$a)>;
def : Pat<(mul GPR:$a, -1), (SEXTB GPR:$a)>;
def : Pat<(v4i32 (bitconvert (v8i16 VR:$a))), (v4i32 VR:$a)>;
let Predicates = [HasVectors] in
foreach type = [v4i32, v8i16] in {
  def : Pat<(type (add VR:$a, VR:$b)), (VADD VR:$a, VR:$b)>;
  def : Pat<(type (vnot VR:$a)), (VNOT VR:$a)>;
}

def ToyInstructions : InstrInfo;
def Toy : Target { let InstructionSet = ToyInstructions; }

// Each instruction of the IR as a node, beside the value that the builder made of it, so that the
// two can be compared. assets/meanings/ir.meanings says what these nodes compute.

#pragma once

#include "mirror.h"

#ifndef WITHOUT_IR_MEANING
#include "llvm/CodeGen/FunctionLoweringInfo.h"
#include "llvm/IR/GetElementPtrTypeIterator.h"
#include "llvm/IR/IntrinsicInst.h"

namespace {

class IrReporter {
  /// A value of the DAG or of one of our own nodes. It is false if none could be told.
  struct Result {
    uint64_t Id = ~0u;
    unsigned Number = 0;
    explicit operator bool() const { return Id != ~0u; }
  };

  /// As `NodeId::FIRST_OF_IR`.
  static constexpr unsigned FirstId = 1 << 25;

  Mirror &Nodes;
  SelectionDAGISel &ISel;
  unsigned NextId = FirstId;
  /// The first instruction that has not been reported, and the one that is being.
  const Instruction *Waiting = nullptr, *AtHand = nullptr;
  DenseMap<unsigned, SDNode *> CopiesFrom;

public:
  IrReporter(Mirror &Nodes, SelectionDAGISel &ISel) : Nodes(Nodes), ISel(ISel) {}

  void endDag() {
    NextId = FirstId;
    Waiting = nullptr;
    CopiesFrom.clear();
  }

  /// The builder has gone on to `I`. Some instructions on the way may have made no node.
  void turnTo(const Instruction *I) {
    while (Waiting && Waiting != I && (I || valueBuiltFor(ISel, Waiting)))
      reportWaiting();
    Waiting = I;
  }

  /// The builder has made `N` for `I`. It may make no other before it forgets its values.
  void notice(SDNode *N, const Instruction *I) {
    AtHand = I;
    if (N->getOpcode() == ISD::CopyFromReg)
      CopiesFrom[cast<RegisterSDNode>(N->getOperand(1))->getReg()] = N;
    else if (I && N->getOpcode() == ISD::CopyToReg && Waiting == I && valueBuiltFor(ISel, I))
      reportWaiting();
    else if (I && N->getOpcode() == ISD::BR)
      reportBranch(*I, N);
    else if (auto *Access = dyn_cast<LSBaseSDNode>(N); Access && isa_and_nonnull<LoadInst, StoreInst>(I))
      reportAccess(*I, *Access);
  }

private:
  /// No type for what is no number, or a pointer that is not simply one.
  EVT typeOf(Type *T) const {
    const DataLayout &Layout = Nodes.DAG.getDataLayout();
    Type *Element = T->getScalarType();
    if (!Element->isIntOrPtrTy() && !Element->isFloatingPointTy())
      return EVT();
    EVT Result = ISel.TLI->getValueType(Layout, T, /*AllowUnknown=*/true);
    bool IsPlain = !Element->isPointerTy() ||
                   (Result.isInteger() && Result == ISel.TLI->getMemValueType(Layout, T, true) &&
                    Result.getScalarSizeInBits() == Layout.getIndexTypeSizeInBits(Element));
    return IsPlain ? Result : EVT();
  }

  Result of(SDValue Value) { return {Nodes.id(Value.getNode()), Value.getResNo()}; }

  Result node(StringRef Opcode, ArrayRef<EVT> Types, StringRef Details, ArrayRef<Result> Operands) {
    if (is_contained(Types, EVT()) || !all_of(Operands, [](Result R) { return bool(R); }))
      return {};
    unsigned Shape = shapeId(Opcode, Types, Details);
    Line L("ir");
    L << Shape << ordinalOf(AtHand);
    for (Result Operand : Operands)
      L << Operand.Id << Operand.Number;
    return {NextId++, 0};
  }

  void reportStandIn(Result Ours, unsigned Number, SDValue Built) {
    if (Result Theirs = of(Built); Ours && Theirs)
      Line("stands") << "same" << Ours.Id << Number << Theirs.Id << Theirs.Number;
  }

  Result constant(const APInt &Value, EVT Type) {
    return node("Constant", Type, text([&](raw_ostream &OS) { OS << '<' << Value << '>'; }), {});
  }

  Result operand(const Value *V) {
    EVT Type = typeOf(V->getType());
    if (SDValue Built = valueBuiltFor(ISel, V))
      return Built.getValueType() == Type ? of(Built) : Result();
    if (auto *Number = dyn_cast<ConstantInt>(V); Number && Type.isScalarInteger())
      return constant(Number->getValue(), Type);
    unsigned Register = ISel.FuncInfo->ValueMap.lookup(V);
    if (!Register || Type == EVT())
      return {};
    switch (ISel.TLI->getNumRegisters(*Nodes.DAG.getContext(), Type)) {
    case 1:
      return node("ir.register", Type, "", readOf(Register));
    case 2:
      if (Type.isScalarInteger() && isPowerOf2_64(Type.getScalarSizeInBits()))
        return node("ir.register", Type, "", {readOf(Register), readOf(Register + 1)});
    }
    return {};
  }

  /// With what the builder asserts of it. It has no user if the builder knows its value.
  Result readOf(unsigned Register) {
    SDNode *Copy = CopiesFrom.lookup(Register);
    if (!Nodes.shadow(Copy) || Copy->getOpcode() != ISD::CopyFromReg)
      return {};
    for (auto Use = Copy->use_begin(); Use != Copy->use_end(); ++Use)
      if (SDNode *User = userOf(*Use); User->getOperand(0) != SDValue(Copy, 1)) {
        bool Asserts = User->getOpcode() == ISD::AssertZext || User->getOpcode() == ISD::AssertSext;
        return of(SDValue(Asserts ? User : Copy, 0));
      }
    return {};
  }

  static SmallString<256> flagsOf(const Instruction &I) {
    return text([&](raw_ostream &OS) {
      // Each of these came with another version of LLVM, as the lowest bits of this field.
      unsigned Bits = I.getRawSubclassOptionalData();
      if (isa<OverflowingBinaryOperator, TruncInst>(I))
        OS << (Bits & 1 ? " nuw" : "") << (Bits & 2 ? " nsw" : "");
      else if (Bits & 1)
        OS << (isa<PossiblyExactOperator>(I)       ? " exact"
               : I.getOpcode() == Instruction::Or ? " disjoint"
               : isa<ZExtInst, UIToFPInst>(I)     ? " nneg"
               : isa<ICmpInst>(I)                 ? " samesign"
                                                  : "");
      // The builder also goes by the flags of a select's compare.
      FastMathFlags Fast = isa<FPMathOperator>(I) ? I.getFastMathFlags() : FastMathFlags();
      if (auto *Compare = isa<SelectInst>(I) ? dyn_cast<FCmpInst>(I.getOperand(0)) : nullptr)
        Fast |= Compare->getFastMathFlags();
      Fast.print(OS);
    });
  }

  void reportWaiting() {
    const Instruction &I = *(AtHand = std::exchange(Waiting, Waiting->getNextNode()));
    SDValue Built = valueBuiltFor(ISel, &I);
    SmallVector<EVT, 2> Types;
    if (auto *Pair = dyn_cast<StructType>(I.getType()); Pair && isa<WithOverflowInst>(I))
      Types = {typeOf(Pair->getElementType(0)), typeOf(Pair->getElementType(1))};
    else
      Types = {typeOf(I.getType())};
    if (!Built || Built.getResNo() + Types.size() > Built->getNumValues() || Built.getValueType() != Types[0])
      return;
    Result Ours = describe(I, Types);
    for (unsigned Number = 0; Number < Types.size(); ++Number)
      reportStandIn(Ours, Number, Built.getValue(Built.getResNo() + Number));
  }

  Result describe(const Instruction &I, ArrayRef<EVT> Types) {
    if (auto *Address = dyn_cast<GetElementPtrInst>(&I))
      return describeAddress(*Address, Types[0]);
    if (auto *Shuffle = dyn_cast<ShuffleVectorInst>(&I))
      return describeShuffle(*Shuffle, Types[0]);
    // The builder looks at a select's compare, even if the DAG has only its result.
    if (auto *Compare = isa<SelectInst>(I) ? dyn_cast<CmpInst>(I.getOperand(0)) : nullptr)
      if (Compare->getParent() != I.getParent())
        return {};

    SmallString<64> Opcode("ir.");
    auto *Call = dyn_cast<IntrinsicInst>(&I);
    if (Call && !Call->getCalledFunction()->isTargetIntrinsic() && Call->doesNotAccessMemory())
      Opcode += Intrinsic::getBaseName(Call->getIntrinsicID());
    else if (auto *Compare = dyn_cast<CmpInst>(&I))
      Opcode.append({I.getOpcodeName(), ".", CmpInst::getPredicateName(Compare->getPredicate())});
    else if (isa<BinaryOperator, UnaryOperator, CastInst, SelectInst, FreezeInst, ExtractElementInst,
                 InsertElementInst>(I))
      Opcode += I.getOpcodeName();
    else
      return {};
    SmallVector<Result, 4> Operands;
    for (const Use &Operand : Call ? Call->args() : I.operands())
      Operands.push_back(operand(Operand));
    return node(Opcode, Types, flagsOf(I), Operands);
  }

  Result describeAddress(const GetElementPtrInst &I, EVT Type) {
    if (!Type.isScalarInteger())
      return {};
    const DataLayout &Layout = Nodes.DAG.getDataLayout();
    Result Address = operand(I.getPointerOperand());
    APInt Offset(Type.getScalarSizeInBits(), 0);
    auto Sized = [&](uint64_t Number) { return APInt(64, Number).zextOrTrunc(Offset.getBitWidth()); };
    for (auto Step = gep_type_begin(I); Step != gep_type_end(I); ++Step) {
      auto *Index = dyn_cast<ConstantInt>(Step.getOperand());
      if (StructType *Struct = Step.getStructTypeOrNull()) {
        Offset += Sized(Layout.getStructLayout(Struct)->getElementOffset(Index->getZExtValue()));
        continue;
      }
      TypeSize Stride = Layout.getTypeAllocSize(Step.getIndexedType());
      // The lanes of a vector have no padding.
      if (Stride.isScalable() || Stride != Layout.getTypeStoreSize(Step.getIndexedType()))
        return {};
      APInt Bytes = Sized(Stride.getKnownMinValue());
      if (Index)
        Offset += Index->getValue().sextOrTrunc(Offset.getBitWidth()) * Bytes;
      else
        Address = node("ir.index", Type, "", {Address, operand(Step.getOperand()), constant(Bytes, Type)});
    }
    return node("ir.index", Type, "", {Address, constant(Offset, Type)});
  }

  Result describeShuffle(const ShuffleVectorInst &I, EVT Type) {
    if (Type.isScalableVector())
      return node("ir.splat", Type, "", operand(I.getOperand(0)));
    auto Mask = text([&](raw_ostream &OS) {
      auto Print = [&](int Lane) { Lane < 0 ? OS << 'u' : OS << Lane; };
      interleave(I.getShuffleMask(), OS << '<', Print, ",");
      OS << '>';
    });
    return node("vector_shuffle", Type, Mask, {operand(I.getOperand(0)), operand(I.getOperand(1))});
  }

  /// Ours hangs on the same chain, so the order of accesses is not checked.
  void reportAccess(const Instruction &I, LSBaseSDNode &N) {
    auto Details = text([&](raw_ostream &OS) {
      OS << (N.isInvariant() ? "<(invariant" : "<(") << " access, addrspace " << N.getAddressSpace() << ")>";
    });
    Result Chain = of(N.getChain()), Address = operand(getLoadStorePointerOperand(&I));
    Result Ours = isa<LoadInst>(I)
                      ? node("ir.load", {typeOf(I.getType()), MVT::Other}, Details, {Chain, Address})
                      : node("ir.store", EVT(MVT::Other), Details, {Chain, operand(I.getOperand(0)), Address});
    reportStandIn(Ours, 0, SDValue(&N, 0));
  }

  /// Only where both ways lead to the successors: `and` and `or` may become blocks of their own.
  void reportBranch(const Instruction &I, SDNode *Jump) {
    SDNode *Test = Jump->getOperand(0).getNode();
    if (StringRef(I.getOpcodeName()) != "br" || I.getNumSuccessors() != 2 || Test->getOpcode() != ISD::BRCOND)
      return;
    Result Ways[2];
    for (SDValue Block : {Test->getOperand(2), Jump->getOperand(1)})
      for (unsigned Way : {0, 1}) {
        const BasicBlock *Target = cast<BasicBlockSDNode>(Block)->getBasicBlock()->getBasicBlock();
        if (Target == I.getSuccessor(Way) && Target != I.getParent())
          Ways[Way] = of(Block);
      }
    Result Chain = of(Test->getOperand(0));
    reportStandIn(node("ir.br", EVT(MVT::Other), "", {Chain, operand(I.getOperand(0)), Ways[0], Ways[1]}), 0,
                  SDValue(Jump, 0));
  }
};

} // namespace
#endif

// What analysis needs to know of the target.

#pragma once

#include "internals.h"
#include "output.h"

#ifndef WITHOUT_FACTS
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetLowering.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Target/TargetMachine.h"

namespace {

void reportDataLayout(const Module &M) {
  const DataLayout &Layout = M.getDataLayout();
  Line("version") << LLVM_VERSION_MAJOR;
  Line("big-endian") << Layout.isBigEndian();
  SetVector<unsigned> AddressSpaces;
  AddressSpaces.insert(0);
  for (const Function &F : M)
    for (const Instruction &I : instructions(F))
      for (const Use &Operand : I.operands())
        if (Operand && Operand->getType()->isPointerTy())
          AddressSpaces.insert(Operand->getType()->getPointerAddressSpace());
  for (unsigned Space : AddressSpaces)
    Line("pointer") << Space << Layout.getPointerSizeInBits(Space);
}

void reportLowering(const TargetLowering &Lowering) {
  Line("booleans") << Lowering.getBooleanContents(/*isVec=*/false, /*isFloat=*/false)
                   << Lowering.getBooleanContents(/*isVec=*/false, /*isFloat=*/true)
                   << Lowering.getBooleanContents(/*isVec=*/true, /*isFloat=*/false);
  Line L("legal");
  for (MVT Type : MVT::all_valuetypes())
    if (Lowering.isTypeLegal(Type))
      L << EVT(Type).getEVTString();
}

/// llc turns its flags for floats into attributes of each function.
void reportFloatOptions(const MachineFunction &MF) {
  auto Has = [&](StringRef Name) { return MF.getFunction().getFnAttribute(Name).getValueAsBool(); };
  auto Flushes = [&](const fltSemantics &Format) { return MF.getDenormalMode(Format) != DenormalMode::getIEEE(); };
  bool IsUnsafe = Has("unsafe-fp-math");
  // NVPTX fuses unless it is told not to.
  bool Fuses = MF.getTarget().Options.AllowFPOpFusion == FPOpFusion::Fast || MF.getTarget().getTargetTriple().isNVPTX();
  Line("floats") << (IsUnsafe || Has("no-nans-fp-math")) << (IsUnsafe || Has("no-infs-fp-math"))
                 << (IsUnsafe || Has("no-signed-zeros-fp-math")) << (IsUnsafe || Fuses || Has("approx-func-fp-math"))
                 << (Flushes(APFloat::IEEEsingle()) || Flushes(APFloat::IEEEdouble()));
}

/// The value of one of llc's options that are numbers; 0 if it was not given.
unsigned givenNumber(StringRef Name) {
  cl::Option *Option = cl::getRegisteredOptions().lookup(Name);
  return Option && Option->getNumOccurrences() ? std::max(static_cast<cl::opt<int> *>(Option)->getValue(), 0) : 0;
}

/// The bounds on vscale, as pairs in which a greatest of 0 is none. No hook gives them for all targets.
void reportVscale(const MachineFunction &MF) {
  Line L("vscale");
  if (Attribute Range = MF.getFunction().getFnAttribute(Attribute::VScaleRange); Range.isValid()) {
    auto Greatest = Range.getVScaleRangeMax();
    L << Range.getVScaleRangeMin() << (Greatest ? *Greatest : 0);
  } else {
    // AArch64 lets the attribute win over its flags.
    L << givenNumber("aarch64-sve-vector-bits-min") / 128 << givenNumber("aarch64-sve-vector-bits-max") / 128;
  }
  L << givenNumber("riscv-v-vector-bits-min") / 64 << givenNumber("riscv-v-vector-bits-max") / 64;
  if (MF.getTarget().getTargetTriple().isRISCV())
    for (unsigned Bits = 128; Bits <= 65536 && MF.getSubtarget().checkFeatures("+zvl" + utostr(Bits) + "b"); Bits *= 2)
      L << Bits / 64 << 0;
}

void reportFunctionFacts(const MachineFunction &MF) {
  reportLowering(*MF.getSubtarget().getTargetLowering());
  reportFloatOptions(MF);
  reportVscale(MF);
}

/// Such objects lie at known distances from one another, which the DAG does not show.
void reportFixedObject(const SDNode *N, const MachineFunction &MF) {
  auto *Object = dyn_cast<FrameIndexSDNode>(N);
  if (Object && MF.getFrameInfo().isFixedObjectIndex(Object->getIndex()))
    Line("fixed") << -Object->getIndex() << MF.getFrameInfo().getObjectOffset(Object->getIndex());
}

/// Sorts the register classes that the module uses into banks, as `RegisterClass` in the trace
/// defines them.
class RegisterBanks {
  struct Member {
    const TargetRegisterClass *Class;
    unsigned Bits;
    const char *Bank;
  };
  std::vector<Member> Scalars;
  DenseSet<std::pair<const TargetRegisterClass *, unsigned>> Reported;

  /// Targets copy freely between a vector register and its parts, and tuples have no type.
  static bool holdsOnlyScalars(const TargetRegisterClass &Class, const TargetRegisterInfo &Info) {
    for (MVT Type : MVT::all_valuetypes())
      if (Info.isTypeLegalForClass(Class, Type) &&
          (Type.isVector() || !(Type.isInteger() || Type.isFloatingPoint())))
        return false;
    return true;
  }

  /// Classes that read the very same registers at different widths, as x87's do, are no bank.
  static bool shareABank(const Member &A, const Member &B, const TargetRegisterInfo &Info) {
    for (MCPhysReg One : *A.Class)
      for (MCPhysReg Other : *B.Class)
        if (Info.regsOverlap(One, Other))
          return (One == Other) == (A.Bits == B.Bits);
    return false;
  }

  void report(const TargetRegisterClass &Class, const TargetRegisterInfo &Info) {
    const char *Name = Info.getRegClassName(&Class);
    Member New = {&Class, unsigned(Info.getRegSizeInBits(Class)), Name};
    if (!Reported.insert({&Class, New.Bits}).second)
      return;
    if (holdsOnlyScalars(Class, Info)) {
      auto Relative = find_if(Scalars, [&](Member &Old) { return shareABank(Old, New, Info); });
      if (Relative != Scalars.end())
        New.Bank = Relative->Bank;
      Scalars.push_back(New);
    }
    Line("class") << Name << New.Bits << New.Bank;
  }

  const char *bankOf(const TargetRegisterClass &Class, const TargetRegisterInfo &Info) {
    report(Class, Info);
    auto Own = find_if(Scalars, [&](Member &Each) { return Each.Class == &Class; });
    return Own == Scalars.end() ? nullptr : Own->Bank;
  }

public:
  /// Only a hint that the function's passes are worth a look.
  bool hasWideningCopy(const MachineFunction &MF) {
    const MachineRegisterInfo &Registers = MF.getRegInfo();
    const TargetRegisterInfo &Info = *Registers.getTargetRegisterInfo();
    auto ClassOf = [&](const MachineOperand &Operand) {
      return Operand.getReg().isVirtual() ? Registers.getRegClassOrNull(Operand.getReg()) : nullptr;
    };
    auto Widens = [&](const MachineInstr &MI) {
      auto *To = MI.isFullCopy() ? ClassOf(MI.getOperand(0)) : nullptr;
      auto *From = To ? ClassOf(MI.getOperand(1)) : nullptr;
      return From && From != To && unsigned(Info.getRegSizeInBits(*To)) > unsigned(Info.getRegSizeInBits(*From)) &&
             bankOf(*To, Info) && bankOf(*To, Info) == bankOf(*From, Info);
    };
    return Registers.getNumVirtRegs() && any_of(MF, [&](auto &Block) { return any_of(Block, Widens); });
  }

  void reportClassesOf(const MachineFunction &MF) {
    const MachineRegisterInfo &Registers = MF.getRegInfo();
    for (unsigned Index = 0; Index < Registers.getNumVirtRegs(); ++Index)
      if (auto *Class = Registers.getRegClassOrNull(Register::index2VirtReg(Index)))
        report(*Class, *Registers.getTargetRegisterInfo());
  }
};

// Never destroyed, as llc may unload the probe first.
auto &Banks = *new RegisterBanks;

} // namespace
#endif

// What analysis needs to know of the target.

#pragma once

#include "output.h"

#ifndef WITHOUT_FACTS
#include "llvm/ADT/SetVector.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetLowering.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

namespace {

void reportDataLayout(const Module &M) {
  const DataLayout &Layout = M.getDataLayout();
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

public:
  void reportClassesOf(const MachineFunction &MF) {
    const MachineRegisterInfo &Registers = MF.getRegInfo();
    for (unsigned Index = 0; Index < Registers.getNumVirtRegs(); ++Index)
      if (auto *Class = Registers.getRegClassOrNull(Register::index2VirtReg(Index)))
        report(*Class, *Registers.getTargetRegisterInfo());
  }
};

} // namespace
#endif

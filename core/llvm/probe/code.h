// A function's code between two passes. It is sent only when it has changed, and of machine code
// only the instructions that have.

#pragma once

#include "hash.h"
#include "internals.h"
#include "state.h"

#ifndef WITHOUT_PASSES
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"

namespace {

class FunctionCode {
  /// LLVM puts a new instruction where it has just deleted one. It clears the flags for the
  /// assembly printer then, of which no target uses this one.
  static constexpr uint8_t Known = 0x80;

  struct Shadow {
    unsigned Id;
    /// Of what was last sent; 0 if nothing was.
    uint64_t Text;
  };
  DenseMap<const MachineInstr *, Shadow> Shadows;
  unsigned NextId = 0;
  uint64_t Last = 0;

  Shadow &shadow(MachineInstr &MI) {
    if (!isKnown(MI)) {
      MI.setAsmPrinterFlag(Known);
      Shadows[&MI] = {NextId++, 0};
    }
    return Shadows[&MI];
  }

  static uint64_t hashOf(const MachineOperand &Operand, const MachineFunction &MF) {
    uint64_t Hash = hash_value(Operand);
    if (Operand.isMBB())
      return mix(Hash, Operand.getMBB()->getNumber());
    if (!Operand.isReg())
      return Hash;
    Register R = Operand.getReg();
    for (bool Flag : {Operand.isImplicit(), Operand.isDead(), Operand.isKill(), Operand.isUndef(),
                      Operand.isEarlyClobber(), Operand.isInternalRead(), Operand.isTied(),
                      R.isPhysical() && Operand.isRenamable()})
      Hash = 2 * Hash + Flag;
    if (!R.isVirtual())
      return Hash;
    const MachineRegisterInfo &Registers = MF.getRegInfo();
    Hash = mix(Hash, (uintptr_t)Registers.getRegClassOrRegBank(R).getOpaqueValue());
    return mix(Hash, DenseMapInfo<LLT>::getHashValue(Registers.getType(R)));
  }

  static uint64_t hashOf(const MachineInstr &MI, const MachineFunction &MF) {
    uint64_t Hash = mix(mix(MI.getOpcode(), MI.getFlags()), (uintptr_t)MI.getDebugLoc().get());
    bool NamesTheFrame = !MI.memoperands_empty();
    for (const MachineOperand &Operand : MI.operands()) {
      Hash = mix(Hash, hashOf(Operand, MF));
      NamesTheFrame |= Operand.isFI();
    }
    for (const MachineMemOperand *MMO : MI.memoperands())
      Hash = mixBytes(Hash, *MMO);
    // The objects at fixed places are numbered anew when one is added.
    return mix(Hash, NamesTheFrame ? MF.getFrameInfo().getNumFixedObjects() : 0) | 1;
  }

  uint64_t hashOf(MachineFunction &MF) {
    const MachineFrameInfo &Frame = MF.getFrameInfo();
    uint64_t Hash = 1;
    for (int Index = Frame.getObjectIndexBegin(); Index < Frame.getObjectIndexEnd(); ++Index)
      Hash = mix(Hash, Frame.isDeadObjectIndex(Index) ? 1 : Frame.getObjectOffset(Index));
    for (MachineBasicBlock &Block : MF) {
      Hash = mix(mix(Hash, Block.getNumber()), Block.getAlignment().value());
      for (const MachineBasicBlock *Next : Block.successors())
        Hash = mix(Hash, Next->getNumber());
      for (const auto &LiveIn : liveInsOf(Block))
        Hash = mix(Hash, LiveIn.PhysReg);
      for (MachineInstr &MI : Block.instrs())
        Hash = mix(mix(Hash, id(MI)), hashOf(MI, MF));
    }
    return Hash;
  }

  static uint64_t hashOf(const Function &F) {
    uint64_t Hash = mix((uintptr_t)F.getFunctionType(), (uintptr_t)F.getAttributes().getRawPointer());
    for (const BasicBlock &Block : F) {
      Hash = mix(Hash, (uintptr_t)&Block);
      for (const Instruction &I : Block) {
        Hash = mix(mix(mix(Hash, (uintptr_t)&I), (uintptr_t)I.getType()), I.getValueID());
        Hash = mix(Hash, plainBitsOf(I));
        for (const Value *Operand : I.operands())
          Hash = mix(Hash, (uintptr_t)Operand);
      }
    }
    return Hash;
  }

  static void writeHeading(Line &L, const MachineBasicBlock &Block, const MachineFunction &MF) {
    L << text([&](raw_ostream &OS) {
      const unsigned Parts = MachineBasicBlock::PrintNameIr | MachineBasicBlock::PrintNameAttributes;
      Block.printName(OS << "-", Parts, Slots);
      OS << ":";
      const char *Lead = "\n  successors: ";
      for (const MachineBasicBlock *Next : Block.successors())
        OS << std::exchange(Lead, ", ") << "%bb." << Next->getNumber();
      Lead = "\n  liveins: ";
      for (const auto &LiveIn : liveInsOf(Block))
        OS << std::exchange(Lead, ", ") << printReg(LiveIn.PhysReg, MF.getSubtarget().getRegisterInfo());
    });
  }

public:
  /// Whether the assembly printer has had the function, after which LLVM frees its machine code.
  bool IsPrinted = false;
  bool HasMachineCode = false;

  bool isKnown(MachineInstr &MI) { return MI.getAsmPrinterFlags() & Known && Shadows.count(&MI); }
  unsigned id(MachineInstr &MI) { return shadow(MI).Id; }

  void report(const Function &F) {
    if (uint64_t Hash = hashOf(F); std::exchange(Last, Hash) == Hash)
      return;
    // Printing a function makes a tracker forget it, so this is not the one of the machine code.
    static ModuleSlotTracker *Numbers;
    if (!Numbers || isSmallModule())
      delete std::exchange(Numbers, new ModuleSlotTracker(F.getParent()));
    Line("ir-code") << text([&](raw_ostream &OS) { F.Value::print(OS, *Numbers); });
  }

  /// Each field is lines of text after a dash, or an instruction's id, and its text if that is new.
  /// Returns whether anything has changed.
  bool report(MachineFunction &MF) {
    if (uint64_t Hash = hashOf(MF); std::exchange(Last, Hash) == Hash)
      return false;
    numberSlots(MF.getFunction());
    const TargetInstrInfo *Info = MF.getSubtarget().getInstrInfo();
    Line L("machine-code");
    L << text([&](raw_ostream &OS) { MF.getFrameInfo().print(MF, OS << "-"); });
    for (MachineBasicBlock &Block : MF) {
      writeHeading(L, Block, MF);
      for (MachineInstr &MI : Block.instrs()) {
        Shadow &S = shadow(MI);
        if (uint64_t Hash = hashOf(MI, MF); std::exchange(S.Text, Hash) == Hash)
          L << S.Id;
        else
          L << text([&](raw_ostream &OS) {
            OS << S.Id << (MI.isInsideBundle() ? "     " : "   ");
            MI.print(OS, *Slots, true, false, false, false, Info);
          });
      }
    }
    return true;
  }
};

/// The functions whose passes are reported.
auto &Followed = *new DenseMap<const Function *, FunctionCode *>;

} // namespace
#endif

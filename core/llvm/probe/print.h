// Nodes and functions in LLVM's own text. A text that many nodes share is sent once, and then goes
// by its number.

#pragma once

#include "hash.h"
#include "internals.h"
#include "state.h"

#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetLowering.h"

namespace {

ArrayRef<MachineMemOperand *> memoryOperands(SDNode *N) {
  if (auto *Machine = dyn_cast<MachineSDNode>(N))
    return Machine->memoperands();
  if (auto *Memory = dyn_cast<MemSDNode>(N))
    return memoryOperandsOf(Memory, 0);
  return {};
}

#ifndef WITHOUT_QUICK_PRINT
void printMemoryOperand(raw_ostream &OS, const MachineMemOperand &MMO, SelectionDAG &DAG) {
  MachineFunction &MF = DAG.getMachineFunction();
  SmallVector<StringRef, 0> Scopes;
  MMO.print(OS, *Slots, Scopes, *DAG.getContext(), &MF.getFrameInfo(),
            MF.getSubtarget().getInstrInfo());
}

/// As print_details, which would number the whole module anew for each memory operand. So it is
/// shown a copy of the node with one that names nothing.
void printMemoryDetails(raw_ostream &OS, SDNode *N, SelectionDAG &DAG) {
  MachineMemOperand Bare(MachinePointerInfo(), MachineMemOperand::MOLoad, LLT(), Align());
  LargestSDNode Storage;
  auto *Copy = (SDNode *)memcpy((void *)&Storage, (void *)N, sizeof Storage);
  setMemoryOperand(Copy, &Bare);
  auto Details = text([&](raw_ostream &OS) { Copy->print_details(OS, &DAG); });
  // Never destroyed, as it is needed during exit.
  static auto &Placeholder =
      *new auto(text([&](raw_ostream &OS) { printMemoryOperand(OS, Bare, DAG); }));
  auto [Before, After] = Details.str().split(Placeholder);
  OS << Before;
  if (Before.size() < Details.size())
    interleave(memoryOperands(N), OS, [&](auto *MMO) { printMemoryOperand(OS, *MMO, DAG); }, " ");
  OS << After;
}
#endif

void printDetails(raw_ostream &OS, SDNode *N, SelectionDAG &DAG) {
#ifndef WITHOUT_QUICK_PRINT
  if (!memoryOperands(N).empty())
    return printMemoryDetails(OS, N, DAG);
#endif
  N->print_details(OS, &DAG);
}

/// All that the text of a common node depends on; 0 for a node that has more to it.
uint64_t shapeKey(SDNode *N) {
  uint64_t Key = mixBytes(mix(N->getOpcode(), N->isDivergent()), N->getFlags());
  for (EVT Type : N->values())
    Key = mix(Key, Type.getRawBits());
  if (auto *Constant = dyn_cast<ConstantSDNode>(N))
    return mix(mix(Key, Constant->isOpaque()), (uintptr_t)Constant->getConstantIntValue());
  if (auto *Reg = dyn_cast<RegisterSDNode>(N))
    return mix(Key, Reg->getReg());
  switch (N->getOpcode()) {
  case ISD::EntryToken:
    return Key;
  case ISD::INTRINSIC_WO_CHAIN:
  case ISD::INTRINSIC_W_CHAIN:
  case ISD::INTRINSIC_VOID:
  case ISD::LIFETIME_START:
  case ISD::LIFETIME_END:
    return 0;
  default:
    return N->getNumOperands() && memoryOperands(N).empty() ? Key : 0;
  }
}

unsigned ShapeCount;

/// The number of a node's opcode, types and details, which are written out if they are new.
unsigned shapeId(SDNode *N, SelectionDAG &DAG) {
  static auto &Known = *new DenseMap<uint64_t, unsigned>;
  uint64_t Key = asKey(shapeKey(N));
  if (auto Found = Known.find(Key); Found != Known.end())
    return Found->second;

  auto Details = text([&](raw_ostream &OS) { printDetails(OS, N, DAG); });
  // Details beyond flags show that this is one of the nodes with a class of their own.
  bool HasOnlyFlags = all_of(Details, [](char C) { return C == ' ' || (C >= 'a' && C <= 'z'); });
  if (DumpsDivergence && N->isDivergent() && N->getNumOperands())
    Details += " # D:1";
  // A faulty compiler can make a node whose type is no type, which LLVM dies of printing.
  auto Types = text([&](raw_ostream &OS) {
    is_contained(N->values(), EVT()) ? void(OS << "INVALID") : N->print_types(OS, &DAG);
  });
  std::string Opcode = N->getOperationName(&DAG);
  Line L("shape");
  L << N->isMachineOpcode() << Opcode << Types << Details;
  // The details have only seven digits of a float.
  if (auto *Float = dyn_cast<ConstantFPSDNode>(N))
    L << text([&](raw_ostream &OS) { Float->getValueAPF().bitcastToAPInt().print(OS, false); });
  if (Key && (HasOnlyFlags || !N->getNumOperands()))
    Known[Key] = ShapeCount;
  return ShapeCount++;
}

/// The same for a node that is in no DAG.
unsigned shapeId(StringRef Opcode, ArrayRef<EVT> Types, StringRef Details) {
  static auto &Known = *new DenseMap<uint64_t, unsigned>;
  uint64_t Key = mix(hash_value(Opcode), hash_value(Details));
  for (EVT Type : Types)
    Key = mix(Key, Type.getRawBits());
  auto [Entry, IsNew] = Known.try_emplace(asKey(Key), ShapeCount);
  if (IsNew) {
    auto Names = text([&](raw_ostream &OS) {
      interleave(Types, OS, [&](EVT Type) { OS << Type.getEVTString(); }, ",");
    });
    Line("shape") << false << Opcode << Names << Details;
    ++ShapeCount;
  }
  return Entry->second;
}

/// The number of a place in the program's source, which is written out if it is new.
unsigned locationId(const DebugLoc &Location) {
  static auto &Known = *new DenseMap<const void *, unsigned>;
  if (!Location)
    return ~0u;
  auto [Entry, IsNew] = Known.try_emplace(Location.get(), Known.size());
  if (IsNew)
    Line("location") << text([&](raw_ostream &OS) { Location.print(OS); });
  return Entry->second;
}

void reportFunction(MachineFunction &MF) {
  auto [Index, Size] = IndexAndSize.lookup(&MF.getFunction());
  Line("function") << MF.getName() << Index << Size;
}

#ifndef WITHOUT_MACHINE_CODE
void reportInstruction(const MachineInstr &MI, const TargetInstrInfo *Info) {
  Line("emitted") << Info->getName(MI.getOpcode()) << text([&](raw_ostream &OS) {
    MI.print(OS, *Slots, true, false, true, false, Info);
  });
}

void reportMachineIr(MachineFunction &MF) {
  Line("machine-ir") << text([&](raw_ostream &OS) {
    OS << "# Machine code for function " << MF.getName() << ": ";
    MF.getProperties().print(OS);
    OS << '\n';
    MF.getFrameInfo().print(MF, OS);
    for (MachineBasicBlock &Block : MF)
      Block.print(OS << '\n', *Slots, nullptr, true);
    OS << "\n# End machine code for function " << MF.getName() << ".\n";
  });
}
#endif

} // namespace

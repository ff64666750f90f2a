// Nodes and functions in LLVM's own text, without numbering the module anew for each.

#pragma once

#include "state.h"

#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/SelectionDAG.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetLowering.h"

namespace {

ArrayRef<MachineMemOperand *> memoryOperands(SDNode *N) {
  if (auto *Machine = dyn_cast<MachineSDNode>(N))
    return Machine->memoperands();
  if (auto *Memory = dyn_cast<MemSDNode>(N))
    return Memory->MMO;
  return {};
}

void printMemoryOperand(raw_ostream &OS, const MachineMemOperand &MMO, SelectionDAG &DAG) {
  MachineFunction &MF = DAG.getMachineFunction();
  SmallVector<StringRef, 0> Scopes;
  MMO.print(OS, *Slots, Scopes, *DAG.getContext(), &MF.getFrameInfo(),
            MF.getSubtarget().getInstrInfo());
}

/// As print_details, which is shown a copy of the node with a memory operand that names nothing.
void printDetails(raw_ostream &OS, SDNode *N, SelectionDAG &DAG) {
  ArrayRef<MachineMemOperand *> Memory = memoryOperands(N);
  if (Memory.empty())
    return N->print_details(OS, &DAG);
  MachineMemOperand Bare = *Memory[0];
  Bare.PtrInfo = MachinePointerInfo();
  Bare.AAInfo = AAMDNodes();
  Bare.Ranges = nullptr;
  LargestSDNode Storage;
  auto *Copy = (SDNode *)memcpy((void *)&Storage, (void *)N, sizeof Storage);
  if (auto *Machine = dyn_cast<MachineSDNode>(Copy)) {
    Machine->MemRefs = &Bare;
    Machine->NumMemRefs = 1;
  } else {
    cast<MemSDNode>(Copy)->MMO = &Bare;
  }
  auto Details = text([&](raw_ostream &OS) { Copy->print_details(OS, &DAG); });
  auto Placeholder = text([&](raw_ostream &OS) { printMemoryOperand(OS, Bare, DAG); });
  auto [Before, After] = Details.str().split(Placeholder);
  OS << Before;
  if (Before.size() < Details.size())
    interleave(Memory, OS, [&](auto *MMO) { printMemoryOperand(OS, *MMO, DAG); }, " ");
  OS << After;
}

/// The text has only seven digits of a float.
SmallString<128> floatBits(const ConstantFPSDNode &N) {
  return text([&](raw_ostream &OS) { N.getValueAPF().bitcastToAPInt().print(OS, false); });
}

void reportFunction(MachineFunction &MF) {
  auto [Index, Size] = IndexAndSize.lookup(&MF.getFunction());
  Line("function") << MF.getName() << Index << Size;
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

} // namespace

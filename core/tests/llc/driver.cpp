// A small llc for AVR. Linked statically and not stripped, it has symbols as a developer's has.

#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/PluginLoader.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

static cl::opt<std::string> Input(cl::Positional), Output("o"), TripleName("mtriple");

int main(int Count, char **Arguments) {
  InitLLVM Init(Count, Arguments);
  LLVMInitializeAVRTargetInfo();
  LLVMInitializeAVRTarget();
  LLVMInitializeAVRTargetMC();
  LLVMInitializeAVRAsmPrinter();
  cl::ParseCommandLineOptions(Count, Arguments);

  LLVMContext Context;
  SMDiagnostic Problem;
  std::unique_ptr<Module> M = parseIRFile(Input, Problem, Context);
  std::string Error;
  Triple Avr("avr");
  TargetMachine *TM =
      TargetRegistry::lookupTarget(Avr, Error)->createTargetMachine(Avr, "", "", {}, {});
  M->setDataLayout(TM->createDataLayout());

  std::error_code Code;
  raw_fd_ostream Assembly(Output, Code);
  legacy::PassManager Passes;
  TM->addPassesToEmitFile(Passes, Assembly, nullptr, CodeGenFileType::AssemblyFile);
  Passes.run(*M);
}

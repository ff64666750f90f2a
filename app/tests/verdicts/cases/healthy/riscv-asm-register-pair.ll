; RUN: llc -mtriple=riscv64 < %s
define void @swap(i64 %x, i128 %y) {
  %a = alloca i64
  %b = alloca i128
  store i64 %x, ptr %a
  store i128 %y, ptr %b
  %both = call { i64, i128 } asm sideeffect "", "=r,=R"()
  %low = extractvalue { i64, i128 } %both, 0
  %wide = extractvalue { i64, i128 } %both, 1
  store i64 %low, ptr %a
  store i128 %wide, ptr %b
  ret void
}

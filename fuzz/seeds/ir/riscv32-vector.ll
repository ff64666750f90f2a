; dagscope: --target riscv32

define void @double_each(ptr %values) {
entry:
  %old = load <4 x i32>, ptr %values
  %new = add <4 x i32> %old, %old
  store <4 x i32> %new, ptr %values
  ret void
}

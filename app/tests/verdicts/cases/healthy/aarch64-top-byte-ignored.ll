; RUN: llc -mtriple=arm64-apple-ios8.0 -aarch64-use-tbi < %s
define void @untag(i64 %tagged, i32 %v) {
  %bare = and i64 %tagged, 72057594037927935
  %p = inttoptr i64 %bare to ptr
  store i32 %v, ptr %p
  ret void
}

; RUN: llc -mtriple=thumb-apple-darwin < %s
define i64 @wide_product(i32 %x, i32 %y) {
  %a = sext i32 %x to i64
  %b = sext i32 %y to i64
  %r = mul i64 %a, %b
  ret i64 %r
}

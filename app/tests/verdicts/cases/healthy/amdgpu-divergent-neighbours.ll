; Divergent and uniform nodes of neighbouring opcodes must not be taken for one another.
; RUN: llc -mtriple=amdgcn -mcpu=gfx900

define i64 @mix(i64 %a, i64 %b, i32 inreg %u, i32 inreg %w, i32 %v, i1 %c) {
  %sum = add i32 %v, %u
  %uniform = sub i32 %u, %w
  %difference = sub i32 %sum, %uniform
  %either = or i32 %u, %w
  %both = and i32 %difference, %either
  %pair = insertelement <2 x i32> zeroinitializer, i32 %both, i32 1
  %wide = bitcast <2 x i32> %pair to i64
  %chosen = select i1 %c, i64 %a, i64 %wide
  %result = xor i64 %chosen, %b
  ret i64 %result
}

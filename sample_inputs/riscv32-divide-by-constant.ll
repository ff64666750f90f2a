; A division by ten becomes a multiplication by a scaled reciprocal.
;
; Check the result with: dagscope run FILE --function tens --args 1234
;
; dagscope: --target riscv32

define i32 @tens(i32 %x) {
entry:
  %quotient = udiv i32 %x, 10
  ret i32 %quotient
}

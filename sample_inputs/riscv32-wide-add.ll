; Type legalization: a 64-bit add on a 32-bit machine with no carry flag.
;
; The add is expanded into halves, and a compare finds the carry. Try --target avr to see the same
; add become four pieces that are glued together.
;
; dagscope: --target riscv32

define i64 @add64(i64 %a, i64 %b) {
entry:
  %sum = add i64 %a, %b
  ret i64 %sum
}

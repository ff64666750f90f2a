; A multiply and a subtraction that allow contraction become one fused multiply-add.
;
; Try --target xcore to see both become library calls instead.
;
; dagscope: --target aarch64

define double @residual(double %a, double %x, double %b) {
entry:
  %product = fmul contract double %a, %x
  %rest = fsub contract double %b, %product
  ret double %rest
}

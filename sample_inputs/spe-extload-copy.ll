; A copy that no instruction can make, on PowerPC with SPE.
;
; The combiner folds each float load and its extension into one extending load. The pattern for that
; load moves the 32-bit register into a 64-bit class with COPY_TO_REGCLASS. Selection goes through,
; and in LLVM 10 it was a pass long after it that failed.
;
; Remedies to try, each with `dagscope run … --function length_squared --args 3,4`:
;   --target ppc-spe-extload-subreg   SUBREG_TO_REG: no bad copy is left, but the result is not 25
;   --target ppc-spe                  convert with EFDCFS
;   --target ppc-spe-extload-expand   mark the extending load expand, so that it is never made
;
; dagscope: --target ppc-spe-extload-copy

target triple = "powerpc-unknown-linux-gnu"

define double @norm(ptr %point) {
entry:
  %second = getelementptr float, ptr %point, i32 1
  %x = load float, ptr %point, align 4
  %y = load float, ptr %second, align 4
  %wide.x = fpext float %x to double
  %wide.y = fpext float %y to double
  %xx = fmul double %wide.x, %wide.x
  %yy = fmul double %wide.y, %wide.y
  %sum = fadd double %xx, %yy
  ret double %sum
}

define double @length_squared(float %x, float %y) {
entry:
  %point = alloca [2 x float], align 4
  %second = getelementptr float, ptr %point, i32 1
  store float %x, ptr %point, align 4
  store float %y, ptr %second, align 4
  %result = call double @norm(ptr %point)
  ret double %result
}

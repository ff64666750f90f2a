; A combiner that never ends, because it misjudges what a negation costs.
;
; In @drift, the product is cheaper negated, since that would remove the fneg. But the rewrite
; ignores use counts, negates the shared quotient instead, and leaves the fneg. The next fold
; undoes it. For some days in 2019, LLVM did this, to fix the crash that @scaled shows.
;
; To try:
;   --option negation=respect-uses   the remedy: both functions compile
;   --option negation=recount        the original fault: in @scaled, negating 42 gives -42 a second
;                                    use, so its cost changes in mid-rewrite and the rewrite fails
;   --option negation=tie-break      the remedy that LLVM then chose for that fault
;
; dagscope: --target aarch64 --option negation=ignore-uses

target triple = "aarch64"

define double @drift(double %mass, double %force, double %start, ptr %cache) {
entry:
  %inverse = fdiv double 1.0, %mass
  store double %inverse, ptr %cache
  %drag = fneg double %force
  %change = fmul double %inverse, %drag
  %end = fadd double %start, %change
  ret double %end
}

define float @scaled(float %x) {
entry:
  %addend = fmul float %x, 42.0
  %sum = call nsz float @llvm.fma.f32(float %x, float -42.0, float %addend)
  %negated = fneg float %sum
  ret float %negated
}

declare float @llvm.fma.f32(float, float, float)

; A generic call that survives legalization, on a target with no floating point.
;
; The compare is softened to a call of __unorddf2. In 2008, LLVM used the call's result without
; legalizing it, so the call was never lowered and selection failed. The option below restores that.
;
; Remedy to try:
;   --option compare-libcall=legalized   legalize the result in the caller
;
; dagscope: --target xcore --option compare-libcall=unlegalized

target triple = "xcore"

define i1 @either_is_nan(double %reading, double %limit) {
entry:
  %unordered = fcmp uno double %reading, %limit
  ret i1 %unordered
}

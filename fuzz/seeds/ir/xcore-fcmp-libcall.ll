; dagscope: --target xcore --option compare-libcall=unlegalized

target triple = "xcore"

define i1 @either_is_nan(double %reading, double %limit) {
entry:
  %unordered = fcmp uno double %reading, %limit
  ret i1 %unordered
}

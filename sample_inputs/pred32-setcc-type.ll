; A compare that comes back with the wrong type, on a machine whose branches take only i1.
;
; The combiner turns the compare under the branch into an xor, and the xor back into a compare. The
; new one gets the target's result type for compares. This target never set one, so it is i32.
;
; Remedy to try:
;   --target pred32   the same target, with `set setcc-type i1`
;
; dagscope: --target pred32-default-setcc

define i32 @refill(i32 %queued, i32 %level) {
entry:
  %idle = icmp eq i32 %queued, 0
  %full = icmp ugt i32 %level, 1023
  %both = and i1 %idle, %full
  br i1 %both, label %skip, label %fill
skip:
  ret i32 0
fill:
  ret i32 %level
}

; RUN: llc -mtriple=aarch64 < %s
; The mask before the compare is dropped, which holds only as the load is selected to fill with zeros.
define i8 @digit(ptr %p) {
  %byte = load i8, ptr %p
  %value = add i8 %byte, -48
  %is_digit = icmp ult i8 %value, 10
  br i1 %is_digit, label %yes, label %no
yes:
  store volatile i8 %value, ptr %p
  ret i8 %value
no:
  ret i8 0
}

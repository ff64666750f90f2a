; dagscope: --target avr

target triple = "avr"

define i16 @stamp(ptr %out, i16 %count) addrspace(1) {
entry:
  %next = getelementptr i8, ptr %out, i16 1
  %address = ptrtoint ptr %next to i16
  %high = zext i16 %address to i32
  %top = shl i32 %high, 16
  %low = zext i16 %count to i32
  %tag = or i32 %top, %low
  %sum = add i32 %tag, 70000
  %byte = trunc i32 %sum to i8
  store i8 %byte, ptr %out
  %upper = lshr i32 %sum, 16
  %result = trunc i32 %upper to i16
  ret i16 %result
}

; A first tour of the combiner: each line of this function is folded for a different reason.
;
; Step through combine-1 to see a multiply become a shift, two constants meet, a load take the
; value just stored, and a mask go because the bits it clears are known to be zero.
;
; dagscope: --target riscv32

define i32 @tour(i32 %x, ptr %slot) {
entry:
  %scaled = mul i32 %x, 8
  %first = add i32 %scaled, 3
  %second = add i32 %first, 4
  store i32 %second, ptr %slot
  %again = load i32, ptr %slot
  %top = lshr i32 %again, 24
  %byte = and i32 %top, 255
  ret i32 %byte
}

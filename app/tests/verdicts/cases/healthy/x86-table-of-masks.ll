; A fold reads the table's initializer, which no DAG shows.
; RUN: llc -mtriple=x86_64 -mattr=+bmi2

@masks = internal constant [4 x i32] [i32 0, i32 1, i32 3, i32 7]

define i32 @low_bits(i32 %x, i32 %count) {
  %index = sext i32 %count to i64
  %at = getelementptr inbounds [4 x i32], ptr @masks, i64 0, i64 %index
  %mask = load i32, ptr %at
  %low = and i32 %mask, %x
  ret i32 %low
}

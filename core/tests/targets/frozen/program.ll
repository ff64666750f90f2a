@numbers = global [4 x i32] [i32 10, i32 -20, i32 30, i32 -40]

declare i32 @llvm.abs.i32(i32, i1)

define i64 @total(i32 %divisor, i64 %start) {
entry:
  br label %loop
loop:
  %p = phi ptr [ @numbers, %entry ], [ %next, %loop ]
  %left = phi i32 [ 4, %entry ], [ %fewer, %loop ]
  %sum = phi i64 [ %start, %entry ], [ %more, %loop ]
  %number = load i32, ptr %p
  %next = getelementptr i32, ptr %p, i32 1
  %size = call i32 @llvm.abs.i32(i32 %number, i1 false)
  %scaled = mul i32 %size, 7
  %share = udiv i32 %scaled, %divisor
  %weighed = mul i32 %share, %left
  %wide = zext i32 %weighed to i64
  %more = add i64 %sum, %wide
  %fewer = add i32 %left, -1
  %again = icmp ne i32 %fewer, 0
  br i1 %again, label %loop, label %exit
exit:
  ret i64 %more
}

define double @larger_and_a_half(i32 %a, i32 %b, float %x) {
  %slot = alloca i32
  %above = icmp ugt i32 %a, %b
  %larger = select i1 %above, i32 %a, i32 %b
  store volatile i32 %larger, ptr %slot
  %sum = fadd float %x, 0.5
  %wide = fpext float %sum to double
  ret double %wide
}

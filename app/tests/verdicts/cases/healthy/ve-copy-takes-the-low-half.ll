; RUN: llc -O0 -mtriple=ve -mattr=+vpu < %s
define fastcc i32 @total(<256 x i32> %lanes) {
  %sum = call i32 @llvm.vector.reduce.add.v256i32(<256 x i32> %lanes)
  ret i32 %sum
}

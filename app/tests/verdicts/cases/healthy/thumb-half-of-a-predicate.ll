; The lowering widens lanes with extract_vector_elt, and counts on the zeros that it will give.
; RUN: llc -mtriple=thumbv8.1m.main -mattr=+mve

define <8 x i16> @choose(<16 x i8> %keys, <8 x i16> %yes, <8 x i16> %no) {
  %all = icmp eq <16 x i8> %keys, zeroinitializer
  %half = shufflevector <16 x i1> %all, <16 x i1> poison, <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7>
  %chosen = select <8 x i1> %half, <8 x i16> %yes, <8 x i16> %no
  ret <8 x i16> %chosen
}

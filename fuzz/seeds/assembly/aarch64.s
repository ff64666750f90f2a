	.file	"sum.ll"
	.text
	.globl	sum                             // -- Begin function sum
	.p2align	2
	.type	sum,@function
sum:                                    // @sum
	.cfi_startproc
// %bb.0:                               // %entry
	tbz	w1, #0, .LBB0_2
// %bb.1:                               // %more
	mov	w8, #7                          // =0x7
	udiv	w0, w8, w0
	ret
.LBB0_2:
	mov	w0, #1                          // =0x1
	ret
.Lfunc_end0:
	.size	sum, .Lfunc_end0-sum
	.cfi_endproc
                                        // -- End function
	.section	".note.GNU-stack","",@progbits

	.section	__TEXT,__text,regular,pure_instructions
	.globl	_f
	.p2align	4
_f:
	.cfi_startproc
	movzbl	(%rsi), %eax
	shlb	$2, %al
	xorb	%dil, %al
	retq
	.cfi_endproc

.subsections_via_symbols

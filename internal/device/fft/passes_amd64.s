#include "textflag.h"

// These follow the plain passes step by step, with no fused multiplication, so that they give the same bits.
// A register holds whole complex numbers, and Y15 has the sign bits of their imaginary parts.

// TWIDDLED multiplies a by the root at w, and stores it.
#define TWIDDLED(a, w, to) \
	SWAP(a, Y14)           \
	BROADCAST w, Y13       \
	MUL       Y13, a, a    \
	BROADCAST SIZE w, Y13  \
	MUL       Y13, Y14, Y14 \
	ADDSUB    Y14, a, a    \
	VMOVUPS   a, to

#define STORED(a, w, to) VMOVUPS a, to

// TURN multiplies by −i.
#define TURN(a) SWAP(a, a); VXORPS Y15, a, a

#define SUM_DIFF(a, b, sum, diff) ADD b, a, sum; SUB b, a, diff
#define LOAD_PAIR(a, b, sum, diff) VMOVUPS a, diff; VMOVUPS b, Y14; SUM_DIFF(diff, Y14, sum, diff)

// The runs of a group, and its twiddle factors.
#define IN0 (SI)
#define IN1 (SI)(R8*1)
#define IN2 (SI)(R8*2)
#define IN3 (SI)(R9*1)
#define IN4 (SI)(R8*4)
#define OUT0 (DI)
#define OUT1 (DI)(R10*1)
#define OUT2 (DI)(R10*2)
#define OUT3 (DI)(R11*1)
#define OUT4 (DI)(R10*4)
#define W1 (BX)(DX*1)
#define W2 (BX)(DX*2)
#define W3 (R12)(DX*2)
#define W4 (BX)(DX*4)

// PASS is the whole of a passKernel. AX is the group, and DX the offset of its first twiddle factor.
#define PASS(radix, BUTTERFLY) \
	MOVQ  roots+16(FP), BX  \
	MOVQ  apart+24(FP), R8  \
	MOVQ  run+32(FP), R10   \
	MOVQ  first+56(FP), AX  \
	LEAQ  (R8)(R8*2), R9    \
	LEAQ  (R10)(R10*2), R11 \
	IMAGINARY_SIGNS         \
group:                      \
	MOVQ  AX, SI            \
	IMULQ R10, SI           \
	IMUL3Q $radix, SI, DI   \
	ADDQ  src+8(FP), SI     \
	ADDQ  dst+0(FP), DI     \
	MOVQ  step+48(FP), DX   \
	IMULQ AX, DX            \
	LEAQ  (BX)(DX*1), R12   \
	MOVQ  width+40(FP), CX  \
next:                       \
	BUTTERFLY               \
	ADDQ  $32, SI           \
	ADDQ  $32, DI           \
	SUBQ  $32, CX           \
	JNE   next              \
	INCQ  AX                \
	CMPQ  AX, end+64(FP)    \
	JLT   group             \
	VZEROUPPER              \
	RET

#define RADIX2 \
	LOAD_PAIR(IN0, IN1, Y0, Y1) \
	VMOVUPS Y0, OUT0            \
	VMOVUPS Y1, OUT1

#define RADIX4(STORE) \
	LOAD_PAIR(IN0, IN2, Y0, Y1) \
	LOAD_PAIR(IN1, IN3, Y2, Y3) \
	TURN(Y3)                    \
	SUM_DIFF(Y0, Y2, Y4, Y0)    \
	SUM_DIFF(Y1, Y3, Y5, Y1)    \
	VMOVUPS Y4, OUT0            \
	STORE(Y5, W1, OUT1)         \
	STORE(Y0, W2, OUT2)         \
	STORE(Y1, W3, OUT3)

// A pass of radix 8 has one group, so R12 and R13 are free for its last four runs. Y9 is √½.
#define RADIX8 \
	LEAQ IN4, R12                         \
	LEAQ OUT4, R13                        \
	LOAD_PAIR(IN0, (R12), Y0, Y4)         \
	LOAD_PAIR(IN1, (R12)(R8*1), Y1, Y5)   \
	LOAD_PAIR(IN2, (R12)(R8*2), Y2, Y6)   \
	LOAD_PAIR(IN3, (R12)(R9*1), Y3, Y7)   \
	SUM_DIFF(Y0, Y2, Y8, Y0)              \
	SUM_DIFF(Y1, Y3, Y10, Y1)              \
	TURN(Y1)                              \
	STORE_PAIR(Y8, Y10, OUT0, (R13))       \
	STORE_PAIR(Y0, Y1, OUT2, (R13)(R10*2)) \
	TURN(Y6)                              \
	TURN(Y7)                              \
	SUM_DIFF(Y4, Y6, Y8, Y4)              \
	SUM_DIFF(Y5, Y7, Y10, Y5)              \
	EIGHTH(Y10)                            \
	EIGHTH(Y5)                            \
	TURN(Y5)                              \
	STORE_PAIR(Y8, Y10, OUT1, (R13)(R10*1)) \
	STORE_PAIR(Y4, Y5, OUT3, (R13)(R11*1))

#define STORE_PAIR(a, b, sum, diff) SUM_DIFF(a, b, Y14, a); VMOVUPS Y14, sum; VMOVUPS a, diff
#define EIGHTH(a) VMOVAPS a, Y14; TURN(Y14); ADD Y14, a, a; MUL Y9, a, a

// MIRRORED stores cos + i sin and cos − i sin.
#define MIRRORED(cos, sin, w, to, wMirror, toMirror) \
	TURN(sin)                   \
	SUM_DIFF(cos, sin, Y7, cos) \
	TWIDDLED(cos, w, to)        \
	TWIDDLED(Y7, wMirror, toMirror)

// UNITS loads the radix's first two roots into Y9 to Y12, with each part across a register.
#define UNITS \
	MOVQ      units+72(FP), AX  \
	BROADCAST (AX), Y9          \
	BROADCAST SIZE(AX), Y10     \
	BROADCAST (2*SIZE)(AX), Y11 \
	BROADCAST (3*SIZE)(AX), Y12

#define RADIX3 \
	LOAD_PAIR(IN1, IN2, Y1, Y2) \
	VMOVUPS IN0, Y0             \
	ADD     Y1, Y0, Y3          \
	VMOVUPS Y3, OUT0            \
	MUL     Y9, Y1, Y1          \
	ADD     Y1, Y0, Y0          \
	MUL     Y10, Y2, Y2         \
	MIRRORED(Y0, Y2, W1, OUT1, W2, OUT2)

// MIX sets to to a×u OP b×v, and COSINES to Y0 + Y1×u + Y3×v.
#define MIX(a, u, OP, b, v, to) MUL u, a, to; MUL v, b, Y14; OP Y14, to, to
#define COSINES(u, v, to) MUL u, Y1, to; ADD to, Y0, to; MUL v, Y3, Y14; ADD Y14, to, to

#define RADIX5 \
	LOAD_PAIR(IN1, IN4, Y1, Y2)          \
	LOAD_PAIR(IN2, IN3, Y3, Y4)          \
	VMOVUPS IN0, Y0                      \
	ADD     Y1, Y0, Y5                   \
	ADD     Y3, Y5, Y5                   \
	VMOVUPS Y5, OUT0                     \
	COSINES(Y9, Y11, Y5)                 \
	MIX(Y2, Y10, ADD, Y4, Y12, Y6)       \
	MIRRORED(Y5, Y6, W1, OUT1, W4, OUT4) \
	COSINES(Y11, Y9, Y5)                 \
	MIX(Y2, Y12, SUB, Y4, Y10, Y6)       \
	MIRRORED(Y5, Y6, W2, OUT2, W3, OUT3)

// UNTANGLE is the whole of an untangleKernel. SI and DI are the two rows that it writes, and R8 and R9 those that it reads.
#define UNTANGLE \
	MOVQ low+0(FP), SI     \
	MOVQ high+8(FP), DI    \
	MOVQ a+16(FP), R8      \
	MOVQ b+24(FP), R9      \
	MOVQ w+32(FP), BX      \
	MOVQ scale+40(FP), AX  \
	MOVQ width+48(FP), CX  \
	BROADCAST (AX), Y12    \
	IMAGINARY_SIGNS        \
	XORQ AX, AX            \
next:                      \
	MUL     (R8)(AX*1), Y12, Y0 \
	MUL     (R9)(AX*1), Y12, Y1 \
	VXORPS  Y15, Y1, Y1         \
	SUM_DIFF(Y0, Y1, Y2, Y0)    \
	TWIDDLED(Y0, (BX), Y0)      \
	TURN(Y0)                    \
	SUM_DIFF(Y2, Y0, Y3, Y2)    \
	VXORPS  Y15, Y2, Y2         \
	VMOVUPS Y3, (SI)(AX*1)      \
	VMOVUPS Y2, (DI)(AX*1)      \
	ADDQ    $32, AX             \
	CMPQ    AX, CX              \
	JLT     next                \
	VZEROUPPER                  \
	RET

#define SIZE 4
#define ADD VADDPS
#define SUB VSUBPS
#define MUL VMULPS
#define ADDSUB VADDSUBPS
#define BROADCAST VBROADCASTSS
#define SWAP(a, to) VPERMILPS $0xb1, a, to
#define IMAGINARY_SIGNS VPCMPEQD Y15, Y15, Y15; VPSLLQ $63, Y15, Y15

TEXT ·lastRadix2Singles(SB), NOSPLIT, $0-80
	PASS(2, RADIX2)

TEXT ·radix3Singles(SB), NOSPLIT, $0-80
	UNITS
	PASS(3, RADIX3)

TEXT ·radix4Singles(SB), NOSPLIT, $0-80
	PASS(4, RADIX4(TWIDDLED))

TEXT ·lastRadix4Singles(SB), NOSPLIT, $0-80
	PASS(4, RADIX4(STORED))

TEXT ·radix5Singles(SB), NOSPLIT, $0-80
	UNITS
	PASS(5, RADIX5)

TEXT ·lastRadix8Singles(SB), NOSPLIT, $0-80
	UNITS
	PASS(8, RADIX8)

TEXT ·untangleSingles(SB), NOSPLIT, $0-56
	UNTANGLE

#undef SIZE
#undef ADD
#undef SUB
#undef MUL
#undef ADDSUB
#undef BROADCAST
#undef SWAP
#undef IMAGINARY_SIGNS

#define SIZE 8
#define ADD VADDPD
#define SUB VSUBPD
#define MUL VMULPD
#define ADDSUB VADDSUBPD
#define BROADCAST VBROADCASTSD
#define SWAP(a, to) VPERMILPD $5, a, to
#define IMAGINARY_SIGNS VPCMPEQD Y15, Y15, Y15; VPSLLQ $63, Y15, Y15; VPSLLDQ $8, Y15, Y15

TEXT ·lastRadix2Doubles(SB), NOSPLIT, $0-80
	PASS(2, RADIX2)

TEXT ·radix3Doubles(SB), NOSPLIT, $0-80
	UNITS
	PASS(3, RADIX3)

TEXT ·radix4Doubles(SB), NOSPLIT, $0-80
	PASS(4, RADIX4(TWIDDLED))

TEXT ·lastRadix4Doubles(SB), NOSPLIT, $0-80
	PASS(4, RADIX4(STORED))

TEXT ·radix5Doubles(SB), NOSPLIT, $0-80
	UNITS
	PASS(5, RADIX5)

TEXT ·lastRadix8Doubles(SB), NOSPLIT, $0-80
	UNITS
	PASS(8, RADIX8)

TEXT ·untangleDoubles(SB), NOSPLIT, $0-56
	UNTANGLE

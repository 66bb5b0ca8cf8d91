#include "textflag.h"

// These follow the plain passes step by step, with no fused multiplication, so that they give the same bits.
// A register holds whole complex numbers, and Y15 has the sign bits of their imaginary parts.

// TWIDDLED multiplies a by the root at w, and stores it.
#define TWIDDLED(a, w, to) \
	SWAP(a, Y14)            \
	BROADCAST w, Y13        \
	MUL       Y13, a, a     \
	BROADCAST SIZE w, Y13   \
	MUL       Y13, Y14, Y14 \
	ADDSUB    Y14, a, a     \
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
#define PASS(BUTTERFLY) \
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
	MOVQ  radix+80(FP), DI  \
	IMULQ SI, DI            \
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
	LEAQ IN4, R12                           \
	LEAQ OUT4, R13                          \
	LOAD_PAIR(IN0, (R12), Y0, Y4)           \
	LOAD_PAIR(IN1, (R12)(R8*1), Y1, Y5)     \
	LOAD_PAIR(IN2, (R12)(R8*2), Y2, Y6)     \
	LOAD_PAIR(IN3, (R12)(R9*1), Y3, Y7)     \
	SUM_DIFF(Y0, Y2, Y8, Y0)                \
	SUM_DIFF(Y1, Y3, Y10, Y1)               \
	TURN(Y1)                                \
	STORE_PAIR(Y8, Y10, OUT0, (R13))        \
	STORE_PAIR(Y0, Y1, OUT2, (R13)(R10*2))  \
	TURN(Y6)                                \
	TURN(Y7)                                \
	SUM_DIFF(Y4, Y6, Y8, Y4)                \
	SUM_DIFF(Y5, Y7, Y10, Y5)               \
	EIGHTH(Y10)                             \
	EIGHTH(Y5)                              \
	TURN(Y5)                                \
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

// UNITS loads the radix's roots 1 and 2 into Y9 to Y12, with each part across a register.
#define UNITS \
	MOVQ      units+72(FP), AX  \
	BROADCAST (2*SIZE)(AX), Y9  \
	BROADCAST (3*SIZE)(AX), Y10 \
	BROADCAST (4*SIZE)(AX), Y11 \
	BROADCAST (5*SIZE)(AX), Y12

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

// ODD_RADIX keeps the sum and the difference of each pair of inputs on the stack, up to R13: 64 bytes for each of
// the 30 pairs of maxRadix. R9 is the output k, and R11 is twice jk modulo the radix.
#define ODD_RADIX \
	MOVQ      radix+80(FP), R11       \
	DECQ      R11                     \
	IMULQ     R8, R11                 \
	ADDQ      SI, R11                 \
	LEAQ      IN1, R9                 \
	MOVQ      SP, R13                 \
	VMOVUPS   IN0, Y0                 \
	VMOVAPS   Y0, Y1                  \
pair:                                 \
	LOAD_PAIR((R9), (R11), Y2, Y3)    \
	ADD       Y2, Y1, Y1              \
	VMOVUPS   Y2, (R13)               \
	VMOVUPS   Y3, 32(R13)             \
	ADDQ      $64, R13                \
	ADDQ      R8, R9                  \
	SUBQ      R8, R11                 \
	CMPQ      R9, R11                 \
	JCS       pair                    \
	VMOVUPS   Y1, OUT0                \
	MOVQ      $1, R9                  \
output:                               \
	MOVQ      units+72(FP), R14       \
	MOVQ      radix+80(FP), R15       \
	ADDQ      R15, R15                \
	MOVQ      SP, R12                 \
	XORQ      R11, R11                \
	VMOVAPS   Y0, Y5                  \
	VXORPS    Y6, Y6, Y6              \
term:                                 \
	LEAQ      (R11)(R9*2), R11        \
	CMPQ      R11, R15                \
	JLT       2(PC)                   \
	SUBQ      R15, R11                \
	BROADCAST (R14)(R11*SIZE), Y2     \
	BROADCAST SIZE(R14)(R11*SIZE), Y3 \
	MUL       (R12), Y2, Y2           \
	MUL       32(R12), Y3, Y3         \
	ADD       Y2, Y5, Y5              \
	ADD       Y3, Y6, Y6              \
	ADDQ      $64, R12                \
	CMPQ      R12, R13                \
	JCS       term                    \
	MOVQ      R9, R11                 \
	MOVQ      R9, R12                 \
	MOVQ      radix+80(FP), R14       \
	SUBQ      R9, R14                 \
	MOVQ      R14, R15                \
	IMULQ     DX, R11                 \
	IMULQ     R10, R12                \
	IMULQ     DX, R14                 \
	IMULQ     R10, R15                \
	MIRRORED(Y5, Y6, (BX)(R11*1), (DI)(R12*1), (BX)(R14*1), (DI)(R15*1)) \
	INCQ      R9                      \
	LEAQ      (R9)(R9*1), R11         \
	CMPQ      R11, radix+80(FP)       \
	JLT       output

// MULTIPLY is the whole of a multiplyKernel. Y10 and Y11 have the signs that are changed before and after.
#define MULTIPLY \
	MOVQ         data+0(FP), SI      \
	MOVQ         factors+8(FP), BX   \
	MOVQ         rows+16(FP), DX     \
	MOVQ         run+24(FP), R10     \
	MOVQ         width+32(FP), CX    \
	IMAGINARY_SIGNS                  \
	VPBROADCASTQ before+40(FP), Y10  \
	VPBROADCASTQ after+48(FP), Y11   \
	VANDPS       Y15, Y10, Y10       \
	VANDPS       Y15, Y11, Y11       \
row:                                 \
	XORQ         AX, AX              \
next:                                \
	VXORPS       (SI)(AX*1), Y10, Y0 \
	TWIDDLED(Y0, (BX), Y0)           \
	VXORPS       Y11, Y0, Y0         \
	VMOVUPS      Y0, (SI)(AX*1)      \
	ADDQ         $32, AX             \
	CMPQ         AX, CX              \
	JLT          next                \
	ADDQ         R10, SI             \
	ADDQ         $(2*SIZE), BX       \
	DECQ         DX                  \
	JNE          row                 \
	VZEROUPPER                       \
	RET

// UNTANGLE is the whole of an untangleKernel. SI and DI are the two rows that it writes, and R8 and R9 those that it reads.
#define UNTANGLE \
	MOVQ      low+0(FP), SI       \
	MOVQ      high+8(FP), DI      \
	MOVQ      a+16(FP), R8        \
	MOVQ      b+24(FP), R9        \
	MOVQ      w+32(FP), BX        \
	MOVQ      scale+40(FP), AX    \
	MOVQ      width+48(FP), CX    \
	BROADCAST (AX), Y12           \
	IMAGINARY_SIGNS               \
	XORQ      AX, AX              \
next:                             \
	MUL       (R8)(AX*1), Y12, Y0 \
	MUL       (R9)(AX*1), Y12, Y1 \
	VXORPS    Y15, Y1, Y1         \
	SUM_DIFF(Y0, Y1, Y2, Y0)      \
	TWIDDLED(Y0, (BX), Y0)        \
	TURN(Y0)                      \
	SUM_DIFF(Y2, Y0, Y3, Y2)      \
	VXORPS    Y15, Y2, Y2         \
	VMOVUPS   Y3, (SI)(AX*1)      \
	VMOVUPS   Y2, (DI)(AX*1)      \
	ADDQ      $32, AX             \
	CMPQ      AX, CX              \
	JLT       next                \
	VZEROUPPER                    \
	RET

#define SIZE 4
#define ADD VADDPS
#define SUB VSUBPS
#define MUL VMULPS
#define ADDSUB VADDSUBPS
#define BROADCAST VBROADCASTSS
#define SWAP(a, to) VPERMILPS $0xb1, a, to
#define IMAGINARY_SIGNS VPCMPEQD Y15, Y15, Y15; VPSLLQ $63, Y15, Y15

TEXT ·lastRadix2Singles(SB), NOSPLIT, $0-88
	PASS(RADIX2)

TEXT ·radix3Singles(SB), NOSPLIT, $0-88
	UNITS
	PASS(RADIX3)

TEXT ·radix4Singles(SB), NOSPLIT, $0-88
	PASS(RADIX4(TWIDDLED))

TEXT ·lastRadix4Singles(SB), NOSPLIT, $0-88
	PASS(RADIX4(STORED))

TEXT ·radix5Singles(SB), NOSPLIT, $0-88
	UNITS
	PASS(RADIX5)

TEXT ·lastRadix8Singles(SB), NOSPLIT, $0-88
	UNITS
	PASS(RADIX8)

TEXT ·oddRadixSingles(SB), 0, $1920-88
	PASS(ODD_RADIX)

TEXT ·multiplySingles(SB), NOSPLIT, $0-56
	MULTIPLY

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

TEXT ·lastRadix2Doubles(SB), NOSPLIT, $0-88
	PASS(RADIX2)

TEXT ·radix3Doubles(SB), NOSPLIT, $0-88
	UNITS
	PASS(RADIX3)

TEXT ·radix4Doubles(SB), NOSPLIT, $0-88
	PASS(RADIX4(TWIDDLED))

TEXT ·lastRadix4Doubles(SB), NOSPLIT, $0-88
	PASS(RADIX4(STORED))

TEXT ·radix5Doubles(SB), NOSPLIT, $0-88
	UNITS
	PASS(RADIX5)

TEXT ·lastRadix8Doubles(SB), NOSPLIT, $0-88
	UNITS
	PASS(RADIX8)

TEXT ·oddRadixDoubles(SB), 0, $1920-88
	PASS(ODD_RADIX)

TEXT ·multiplyDoubles(SB), NOSPLIT, $0-56
	MULTIPLY

TEXT ·untangleDoubles(SB), NOSPLIT, $0-56
	UNTANGLE

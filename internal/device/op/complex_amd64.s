#include "textflag.h"
#include "loop_amd64.h"

// As in Go, Complex64 is computed in double precision, so a register has two numbers of either type.
// BX counts parts. FIRST and SECOND are the addresses of two such registers.
#define PARTS LEAQ (AX)(AX*1), BX
#define FIRST(P) (P)(BX*SIZE)
#define SECOND(P) (4*SIZE)(P)(BX*SIZE)

// SPLIT loads the parts of four numbers apart, in the order 0, 2, 1, 3, and JOIN stores them from that order.
#define SPLIT(P, re, im) \
	WIDEN     FIRST(P), Y12  \
	WIDEN     SECOND(P), Y13 \
	VUNPCKLPD Y13, Y12, re   \
	VUNPCKHPD Y13, Y12, im

#define JOIN(re, im) \
	VUNPCKLPD im, re, Y12       \
	VUNPCKHPD im, re, Y13       \
	NARROW(Y12, X12, FIRST(DI)) \
	NARROW(Y13, X13, SECOND(DI))

#define REORDER(Y) VPERMPD $0xd8, Y, Y

#define STORE_REALS(Y) \
	VPERMPD $0xd8, Y, Y12 \
	NARROW(Y12, X12, (DI)(AX*SIZE))

#define LOAD_REALS(P, Y) \
	WIDEN (P)(AX*SIZE), Y \
	REORDER(Y)

// PRODUCT multiplies the registers at an address in a and in b. It leaves a in Y0, and the result in Y1.
#define PRODUCT(AT) \
	WIDEN     AT(SI), Y0  \
	WIDEN     AT(DX), Y1  \
	VPERMILPD $5, Y0, Y2  \
	VPERMILPD $15, Y1, Y3 \
	VMOVDDUP  Y1, Y1      \
	VMULPD    Y0, Y1, Y1  \
	VMULPD    Y2, Y3, Y3  \
	VADDSUBPD Y3, Y1, Y1

#define MUL(AT) PRODUCT(AT); NARROW(Y1, X1, AT(DI))

#define CHAIN_MUL(AT) \
	PRODUCT(AT)                 \
	VORPD  Y0, Y2, Y0           \
	VCMPPD UNEQUAL, Y15, Y0, Y0 \
	VANDPD Y0, Y1, Y1           \
	NARROW(Y1, X1, AT(DI))

#define TWICE(STEP) PARTS; STEP(FIRST); STEP(SECOND)

// Where b is real, as a mask or a scale is, single precision gives the same bits much sooner.
#define OR_BY_REALS(STEP, FINISH) \
	VPTEST         (DX)(AX*8), Y14 \
	JEQ            reals           \
	TWICE(STEP)                    \
	JMP            stored          \
reals:                             \
	VMOVUPS        (SI)(AX*8), Y0  \
	VPERMILPS      $0xb1, Y0, Y2   \
	VMOVSLDUP      (DX)(AX*8), Y1  \
	VMOVSHDUP      (DX)(AX*8), Y3  \
	VMULPS         Y2, Y3, Y3      \
	VFMADDSUB213PS Y3, Y0, Y1      \
	FINISH                         \
	VMOVUPS        Y1, (DI)(AX*8)  \
stored:

#define IMAGINARY_DIGITS_32 ONES(Y14); VPSLLQ $33, Y14, Y14; VPSRLQ $1, Y14, Y14
#define AS_IT_IS NOP
#define UNLESS_ZERO VORPS Y0, Y2, Y0; VCMPPS UNEQUAL, Y15, Y0, Y0; VANDPS Y0, Y1, Y1

// QUOTIENT is Smith's, as Go has it. It leaves the parts of a in Y0 and Y1, and the result's in Y6 and Y7.
// Y4 says where b's imaginary part is the larger, Y5 is the larger part, and Y2 becomes the ratio of the other to it.
#define QUOTIENT \
	PARTS                           \
	SPLIT(SI, Y0, Y1)               \
	SPLIT(DX, Y2, Y3)               \
	VANDNPD   Y2, Y14, Y4           \
	VANDNPD   Y3, Y14, Y5           \
	VCMPPD    LESS, Y5, Y4, Y4      \
	VBLENDVPD Y4, Y3, Y2, Y5        \
	VBLENDVPD Y4, Y2, Y3, Y3        \
	VDIVPD    Y5, Y3, Y2            \
	VMULPD    Y2, Y3, Y3            \
	VADDPD    Y3, Y5, Y5            \
	VMULPD    Y2, Y0, Y8            \
	VMULPD    Y2, Y1, Y9            \
	VADDPD    Y9, Y0, Y6            \
	VADDPD    Y1, Y8, Y10           \
	VBLENDVPD Y4, Y10, Y6, Y6       \
	VSUBPD    Y8, Y1, Y7            \
	VSUBPD    Y0, Y9, Y10           \
	VBLENDVPD Y4, Y10, Y7, Y7       \
	VDIVPD    Y5, Y6, Y6            \
	VDIVPD    Y5, Y7, Y7            \
	VCMPPD    UNORDERED, Y6, Y7, Y8 \
	STOP_IF_ANY(Y8)

#define DIV QUOTIENT; JOIN(Y6, Y7)

#define CHAIN_DIV \
	QUOTIENT                    \
	VORPD  Y0, Y1, Y0           \
	VCMPPD UNEQUAL, Y15, Y0, Y0 \
	VANDPD Y0, Y6, Y6           \
	VANDPD Y0, Y7, Y7           \
	JOIN(Y6, Y7)

#define FOR_HYPOT \
	SIGNS_64(Y14)        \
	ONES(Y11)            \
	VPSRLQ $54, Y11, Y11 \
	VPSLLQ $52, Y11, Y11

// HYPOT sets Y2 to math.Hypot of Y0 and Y1, and Y5 to where that is not zero. Y11 is 1.
#define HYPOT \
	VANDNPD Y0, Y14, Y3           \
	VANDNPD Y1, Y14, Y4           \
	VORPD   Y3, Y4, Y5            \
	VCMPPD  UNEQUAL, Y15, Y5, Y5  \
	VMAXPD  Y3, Y4, Y2            \
	VMINPD  Y4, Y3, Y3            \
	VDIVPD  Y2, Y3, Y3            \
	VMULPD  Y3, Y3, Y3            \
	VADDPD  Y11, Y3, Y3           \
	VSQRTPD Y3, Y3                \
	VMULPD  Y3, Y2, Y2            \
	VANDPD  Y5, Y2, Y2            \
	VCMPPD  UNORDERED, Y2, Y2, Y3 \
	STOP_IF_ANY(Y3)

#define ABS PARTS; SPLIT(SI, Y0, Y1); HYPOT; STORE_REALS(Y2)

#define DIRECTION \
	PARTS                     \
	SPLIT(SI, Y0, Y1)         \
	HYPOT                     \
	VBLENDVPD Y5, Y2, Y11, Y2 \
	VDIVPD    Y2, Y0, Y0      \
	VDIVPD    Y2, Y1, Y1      \
	JOIN(Y0, Y1)

#define CONJ \
	PARTS                      \
	VXORPS  FIRST(SI), Y14, Y0 \
	VMOVUPS Y0, FIRST(DI)

#define IMAGINARY_SIGNS_32 SIGNS_64(Y14)
#define IMAGINARY_SIGNS_64 SIGNS_64(Y14); VPSLLDQ $8, Y14, Y14

#define PART(Y) PARTS; SPLIT(SI, Y0, Y1); STORE_REALS(Y)
#define COMPLEX PARTS; LOAD_REALS(SI, Y0); LOAD_REALS(DX, Y1); JOIN(Y0, Y1)
#define FROM_REALS PARTS; LOAD_REALS(SI, Y0); JOIN(Y0, Y15)

// Parts in single precision are quicker to move as they are.
#define PART_32(which) \
	VMOVUPS (SI)(AX*8), Y0               \
	VSHUFPS $which, 32(SI)(AX*8), Y0, Y0 \
	REORDER(Y0)                          \
	VMOVUPS Y0, (DI)(AX*4)

#define FROM_REALS_32 \
	VPMOVZXDQ (SI)(AX*4), Y0 \
	VMOVUPS   Y0, (DI)(AX*8)

#define COMPLEX_32 \
	VPMOVZXDQ (SI)(AX*4), Y0 \
	VPMOVZXDQ (DX)(AX*4), Y1 \
	VPSLLQ    $32, Y1, Y1    \
	VPOR      Y1, Y0, Y0     \
	VMOVUPS   Y0, (DI)(AX*8)

#include "singles_amd64.h"

TEXT ·complexMulSingles(SB), NOSPLIT, $0-48
	IMAGINARY_DIGITS_32
	LOOP(4, OR_BY_REALS(MUL, AS_IT_IS))

TEXT ·complexChainMulSingles(SB), NOSPLIT, $0-48
	IMAGINARY_DIGITS_32
	LOOP(4, OR_BY_REALS(CHAIN_MUL, UNLESS_ZERO))

TEXT ·complexDivSingles(SB), NOSPLIT, $0-48
	SIGNS_64(Y14)
	LOOP(4, DIV)

TEXT ·complexChainDivSingles(SB), NOSPLIT, $0-48
	SIGNS_64(Y14)
	LOOP(4, CHAIN_DIV)

TEXT ·complexAbsSingles(SB), NOSPLIT, $0-48
	FOR_HYPOT
	LOOP(4, ABS)

TEXT ·directionSingles(SB), NOSPLIT, $0-48
	FOR_HYPOT
	LOOP(4, DIRECTION)

TEXT ·conjSingles(SB), NOSPLIT, $0-48
	IMAGINARY_SIGNS_32
	LOOP(4, CONJ)

TEXT ·realSingles(SB), NOSPLIT, $0-48
	LOOP(8, PART_32(0x88))

TEXT ·imagSingles(SB), NOSPLIT, $0-48
	LOOP(8, PART_32(0xdd))

TEXT ·complexSingles(SB), NOSPLIT, $0-48
	LOOP(4, COMPLEX_32)

TEXT ·complexFromSingles(SB), NOSPLIT, $0-48
	LOOP(4, FROM_REALS_32)

#include "doubles_amd64.h"

TEXT ·complexMulDoubles(SB), NOSPLIT, $0-48
	LOOP(4, TWICE(MUL))

TEXT ·complexChainMulDoubles(SB), NOSPLIT, $0-48
	LOOP(4, TWICE(CHAIN_MUL))

TEXT ·complexDivDoubles(SB), NOSPLIT, $0-48
	SIGNS_64(Y14)
	LOOP(4, DIV)

TEXT ·complexChainDivDoubles(SB), NOSPLIT, $0-48
	SIGNS_64(Y14)
	LOOP(4, CHAIN_DIV)

TEXT ·complexAbsDoubles(SB), NOSPLIT, $0-48
	FOR_HYPOT
	LOOP(4, ABS)

TEXT ·directionDoubles(SB), NOSPLIT, $0-48
	FOR_HYPOT
	LOOP(4, DIRECTION)

TEXT ·conjDoubles(SB), NOSPLIT, $0-48
	IMAGINARY_SIGNS_64
	LOOP(2, CONJ)

TEXT ·realDoubles(SB), NOSPLIT, $0-48
	LOOP(4, PART(Y0))

TEXT ·imagDoubles(SB), NOSPLIT, $0-48
	LOOP(4, PART(Y1))

TEXT ·complexDoubles(SB), NOSPLIT, $0-48
	LOOP(4, COMPLEX)

TEXT ·complexFromDoubles(SB), NOSPLIT, $0-48
	LOOP(4, FROM_REALS)

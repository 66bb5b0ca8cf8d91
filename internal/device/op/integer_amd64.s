#include "textflag.h"
#include "loop_amd64.h"

// EACH loads a and b into Y0 and Y1, and stores what STEPS leaves in Y0.
#define EACH(STEPS) \
	VMOVDQU (SI)(AX*8), Y0 \
	VMOVDQU (DX)(AX*8), Y1 \
	STEPS                  \
	VMOVDQU Y0, (DI)(AX*8)

#define SIMPLE(OP) OP Y1, Y0, Y0

// There is only a product of 32 bits by 32.
#define PRODUCT \
	VPSRLQ   $32, Y0, Y2 \
	VPSRLQ   $32, Y1, Y3 \
	VPMULUDQ Y1, Y2, Y2  \
	VPMULUDQ Y0, Y3, Y3  \
	VPMULUDQ Y1, Y0, Y0  \
	VPADDQ   Y3, Y2, Y2  \
	VPSLLQ   $32, Y2, Y2 \
	VPADDQ   Y2, Y0, Y0

#define MUL_ADD PRODUCT; VPADDQ (R8)(AX*8), Y0, Y0

#define HOLDS(OP, right, left) \
	OP     right, left, Y0 \
	VPSRLQ $63, Y0, Y0

#define FAILS(OP, right, left) \
	OP right, left, Y0 \
	HOLDS(VPCMPEQQ, Y15, Y0)

#define CHOOSE \
	VPCMPEQQ  Y15, Y0, Y0 \
	VBLENDVPD Y0, (R8)(AX*8), Y1, Y0

#define SECOND_IF_GREATER(right, left) \
	VPCMPGTQ  right, left, Y2 \
	VBLENDVPD Y2, Y1, Y0, Y0

#define WRAP \
	VPCMPGTQ Y0, Y1, Y2 \
	VPANDN   Y1, Y2, Y1 \
	VPSUBQ   Y1, Y0, Y0

#define NEAREST \
	VBLENDVPD Y0, Y15, Y0, Y0 \
	VPCMPGTQ  Y0, Y1, Y2      \
	VPADDQ    Y14, Y1, Y1     \
	VBLENDVPD Y2, Y0, Y1, Y0

// An integer below 2⁵² is the low bits of the Float64 that it gives when added to 2⁵², which is in Y14.
#define TWO_TO_THE_52 \
	MOVQ         $0x4330000000000000, BX \
	VMOVQ        BX, X14                 \
	VPBROADCASTQ X14, Y14

// DIVIDE leaves a and b as floats, and the quotient in Y2.
#define DIVIDE \
	VPOR     Y1, Y0, Y2  \
	VPSRLQ   $52, Y2, Y2 \
	STOP_IF_ANY(Y2)      \
	VPOR     Y14, Y0, Y0 \
	VPOR     Y14, Y1, Y1 \
	VSUBPD   Y14, Y0, Y0 \
	VSUBPD   Y14, Y1, Y1 \
	VDIVPD   Y1, Y0, Y2  \
	VROUNDPD $1, Y2, Y2

#define INTEGER_OF(Y) \
	VADDPD Y14, Y, Y \
	VPXOR  Y14, Y, Y0

#define QUOTIENT DIVIDE; INTEGER_OF(Y2)
#define REMAINDER DIVIDE; VFNMADD231PD Y1, Y2, Y0; INTEGER_OF(Y0)

#define MASKED_SINGLES \
	VMOVDQU      (DX)(AX*8), Y0     \
	VPCMPEQQ     (R8)(AX*8), Y0, Y0 \
	VEXTRACTI128 $1, Y0, X1         \
	VSHUFPS      $0x88, X1, X0, X0  \
	VPAND        (SI)(AX*4), X0, X0 \
	VMOVDQU      X0, (DI)(AX*4)

#define MASKED \
	VPCMPEQQ (R8)(AX*8), Y1, Y1 \
	VPAND    Y1, Y0, Y0

// The product spreads four bits over four bytes.
#define TO_BOOLS \
	VPCMPEQQ  (SI)(AX*8), Y15, Y0 \
	VMOVMSKPD Y0, BX              \
	XORL      $15, BX             \
	IMULL     $0x204081, BX       \
	ANDL      $0x01010101, BX     \
	MOVL      BX, (DI)(AX*1)

#define FROM_BYTES \
	VPMOVZXBQ (SI)(AX*1), Y0 \
	VMOVDQU   Y0, (DI)(AX*8)

TEXT ·addIntegers(SB), NOSPLIT, $0-48
	LOOP(4, EACH(SIMPLE(VPADDQ)))

TEXT ·subIntegers(SB), NOSPLIT, $0-48
	LOOP(4, EACH(SIMPLE(VPSUBQ)))

TEXT ·andIntegers(SB), NOSPLIT, $0-48
	LOOP(4, EACH(SIMPLE(VPAND)))

TEXT ·orIntegers(SB), NOSPLIT, $0-48
	LOOP(4, EACH(SIMPLE(VPOR)))

TEXT ·mulIntegers(SB), NOSPLIT, $0-48
	LOOP(4, EACH(PRODUCT))

TEXT ·mulAddIntegers(SB), NOSPLIT, $0-48
	LOOP(4, EACH(MUL_ADD))

TEXT ·equalIntegers(SB), NOSPLIT, $0-48
	LOOP(4, EACH(HOLDS(VPCMPEQQ, Y1, Y0)))

TEXT ·unequalIntegers(SB), NOSPLIT, $0-48
	LOOP(4, EACH(FAILS(VPCMPEQQ, Y1, Y0)))

TEXT ·lessIntegers(SB), NOSPLIT, $0-48
	LOOP(4, EACH(HOLDS(VPCMPGTQ, Y0, Y1)))

TEXT ·atMostIntegers(SB), NOSPLIT, $0-48
	LOOP(4, EACH(FAILS(VPCMPGTQ, Y1, Y0)))

TEXT ·greaterIntegers(SB), NOSPLIT, $0-48
	LOOP(4, EACH(HOLDS(VPCMPGTQ, Y1, Y0)))

TEXT ·atLeastIntegers(SB), NOSPLIT, $0-48
	LOOP(4, EACH(FAILS(VPCMPGTQ, Y0, Y1)))

TEXT ·chooseIntegers(SB), NOSPLIT, $0-48
	LOOP(4, EACH(CHOOSE))

TEXT ·minimumIntegers(SB), NOSPLIT, $0-48
	LOOP(4, EACH(SECOND_IF_GREATER(Y1, Y0)))

TEXT ·maximumIntegers(SB), NOSPLIT, $0-48
	LOOP(4, EACH(SECOND_IF_GREATER(Y0, Y1)))

TEXT ·wrapIntegers(SB), NOSPLIT, $0-48
	LOOP(4, EACH(WRAP))

TEXT ·nearestIntegers(SB), NOSPLIT, $0-48
	ONES(Y14)
	LOOP(4, EACH(NEAREST))

TEXT ·quotientIntegers(SB), NOSPLIT, $0-48
	TWO_TO_THE_52
	LOOP(4, EACH(QUOTIENT))

TEXT ·remainderIntegers(SB), NOSPLIT, $0-48
	TWO_TO_THE_52
	LOOP(4, EACH(REMAINDER))

TEXT ·maskedIntegers(SB), NOSPLIT, $0-48
	LOOP(4, EACH(MASKED))

TEXT ·maskedSingles(SB), NOSPLIT, $0-48
	LOOP(4, MASKED_SINGLES)

TEXT ·integersToBools(SB), NOSPLIT, $0-48
	LOOP(4, TO_BOOLS)

TEXT ·bytesToIntegers(SB), NOSPLIT, $0-48
	LOOP(4, FROM_BYTES)

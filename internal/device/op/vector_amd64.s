#include "textflag.h"

// LOOP computes out = a OP b, two registers at a time.
#define LOOP(OP) \
	MOVQ       bytes+0(FP), CX    \
	MOVQ       out+8(FP), DI      \
	MOVQ       a+16(FP), SI       \
	MOVQ       b+24(FP), DX       \
	XORQ       AX, AX             \
next:                             \
	VMOVUPS    (SI)(AX*1), Y0     \
	VMOVUPS    32(SI)(AX*1), Y1   \
	OP         (DX)(AX*1), Y0, Y0 \
	OP         32(DX)(AX*1), Y1, Y1 \
	VMOVUPS    Y0, (DI)(AX*1)     \
	VMOVUPS    Y1, 32(DI)(AX*1)   \
	ADDQ       $64, AX            \
	CMPQ       AX, CX             \
	JLT        next               \
	VZEROUPPER                    \
	RET

// CHAIN is LOOP with zero wherever a is zero. Predicate 4 of COMPARE is "not equal, or NaN".
#define CHAIN(OP, COMPARE) \
	MOVQ       bytes+0(FP), CX    \
	MOVQ       out+8(FP), DI      \
	MOVQ       a+16(FP), SI       \
	MOVQ       b+24(FP), DX       \
	XORQ       AX, AX             \
	VXORPS     Y2, Y2, Y2         \
next:                             \
	VMOVUPS    (SI)(AX*1), Y0     \
	VMOVUPS    32(SI)(AX*1), Y1   \
	COMPARE    $4, Y2, Y0, Y3     \
	COMPARE    $4, Y2, Y1, Y4     \
	OP         (DX)(AX*1), Y0, Y0 \
	OP         32(DX)(AX*1), Y1, Y1 \
	VANDPS     Y3, Y0, Y0         \
	VANDPS     Y4, Y1, Y1         \
	VMOVUPS    Y0, (DI)(AX*1)     \
	VMOVUPS    Y1, 32(DI)(AX*1)   \
	ADDQ       $64, AX            \
	CMPQ       AX, CX             \
	JLT        next               \
	VZEROUPPER                    \
	RET

// UNARY computes one register of results at a time, from elements of SIZE bytes to those of RESULT bytes.
#define UNARY(OP, SIZE, RESULT) \
	MOVQ       n+0(FP), CX           \
	MOVQ       out+8(FP), DI         \
	MOVQ       a+16(FP), SI          \
	XORQ       AX, AX                \
next:                                \
	OP         (SI)(AX*SIZE), Y0     \
	VMOVUPS    Y0, (DI)(AX*RESULT)   \
	ADDQ       $(32/RESULT), AX      \
	CMPQ       AX, CX                \
	JLT        next                  \
	VZEROUPPER                       \
	RET

TEXT ·addSingles(SB), NOSPLIT, $0-32
	LOOP(VADDPS)

TEXT ·addDoubles(SB), NOSPLIT, $0-32
	LOOP(VADDPD)

TEXT ·subSingles(SB), NOSPLIT, $0-32
	LOOP(VSUBPS)

TEXT ·subDoubles(SB), NOSPLIT, $0-32
	LOOP(VSUBPD)

TEXT ·mulSingles(SB), NOSPLIT, $0-32
	LOOP(VMULPS)

TEXT ·mulDoubles(SB), NOSPLIT, $0-32
	LOOP(VMULPD)

TEXT ·divSingles(SB), NOSPLIT, $0-32
	LOOP(VDIVPS)

TEXT ·divDoubles(SB), NOSPLIT, $0-32
	LOOP(VDIVPD)

TEXT ·chainMulSingles(SB), NOSPLIT, $0-32
	CHAIN(VMULPS, VCMPPS)

TEXT ·chainMulDoubles(SB), NOSPLIT, $0-32
	CHAIN(VMULPD, VCMPPD)

TEXT ·chainDivSingles(SB), NOSPLIT, $0-32
	CHAIN(VDIVPS, VCMPPS)

TEXT ·chainDivDoubles(SB), NOSPLIT, $0-32
	CHAIN(VDIVPD, VCMPPD)

TEXT ·sqrtSingles(SB), NOSPLIT, $0-24
	UNARY(VSQRTPS, 4, 4)

TEXT ·sqrtDoubles(SB), NOSPLIT, $0-24
	UNARY(VSQRTPD, 8, 8)

TEXT ·singlesToDoubles(SB), NOSPLIT, $0-24
	UNARY(VCVTPS2PD, 4, 8)

#include "textflag.h"

// LOOP computes out = a OP b, or OP(b) for a unary instruction, two registers at a time.
#define LOOP(OP) \
	MOVQ   bytes+0(FP), CX   \
	MOVQ   out+8(FP), DI     \
	MOVQ   a+16(FP), SI      \
	MOVQ   b+24(FP), DX      \
	XORQ   AX, AX            \
next:                        \
	MOVUPS (SI)(AX*1), X0    \
	MOVUPS 16(SI)(AX*1), X1  \
	MOVUPS (DX)(AX*1), X2    \
	MOVUPS 16(DX)(AX*1), X3  \
	OP     X2, X0            \
	OP     X3, X1            \
	MOVUPS X0, (DI)(AX*1)    \
	MOVUPS X1, 16(DI)(AX*1)  \
	ADDQ   $32, AX           \
	CMPQ   AX, CX            \
	JLT    next              \
	RET

TEXT ·addSingles(SB), NOSPLIT, $0-32
	LOOP(ADDPS)

TEXT ·addDoubles(SB), NOSPLIT, $0-32
	LOOP(ADDPD)

TEXT ·subSingles(SB), NOSPLIT, $0-32
	LOOP(SUBPS)

TEXT ·subDoubles(SB), NOSPLIT, $0-32
	LOOP(SUBPD)

TEXT ·mulSingles(SB), NOSPLIT, $0-32
	LOOP(MULPS)

TEXT ·mulDoubles(SB), NOSPLIT, $0-32
	LOOP(MULPD)

TEXT ·divSingles(SB), NOSPLIT, $0-32
	LOOP(DIVPS)

TEXT ·divDoubles(SB), NOSPLIT, $0-32
	LOOP(DIVPD)

TEXT ·sqrtSingles(SB), NOSPLIT, $0-32
	LOOP(SQRTPS)

TEXT ·sqrtDoubles(SB), NOSPLIT, $0-32
	LOOP(SQRTPD)

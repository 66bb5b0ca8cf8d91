#include "textflag.h"
#include "loop_amd64.h"

#define AT(P) (P)(AX*SIZE)

#define UNARY(OP) \
	OP      AT(SI), Y0 \
	VMOVUPS Y0, AT(DI)

#define BINARY(OP) \
	VMOVUPS AT(SI), Y0     \
	OP      AT(DX), Y0, Y0 \
	VMOVUPS Y0, AT(DI)

// WITH_SIGNS needs the sign bits in Y14, as do MAXIMUM, CLAMP and SHRINK.
#define WITH_SIGNS(OP) \
	OP      AT(SI), Y14, Y0 \
	VMOVUPS Y0, AT(DI)

#define ROUNDED(mode) \
	FROUND  $mode, AT(SI), Y0 \
	VMOVUPS Y0, AT(DI)

#define CHAIN(OP) \
	VMOVUPS AT(SI), Y0           \
	FCMP    UNEQUAL, Y15, Y0, Y1 \
	OP      AT(DX), Y0, Y0       \
	VANDPS  Y1, Y0, Y0           \
	VMOVUPS Y0, AT(DI)

// LEAST sets Y0 to Go's min of Y0 and Y1. The instruction gives its other operand for a NaN or two zeros, so it runs both ways.
#define LEAST \
	FMIN  Y1, Y0, Y1 \
	FMIN  Y0, Y1, Y0 \
	VORPS Y1, Y0, Y0

#define GREATEST \
	VXORPS AT(SI), Y14, Y0 \
	VXORPS AT(DX), Y14, Y1 \
	LEAST                  \
	VXORPS Y0, Y14, Y0

#define AT_MOST_OPERAND(P) \
	VMOVUPS AT(P), Y1 \
	LEAST             \
	VMOVUPS Y0, AT(DI)

#define MINIMUM VMOVUPS AT(SI), Y0; AT_MOST_OPERAND(DX)
#define MAXIMUM GREATEST; VMOVUPS Y0, AT(DI)
#define CLAMP GREATEST; AT_MOST_OPERAND(R8)

#define SHRINK \
	VMOVUPS AT(SI), Y0           \
	VMOVUPS AT(DX), Y1           \
	VANDNPS Y0, Y14, Y2          \
	FCMP    AT_MOST, Y1, Y2, Y2  \
	FCMP    GREATER, Y15, Y0, Y3 \
	FSUB    Y1, Y0, Y4           \
	FADD    Y1, Y0, Y0           \
	FBLENDV Y3, Y4, Y0, Y0       \
	VANDNPS Y0, Y2, Y0           \
	VMOVUPS Y0, AT(DI)

// TENT needs 1 in Y13 too. FMIN gives the operand that is written first here if either is a NaN.
#define TENT \
	VANDNPS AT(SI), Y14, Y0 \
	FMIN    Y0, Y13, Y0     \
	FSUB    Y0, Y13, Y0     \
	VMOVUPS Y0, AT(DI)

// SIGN needs 1 in Y14.
#define SIGN \
	VMOVUPS AT(SI), Y0            \
	FCMP    GREATER, Y15, Y0, Y1  \
	FCMP    LESS, Y15, Y0, Y2     \
	FCMP    UNORDERED, Y0, Y0, Y3 \
	VANDPS  Y14, Y1, Y1           \
	VANDPS  Y14, Y2, Y2           \
	FSUB    Y2, Y1, Y1            \
	FBLENDV Y3, Y0, Y1, Y0        \
	VMOVUPS Y0, AT(DI)

#define CHOOSE \
	FCMP    UNEQUAL, AT(SI), Y15, Y0 \
	VMOVUPS AT(R8), Y1               \
	FBLENDV Y0, AT(DX), Y1, Y0       \
	VMOVUPS Y0, AT(DI)

// A comparison gives an Int64, so it takes four elements of either type.
#define COMPARE(predicate) \
	WIDEN   AT(SI), Y0            \
	WIDEN   AT(DX), Y1            \
	VCMPPD  predicate, Y1, Y0, Y0 \
	VPSRLQ  $63, Y0, Y0           \
	VMOVUPS Y0, (DI)(AX*8)

#define TO_DOUBLES \
	WIDEN   AT(SI), Y0 \
	VMOVUPS Y0, (DI)(AX*8)

#define TO_SINGLES \
	VCVTPD2PSY AT(SI), X0 \
	VMOVUPS    X0, (DI)(AX*4)

// The conversions from and to Int64 go through 32 bits, and stop at what does not fit.
#define FROM_INTEGERS \
	VMOVDQU      (SI)(AX*8), Y0    \
	VEXTRACTI128 $1, Y0, X1        \
	VSHUFPS      $0x88, X1, X0, X1 \
	VPMOVSXDQ    X1, Y2            \
	VPXOR        Y0, Y2, Y2        \
	STOP_IF_ANY(Y2)                \
	VCVTDQ2PD    X1, Y0            \
	NARROW(Y0, X0, AT(DI))

#define TO_INTEGERS \
	WIDEN       AT(SI), Y0  \
	VCVTTPD2DQY Y0, X0      \
	VPCMPEQD    X0, X14, X1 \
	STOP_IF_ANY(X1)         \
	VPMOVSXDQ   X0, Y0      \
	VMOVDQU     Y0, (DI)(AX*8)

#include "singles_amd64.h"

TEXT ·addSingles(SB), NOSPLIT, $0-48
	LOOP(WIDTH, BINARY(FADD))

TEXT ·subSingles(SB), NOSPLIT, $0-48
	LOOP(WIDTH, BINARY(FSUB))

TEXT ·mulSingles(SB), NOSPLIT, $0-48
	LOOP(WIDTH, BINARY(FMUL))

TEXT ·divSingles(SB), NOSPLIT, $0-48
	LOOP(WIDTH, BINARY(FDIV))

TEXT ·chainMulSingles(SB), NOSPLIT, $0-48
	LOOP(WIDTH, CHAIN(FMUL))

TEXT ·chainDivSingles(SB), NOSPLIT, $0-48
	LOOP(WIDTH, CHAIN(FDIV))

TEXT ·sqrtSingles(SB), NOSPLIT, $0-48
	LOOP(WIDTH, UNARY(FSQRT))

TEXT ·negSingles(SB), NOSPLIT, $0-48
	SIGNS(Y14)
	LOOP(WIDTH, WITH_SIGNS(VXORPS))

TEXT ·absSingles(SB), NOSPLIT, $0-48
	SIGNS(Y14)
	LOOP(WIDTH, WITH_SIGNS(VANDNPS))

TEXT ·floorSingles(SB), NOSPLIT, $0-48
	LOOP(WIDTH, ROUNDED(1))

TEXT ·roundSingles(SB), NOSPLIT, $0-48
	LOOP(WIDTH, ROUNDED(0))

TEXT ·minimumSingles(SB), NOSPLIT, $0-48
	LOOP(WIDTH, MINIMUM)

TEXT ·maximumSingles(SB), NOSPLIT, $0-48
	SIGNS(Y14)
	LOOP(WIDTH, MAXIMUM)

TEXT ·clampSingles(SB), NOSPLIT, $0-48
	SIGNS(Y14)
	LOOP(WIDTH, CLAMP)

TEXT ·shrinkSingles(SB), NOSPLIT, $0-48
	SIGNS(Y14)
	LOOP(WIDTH, SHRINK)

TEXT ·tentSingles(SB), NOSPLIT, $0-48
	SIGNS(Y14)
	UNIT(Y13)
	LOOP(WIDTH, TENT)

TEXT ·signSingles(SB), NOSPLIT, $0-48
	UNIT(Y14)
	LOOP(WIDTH, SIGN)

TEXT ·chooseSingles(SB), NOSPLIT, $0-48
	LOOP(WIDTH, CHOOSE)

TEXT ·equalSingles(SB), NOSPLIT, $0-48
	LOOP(4, COMPARE(EQUAL))

TEXT ·unequalSingles(SB), NOSPLIT, $0-48
	LOOP(4, COMPARE(UNEQUAL))

TEXT ·lessSingles(SB), NOSPLIT, $0-48
	LOOP(4, COMPARE(LESS))

TEXT ·atMostSingles(SB), NOSPLIT, $0-48
	LOOP(4, COMPARE(AT_MOST))

TEXT ·greaterSingles(SB), NOSPLIT, $0-48
	LOOP(4, COMPARE(GREATER))

TEXT ·atLeastSingles(SB), NOSPLIT, $0-48
	LOOP(4, COMPARE(AT_LEAST))

TEXT ·integersToSingles(SB), NOSPLIT, $0-48
	LOOP(4, FROM_INTEGERS)

TEXT ·integersFromSingles(SB), NOSPLIT, $0-48
	SIGNS_32(Y14)
	LOOP(4, TO_INTEGERS)

TEXT ·mergeSingles(SB), NOSPLIT, $0-48
	LOOP(WIDTH, BINARY(VORPS))

TEXT ·widenSingles(SB), NOSPLIT, $0-48
	LOOP(4, TO_DOUBLES)

#include "doubles_amd64.h"

TEXT ·addDoubles(SB), NOSPLIT, $0-48
	LOOP(WIDTH, BINARY(FADD))

TEXT ·subDoubles(SB), NOSPLIT, $0-48
	LOOP(WIDTH, BINARY(FSUB))

TEXT ·mulDoubles(SB), NOSPLIT, $0-48
	LOOP(WIDTH, BINARY(FMUL))

TEXT ·divDoubles(SB), NOSPLIT, $0-48
	LOOP(WIDTH, BINARY(FDIV))

TEXT ·chainMulDoubles(SB), NOSPLIT, $0-48
	LOOP(WIDTH, CHAIN(FMUL))

TEXT ·chainDivDoubles(SB), NOSPLIT, $0-48
	LOOP(WIDTH, CHAIN(FDIV))

TEXT ·sqrtDoubles(SB), NOSPLIT, $0-48
	LOOP(WIDTH, UNARY(FSQRT))

TEXT ·negDoubles(SB), NOSPLIT, $0-48
	SIGNS(Y14)
	LOOP(WIDTH, WITH_SIGNS(VXORPS))

TEXT ·absDoubles(SB), NOSPLIT, $0-48
	SIGNS(Y14)
	LOOP(WIDTH, WITH_SIGNS(VANDNPS))

TEXT ·floorDoubles(SB), NOSPLIT, $0-48
	LOOP(WIDTH, ROUNDED(1))

TEXT ·roundDoubles(SB), NOSPLIT, $0-48
	LOOP(WIDTH, ROUNDED(0))

TEXT ·minimumDoubles(SB), NOSPLIT, $0-48
	LOOP(WIDTH, MINIMUM)

TEXT ·maximumDoubles(SB), NOSPLIT, $0-48
	SIGNS(Y14)
	LOOP(WIDTH, MAXIMUM)

TEXT ·clampDoubles(SB), NOSPLIT, $0-48
	SIGNS(Y14)
	LOOP(WIDTH, CLAMP)

TEXT ·shrinkDoubles(SB), NOSPLIT, $0-48
	SIGNS(Y14)
	LOOP(WIDTH, SHRINK)

TEXT ·tentDoubles(SB), NOSPLIT, $0-48
	SIGNS(Y14)
	UNIT(Y13)
	LOOP(WIDTH, TENT)

TEXT ·signDoubles(SB), NOSPLIT, $0-48
	UNIT(Y14)
	LOOP(WIDTH, SIGN)

TEXT ·chooseDoubles(SB), NOSPLIT, $0-48
	LOOP(WIDTH, CHOOSE)

TEXT ·equalDoubles(SB), NOSPLIT, $0-48
	LOOP(4, COMPARE(EQUAL))

TEXT ·unequalDoubles(SB), NOSPLIT, $0-48
	LOOP(4, COMPARE(UNEQUAL))

TEXT ·lessDoubles(SB), NOSPLIT, $0-48
	LOOP(4, COMPARE(LESS))

TEXT ·atMostDoubles(SB), NOSPLIT, $0-48
	LOOP(4, COMPARE(AT_MOST))

TEXT ·greaterDoubles(SB), NOSPLIT, $0-48
	LOOP(4, COMPARE(GREATER))

TEXT ·atLeastDoubles(SB), NOSPLIT, $0-48
	LOOP(4, COMPARE(AT_LEAST))

TEXT ·integersToDoubles(SB), NOSPLIT, $0-48
	LOOP(4, FROM_INTEGERS)

TEXT ·integersFromDoubles(SB), NOSPLIT, $0-48
	SIGNS_32(Y14)
	LOOP(4, TO_INTEGERS)

TEXT ·narrowDoubles(SB), NOSPLIT, $0-48
	LOOP(4, TO_SINGLES)

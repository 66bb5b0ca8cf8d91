#include "textflag.h"
#include "loop_amd64.h"

// A series is one long chain of dependent instructions, so several registers go through each stage side by side.
// R9 points to the constants, which series_amd64.go describes.

#define CONSTANT(i, Y) BROADCAST (i*SIZE)(R9), Y

#define ALL(STAGE) STAGE(0, Y0, Y1, Y2); STAGE(32, Y3, Y4, Y5); STAGE(64, Y6, Y7, Y8); STAGE(96, Y9, Y10, Y11)
#define WITH(i, STAGE) CONSTANT(i, Y12); ALL(STAGE)

// exp(x) is 2ᵏ exp(r), where r = x − k log 2 is least. FMIN passes a NaN on.
// Where the result vanishes, r is 0 and k gives powers of 0, since processors are slow to underflow.
#define EXP_LOAD(at, r, k, sum) FMIN at(SI)(AX*SIZE), Y12, r
#define EXP_VANISH(at, r, k, sum) FCMP NOT_LESS, Y12, r, sum; VANDPS sum, r, r
#define EXP_COUNT(at, r, k, sum) FMUL Y12, r, k; FROUND $0, k, k
#define EXP_REDUCE(at, r, k, sum) FNMADD231 Y12, k, r
#define EXP_FIRST(at, r, k, sum) FBLENDV sum, k, Y13, k; VMOVAPS Y12, sum
#define EXP_TERM(at, r, k, sum) FMADD213 Y12, r, sum

// Half of k at a time keeps the powers in range. Adding Y13 rounds, and leaves a biased exponent in the low bits.
#define EXP_SCALE(at, r, k, sum) \
	VMOVAPS  Y12, r      \
	FMADD213 Y13, k, r   \
	FSUB     Y13, r, Y14 \
	FSUB     Y14, k, k   \
	FADD     Y13, k, k   \
	TO_EXPONENT(r)       \
	TO_EXPONENT(k)       \
	FMUL     r, sum, sum \
	FMUL     k, sum, sum \
	VMOVUPS  sum, at(DI)(AX*SIZE)

#define EXP(HIGH_TERMS) \
	WITH(0, EXP_LOAD)   \
	WITH(1, EXP_VANISH) \
	WITH(2, EXP_COUNT)  \
	WITH(3, EXP_REDUCE) \
	WITH(4, EXP_REDUCE) \
	CONSTANT(5, Y13)    \
	HIGH_TERMS          \
	WITH(13, EXP_TERM); WITH(12, EXP_TERM); WITH(11, EXP_TERM); WITH(10, EXP_TERM) \
	WITH(9, EXP_TERM); WITH(8, EXP_TERM); WITH(7, EXP_TERM) \
	CONSTANT(6, Y13)    \
	WITH(9, EXP_SCALE)

#define EXP_SHORT WITH(14, EXP_FIRST)
#define EXP_LONG \
	WITH(20, EXP_FIRST); WITH(19, EXP_TERM); WITH(18, EXP_TERM); WITH(17, EXP_TERM) \
	WITH(16, EXP_TERM); WITH(15, EXP_TERM); WITH(14, EXP_TERM)

// Sines and cosines are computed in double precision, from r = |x| − kπ/2. Both series are summed, and k's low bits choose.
#define BOTH(STAGE) STAGE(0, Y0, Y1, Y2, Y3, Y4); STAGE(4, Y5, Y6, Y7, Y8, Y9)
#define WIDE(i, Y) VBROADCASTSD (i*8)(R9), Y
#define WITH_PAIR(i, STAGE) WIDE(i, Y12); WIDE((i+1), Y13); BOTH(STAGE)

#define TURN_LOAD(at, r, k, z, sin, cos) \
	WIDEN   (at*SIZE)(SI)(AX*SIZE), r \
	VANDNPD r, Y14, r                 \
	VCMPPD  NOT_LESS, Y12, r, z       \
	STOP_IF_ANY(z)                    \
	VMULPD  Y13, r, k                 \
	VROUNDPD $0, k, k

#define TURN_REDUCE(at, r, k, z, sin, cos) VFNMADD231PD Y12, k, r; VFNMADD231PD Y13, k, r
#define TURN_SQUARE(at, r, k, z, sin, cos) VFNMADD231PD Y12, k, r; VADDPD Y13, k, k; VMULPD r, r, z
#define TURN_FIRST(at, r, k, z, sin, cos) VMOVAPD Y12, sin; VMOVAPD Y13, cos
#define TURN_TERM(at, r, k, z, sin, cos) VFMADD213PD Y12, z, sin; VFMADD213PD Y13, z, cos
#define TURN_LAST(at, r, k, z, sin, cos) VFMADD213PD Y13, z, cos; VMULPD z, sin, sin; VFMADD213PD r, r, sin

// QUADRANT leaves the sine of r + kπ/2 in sin.
#define QUADRANT(k, z, sin, cos) \
	VPSLLQ    $63, k, z        \
	VBLENDVPD z, cos, sin, sin \
	VPSLLQ    $62, k, k        \
	VANDPD    Y14, k, k        \
	VXORPD    k, sin, sin

#define SIN(at, r, k, z, sin, cos) \
	QUADRANT(k, z, sin, cos)         \
	WIDEN  (at*SIZE)(SI)(AX*SIZE), r \
	VANDPD Y14, r, r                 \
	VXORPD r, sin, Y12               \
	NARROW(Y12, X12, (at*SIZE)(DI)(AX*SIZE))

#define COS(at, r, k, z, sin, cos) \
	ONES(Y12)                \
	VPSUBQ  Y12, k, k        \
	QUADRANT(k, z, sin, cos) \
	VMOVAPD sin, Y12         \
	NARROW(Y12, X12, (at*SIZE)(DI)(AX*SIZE))

#define TURN(HIGH_TERMS, RESULT) \
	WITH_PAIR(0, TURN_LOAD)   \
	WITH_PAIR(2, TURN_REDUCE) \
	WITH_PAIR(4, TURN_SQUARE) \
	HIGH_TERMS                \
	WITH_PAIR(14, TURN_TERM); WITH_PAIR(12, TURN_TERM); WITH_PAIR(10, TURN_TERM); WITH_PAIR(8, TURN_TERM) \
	WITH_PAIR(6, TURN_LAST)   \
	BOTH(RESULT)

#define TURN_SHORT WITH_PAIR(16, TURN_FIRST)
#define TURN_LONG WITH_PAIR(22, TURN_FIRST); WITH_PAIR(20, TURN_TERM); WITH_PAIR(18, TURN_TERM); WITH_PAIR(16, TURN_TERM)
#define FOR_TURNS LEAQ ·turnConstants(SB), R9; SIGNS_64(Y14)

#include "singles_amd64.h"

TEXT ·expSingles(SB), NOSPLIT, $0-48
	LEAQ ·expSingleConstants(SB), R9
	LOOP(32, EXP(EXP_SHORT))

TEXT ·sinSingles(SB), NOSPLIT, $0-48
	FOR_TURNS
	LOOP(8, TURN(TURN_SHORT, SIN))

TEXT ·cosSingles(SB), NOSPLIT, $0-48
	FOR_TURNS
	LOOP(8, TURN(TURN_SHORT, COS))

#include "doubles_amd64.h"

TEXT ·expDoubles(SB), NOSPLIT, $0-48
	LEAQ ·expDoubleConstants(SB), R9
	LOOP(16, EXP(EXP_LONG))

TEXT ·sinDoubles(SB), NOSPLIT, $0-48
	FOR_TURNS
	LOOP(8, TURN(TURN_LONG, SIN))

TEXT ·cosDoubles(SB), NOSPLIT, $0-48
	FOR_TURNS
	LOOP(8, TURN(TURN_LONG, COS))

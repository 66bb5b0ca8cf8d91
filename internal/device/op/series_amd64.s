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
	WITH(0, EXP_LOAD)                                       \
	WITH(1, EXP_VANISH)                                     \
	WITH(2, EXP_COUNT)                                      \
	WITH(3, EXP_REDUCE)                                     \
	WITH(4, EXP_REDUCE)                                     \
	CONSTANT(5, Y13)                                        \
	HIGH_TERMS                                              \
	WITH(13, EXP_TERM); WITH(12, EXP_TERM); WITH(11, EXP_TERM); WITH(10, EXP_TERM) \
	WITH(9, EXP_TERM); WITH(8, EXP_TERM); WITH(7, EXP_TERM) \
	CONSTANT(6, Y13)                                        \
	WITH(9, EXP_SCALE)

#define EXP_SHORT WITH(14, EXP_FIRST)
#define EXP_LONG \
	WITH(20, EXP_FIRST); WITH(19, EXP_TERM); WITH(18, EXP_TERM); WITH(17, EXP_TERM) \
	WITH(16, EXP_TERM); WITH(15, EXP_TERM); WITH(14, EXP_TERM)

// The sine of a Float32 is computed in double precision as ±sin r, where r = x − kπ. For a cosine, k is a whole number
// less a half.
#define WIDE(i, Y) VBROADCASTSD (i*8)(R9), Y
#define WITH_WIDE(i, STAGE) WIDE(i, Y12); ALL(STAGE)
#define WITH_TWO(i, j, STAGE) WIDE(i, Y12); WIDE(j, Y13); ALL(STAGE)

#define WAVE_LOAD(at, r, k, sum) \
	VCVTPS2PD (at/2)(SI)(AX*4), r     \
	VANDNPD   r, Y14, sum             \
	VCMPPD    NOT_LESS, Y12, sum, sum \
	VMULPD    Y13, r, k

#define NO_SHIFT(STAGE) NOP
#define HALF_SHIFT(STAGE) WIDE(25, Y13); ALL(STAGE)
#define WAVE_LOWER(at, r, k, sum) VSUBPD Y13, k, k
#define WAVE_RAISE(at, r, k, sum) VADDPD Y13, k, k
#define WAVE_ROUND(at, r, k, sum) VADDPD Y12, k, sum; VSUBPD Y12, sum, k; VPSLLQ $63, sum, sum
#define WAVE_REDUCE(at, r, k, sum) VADDPD k, k, k; VFNMADD231PD Y12, k, r; VFNMADD231PD Y13, k, r; VXORPD sum, r, r; VMULPD r, r, k
#define WAVE_FIRST(at, r, k, sum) VMOVAPD Y12, sum
#define WAVE_TERM(at, r, k, sum) VFMADD213PD Y12, k, sum
#define WAVE_STORE(at, r, k, sum) VMULPD r, sum, sum; VCVTPD2PSY sum, X12; VMOVUPS X12, (at/2)(DI)(AX*4)

#define WAVE(SHIFT) \
	WITH_TWO(0, 24, WAVE_LOAD)  \
	VORPD Y2, Y5, Y12; VORPD Y8, Y11, Y13; VORPD Y12, Y13, Y12 \
	STOP_IF_ANY(Y12)            \
	SHIFT(WAVE_RAISE)           \
	WITH_WIDE(5, WAVE_ROUND)    \
	SHIFT(WAVE_LOWER)           \
	WITH_TWO(2, 3, WAVE_REDUCE) \
	WITH_WIDE(18, WAVE_FIRST); WITH_WIDE(16, WAVE_TERM); WITH_WIDE(14, WAVE_TERM); WITH_WIDE(12, WAVE_TERM) \
	WITH_WIDE(10, WAVE_TERM); WITH_WIDE(8, WAVE_TERM); WITH_WIDE(6, WAVE_TERM) \
	ALL(WAVE_STORE)

// Those of a Float64 come from r = |x| − kπ/2. Both series are summed, and k's low bits choose.
#define BOTH(STAGE) STAGE(0, Y0, Y1, Y2, Y3, Y4); STAGE(32, Y5, Y6, Y7, Y8, Y9)
#define WITH_PAIR(i, STAGE) WIDE(i, Y12); WIDE((i+1), Y13); BOTH(STAGE)

#define TURN_LOAD(at, r, k, z, sin, cos) \
	VMOVUPD  at(SI)(AX*8), r     \
	VANDNPD  r, Y14, r           \
	VCMPPD   NOT_LESS, Y12, r, z \
	STOP_IF_ANY(z)               \
	VMULPD   Y13, r, k           \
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
	QUADRANT(k, z, sin, cos) \
	VMOVUPD at(SI)(AX*8), r  \
	VANDPD  Y14, r, r        \
	VXORPD  r, sin, sin      \
	VMOVUPD sin, at(DI)(AX*8)

#define COS(at, r, k, z, sin, cos) \
	ONES(Y12)                \
	VPSUBQ  Y12, k, k        \
	QUADRANT(k, z, sin, cos) \
	VMOVUPD sin, at(DI)(AX*8)

#define TURN(RESULT) \
	WITH_PAIR(0, TURN_LOAD)   \
	WITH_PAIR(2, TURN_REDUCE) \
	WITH_PAIR(4, TURN_SQUARE) \
	WITH_PAIR(22, TURN_FIRST); WITH_PAIR(20, TURN_TERM); WITH_PAIR(18, TURN_TERM); WITH_PAIR(16, TURN_TERM) \
	WITH_PAIR(14, TURN_TERM); WITH_PAIR(12, TURN_TERM); WITH_PAIR(10, TURN_TERM); WITH_PAIR(8, TURN_TERM) \
	WITH_PAIR(6, TURN_LAST)   \
	BOTH(RESULT)

// log x is k log 2 + log(1+f), where 1+f is between √½ and √2. With s = f/(2+f), that is 2s + 2s³/3 + …,
// summed as f − s(f − 2s²/3 − …). Adding to x's bits puts the step of its exponent at √2.
#define LOG_LOAD(at, f, k, s, z, sum) \
	WIDEN  (at/8*SIZE)(SI)(AX*SIZE), f \
	VCMPPD AT_MOST, Y12, f, s          \
	VCMPPD NOT_LESS, Y13, f, z         \
	VORPD  s, z, z                     \
	STOP_IF_ANY(z)

#define LOG_SPLIT(at, f, k, s, z, sum) \
	VPADDQ Y12, f, k   \
	VPSRLQ $52, k, k   \
	VPSLLQ $52, k, z   \
	VPSUBQ z, f, f     \
	VPADDQ Y13, f, f   \
	VSUBPD Y13, f, f   \
	VADDPD Y13, Y13, s \
	VADDPD f, s, s     \
	VDIVPD s, f, s     \
	VMULPD s, s, z

#define LOG_COUNT(at, f, k, s, z, sum) VPOR Y12, k, k; VSUBPD Y13, k, k
#define LOG_FIRST(at, f, k, s, z, sum) VMOVAPD Y12, sum; VFMADD213PD Y13, z, sum
#define LOG_TERMS(at, f, k, s, z, sum) VFMADD213PD Y12, z, sum; VFMADD213PD Y13, z, sum

#define LOG_STORE(at, f, k, s, z, sum) \
	VFMSUB213PD f, z, sum   \
	VMULPD      Y13, k, z   \
	VFMADD231PD s, sum, z   \
	VADDPD      z, f, Y10   \
	VFMADD231PD Y12, k, Y10 \
	NARROW(Y10, X10, (at/8*SIZE)(DI)(AX*SIZE))

#define LOG \
	WITH_PAIR(0, LOG_LOAD); WITH_PAIR(2, LOG_SPLIT); WITH_PAIR(4, LOG_COUNT); WITH_PAIR(8, LOG_FIRST) \
	WITH_PAIR(10, LOG_TERMS); WITH_PAIR(12, LOG_TERMS); WITH_PAIR(14, LOG_TERMS); WITH_PAIR(16, LOG_TERMS) \
	WITH_PAIR(6, LOG_STORE)

#define FOR_TURNS LEAQ ·turnConstants(SB), R9; SIGNS_64(Y14)

#include "singles_amd64.h"

TEXT ·expSingles(SB), NOSPLIT, $0-48
	LEAQ ·expSingleConstants(SB), R9
	LOOP(32, EXP(EXP_SHORT))

TEXT ·logSingles(SB), NOSPLIT, $0-48
	LEAQ ·logConstants(SB), R9
	LOOP(8, LOG)

TEXT ·sinSingles(SB), NOSPLIT, $0-48
	FOR_TURNS
	LOOP(16, WAVE(NO_SHIFT))

TEXT ·cosSingles(SB), NOSPLIT, $0-48
	FOR_TURNS
	LOOP(16, WAVE(HALF_SHIFT))

#include "doubles_amd64.h"

TEXT ·expDoubles(SB), NOSPLIT, $0-48
	LEAQ ·expDoubleConstants(SB), R9
	LOOP(16, EXP(EXP_LONG))

TEXT ·logDoubles(SB), NOSPLIT, $0-48
	LEAQ ·logConstants(SB), R9
	LOOP(8, LOG)

TEXT ·sinDoubles(SB), NOSPLIT, $0-48
	FOR_TURNS
	LOOP(8, TURN(SIN))

TEXT ·cosDoubles(SB), NOSPLIT, $0-48
	FOR_TURNS
	LOOP(8, TURN(COS))

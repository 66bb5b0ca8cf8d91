// LOOP is the whole of a kernel, as vector_amd64.go describes it. BODY computes LANES results from element AX on,
// or jumps to stop. DI points to the results, and SI, DX and R8 to the operands. Y15 is zero.
#define LOOP(LANES, BODY) \
	MOVQ    n+0(FP), CX     \
	MOVQ    out+8(FP), DI   \
	MOVQ    a+16(FP), SI    \
	MOVQ    b+24(FP), DX    \
	MOVQ    c+32(FP), R8    \
	XORQ    AX, AX          \
	VXORPS  Y15, Y15, Y15   \
	ANDQ    $-LANES, CX     \
	JEQ     stop            \
	PCALIGN $32             \
next:                       \
	BODY                    \
	ADDQ    $LANES, AX      \
	CMPQ    AX, CX          \
	JLT     next            \
stop:                       \
	MOVQ    AX, done+40(FP) \
	VZEROUPPER              \
	RET

// The predicates of VCMPPS and VCMPPD. Only UNEQUAL, NOT_LESS and UNORDERED hold for a NaN.
#define EQUAL $0
#define LESS $1
#define AT_MOST $2
#define UNORDERED $3
#define UNEQUAL $4
#define NOT_LESS $5
#define AT_LEAST $13
#define GREATER $14

#define STOP_IF_ANY(mask) \
	VPTEST mask, mask \
	JNE    stop

// These fill a register with a constant.
#define ONES(Y) VPCMPEQD Y, Y, Y
#define SIGNS_32(Y) ONES(Y); VPSLLD $31, Y, Y
#define SIGNS_64(Y) ONES(Y); VPSLLQ $63, Y, Y

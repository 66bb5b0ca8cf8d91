#include "textflag.h"

// ROW points TO at row i, or at the row before if there are only BX rows. DX is the stride.
#define ROW(i, before, TO) \
	LEAQ    (before)(DX*1), TO \
	CMPQ    BX, $i             \
	CMOVQLE before, TO

#define TILE_TERMS(BROADCAST, FMA, size, row, left, right) \
	BROADCAST (row)(AX*size), Y14 \
	FMA       Y12, Y14, left      \
	FMA       Y13, Y14, right

#define TILE_STORE(ADD, left, right) \
	TESTB   CL, CL               \
	JEQ     3(PC)                \
	ADD     (DI), left, left     \
	ADD     32(DI), right, right \
	VMOVUPS left, (DI)           \
	VMOVUPS right, 32(DI)        \
	ADDQ    DX, DI               \
	DECQ    BX                   \
	JEQ     done

// TILE keeps the sums in Y0 to Y11, two registers a row.
#define TILE(BROADCAST, FMA, ADD, size) \
	MOVQ    a+16(FP), R8                            \
	MOVQ    aStride+24(FP), DX                      \
	MOVQ    b+32(FP), SI                            \
	MOVQ    rows+40(FP), BX                         \
	MOVQ    depth+48(FP), CX                        \
	ROW(1, R8, R9)                                  \
	ROW(2, R9, R10)                                 \
	ROW(3, R10, R11)                                \
	ROW(4, R11, R12)                                \
	ROW(5, R12, R13)                                \
	MOVQ    c+0(FP), DI                             \
	MOVQ    cStride+8(FP), DX                       \
	XORQ    AX, AX                                  \
	VZEROALL                                        \
	PCALIGN $32                                     \
next:                                               \
	VMOVUPS (SI), Y12                               \
	VMOVUPS 32(SI), Y13                             \
	TILE_TERMS(BROADCAST, FMA, size, R8, Y0, Y1)    \
	TILE_TERMS(BROADCAST, FMA, size, R9, Y2, Y3)    \
	TILE_TERMS(BROADCAST, FMA, size, R10, Y4, Y5)   \
	TILE_TERMS(BROADCAST, FMA, size, R11, Y6, Y7)   \
	TILE_TERMS(BROADCAST, FMA, size, R12, Y8, Y9)   \
	TILE_TERMS(BROADCAST, FMA, size, R13, Y10, Y11) \
	ADDQ    $64, SI                                 \
	INCQ    AX                                      \
	CMPQ    AX, CX                                  \
	JLT     next                                    \
	MOVB    add+56(FP), CL                          \
	TILE_STORE(ADD, Y0, Y1)                         \
	TILE_STORE(ADD, Y2, Y3)                         \
	TILE_STORE(ADD, Y4, Y5)                         \
	TILE_STORE(ADD, Y6, Y7)                         \
	TILE_STORE(ADD, Y8, Y9)                         \
	TILE_STORE(ADD, Y10, Y11)                       \
done:                                               \
	VZEROUPPER                                      \
	RET

// 32 bytes from the middle of this table are a mask for a register's first lanes.
DATA masks<>+0(SB)/8, $-1
DATA masks<>+8(SB)/8, $-1
DATA masks<>+16(SB)/8, $-1
DATA masks<>+24(SB)/8, $-1
GLOBL masks<>(SB), RODATA|NOPTR, $64

// GROUP points R8 to R11 at the rows. CX is the bytes in their whole registers, and Y15 masks the R12 bytes after those.
#define GROUP \
	MOVQ    sums+0(FP), DI     \
	MOVQ    a+8(FP), R8        \
	MOVQ    stride+16(FP), DX  \
	MOVQ    rows+24(FP), BX    \
	MOVQ    x+32(FP), SI       \
	MOVQ    bytes+40(FP), CX   \
	ROW(1, R8, R9)             \
	ROW(2, R9, R10)            \
	ROW(3, R10, R11)           \
	MOVQ    CX, R12            \
	ANDQ    $31, R12           \
	SUBQ    R12, CX            \
	LEAQ    masks<>+32(SB), AX \
	SUBQ    R12, AX            \
	VZEROALL                   \
	VMOVUPS (AX), Y15          \
	XORQ    AX, AX

#define WHOLE(from, Y) VMOVUPS (from)(AX*1), Y
#define PART(from, Y) VMASKMOVPS (from)(AX*1), Y15, Y

// ALONG_ROWS runs STEP for each whole register of the rows, and then for the part that is left.
#define ALONG_ROWS(STEP, FMA) \
	JMP     test     \
	PCALIGN $32      \
next:                \
	STEP(WHOLE, FMA) \
	ADDQ    $32, AX  \
test:                \
	CMPQ    AX, CX   \
	JLT     next     \
	TESTQ   R12, R12 \
	JEQ     done     \
	STEP(PART, FMA)  \
done:

#define DOT_STEP(LOAD, FMA) \
	LOAD(SI, Y4)   \
	LOAD(R8, Y5)   \
	FMA Y4, Y5, Y0 \
	LOAD(R9, Y5)   \
	FMA Y4, Y5, Y1 \
	LOAD(R10, Y5)  \
	FMA Y4, Y5, Y2 \
	LOAD(R11, Y5)  \
	FMA Y4, Y5, Y3

#define DOTS(FMA) \
	GROUP                     \
	ALONG_ROWS(DOT_STEP, FMA) \
	VMOVUPS Y0, (DI)          \
	VMOVUPS Y1, 32(DI)        \
	VMOVUPS Y2, 64(DI)        \
	VMOVUPS Y3, 96(DI)        \
	VZEROUPPER                \
	RET

// SCALED_TERM leaves out row i if there is none.
#define SCALED_TERM(LOAD, FMA, i, row, factor) \
	CMPQ BX, $i   \
	JLE  3(PC)    \
	LOAD(row, Y5) \
	FMA  factor, Y5, Y4

#define SCALED_STEP(LOAD, FMA) \
	WHOLE(DI, Y4)                      \
	LOAD(R8, Y5)                       \
	FMA     Y0, Y5, Y4                 \
	SCALED_TERM(LOAD, FMA, 1, R9, Y1)  \
	SCALED_TERM(LOAD, FMA, 2, R10, Y2) \
	SCALED_TERM(LOAD, FMA, 3, R11, Y3) \
	VMOVUPS Y4, (DI)(AX*1)

#define ADD_SCALED(BROADCAST, FMA, size) \
	GROUP                        \
	BROADCAST (SI), Y0           \
	BROADCAST size(SI), Y1       \
	BROADCAST (2*size)(SI), Y2   \
	BROADCAST (3*size)(SI), Y3   \
	ALONG_ROWS(SCALED_STEP, FMA) \
	VZEROUPPER                   \
	RET

TEXT ·tileSingles(SB), NOSPLIT, $0-57
	TILE(VBROADCASTSS, VFMADD231PS, VADDPS, 4)

TEXT ·tileDoubles(SB), NOSPLIT, $0-57
	TILE(VBROADCASTSD, VFMADD231PD, VADDPD, 8)

TEXT ·dotsSingles(SB), NOSPLIT, $0-48
	DOTS(VFMADD231PS)

TEXT ·dotsDoubles(SB), NOSPLIT, $0-48
	DOTS(VFMADD231PD)

TEXT ·addScaledSingles(SB), NOSPLIT, $0-48
	ADD_SCALED(VBROADCASTSS, VFMADD231PS, 4)

TEXT ·addScaledDoubles(SB), NOSPLIT, $0-48
	ADD_SCALED(VBROADCASTSD, VFMADD231PD, 8)

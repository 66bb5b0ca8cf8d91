#include "textflag.h"

// HALVES loads 16 bytes of each of two rows into one register.
#define HALVES(low, high, X, Y) \
	VMOVUPS     low, X \
	VINSERTF128 $1, high, Y, Y

// FOUR_BY_EIGHT transposes the 4 columns of 4-byte elements at an offset into the rows at TO.
#define FOUR_BY_EIGHT(offset, TO) \
	HALVES(offset(SI), offset(R12), X0, Y0)               \
	HALVES(offset(SI)(R10*1), offset(R12)(R10*1), X1, Y1) \
	HALVES(offset(SI)(R10*2), offset(R12)(R10*2), X2, Y2) \
	HALVES(offset(SI)(R11*1), offset(R12)(R11*1), X3, Y3) \
	VUNPCKLPS Y1, Y0, Y4                                  \
	VUNPCKHPS Y1, Y0, Y5                                  \
	VUNPCKLPS Y3, Y2, Y6                                  \
	VUNPCKHPS Y3, Y2, Y7                                  \
	VUNPCKLPD Y6, Y4, Y0                                  \
	VUNPCKHPD Y6, Y4, Y1                                  \
	VUNPCKLPD Y7, Y5, Y2                                  \
	VUNPCKHPD Y7, Y5, Y3                                  \
	VMOVUPS   Y0, (TO)                                    \
	VMOVUPS   Y1, (TO)(R8*1)                              \
	VMOVUPS   Y2, (TO)(R8*2)                              \
	VMOVUPS   Y3, (TO)(R9*1)

// TWO_BY_FOUR does so for 2 columns of 8-byte elements.
#define TWO_BY_FOUR(offset, first, second) \
	HALVES(offset(SI), offset(SI)(R10*2), X0, Y0)        \
	HALVES(offset(SI)(R10*1), offset(SI)(R11*1), X1, Y1) \
	VUNPCKLPD Y1, Y0, Y2                                 \
	VUNPCKHPD Y1, Y0, Y3                                 \
	VMOVUPS   Y2, first                                  \
	VMOVUPS   Y3, second

#define NEXT_SQUARE(again) \
	ADDQ AX, DI \
	ADDQ BX, SI \
	DECQ CX     \
	JNZ  again  \
	VZEROUPPER  \
	RET

// In fill and copyRows, the last register overlaps the one before it.
TEXT ·fill(SB), NOSPLIT, $0-32
	MOVQ         dst+0(FP), DI
	MOVQ         bytes+8(FP), CX
	MOVQ         element+16(FP), SI
	MOVQ         size+24(FP), AX
	VBROADCASTSS (SI), Y0
	CMPQ         AX, $8
	JLT          start
	VBROADCASTSD (SI), Y0
	JEQ          start
	VBROADCASTF128 (SI), Y0

start:
	LEAQ -32(DI)(CX*1), CX

next:
	VMOVUPS Y0, (DI)
	ADDQ    $32, DI
	CMPQ    DI, CX
	JLT     next
	VMOVUPS Y0, (CX)
	VZEROUPPER
	RET

TEXT ·copyRows(SB), NOSPLIT, $0-48
	MOVQ dst+0(FP), DI
	MOVQ dstStride+8(FP), R8
	MOVQ src+16(FP), SI
	MOVQ srcStride+24(FP), R9
	MOVQ rows+32(FP), CX
	MOVQ bytes+40(FP), DX
	SUBQ $32, DX

row:
	XORQ AX, AX

next:
	VMOVUPS (SI)(AX*1), Y0
	VMOVUPS Y0, (DI)(AX*1)
	ADDQ    $32, AX
	CMPQ    AX, DX
	JLT     next
	VMOVUPS (SI)(DX*1), Y0
	VMOVUPS Y0, (DI)(DX*1)
	ADDQ    R8, DI
	ADDQ    R9, SI
	DECQ    CX
	JNZ     row
	VZEROUPPER
	RET

// A square's side is one register of elements of that size. The steps lead from one square to the next.
TEXT ·transposeSquares(SB), NOSPLIT, $0-64
	MOVQ size+0(FP), DX
	MOVQ dst+8(FP), DI
	MOVQ dstStride+16(FP), R8
	MOVQ dstStep+24(FP), AX
	MOVQ src+32(FP), SI
	MOVQ srcStride+40(FP), R10
	MOVQ srcStep+48(FP), BX
	MOVQ count+56(FP), CX
	LEAQ (R8)(R8*2), R9
	LEAQ (R10)(R10*2), R11
	CMPQ DX, $8
	JEQ  eightBytes
	JGT  sixteenBytes

fourBytes:
	LEAQ (SI)(R10*4), R12
	LEAQ (DI)(R8*4), R13
	FOUR_BY_EIGHT(0, DI)
	FOUR_BY_EIGHT(16, R13)
	NEXT_SQUARE(fourBytes)

eightBytes:
	TWO_BY_FOUR(0, (DI), (DI)(R8*1))
	TWO_BY_FOUR(16, (DI)(R8*2), (DI)(R9*1))
	NEXT_SQUARE(eightBytes)

sixteenBytes:
	HALVES((SI), (SI)(R10*1), X0, Y0)
	HALVES(16(SI), 16(SI)(R10*1), X1, Y1)
	VMOVUPS Y0, (DI)
	VMOVUPS Y1, (DI)(R8*1)
	NEXT_SQUARE(sixteenBytes)

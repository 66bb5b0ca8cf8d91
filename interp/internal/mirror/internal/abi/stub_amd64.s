#include "textflag.h"

// Stub i calls closures[i] as Go calls any func value: with the closure in DX.
// It touches no other register and no stack, so the arguments pass through and
// the closure returns straight to the caller.
#define STUB(i)     PCALIGN $16; MOVQ ·closures+((i)*8)(SB), DX; JMP (DX)
#define STUB4(i)    STUB(i); STUB(i+1); STUB(i+2); STUB(i+3)
#define STUB16(i)   STUB4(i); STUB4(i+4); STUB4(i+8); STUB4(i+12)
#define STUB64(i)   STUB16(i); STUB16(i+16); STUB16(i+32); STUB16(i+48)
#define STUB256(i)  STUB64(i); STUB64(i+64); STUB64(i+128); STUB64(i+192)
#define STUB1024(i) STUB256(i); STUB256(i+256); STUB256(i+512); STUB256(i+768)
#define STUB4096(i) STUB1024(i); STUB1024(i+1024); STUB1024(i+2048); STUB1024(i+3072)

TEXT stubTable<>(SB), NOSPLIT|NOFRAME, $0-0
	STUB4096(0)
	STUB4096(4096)

// func firstStub() unsafe.Pointer
TEXT ·firstStub(SB), NOSPLIT, $0-8
	LEAQ stubTable<>(SB), AX
	MOVQ AX, ret+0(FP)
	RET

// After this file, the macros of the kernels work on Float64 and Complex128.

#undef SIZE
#undef WIDTH
#undef FADD
#undef FSUB
#undef FMUL
#undef FDIV
#undef FMIN
#undef FMAX
#undef FSQRT
#undef FCMP
#undef FBLENDV
#undef FROUND
#undef FMADD213
#undef FNMADD231
#undef BROADCAST
#undef SIGNS
#undef UNIT
#undef TO_EXPONENT
#undef WIDEN
#undef NARROW

#define SIZE 8
#define WIDTH 4
#define FADD VADDPD
#define FSUB VSUBPD
#define FMUL VMULPD
#define FDIV VDIVPD
#define FMIN VMINPD
#define FMAX VMAXPD
#define FSQRT VSQRTPD
#define FCMP VCMPPD
#define FBLENDV VBLENDVPD
#define FROUND VROUNDPD
#define FMADD213 VFMADD213PD
#define FNMADD231 VFNMADD231PD
#define BROADCAST VBROADCASTSD
#define SIGNS(Y) SIGNS_64(Y)
#define UNIT(Y) ONES(Y); VPSRLQ $54, Y, Y; TO_EXPONENT(Y)
#define TO_EXPONENT(Y) VPSLLQ $52, Y, Y

// These load and store four numbers that a register holds in double precision.
#define WIDEN VMOVUPD
#define NARROW(Y, X, to) VMOVUPD Y, to

// After this file, the macros of the kernels work on Float32 and Complex64.
// It comes before doubles_amd64.h.

#define SIZE 4
#define WIDTH 8
#define FADD VADDPS
#define FSUB VSUBPS
#define FMUL VMULPS
#define FDIV VDIVPS
#define FMIN VMINPS
#define FMAX VMAXPS
#define FSQRT VSQRTPS
#define FCMP VCMPPS
#define FBLENDV VBLENDVPS
#define FROUND VROUNDPS
#define FMADD213 VFMADD213PS
#define FNMADD231 VFNMADD231PS
#define BROADCAST VBROADCASTSS
#define SIGNS(Y) SIGNS_32(Y)
#define UNIT(Y) ONES(Y); VPSRLD $25, Y, Y; TO_EXPONENT(Y)
#define TO_EXPONENT(Y) VPSLLD $23, Y, Y

// These load and store four numbers that a register holds in double precision.
#define WIDEN VCVTPS2PD
#define NARROW(Y, X, to) VCVTPD2PSY Y, X; VMOVUPS X, to

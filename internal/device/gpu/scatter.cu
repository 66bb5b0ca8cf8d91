#define PARAMETERS Int64 count, Int64 length, const Element* elements, const Int64* offsets, Sum* sums

inline Int64 position() { return Int64(blockIdx.x) * blockDim.x + threadIdx.x; }

inline void add(Int64* sum, Int64 n) { atomicAdd((unsigned long long*)sum, (unsigned long long)n); }
inline void add(Float64* sum, Float64 x) { atomicAdd(sum, x); }
inline void add(Complex128* sum, Complex128 z) { add(&sum->re, z.re), add(&sum->im, z.im); }

extern "C" __global__ void fused(PARAMETERS) {
  if (position() < length) sums[position()] = Sum(0);
}

extern "C" __global__ void finish(PARAMETERS) {
  if (position() < count) add(sums + min(max(offsets[position()], 0ll), length - 1), Convert<Sum>::from(elements[position()]));
}

// What the kernels of factorisations need of both real and complex elements.

template <class R> R conjugate(R x) { return x; }
template <class R> Complex<R> conjugate(Complex<R> z) { return {z.re, -z.im}; }
template <class R> R real_part(R x) { return x; }
template <class R> R real_part(Complex<R> z) { return z.re; }
template <class R> R scaled(R x, R by) { return x * by; }
template <class R> Complex<R> scaled(Complex<R> z, R by) { return {z.re * by, z.im * by}; }

// Every thread of the warp gets the same sum.
inline Real warp_sum(Real x) {
  for (int half = 16; half > 0; half /= 2) x += __shfl_xor_sync(~0u, x, half);
  return x;
}
inline Complex<Real> warp_sum(Complex<Real> z) { return {warp_sum(z.re), warp_sum(z.im)}; }

inline Real squared(Element x) { return real_part(conjugate(x) * x); }

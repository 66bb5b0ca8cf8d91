// What the kernels of factorisations need of both real and complex elements.

template <class R> R conjugate(R x) { return x; }
template <class R> Complex<R> conjugate(Complex<R> z) { return {z.re, -z.im}; }
template <class R> R real_part(R x) { return x; }
template <class R> R real_part(Complex<R> z) { return z.re; }
template <class R> R scaled(R x, R by) { return x * by; }
template <class R> Complex<R> scaled(Complex<R> z, R by) { return {z.re * by, z.im * by}; }

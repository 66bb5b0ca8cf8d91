template <class R> Complex<R> times_i(Complex<R> a) { return {-a.im, a.re}; }

template <class R> Complex<R> sin(Complex<R> a) { return {sin(a.re) * cosh(a.im), cos(a.re) * sinh(a.im)}; }
template <class R> Complex<R> cos(Complex<R> a) { return {cos(a.re) * cosh(a.im), -sin(a.re) * sinh(a.im)}; }
template <class R> Complex<R> sinh(Complex<R> a) { return -times_i(sin(times_i(a))); }
template <class R> Complex<R> cosh(Complex<R> a) { return cos(times_i(a)); }
template <class R> Complex<R> tanh(Complex<R> a) {
  R t = tanh(a.re), s = tan(a.im);
  return Complex<R>(t, s) / Complex<R>(1, t * s);
}
template <class R> Complex<R> tan(Complex<R> a) { return -times_i(tanh(times_i(a))); }

// Kahan's forms, which lose no digits near the branch points.
template <class R> Complex<R> asin(Complex<R> a) {
  Complex<R> below = sqrt(Complex<R>(1 - a.re, -a.im)), above = sqrt(Complex<R>(1 + a.re, a.im));
  return {atan2(a.re, (below * above).re), asinh(below.re * above.im - below.im * above.re)};
}
template <class R> Complex<R> acos(Complex<R> a) {
  Complex<R> below = sqrt(Complex<R>(1 - a.re, -a.im)), above = sqrt(Complex<R>(1 + a.re, a.im));
  return {2 * atan2(below.re, above.re), asinh(above.re * below.im - above.im * below.re)};
}
template <class R> Complex<R> atan(Complex<R> a) {
  R x = a.re, y = fabs(a.im);
  return {atan2(2 * x, (1 - y) * (1 + y) - x * x) / 2, copysign(log1p(4 * y / (x * x + (1 - y) * (1 - y))) / 4, a.im)};
}

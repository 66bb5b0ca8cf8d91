// Compiled with --device-as-default-execution-space. No headers, so that NVRTC needs no toolkit.

template <class R> struct alignas(2 * sizeof(R)) Complex {
  R re, im;
  Complex() = default;
  Complex(R re, R im = 0) : re(re), im(im) {}
};

typedef bool Bool;
typedef unsigned char Uint8;
typedef short Int16;
typedef unsigned short Uint16;
typedef int Int32;
typedef long long Int64;
typedef float Float32;
typedef double Float64;
typedef Complex<float> Complex64;
typedef Complex<double> Complex128;

template <class R> Complex<R> operator-(Complex<R> a) { return {-a.re, -a.im}; }
template <class R> Complex<R> operator+(Complex<R> a, Complex<R> b) { return {a.re + b.re, a.im + b.im}; }
template <class R> Complex<R> operator-(Complex<R> a, Complex<R> b) { return {a.re - b.re, a.im - b.im}; }
template <class R> Complex<R> operator*(Complex<R> a, Complex<R> b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

template <class R> bool operator==(Complex<R> a, Complex<R> b) { return a.re == b.re && a.im == b.im; }
template <class R> bool operator!=(Complex<R> a, Complex<R> b) { return !(a == b); }

// Scaling by the larger part of b keeps its square from overflowing.
template <class R> Complex<R> operator/(Complex<R> a, Complex<R> b) {
  if (b.im == 0) return {a.re / b.re, a.im / b.re};
  if (fabs(b.re) < fabs(b.im)) a = {a.im, -a.re}, b = {b.im, -b.re};
  R ratio = b.im / b.re, scale = b.re + b.im * ratio;
  return {(a.re + a.im * ratio) / scale, (a.im - a.re * ratio) / scale};
}

inline unsigned Unsigned(int a) { return a; }
inline unsigned long long Unsigned(Int64 a) { return a; }

inline Int64 magnitude(Int64 a) { return a < 0 ? -a : a; }
template <class R> R magnitude(R a) { return fabs(a); }
template <class R> R magnitude(Complex<R> a) { return hypot(a.re, a.im); }

template <class R> Complex<R> sqrt(Complex<R> a) {
  if (a.re == 0 && a.im == 0) return {0, a.im};
  R large = sqrt(fabs(a.re) / 2 + magnitude(a) / 2), small = fabs(a.im) / (2 * large);
  if (a.re >= 0) return {large, copysign(small, a.im)};
  return {small, copysign(large, a.im)};
}
template <class R> Complex<R> exp(Complex<R> a) {
  R scale = exp(a.re);
  return {scale * cos(a.im), a.im == 0 ? a.im : scale * sin(a.im)};
}
template <class R> Complex<R> log(Complex<R> a) { return {log(magnitude(a)), atan2(a.im, a.re)}; }

// Convert<To>::from follows the rules of op.Converter.
template <class To> struct Convert {
  template <class From> static To from(From a) { return To(a == a ? Int64(a) : 0); }
  template <class R> static To from(Complex<R> a) { return from(a.re); }
};
template <> struct Convert<Bool> {
  template <class From> static Bool from(From a) { return a != 0; }
  template <class R> static Bool from(Complex<R> a) { return a.re != 0 || a.im != 0; }
};
template <class To> struct ConvertToFloat {
  template <class From> static To from(From a) { return To(a); }
  template <class R> static To from(Complex<R> a) { return To(a.re); }
};
template <> struct Convert<Float32> : ConvertToFloat<Float32> {};
template <> struct Convert<Float64> : ConvertToFloat<Float64> {};
template <class To> struct Convert<Complex<To>> {
  template <class From> static Complex<To> from(From a) { return {To(a), 0}; }
  template <class R> static Complex<To> from(Complex<R> a) { return {To(a.re), To(a.im)}; }
};

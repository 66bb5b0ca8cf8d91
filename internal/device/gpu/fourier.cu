// A Stockham transform of lines that lie in a block's registers. The thread at `place` in a line has
// its elements place + e × LINE_THREADS, both before and after, so any arithmetic can come on either side.

constexpr int LINE_THREADS = LENGTH / LANES;

struct Root { double re, im; };

// exp(-2πi k/n), by its series.
constexpr Root root_of_unity(int k, int n) {
  const double angle = 6.283185307179586476925 * (2 * k > n ? n - k : -k) / n;
  Root sum{0, 0}, term{1, 0};
  for (int i = 1; i < 32; i++) {
    sum = {sum.re + term.re, sum.im + term.im};
    term = {-term.im * angle / i, term.re * angle / i};
  }
  return sum;
}

template <int K, int N> Complex64 rotated(Complex64 z) {
  constexpr Root root = root_of_unity(K, N);
  if constexpr (K == 0) return z;
  else if constexpr (4 * K == N) return {z.im, -z.re};
  else if constexpr (2 * K == N) return -z;
  else if constexpr (4 * K == 3 * N) return {-z.im, z.re};
  else return z * Complex64(root.re, root.im);
}

template <int I> struct Constant { static constexpr int value = I; };

// Calls f with each of 0 to N-1 as a type, so that it can choose code by it.
template <int N, class F> __forceinline__ void repeat(F f) {
  if constexpr (N > 0) {
    repeat<N - 1>(f);
    f(Constant<N - 1>());
  }
}

constexpr int first_factor(int n) {
  if (n > 4 && n % 4 == 0) return 4;
  int factor = 2;
  while (n % factor != 0) factor++;
  return factor;
}

// The transform of a few registers.
template <int N> __forceinline__ void butterfly(Complex64 (&x)[N]) {
  constexpr int A = first_factor(N), B = N / A;
  if constexpr (N == 2) {
    const Complex64 difference = x[0] - x[1];
    x[0] = x[0] + x[1], x[1] = difference;
  } else if constexpr (B == 1) { // an odd prime, whose terms k and N-k have conjugate roots
    Complex64 sums[N / 2], differences[N / 2];
    const Complex64 first = x[0];
    UNROLL for (int k = 0; k < N / 2; k++) {
      sums[k] = x[k + 1] + x[N - 1 - k], differences[k] = x[k + 1] - x[N - 1 - k];
      x[0] = x[0] + sums[k];
    }
    repeat<N / 2>([&](auto j) {
      Complex64 even = first, odd(0);
      repeat<N / 2>([&](auto k) {
        constexpr Root root = root_of_unity((decltype(j)::value + 1) * (decltype(k)::value + 1) % N, N);
        const Float32 cosine = root.re, sine = root.im;
        even = even + Complex64(sums[k.value].re * cosine, sums[k.value].im * cosine);
        odd = odd + Complex64(differences[k.value].im * -sine, differences[k.value].re * sine);
      });
      x[j.value + 1] = even + odd, x[N - 1 - j.value] = even - odd;
    });
  } else {
    Complex64 columns[B][A];
    UNROLL for (int b = 0; b < B; b++) {
      UNROLL for (int a = 0; a < A; a++) columns[b][a] = x[a * B + b];
      butterfly(columns[b]);
    }
    repeat<A>([&](auto a) {
      Complex64 row[B];
      repeat<B>([&](auto b) { row[b.value] = rotated<decltype(a)::value * decltype(b)::value, N>(columns[b.value][a.value]); });
      butterfly(row);
      UNROLL for (int b = 0; b < B; b++) x[a.value + b * A] = row[b];
    });
  }
}

inline Complex64 half_turns(float x) { Complex64 z; sincospif(x, &z.im, &z.re); return z; }

// Multiplies x[k] by exp(-2πi jk/N). Every fourth power comes from a root of its own, which keeps the rounding of the products small.
template <int N, int RADIX> __forceinline__ void twiddle(Complex64 (&x)[RADIX], int j) {
  Complex64 powers[RADIX];
  UNROLL for (int k = 1; k < RADIX; k++) {
    const int part = k % 4 == 0 ? 4 : k < 4 ? 1 : k % 4;
    powers[k] = k == part ? half_turns(j * Float32(-2.0 * k / N)) : powers[k - part] * powers[part];
    x[k] = x[k] * powers[k];
  }
}

// A gap after every 16 elements spreads a pass's strided writes over the banks.
constexpr int PADDED = LENGTH + LENGTH / 16 + 1;

inline int shared_index(int line, int i) { return SIDE_BY_SIDE ? (i + (i >> 4)) * LINES + line : line * PADDED + i + (i >> 4); }

// Where a block's lines would not fit the 48 KiB that every card has, the real and imaginary parts take turns.
constexpr int TURNS = LINES * PADDED * sizeof(Complex64) > 48 * 1024 ? 2 : 1;

struct alignas(8 / TURNS) Exchanged { Float32 parts[2 / TURNS]; };

inline Exchanged part_of(Complex64 z, int turn) {
  Exchanged e;
  e.parts[0] = turn == 0 ? z.re : z.im;
  if constexpr (TURNS == 1) e.parts[2 / TURNS - 1] = z.im;
  return e;
}

inline void set_part(Complex64& z, int turn, Exchanged e) {
  if (turn == 0) z.re = e.parts[0];
  if (turn == TURNS - 1) z.im = e.parts[2 / TURNS - 1];
}

// The earlier passes have made transforms of length DONE.
template <int DONE, int RADIX, int... LATER> __forceinline__ void passes(Complex64 (&lanes)[LANES], Exchanged* shared, int line, int place) {
  constexpr int BUTTERFLIES = LANES / RADIX;
  UNROLL for (int b = 0; b < BUTTERFLIES; b++) {
    Complex64 x[RADIX];
    UNROLL for (int k = 0; k < RADIX; k++) x[k] = lanes[b + k * BUTTERFLIES];
    if constexpr (DONE > 1) twiddle<DONE * RADIX>(x, unsigned(place + b * LINE_THREADS) % DONE);
    butterfly(x);
    UNROLL for (int k = 0; k < RADIX; k++) lanes[b + k * BUTTERFLIES] = x[k];
  }
  if constexpr (sizeof...(LATER) > 0) {
    UNROLL for (int turn = 0; turn < TURNS; turn++) {
      __syncthreads();
      EACH_LANE {
        const unsigned j = place + lane % BUTTERFLIES * LINE_THREADS;
        shared[shared_index(line, j / DONE * DONE * RADIX + j % DONE + lane / BUTTERFLIES * DONE)] = part_of(lanes[lane], turn);
      }
      __syncthreads();
      EACH_LANE set_part(lanes[lane], turn, shared[shared_index(line, place + lane * LINE_THREADS)]);
    }
    passes<DONE * RADIX, LATER...>(lanes, shared, line, place);
  }
}

// The inverse is the same transform with the real and imaginary parts exchanged.
template <bool INVERSE> __forceinline__ void transform(Complex64 (&lanes)[LANES], Exchanged* shared, int line, int place) {
  if (INVERSE) EACH_LANE lanes[lane] = {lanes[lane].im, lanes[lane].re};
  passes<1, RADICES>(lanes, shared, line, place);
  if (INVERSE) EACH_LANE lanes[lane] = {lanes[lane].im, lanes[lane].re};
}

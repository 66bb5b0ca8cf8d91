// The eigenvectors of Hermitian matrices, a block for each: Householder's reduction, and then the QL method.
// It works where the matrix lies, while cuSOLVER's batched routine wants a work area of many times the batch.
// Element, Real, EPSILON, NEGLIGIBLE, LARGEST, THREADS and matrix.cuh come ahead of this.

#define EACH_WARP(j, from) for (int j = from + threadIdx.x / 32; j < n; j += THREADS / 32)
#define EACH_LANE(i, from) for (int i = from + threadIdx.x % 32; i < n; i += 32)
#define EACH_THREAD(i) for (int i = threadIdx.x; i < n; i += THREADS)

__shared__ Real diagonal[LARGEST], beside[LARGEST];

// Reflection k is I - tau v vᴴ. Its v starts with 1 in row k+1, and goes on as column k times a scale.
__shared__ Element taus[LARGEST], scales[LARGEST];

inline Element direction(const Element* a, int n, int k, Element scale, int i) { return i == k + 1 ? Element(1) : a[k * n + i] * scale; }

// reduce leaves a real tridiagonal matrix in diagonal and beside. Each warp works the sums out for itself, which saves barriers.
void reduce(Element* a, int n) {
  __shared__ Element v[LARGEST], w[LARGEST];
  for (int k = 0; k < n - 1; k++) {
    Real square = 0;
    EACH_LANE(i, k + 1) square += squared(a[k * n + i]);
    const Element first = a[k * n + k + 1];
    const Real length = -copysign(sqrt(warp_sum(square)), real_part(first));
    const bool reflects = fabs(length) > NEGLIGIBLE;
    const Element tau = reflects ? (Element(length) - first) / Element(length) : Element(0);
    const Element scale = reflects ? Element(1) / (first - Element(length)) : Element(0);
    if (threadIdx.x == 0) taus[k] = tau, scales[k] = scale, beside[k] = reflects ? length : 0;
    EACH_THREAD(i) v[i] = direction(a, n, k, scale, i);
    __syncthreads();
    EACH_WARP(j, k + 1) {
      Element sum(0);
      EACH_LANE(i, k + 1) sum = sum + conjugate(a[j * n + i]) * v[i];
      sum = warp_sum(sum);
      if (threadIdx.x % 32 == 0) w[j] = tau * sum;
    }
    __syncthreads();
    Element along(0);
    EACH_LANE(i, k + 1) along = along + conjugate(w[i]) * v[i];
    const Element both(real_part(tau * warp_sum(along)));
    EACH_WARP(j, k + 1) {
      const Element ofV = conjugate(w[j] - both * v[j]), ofW = conjugate(v[j]);
      EACH_LANE(i, k + 1) a[j * n + i] = a[j * n + i] - (v[i] * ofV + w[i] * ofW);
    }
    __syncthreads();
  }
  EACH_THREAD(i) diagonal[i] = real_part(a[i * n + i]);
  beside[n - 1] = 0;
  __syncthreads();
}

// multiply_out replaces the reflections with their product, from the last one back.
void multiply_out(Element* a, int n) {
  for (int k = n - 2; k >= 0; k--) {
    EACH_WARP(j, k + 1) {
      const auto before = [&](int i) { return i == k + 1 || j == k + 1 ? Element(Real(i == j)) : a[j * n + i]; };
      Element sum(0);
      EACH_LANE(i, k + 1) sum = sum + conjugate(direction(a, n, k, scales[k], i)) * before(i);
      sum = taus[k] * warp_sum(sum);
      EACH_LANE(i, k + 1) a[j * n + i] = before(i) - direction(a, n, k, scales[k], i) * sum;
    }
    __syncthreads();
  }
  EACH_THREAD(i) a[i] = a[i * n] = Element(Real(i == 0));
  __syncthreads();
}

// A Sweep rotates columns last-1 and last, and so on down to first and first+1. It is empty once the matrix is diagonal.
struct Sweep {
  int first, last;
  Real cosines[LARGEST], sines[LARGEST];
};

// next_where gives the warp the first index from one on at which a test holds, or n.
template <class Test> int next_where(int from, int n, Test holds) {
  for (; from < n; from += 32) {
    const int i = from + threadIdx.x % 32;
    if (const unsigned found = __ballot_sync(~0u, i < n && holds(i))) return from + __ffs(found) - 1;
  }
  return n;
}

// find_sweep has one warp take a step of QL, with Wilkinson's shift, on a matrix whose norm is from 1 to 2.
// What is beside the diagonal counts only above EPSILON, since a smaller shift would be rounded away.
void find_sweep(Sweep& sweep, int from, int n) {
  const int first = next_where(from, n, [](int i) { return fabs(beside[i]) > EPSILON; });
  const int last = next_where(first, n, [](int i) { return !(fabs(beside[i]) > EPSILON); });
  if (threadIdx.x % 32 != 0) return;
  sweep.first = first, sweep.last = last;
  if (first == last) return;
  const Real gap = (diagonal[first + 1] - diagonal[first]) / (2 * beside[first]);
  const Real shift = diagonal[first] - beside[first] / (gap + copysign(sqrt(gap * gap + 1), gap));
  Real p = diagonal[last] - shift, cosine = 1, sine = 0, e = beside[last - 1], d = diagonal[last - 1] - shift;
  for (int i = last - 1; i >= first; i--) {
    const Real nextE = beside[max(i - 1, 0)], nextD = diagonal[max(i - 1, 0)] - shift;
    const Real g = cosine * e, h = cosine * p, square = p * p + e * e, rough = rsqrt(square);
    const Real inverse = rough + rough / 2 * (1 - square * rough * rough); // rsqrt's own error would add up over the sweeps
    beside[i + 1] = sine * square * inverse;
    sweep.sines[i] = sine = e * inverse;
    sweep.cosines[i] = cosine = p * inverse;
    p = cosine * d - sine * g;
    diagonal[i + 1] = h + sine * (cosine * g + sine * d) + shift;
    e = nextE, d = nextD;
  }
  beside[first] = sine * p, diagonal[first] = cosine * p + shift;
}

// rotate reads a few elements of its row ahead, since each write would otherwise hold up the next read.
void rotate(const Sweep& sweep, Element* row, int n) {
  constexpr int AHEAD = 8;
  const int first = sweep.first;
  Element carried = row[sweep.last * n];
  for (int i = sweep.last - 1; i >= first; i -= AHEAD) {
    Element x[AHEAD];
#pragma unroll
    for (int k = 0; k < AHEAD; k++) x[k] = row[max(i - k, first) * n];
#pragma unroll
    for (int k = 0; k < AHEAD; k++) {
      if (i - k < first) break;
      const Real cosine = sweep.cosines[i - k], sine = sweep.sines[i - k];
      row[(i - k + 1) * n] = scaled(x[k], sine) + scaled(carried, cosine);
      carried = scaled(x[k], cosine) - scaled(carried, sine);
    }
  }
  row[first * n] = carried;
}

// diagonalise reports whether it has converged. The last warp finds each sweep while the others apply the one before.
bool diagonalise(Element* a, int n) {
  __shared__ Sweep sweeps[2];
  constexpr int ROTATORS = THREADS - 32;
  for (int count = 0, from = 0; count < 30 * n; count++) {
    if (threadIdx.x >= ROTATORS) find_sweep(sweeps[count % 2], from, n);
    else if (count > 0) for (int i = threadIdx.x; i < n; i += ROTATORS) rotate(sweeps[1 - count % 2], a + i, n);
    __syncthreads();
    from = sweeps[count % 2].first;
    if (from == n) return true;
  }
  return false;
}

// order writes the values in ascending order, and swaps the columns to match.
void order(Element* a, Real* values, Real unit, int n) {
  __shared__ short sources[LARGEST], partners[LARGEST];
  EACH_THREAD(i) {
    int rank = 0;
    for (int j = 0; j < n; j++) rank += diagonal[j] < diagonal[i] || (diagonal[j] == diagonal[i] && j < i);
    values[rank] = diagonal[i] * unit, sources[rank] = i;
  }
  __syncthreads();
  EACH_THREAD(i) {
    int j = sources[i];
    while (j < i) j = sources[j]; // where the earlier swaps have moved it
    partners[i] = j;
  }
  __syncthreads();
  EACH_THREAD(row) for (int i = 0; i < n; i++) {
    const Element x = a[i * n + row];
    a[i * n + row] = a[partners[i] * n + row], a[partners[i] * n + row] = x;
  }
}

// The matrices are whole, finite and column-major.
extern "C" __global__ void __launch_bounds__(THREADS) fused(Element* matrices, Real* values, int* info, Int64 n) {
  Element* a = matrices + blockIdx.x * n * n;
  reduce(a, n);
  Real largest = NEGLIGIBLE;
  for (int i = 0; i < n; i++) largest = fmax(largest, fabs(diagonal[i]) + fabs(beside[i]));
  const Real unit = ldexp(Real(1), ilogb(largest));
  multiply_out(a, n);
  EACH_THREAD(i) diagonal[i] /= unit, beside[i] /= unit;
  __syncthreads();
  if (diagonalise(a, n)) order(a, values + blockIdx.x * n, unit, n);
  else info[blockIdx.x] = 1;
}

// What comes before and after the libraries' factorisations. They take column-major matrices, and tensors are row-major.
// Element, Real, LEAST, GREATEST, the names of stages and options, and matrix.cuh come ahead of this.

struct alignas(16) Verdict { int firstBroken, imprecise, anyTiny; };
// What loading has seen in one matrix.
struct Marks { bool notFinite, ordinary; };

// As in factorise_stages.go. The libraries' arrays are a and b.
struct Task {
  Int64 stage, option, count, rows, columns, aStride, bStride;
  double broken, imprecise; // ratios of a pivot to its column
  Verdict* verdict;
  Marks* marks;
  int* info;
  Element *a, *b, **eachA, **eachB, *tensor;
};

template <class R> bool is_finite(R x) { return x - x == 0; }
template <class R> bool is_finite(Complex<R> z) { return is_finite(z.re) && is_finite(z.im); }
template <class R> R largest_part(R x) { return fabs(x); }
template <class R> R largest_part(Complex<R> z) { return fmax(fabs(z.re), fabs(z.im)); }
template <class R> void set_nan(R& x) { x = R(__int_as_float(0x7fc00000)); }
template <class R> void set_nan(Complex<R>& z) { set_nan(z.re), set_nan(z.im); }

// Reading first spares a million threads from writing to one address.
template <class T> void raise_flag(T& flag) { if (!flag) flag = 1; }

// A Place is a thread's element. Neighbouring threads share a tile, so that a transposition uses all that it fetches.
struct Place {
  unsigned matrix, row, column;
  bool exists;
  Place(const Task& t, unsigned thread) {
    const unsigned rows = t.rows, columns = t.columns, height = rows < TILE ? rows : TILE, width = columns < TILE ? columns : TILE;
    const unsigned down = (rows + height - 1) / height, across = (columns + width - 1) / width, tile = thread / width / height;
    matrix = tile / across / down;
    row = tile / across % down * height + thread / width % height;
    column = tile % across * width + thread % width;
    exists = matrix < t.count && row < rows && column < columns;
  }
  Int64 in_tensor(const Task& t) const { return (matrix * t.rows + row) * t.columns + column; }
  Place mirrored() const {
    Place other = *this;
    other.row = column, other.column = row;
    return other;
  }
};

void begin(const Task& t, unsigned matrix) {
  if (matrix == 0) *t.verdict = {0x7fffffff, 0, 0};
  if (matrix >= t.count) return;
  t.marks[matrix] = {false, false};
  t.info[matrix] = 0;
  if (t.eachA) t.eachA[matrix] = t.a + matrix * t.aStride;
  if (t.eachB) t.eachB[matrix] = t.b + matrix * t.bStride;
}

// load keeps from the libraries all that could make them fail or overflow.
void load(const Task& t, Place p) {
  if (!p.exists) return;
  Element x(0);
  if (t.option == HERMITIAN && p.column > p.row) x = conjugate(t.tensor[p.mirrored().in_tensor(t)]);
  else if (t.option != LOWER || p.column <= p.row) x = t.tensor[p.in_tensor(t)];
  if ((t.option == HERMITIAN || t.option == LOWER) && p.column == p.row) x = Element(real_part(x));
  if (t.option != UNCHECKED) {
    const Real size = largest_part(x);
    if (!is_finite(x)) raise_flag(t.marks[p.matrix].notFinite), x = Element(0);
    else if (size > GREATEST) raise_flag(t.verdict->imprecise), x = Element(0);
    else if (size >= LEAST) raise_flag(t.marks[p.matrix].ordinary);
    else if (size > 0) raise_flag(t.verdict->anyTiny);
  }
  t.a[(p.matrix * t.columns + p.column) * t.rows + p.row] = x;
}

// judge has a thread for each column.
void judge(const Task& t, unsigned thread) {
  const unsigned matrix = thread / unsigned(t.columns), j = thread % unsigned(t.columns);
  if (matrix >= t.count || t.marks[matrix].notFinite) return;
  const Element* column = t.a + matrix * t.aStride + j * t.rows;
  bool broken = false, imprecise = t.verdict->anyTiny && !t.marks[matrix].ordinary;
  if (t.option == LOWER) {
    broken = t.info[matrix] != 0 || !(real_part(column[j]) > 0);
  } else if (t.option == UPPER) {
    Real largest = 0;
#pragma unroll 8
    for (unsigned i = 0; i <= j; i++) largest = fmax(largest, largest_part(column[i]));
    const Real pivot = largest_part(column[j]);
    broken = t.info[matrix] != 0 || !(pivot > t.broken * largest);
    imprecise = imprecise || (!broken && pivot <= t.imprecise * largest);
  } else {
    imprecise = imprecise || t.info[matrix] != 0;
  }
  if (imprecise) raise_flag(t.verdict->imprecise);
  if (broken) atomicMin(&t.verdict->firstBroken, int(matrix));
}

// stored reads a, whose columns are bStride apart.
Element stored(const Task& t, Place p) {
  Element x(0);
  if (t.marks[p.matrix].notFinite) set_nan(x);
  else if (t.option == LOWER ? p.column <= p.row : t.option != UPPER || p.column >= p.row) x = t.a[p.matrix * t.aStride + p.column * t.bStride + p.row];
  return x;
}

// store may transpose square matrices where they are. Then one thread moves both elements of a pair.
void store(const Task& t, Place p) {
  const bool swaps = t.a == t.tensor && t.rows == t.columns;
  if (!p.exists || (swaps && p.column > p.row)) return;
  const Element x = stored(t, p);
  if (swaps) t.tensor[p.mirrored().in_tensor(t)] = stored(t, p.mirrored());
  t.tensor[p.in_tensor(t)] = x;
}

// settle finishes a result that a library has written in the right order.
template <class T> void settle(const Task& t, Place p, T* result) {
  if (!p.exists) return;
  T& x = result[p.in_tensor(t)];
  if (t.marks[p.matrix].notFinite) set_nan(x);
  else x = conjugate(x);
}

// unitary rescales the factor of a reflection, whose direction has that squared norm, so that it keeps lengths.
// cuBLAS gets it wrong where the squares of a column vanish, as the last ones of a deficient matrix do.
inline Element unitary(Element tau, Real square) {
  const Real scale = real_part(conjugate(tau) * tau) * square;
  return scale > 0 ? tau * Element(2 * real_part(tau) / scale) : tau;
}

// form_q has a thread for each column of Q, which applies the reflections in a and b to a unit vector.
void form_q(const Task& t, unsigned thread) {
  const Int64 matrix = thread / t.columns, j = thread % t.columns, step = t.columns;
  if (matrix >= t.count) return;
  Element* q = t.tensor + matrix * t.rows * step + j;
  for (Int64 i = 0; i < t.rows; i++) q[i * step] = Element(Real(i == j));
  for (Int64 k = j; k >= 0; k--) {
    const Element* direction = t.a + matrix * t.aStride + k * t.rows;
    Element sum = q[k * step];
    Real square = 1;
    for (Int64 i = k + 1; i < t.rows; i++) {
      sum = sum + conjugate(direction[i]) * q[i * step];
      square += real_part(conjugate(direction[i]) * direction[i]);
    }
    sum = sum * unitary(t.b[matrix * t.bStride + k], square);
    q[k * step] = q[k * step] - sum;
    for (Int64 i = k + 1; i < t.rows; i++) q[i * step] = q[i * step] - direction[i] * sum;
  }
  if (t.marks[matrix].notFinite) for (Int64 i = 0; i < t.rows; i++) set_nan(q[i * step]);
}

extern "C" __global__ void fused(const Task t) {
  const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
  switch (t.stage) {
    case BEGIN: return begin(t, thread);
    case LOAD: return load(t, Place(t, thread));
    case JUDGE: return judge(t, thread);
    case STORE: return store(t, Place(t, thread));
    case CONJUGATE: return settle(t, Place(t, thread), t.tensor);
    case SETTLE_VALUES: return settle(t, Place(t, thread), (Real*)t.tensor);
    case FORM_Q: return form_q(t, thread);
  }
}

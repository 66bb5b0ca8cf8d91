// What comes before and after the libraries' factorisations. They take column-major matrices, and tensors are row-major.
// Element, Real, LEAST, GREATEST, the names of stages and options, and matrix.cuh come ahead of this.

// The host reads this after a pass, and leaves it zero. The first broken matrix is counted back from the end, from 1.
struct Verdict { int unusual, imprecise, firstBroken; };
__device__ Verdict verdict;

// As in factorise_stages.go. The libraries' arrays are a and b.
struct Task {
  Int64 stage, option, count, rows, columns, aStride, bStride, surveyed;
  double broken, imprecise; // ratios of a pivot to its column
  int* info;
  Element *a, *b, **eachA, **eachB, *tensor;
};

// A survey replaces each matrix's info with these bits.
enum Mark { FAILED = 1, NOT_FINITE = 2, TOO_LARGE = 4, ORDINARY = 8, TINY = 16 };

template <class R> bool is_finite(R x) { return x - x == 0; }
template <class R> bool is_finite(Complex<R> z) { return is_finite(z.re) && is_finite(z.im); }
template <class R> R largest_part(R x) { return fabs(x); }
template <class R> R largest_part(Complex<R> z) { return fmax(fabs(z.re), fabs(z.im)); }

inline int mark_of(Element x) {
  const Real size = largest_part(x);
  return !is_finite(x) ? NOT_FINITE : size > GREATEST ? TOO_LARGE : size >= LEAST ? ORDINARY : size > 0 ? TINY : 0;
}

// Reading first spares a million threads from writing to one address.
inline void raise_flags(int& flags, int raised) { if (raised & ~flags) atomicOr(&flags, raised); }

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

// given is an element of the input, as the method sees it.
Element given(const Task& t, Place p) {
  Element x(0);
  if (t.option == HERMITIAN && p.column > p.row) x = conjugate(t.tensor[p.mirrored().in_tensor(t)]);
  else if (t.option != LOWER || p.column <= p.row) x = t.tensor[p.in_tensor(t)];
  return (t.option == HERMITIAN || t.option == LOWER) && p.column == p.row ? Element(real_part(x)) : x;
}

// load keeps from the libraries all that could make them fail or overflow.
void load(const Task& t, Place p) {
  if (!p.exists) return;
  Element* a = t.a + p.matrix * t.rows * t.columns;
  if (p.row == 0 && p.column == 0) {
    t.info[p.matrix] = 0;
    if (t.eachA) t.eachA[p.matrix] = a;
    if (t.eachB) t.eachB[p.matrix] = t.b + p.matrix * t.bStride;
  }
  const Element x = given(t, p);
  const int mark = t.option == UNCHECKED ? 0 : mark_of(x);
  raise_flags(verdict.unusual, mark & ~ORDINARY);
  a[p.column * t.rows + p.row] = mark & (NOT_FINITE | TOO_LARGE) ? Element(0) : x;
}

inline int marks_of(const Task& t, unsigned matrix) { return t.surveyed ? t.info[matrix] : t.info[matrix] ? FAILED : 0; }

void start_survey(const Task& t, Place p) {
  if (p.exists) t.info[p.matrix] = marks_of(t, p.matrix);
}

void survey(const Task& t, Place p) {
  if (p.exists) raise_flags(t.info[p.matrix], mark_of(given(t, p)));
}

// judge reads a, whose columns are bStride apart. For an upper triangle it has a thread for each element, which it compares with its column's pivot.
void judge(const Task& t, Place p) {
  if (!p.exists || p.row > p.column) return;
  const int marks = marks_of(t, p.matrix);
  if (marks & NOT_FINITE) return;
  const Element* column = t.a + p.matrix * t.aStride + p.column * t.bStride;
  bool broken = marks & FAILED, imprecise = (marks & TOO_LARGE) || (marks & (TINY | ORDINARY)) == TINY;
  if (t.option == LOWER) {
    broken |= !(real_part(column[p.column]) > 0);
  } else if (t.option == UPPER) {
    const Real pivot = largest_part(column[p.column]), above = largest_part(column[p.row]);
    broken |= !(pivot > t.broken * above);
    imprecise |= !broken && pivot <= t.imprecise * above;
  } else { // an iteration has not converged
    imprecise |= broken, broken = false;
  }
  raise_flags(verdict.imprecise, imprecise);
  const int fromEnd = t.count - p.matrix;
  if (broken && fromEnd > verdict.firstBroken) atomicMax(&verdict.firstBroken, fromEnd);
}

// stored reads a, as judge does.
Element stored(const Task& t, Place p) {
  const bool inPart = t.option == LOWER ? p.column <= p.row : t.option != UPPER || p.column >= p.row;
  return inPart ? t.a[p.matrix * t.aStride + p.column * t.bStride + p.row] : Element(0);
}

// store may transpose square matrices where they are. Then one thread moves both elements of a pair.
void store(const Task& t, Place p) {
  const bool swaps = t.a == t.tensor && t.rows == t.columns;
  if (!p.exists || (swaps && p.column > p.row)) return;
  const Element x = stored(t, p);
  if (swaps) t.tensor[p.mirrored().in_tensor(t)] = stored(t, p.mirrored());
  t.tensor[p.in_tensor(t)] = x;
}

void conjugate_in_place(const Task& t, Place p) {
  if (p.exists) t.tensor[p.in_tensor(t)] = conjugate(t.tensor[p.in_tensor(t)]);
}

// spoil makes a result NaN for each matrix that is not finite. Its elements have aStride real parts.
void spoil(const Task& t, Place p) {
  if (!p.exists || !(t.info[p.matrix] & NOT_FINITE)) return;
  for (int part = 0; part < t.aStride; part++) ((Real*)t.tensor)[p.in_tensor(t) * t.aStride + part] = __int_as_float(0x7fc00000);
}

// unitary rescales the factor of a reflection, whose direction has that squared norm, so that it keeps lengths.
// cuBLAS gets it wrong where the squares of a column vanish, as the last ones of a deficient matrix do.
inline Element unitary(Element tau, Real square) {
  const Real scale = squared(tau) * square;
  return scale > 0 ? tau * Element(2 * real_part(tau) / scale) : tau;
}

// form_q has a warp for each column of Q, which applies the reflections in a and b to a unit vector. Each lane keeps to its own rows.
void form_q(const Task& t, unsigned thread) {
  const Int64 lane = thread % 32, matrix = thread / 32 / t.columns, j = thread / 32 % t.columns, step = t.columns;
  if (matrix >= t.count) return;
  Element* q = t.tensor + matrix * t.rows * step + j;
  for (Int64 i = lane; i < t.rows; i += 32) q[i * step] = Element(Real(i == j));
  for (Int64 k = j; k >= 0; k--) {
    const Int64 first = k + ((lane - k) & 31);
    const auto direction = [&](Int64 i) { return i == k ? Element(1) : t.a[matrix * t.aStride + k * t.rows + i]; };
    Element sum(0);
    Real square = 0;
    for (Int64 i = first; i < t.rows; i += 32) sum = sum + conjugate(direction(i)) * q[i * step], square += squared(direction(i));
    sum = warp_sum(sum) * unitary(t.b[matrix * t.bStride + k], warp_sum(square));
    for (Int64 i = first; i < t.rows; i += 32) q[i * step] = q[i * step] - direction(i) * sum;
  }
}

extern "C" __global__ void fused(const Task t) {
  const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
  const Place p(t, thread);
  switch (t.stage) {
    case LOAD: return load(t, p);
    case JUDGE: return judge(t, p);
    case STORE: return store(t, p);
    case CONJUGATE: return conjugate_in_place(t, p);
    case FORM_Q: return form_q(t, thread);
    case START_SURVEY: return start_survey(t, p);
    case SURVEY: return survey(t, p);
    case SPOIL: return spoil(t, p);
  }
}

template <class T> void add_at(T* sum, T term) {
  if (term != 0) atomicAdd(sum, term); // padding sends many zeros to one place
}
inline void add_at(Int64* sum, Int64 term) { add_at((unsigned long long*)sum, (unsigned long long)term); }
template <class R> void add_at(Complex<R>* sum, Complex<R> term) { add_at(&sum->re, term.re), add_at(&sum->im, term.im); }

template <class T> T from_lane(unsigned warp, T value, int flipped) { return __shfl_xor_sync(warp, value, flipped); }
template <class R> Complex<R> from_lane(unsigned warp, Complex<R> z, int flipped) { return {from_lane(warp, z.re, flipped), from_lane(warp, z.im, flipped)}; }

// Where two threads have the same offset, the first takes both terms.
template <class T> void merge_pair(Index offset, T& term, int flipped) {
  const unsigned warp = __activemask();
  const bool same = from_lane(warp, offset, flipped) == offset && warp >> (threadIdx.x % 32 ^ flipped) & 1;
  const T other = from_lane(warp, term, flipped);
  if (same) term = threadIdx.x & flipped ? T(0) : term + other;
}

// Memory takes additions to one address in turn, so a thread first merges with its neighbours along each axis of a tile.
template <bool MERGES, class T> void scatter(T* sums, Index offset, T term) {
  if (MERGES) merge_pair(offset, term, 1), merge_pair(offset, term, 4);
  add_at(sums + offset, term);
}

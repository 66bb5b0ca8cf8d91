template <class T> void add_at(T* sum, T term) {
  if (term != 0) atomicAdd(sum, term); // padding sends many zeros to one place
}
inline void add_at(Int64* sum, Int64 term) { add_at((unsigned long long*)sum, (unsigned long long)term); }
template <class R> void add_at(Complex<R>* sum, Complex<R> term) { add_at(&sum->re, term.re), add_at(&sum->im, term.im); }

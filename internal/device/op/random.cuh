// These follow random.go line for line.

inline unsigned long long splitmix(unsigned long long seed, unsigned long long index) {
  unsigned long long z = seed + (index + 1) * 0x9e3779b97f4a7c15ull;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9ull;
  z = (z ^ z >> 27) * 0x94d049bb133111ebull;
  return z ^ z >> 31;
}

inline double uniform(unsigned long long seed, unsigned long long index) { return ((splitmix(seed, index) >> 12) + 0.5) / (1ll << 52); }

template <class R> R log_poisson(R count, R mean, R excess) {
  if (mean < 1e6) return count * log(mean) - mean - lgamma(count + 1);
  const R r = excess / (count + mean);
  return -excess * r - 2 * count * r * r * r * (1.0 / 3 + r * r / 5) - log(6.283185307179586 * count) / 2 - 1 / (12 * count);
}

template <class R> R poisson(R mean, Int64 key, Int64 position) {
  const unsigned long long seed = splitmix(key, position);
  if (!(mean >= 0)) return nan("");
  if (mean > 1e40) return mean;
  if (mean < 10) {
    int count = 0;
    const R least = exp(-mean);
    for (R product = uniform(seed, 0); product > least; product *= uniform(seed, count)) count++;
    return count;
  }
  const R b = 0.931 + 2.53 * sqrt(mean), a = -0.059 + 0.02483 * b, whole = floor(mean);
  for (int draw = 0;; draw += 2) {
    const R u = uniform(seed, draw) - 0.5, v = uniform(seed, draw + 1), margin = 0.5 - fabs(u);
    const R offset = floor((2 * a / margin + b) * u + (mean - whole) + 0.43), count = whole + offset;
    if (margin >= 0.07 && v <= 0.9277 - 3.6224 / (b - 2)) return count;
    if (count < 0 || margin < 0.013 && v > margin) continue;
    if (log(v * (1.1239 + 1.1328 / (b - 3.4)) / (a / (margin * margin) + b)) <= log_poisson(count, mean, offset - (mean - whole))) return count;
  }
}

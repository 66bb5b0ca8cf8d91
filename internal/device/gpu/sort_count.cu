// The first half of a radix sort's pass, which finds out how many elements of each digit come before each tile.

// fused writes each tile's histogram.
extern "C" __global__ void __launch_bounds__(THREADS) fused(Int64 length, Int64 tiles, Int64 pass, const Bits* elements, unsigned* histograms) {
  __shared__ unsigned counts[DIGITS];
  const Tile tile(length, tiles);
  Bits own[ITEMS];
#pragma unroll
  for (int i = 0; i < ITEMS; i++) own[i] = (elements + tile.start)[min(i * THREADS + threadIdx.x, tile.count - 1)];
  counts[threadIdx.x] = 0;
  __syncthreads();
#pragma unroll
  for (int i = 0; i < ITEMS; i++)
    if (i * THREADS + threadIdx.x < tile.count) atomicAdd(&counts[digit_of(own[i], pass)], 1u);
  __syncthreads();
  histograms[Int64(blockIdx.x) * DIGITS + threadIdx.x] = counts[threadIdx.x];
}

// finish has a block for each group of span histograms, of which a row has count. It replaces each
// with the sum of those before it in its group, and writes the group's total.
extern "C" __global__ void __launch_bounds__(THREADS) finish(Int64 count, Int64 span, Int64 groups, unsigned* histograms, unsigned* totals) {
  const Int64 row = blockIdx.x / unsigned(groups), first = blockIdx.x % unsigned(groups) * span;
  const int members = min(span, count - first);
  histograms += (row * count + first) * DIGITS + threadIdx.x;
  unsigned sum = 0;
  for (int done = 0; done < members; done += ITEMS) {
    unsigned batch[ITEMS];  // so that the reads overlap
#pragma unroll
    for (int i = 0; i < ITEMS; i++) batch[i] = done + i < members ? histograms[(done + i) * DIGITS] : 0;
#pragma unroll
    for (int i = 0; i < ITEMS; i++) {
      if (done + i < members) histograms[(done + i) * DIGITS] = sum;
      sum += batch[i];
    }
  }
  totals[Int64(blockIdx.x) * DIGITS + threadIdx.x] = sum;
}

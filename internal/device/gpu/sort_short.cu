// A bitonic sort of rows that fit a tile. Each is padded to a power of two, its width, so a tile holds whole rows.
// A thread has consecutive items in its registers. Most comparisons stay there, and most others within a warp.

// An Item is a key and then the element's position in its row. No two of a row are equal, which makes the sort stable.
constexpr int WORDS = sizeof(Bits) / 4 + 1;
struct Item {
  unsigned word[3];  // the least first; only WORDS are used

  Item() = default;
  Item(unsigned long long key, unsigned position) : word{position, unsigned(key), unsigned(key >> 32)} {
    if (WORDS == 1) word[0] |= word[1] << 16;
  }
  unsigned position() const { return word[0] % TILE; }
  unsigned long long pair(int i) const { return (unsigned long long)word[i + 1] << 32 | word[i]; }
  bool operator<(const Item& other) const {
    if (WORDS == 1) return word[0] < other.word[0];
    if (WORDS == 2) return pair(0) < other.pair(0);
    return (pair(1) < other.pair(1)) | ((pair(1) == other.pair(1)) & (word[0] < other.word[0]));
  }
  void take_if(bool taken, const Item& other) {
#pragma unroll
    for (int w = 0; w < WORDS; w++) word[w] = taken ? other.word[w] : word[w];
  }
};

// Slots is a tile in shared memory. Neither consecutive slots nor those ITEMS apart meet in a bank.
struct Slots {
  unsigned word[WORDS][TILE];

  static unsigned swizzled(unsigned slot) { return slot ^ (slot / WARP % ITEMS); }
  void put(unsigned slot, const Item& item) {
#pragma unroll
    for (int w = 0; w < WORDS; w++) word[w][swizzled(slot)] = item.word[w];
  }
  Item get(unsigned slot) const {
    Item item = {};
#pragma unroll
    for (int w = 0; w < WORDS; w++) item.word[w] = word[w][swizzled(slot)];
    return item;
  }
  __forceinline__ void publish(const Item (&items)[ITEMS]) {
    __syncthreads();
#pragma unroll
    for (int i = 0; i < ITEMS; i++) put(threadIdx.x * ITEMS + i, items[i]);
    __syncthreads();
  }
};

// order_within orders each item i with item i ^ MASK.
template <int MASK> __forceinline__ void order_within(Item (&items)[ITEMS]) {
#pragma unroll
  for (int i = 0; i < ITEMS; i++) {
    if (i > (i ^ MASK)) continue;
    const Item low = items[i], high = items[i ^ MASK];
    const bool swaps = high < low;
    items[i].take_if(swaps, high), items[i ^ MASK].take_if(swaps, low);
  }
}

// order_across orders each item i with item i ^ MASK of another thread. The earlier thread keeps the lesser.
template <int MASK> __forceinline__ void order_across(Item (&items)[ITEMS], unsigned threads_mask, Slots& slots) {
  const unsigned partner = threadIdx.x ^ threads_mask;
  const bool earlier = threadIdx.x < partner;
  if (threads_mask >= WARP) {
    slots.publish(items);
#pragma unroll
    for (int i = 0; i < ITEMS; i++) {
      const Item other = slots.get(partner * ITEMS + (i ^ MASK));
      items[i].take_if((other < items[i]) == earlier, other);
    }
    return;
  }
  Item others[ITEMS] = {};
#pragma unroll
  for (int i = 0; i < ITEMS; i++) {
#pragma unroll
    for (int w = 0; w < WORDS; w++) others[i].word[w] = __shfl_xor_sync(ALL_LANES, items[i ^ MASK].word[w], threads_mask);
  }
#pragma unroll
  for (int i = 0; i < ITEMS; i++) items[i].take_if((others[i] < items[i]) == earlier, others[i]);
}

// halve finishes a merge, from items that are DISTANCE apart down to neighbours.
template <int DISTANCE> __forceinline__ void halve(Item (&items)[ITEMS]) {
  if constexpr (DISTANCE > 0) order_within<DISTANCE>(items), halve<DISTANCE / 2>(items);
}

// sort_within sorts runs of SIZE items, or of the width if that is less. A merge begins by comparing mirror images.
template <int SIZE> __forceinline__ void sort_within(Item (&items)[ITEMS], unsigned width) {
  if constexpr (SIZE > 1) {
    sort_within<SIZE / 2>(items, width);
    if (SIZE <= width) order_within<SIZE - 1>(items), halve<SIZE / 4>(items);
  }
}

extern "C" __global__ void __launch_bounds__(THREADS) fused(Int64 rows, Int64 row_length, Int64 log_width, Int64 kept, const Bits* __restrict__ input, void* __restrict__ result) {
  __shared__ Slots slots;
  const unsigned shift = log_width, width = 1u << shift, length = row_length;
  const Int64 first_row = Int64(blockIdx.x) * (TILE >> shift), start = first_row * length;
  const unsigned rows_here = min(Int64(TILE >> shift), rows - first_row);
  input += start;

#pragma unroll
  for (int i = 0; i < ITEMS; i++) {
    const unsigned slot = i * THREADS + threadIdx.x, row = slot >> shift, column = slot & (width - 1);
    const bool real = row < rows_here && column < length;
    const Bits key = key_of(input[real ? row * length + column : 0]);
    slots.put(slot, Item(real ? key : Bits(~0ull), column));
  }
  __syncthreads();
  Item items[ITEMS];
#pragma unroll
  for (int i = 0; i < ITEMS; i++) items[i] = slots.get(threadIdx.x * ITEMS + i);

  sort_within<ITEMS>(items, width);
#pragma unroll 1
  for (unsigned threads = 2; threads * ITEMS <= width; threads *= 2) {
    order_across<ITEMS - 1>(items, threads - 1, slots);
#pragma unroll 1
    for (unsigned distance = threads / 4; distance > 0; distance /= 2) order_across<0>(items, distance, slots);
    halve<ITEMS / 2>(items);
  }

  slots.publish(items);
  Bits sorted[ITEMS];  // all are read before any is written, so that the reads overlap
#pragma unroll
  for (int i = 0; i < ITEMS; i++) {
    const unsigned slot = i * THREADS + threadIdx.x, row = slot >> shift, column = slot & (width - 1);
    const bool real = row < rows_here && column < length;
    const unsigned position = slots.get(slot).position();
    if (!POSITIONS) sorted[i] = input[real ? row * length + position : 0];
    else if (real && column < kept) ((Int64*)result + start)[row * length + column] = position;
  }
#pragma unroll
  for (int i = 0; i < ITEMS; i++) {
    const unsigned slot = i * THREADS + threadIdx.x, row = slot >> shift, column = slot & (width - 1);
    if (!POSITIONS && row < rows_here && column < length) ((Bits*)result + start)[row * length + column] = sorted[i];
  }
}

// The second half of a radix sort's pass. A block orders its tile by one digit in shared memory, and then
// writes each digit's run where it belongs, so that neighbouring threads write to neighbouring addresses.

constexpr int WARPS = THREADS / WARP;

// lanes_with gives the lanes of the warp that have the same digit.
__forceinline__ unsigned lanes_with(unsigned digit) {
  unsigned lanes = ALL_LANES;
#pragma unroll
  for (unsigned bit = 1; bit < DIGITS; bit *= 2) {
    const bool set = digit & bit;
    const unsigned votes = __ballot_sync(ALL_LANES, set);
    lanes &= set ? votes : ~votes;
  }
  return lanes;
}

// sum_before adds the numbers of the block's earlier threads. It has one barrier.
__forceinline__ unsigned sum_before(unsigned number, unsigned (&of_warps)[WARPS]) {
  const unsigned lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
  unsigned sum = number;
#pragma unroll
  for (unsigned distance = 1; distance < WARP; distance *= 2) {
    const unsigned earlier = __shfl_up_sync(ALL_LANES, sum, distance);
    if (lane >= distance) sum += earlier;
  }
  if (lane == WARP - 1) of_warps[warp] = sum;
  __syncthreads();
#pragma unroll
  for (unsigned w = 0; w < WARPS; w++) sum += w < warp ? of_warps[w] : 0;
  return sum - number;
}

// The histograms are those of sort_count.cu. As in a device.SortStage, an array that is not kept is null.
extern "C" __global__ void __launch_bounds__(THREADS, POSITIONS || sizeof(Bits) == 8 ? 2 : 3) fused(
    Int64 length, Int64 tiles, Int64 span, Int64 groups, Int64 pass, Int64 kept,
    const unsigned* before_tile, const unsigned* before_group, const unsigned* in_row,
    const Bits* elements, const unsigned* positions, Bits* moved, void* moved_positions) {
  __shared__ unsigned counts[WARPS][DIGITS], displacement[DIGITS], of_warps[2][WARPS];
  __shared__ union {
    Bits elements[TILE];
    unsigned positions[TILE];
  } ordered;
  const Tile tile(length, tiles);
  const unsigned thread = threadIdx.x, lane = thread % WARP, warp = thread / WARP;
  const unsigned first = warp * WARP * ITEMS + lane;  // a warp has consecutive elements, and takes WARP at a time

  Bits own[ITEMS];
#pragma unroll
  for (int i = 0; i < ITEMS; i++) own[i] = (elements + tile.start)[min(first + i * WARP, tile.count - 1)];
  const unsigned row_count = in_row[tile.row * DIGITS + thread];
  const unsigned before = before_group[(tile.row * groups + tile.number / unsigned(span)) * DIGITS + thread] +
                          before_tile[Int64(blockIdx.x) * DIGITS + thread];
#pragma unroll
  for (int digit = 0; digit < DIGITS; digit += WARP) counts[warp][digit + lane] = 0;
  __syncwarp();

  // Rank each element among those of its digit in the warp. What is beyond the row comes last.
  unsigned slot[ITEMS];  // for now, the rank and then the digit
#pragma unroll
  for (int i = 0; i < ITEMS; i++) {
    const unsigned digit = first + i * WARP < tile.count ? digit_of(own[i], pass) : DIGITS - 1;
    const unsigned peers = lanes_with(digit), rank = counts[warp][digit] + __popc(peers & ((1u << lane) - 1));
    __syncwarp();
    if (peers >> lane == 1) counts[warp][digit] = rank + 1;
    __syncwarp();
    slot[i] = rank * DIGITS + digit;
  }
  __syncthreads();

  // Each thread turns a digit's counts into the slots where the warps' elements begin.
  unsigned tile_count = 0;
#pragma unroll
  for (int w = 0; w < WARPS; w++) tile_count += counts[w][thread];
  unsigned next = sum_before(tile_count, of_warps[0]);
  displacement[thread] = sum_before(row_count, of_warps[1]) + before - next;
#pragma unroll
  for (int w = 0; w < WARPS; w++) {
    const unsigned count = counts[w][thread];
    counts[w][thread] = next, next += count;
  }
  __syncthreads();

#pragma unroll
  for (int i = 0; i < ITEMS; i++) {
    slot[i] = slot[i] / DIGITS + counts[warp][slot[i] % DIGITS];
    ordered.elements[slot[i]] = own[i];
  }
  unsigned position[ITEMS];
#pragma unroll
  for (int i = 0; i < ITEMS; i++) {
    const unsigned at = min(first + i * WARP, tile.count - 1);
    if (POSITIONS) position[i] = positions ? (positions + tile.start)[at] : tile.number * TILE + at;
  }
  __syncthreads();

  const Int64 row_start = tile.row * length;
  unsigned destination[ITEMS];
#pragma unroll
  for (int i = 0; i < ITEMS; i++) {
    const unsigned at = i * THREADS + thread;
    const Bits element = ordered.elements[at];
    destination[i] = displacement[digit_of(element, pass)] + at;
    if (moved && at < tile.count) (moved + row_start)[destination[i]] = element;
  }
  if (!POSITIONS) return;

  __syncthreads();
#pragma unroll
  for (int i = 0; i < ITEMS; i++) ordered.positions[slot[i]] = position[i];
  __syncthreads();
#pragma unroll
  for (int i = 0; i < ITEMS; i++) {
    const unsigned at = i * THREADS + thread;
    if (at >= tile.count) continue;
    if (moved) ((unsigned*)moved_positions + row_start)[destination[i]] = ordered.positions[at];
    else if (destination[i] < kept) ((Int64*)moved_positions + row_start)[destination[i]] = ordered.positions[at];
  }
}

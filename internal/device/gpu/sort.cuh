// What the kernels of a sort share. Before it come Bits, which is an element as an unsigned integer, the
// constants of a device.Order, and THREADS and ITEMS. A block has a tile, and each thread ITEMS elements of it.

constexpr int WARP = 32, TILE = THREADS * ITEMS, DIGITS = 256;
constexpr unsigned ALL_LANES = 0xffffffff;
static_assert(THREADS == DIGITS, "a thread stands for a digit");

inline Bits key_of(Bits x) {
  if (INFINITE == 0) return x ^ SIGN ^ INVERT;
  const Bits magnitude = x & ~SIGN;
  const Bits key = magnitude > INFINITE ? Bits(~0ull) : x & SIGN ? SIGN - magnitude : SIGN + magnitude;
  return key ^ INVERT;
}

inline unsigned digit_of(Bits x, Int64 pass) { return unsigned(key_of(x) >> 8 * int(pass)) % DIGITS; }

// A Tile is a block's part of a long row. The last of a row may have fewer than TILE elements.
struct Tile {
  Int64 row, start;  // the start counts from that of the array
  unsigned number, count;
  Tile(Int64 length, Int64 tiles) {
    row = blockIdx.x / unsigned(tiles), number = blockIdx.x % unsigned(tiles);
    start = row * length + Int64(number) * TILE;
    count = min(Int64(TILE), length - Int64(number) * TILE);
  }
};

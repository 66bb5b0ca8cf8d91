#define PARAMETERS Int64 count, Int64 length, Int64 inner, Int64 span, Int64 chunks, const Element* elements, Element* totals, Sum* sums

// How many neighbours in a line a thread takes at a time.
constexpr int SHARE = 4;

// Each of count groups of threads has a chunk of one line: span elements, or what is left. Its sum is at the group's position.
struct Chunk {
  Int64 position, number, first, elements;
  int member;
  Chunk(Int64 length, Int64 inner, Int64 span, Int64 chunks) {
    position = (Int64(blockIdx.x) * blockDim.x + threadIdx.x) / GROUP;
    member = threadIdx.x % GROUP;
    number = position / inner % chunks;
    first = (position / inner / chunks * length + number * span) * inner + position % inner;
    elements = min(span, length - number * span);
  }
};

template <class T> T from_member(T value, int member) { return GROUP == 1 ? value : __shfl_sync(~0u, value, member); }
template <class R> Complex<R> from_member(Complex<R> z, int member) { return {from_member(z.re, member), from_member(z.im, member)}; }

// The sum over this member of the group and the earlier ones.
inline Sum running(Sum sum, int member) {
  #pragma unroll
  for (int back = 1; back < GROUP; back *= 2) {
    const Sum earlier = from_member(sum, member - back);
    if (member >= back) sum = earlier + sum;
  }
  return sum;
}

extern "C" __global__ void fused(PARAMETERS) {
  const Chunk chunk(length, inner, span, chunks);
  if (chunk.position >= count) return;
  Sum sum(0);
  #pragma unroll 8
  for (Int64 i = chunk.member; i < chunk.elements; i += GROUP) sum = sum + Convert<Sum>::from(elements[chunk.first + i * inner]);
  sum = running(sum, chunk.member);
  if (chunk.member == GROUP - 1) sums[chunk.position] = sum;
}

extern "C" __global__ void finish(PARAMETERS) {
  const Chunk chunk(length, inner, span, chunks);
  if (chunk.position >= count) return;
  Sum carried(0);
  #pragma unroll 4
  for (Int64 back = chunk.number - chunk.member; back > 0; back -= GROUP) carried = carried + sums[chunk.position - back * inner];
  carried = from_member(running(carried, chunk.member), GROUP - 1);
  for (Int64 start = 0; start < chunk.elements; start += GROUP * SHARE) {
    const Int64 i = start + chunk.member * SHARE;
    Sum own[SHARE];
    #pragma unroll
    for (int k = 0; k < SHARE; k++) own[k] = i + k < chunk.elements ? Convert<Sum>::from(elements[chunk.first + (i + k) * inner]) : Sum(0);
    #pragma unroll
    for (int k = 1; k < SHARE; k++) own[k] = own[k - 1] + own[k];
    const Sum through = running(own[SHARE - 1], chunk.member), earlier = from_member(through, chunk.member - 1);
    const Sum before = chunk.member > 0 ? carried + earlier : carried;
    #pragma unroll
    for (int k = 0; k < SHARE; k++)
      if (i + k < chunk.elements) totals[chunk.first + (i + k) * inner] = Convert<Element>::from(before + own[k]);
    carried = carried + from_member(through, GROUP - 1);
  }
}

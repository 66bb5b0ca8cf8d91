#define PARAMETERS Int64 count, Int64 length, Int64 inner, Int64 span, Int64 chunks, const Element* elements, Element* totals, Sum* sums

// Each of count threads has a chunk of one line: span elements, or what is left. Its sum is at the thread's position.
struct Chunk {
  Int64 position, number, first, end;
  Chunk(Int64 length, Int64 inner, Int64 span, Int64 chunks) {
    position = Int64(blockIdx.x) * blockDim.x + threadIdx.x;
    number = position / inner % chunks;
    first = (position / inner / chunks * length + number * span) * inner + position % inner;
    end = first + min(span, length - number * span) * inner;
  }
};

extern "C" __global__ void fused(PARAMETERS) {
  const Chunk chunk(length, inner, span, chunks);
  if (chunk.position >= count) return;
  Sum sum(0);
  for (Int64 at = chunk.first; at < chunk.end; at += inner) sum = sum + Convert<Sum>::from(elements[at]);
  sums[chunk.position] = sum;
}

extern "C" __global__ void finish(PARAMETERS) {
  const Chunk chunk(length, inner, span, chunks);
  if (chunk.position >= count) return;
  Sum sum(0);
  for (Int64 back = chunk.number; back > 0; back--) sum = sum + sums[chunk.position - back * inner];
  for (Int64 at = chunk.first; at < chunk.end; at += inner) {
    sum = sum + Convert<Sum>::from(elements[at]);
    totals[at] = Convert<Element>::from(sum);
  }
}

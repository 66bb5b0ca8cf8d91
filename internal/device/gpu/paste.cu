// Each thread copies one Word. The sizes are in words.
extern "C" __global__ void fused(const Word* from, Word* to, Int64 count, Int64 rows, Int64 run, Int64 plane_stride, Int64 row_stride) {
  const Int64 i = Int64(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i >= count) return;
  const Int64 piece = i / run;
  to[piece / rows * plane_stride + piece % rows * row_stride + i % run] = from[i];
}

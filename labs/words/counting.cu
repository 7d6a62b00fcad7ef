// A letter's position in its word is its distance from the last separator before it, so counting positions is a
// running maximum over the separators' indices. It is taken at three scales: 32 bytes by a warp's vote, the spans of
// a tile through shared memory, and the tiles of the text by a scan.
//
// This file includes nothing of the lab's, so that it can be handed in alone.

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <thrust/copy.h>
#include <thrust/execution_policy.h>
#include <thrust/functional.h>
#include <thrust/iterator/counting_iterator.h>

#include <cub/block/block_scan.cuh>
#include <cuda/functional>
#include <stdexcept>
#include <string>

namespace {

namespace cg = cooperative_groups;

constexpr int lanes = 32;
constexpr int rows = 32;                 // one bit each in an unsigned
constexpr int span_size = rows * lanes;  // the bytes of one warp
constexpr int spans = 16;
constexpr int tile_size = spans * span_size;  // the bytes of one block
constexpr int scan_threads = 1024;
constexpr int swap_threads = 256;

/// No separator yet. It acts as one just before the text.
constexpr int none = -1;

using Warp = cg::thread_block_tile<lanes>;

void check_launch(const char* kernel) {
  const cudaError_t status = cudaGetLastError();
  if (status != cudaSuccess) throw std::runtime_error(std::string(kernel) + ": " + cudaGetErrorString(status));
}

/// Bit r says whether text[first + r * lanes] is a separator. The loads are independent, so all are in flight at once.
__device__ unsigned read_column(const char* text, int first, int text_size) {
  unsigned column = 0;
#pragma unroll
  for (int row = 0; row < rows; ++row) {
    const char c = row * lanes < text_size - first ? text[first + row * lanes] : '\0';
    if (c == ' ' || c == '\n') column |= 1U << row;
  }
  return column;
}

__device__ int highest_bit(unsigned bits) { return 31 - __clz(static_cast<int>(bits)); }

/// The index of the last separator in the warp's columns, in every lane.
__device__ int last_separator(const Warp& warp, unsigned column, int first) {
  return cg::reduce(warp, column != 0 ? first + highest_bit(column) * lanes : none, cg::greater<int>());
}

/// One warp a tile. Searching from the end, it seldom reads more than one span.
__global__ void find_last_separators(const char* text, int* pos, int text_size) {
  const Warp warp = cg::tiled_partition<lanes>(cg::this_thread_block());
  const int tile_start = static_cast<int>(blockIdx.x) * tile_size;
  const int lane = static_cast<int>(warp.thread_rank());
  int last = none;
  for (int span = spans - 1; span >= 0 && last == none; --span) {
    const int first = tile_start + span * span_size + lane;
    last = last_separator(warp, read_column(text, first, text_size), first);
  }
  if (lane == 0) pos[tile_start] = last;
}

/// One block. Replaces each tile's own last separator by the last one before the tile.
__global__ void scan_tiles(int* pos, int tiles) {
  using Scan = cub::BlockScan<int, scan_threads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ Scan::TempStorage storage;
  int carry = none;
  for (int base = 0; base < tiles; base += scan_threads) {
    const int tile = base + static_cast<int>(threadIdx.x);
    int last = tile < tiles ? pos[std::ptrdiff_t{tile} * tile_size] : none;
    int last_of_all = none;
    Scan(storage).ExclusiveScan(last, last, carry, cuda::maximum<>{}, last_of_all);
    if (tile < tiles) pos[std::ptrdiff_t{tile} * tile_size] = last;
    carry = max(carry, last_of_all);
    __syncthreads();  // the next round reuses `storage`
  }
}

/// One block a tile, and one warp a span.
__global__ void write_positions(const char* text, int* pos, int text_size) {
  __shared__ int span_lasts[spans];
  const Warp warp = cg::tiled_partition<lanes>(cg::this_thread_block());
  const int tile_start = static_cast<int>(blockIdx.x) * tile_size;
  const int span = static_cast<int>(warp.meta_group_rank());
  const int lane = static_cast<int>(warp.thread_rank());
  const int first = tile_start + span * span_size + lane;

  int last = pos[tile_start];
  const unsigned column = read_column(text, first, text_size);
  const int span_last = last_separator(warp, column, first);
  if (lane == 0) span_lasts[span] = span_last;
  __syncthreads();  // also keeps pos[tile_start] until every thread has read it
  for (int earlier = 0; earlier < span; ++earlier) last = max(last, span_lasts[earlier]);

  const unsigned lanes_up_to_mine = ~0U >> (lanes - 1 - lane);
#pragma unroll
  for (int row = 0; row < rows; ++row) {
    const int i = first + row * lanes;
    const unsigned separators = warp.ballot(static_cast<int>(column >> row & 1));
    const unsigned before = separators & lanes_up_to_mine;
    if (i < text_size) pos[i] = before != 0 ? lane - highest_bit(before) : i - last;
    if (separators != 0) last = i - lane + highest_bit(separators);
  }
}

/// The second letter of a pair moves both, so no two threads touch the same byte.
__global__ void swap_pairs(char* text, const int* pos, int text_size) {
  const int i = static_cast<int>(blockIdx.x * swap_threads + threadIdx.x);
  if (i >= text_size || pos[i] == 0 || pos[i] % 2 != 0) return;
  const char second = text[i];
  text[i] = text[i - 1];
  text[i - 1] = second;
}

}  // namespace

void CountPosition(const char* text, int* pos, int text_size) {
  if (text_size <= 0) return;
  // Each tile's one int of scratch lives in its first element of `pos`: a cudaMalloc would cost more than the kernels.
  const int tiles = (text_size - 1) / tile_size + 1;
  find_last_separators<<<tiles, lanes>>>(text, pos, text_size);
  check_launch("find_last_separators");
  scan_tiles<<<1, scan_threads>>>(pos, tiles);
  check_launch("scan_tiles");
  write_positions<<<tiles, spans * lanes>>>(text, pos, text_size);
  check_launch("write_positions");
}

int ExtractHead(const int* pos, int* head, int text_size) {
  if (text_size <= 0) return 0;
  using thrust::placeholders::_1;
  const thrust::counting_iterator<int> index(0);
  return static_cast<int>(thrust::copy_if(thrust::device, index, index + text_size, pos, head, _1 == 1) - head);
}

void Part3(char* text, int* pos, int* /*head*/, int text_size, int /*n_head*/) {
  if (text_size <= 0) return;
  swap_pairs<<<(text_size - 1) / swap_threads + 1, swap_threads>>>(text, pos, text_size);
  check_launch("swap_pairs");
}

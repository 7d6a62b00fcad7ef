#pragma once

// The schedule for one result, and for long rows: result `blockIdx.x` is shared by all the blocks along y, and the last
// of them to finish has it whole.

#include "cuda/kernels/enclose.cuh"
#include "cuda/kernels/outputs.cuh"
#include "cuda/kernels/sweep.cuh"

namespace vexact::detail::cuda {

template <class Source, class Fold>
VEXACT_DEVICE void sweep_by_blocks(const Source& source, const Launch& launch, typename Source::At start, Fold& fold) {
  Feed<Fold> feed{fold};
  sweep(source, launch.sweep, start, {static_cast<int>(threadIdx.x), block_threads, blockIdx.y, gridDim.y}, feed);
}

/// On one thread, once the reply has been written.
VEXACT_DEVICE void raise_flag(const Launch& launch) {
  __threadfence_system();
  *static_cast<volatile u32*>(launch.flag) = 1;
}

/// On one thread. It sends a short reply as `Mailbox::receive` takes it: each half word beside a flag of its own, which
/// spares the fence its trip to the host and back.
template <class Reply>
VEXACT_DEVICE void post(const Reply& reply, const Launch& launch) {
  constexpr u64 flag = u64{1} << 32;
  const auto words = bit_cast<Words<Reply>>(reply);
  auto* next = static_cast<u64*>(launch.reply);
#pragma unroll
  for (const u64 word : words.word) {
    asm volatile("st.volatile.v2.u64 [%0], {%1, %2};"
                 :
                 : "l"(next), "l"(flag | word % flag), "l"(flag | word / flag)
                 : "memory");
    next += 2;
  }
}

/// One pass of a fold, which has `add(item)` and `partial()`, whose `reply()` goes to the host. A first pass that
/// `Finishes` can write its results instead, and then leaves those in doubt to `ExactByBlocks`.
template <class Fold, bool Finishes = false>
struct ByBlocks {
  template <class Source>
  static VEXACT_DEVICE void run(const Source& source, const Launch& launch) {
    const i64 result = blockIdx.x;
    Fold fold(launch);
    sweep_by_blocks(source, launch, source.start_of(result), fold);
    auto partial = fold.partial();
    if (!merge_blocks(partial, launch, result) || threadIdx.x != 0) return;
    if constexpr (Finishes) {
      if (launch.reply == nullptr) {
        if (!write_bounded<Fold::kept>(source, launch, Whole{result}, partial.reply()))
          launch.counters[result].in_doubt = 1;
        return;
      }
    }
    post(partial.reply(), launch);
  }
};

}  // namespace vexact::detail::cuda

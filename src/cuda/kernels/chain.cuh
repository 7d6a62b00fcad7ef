#pragma once

// A source of many arrays of one type, which `ExactByBlocks` folds as one. They are laid along a line, and each block
// takes an equal span of it.

#include "cuda/kernels/exact_by_blocks.cuh"
#include "cuda/kernels/link.hpp"

namespace vexact::detail::cuda {

/// All the arrays are read as places in one, which begins at an aligned address near the first.
template <class Stored, class Wide, bool IsBool>
struct Chain : PlainSource<Stored, 1> {
  using X = Wide;
  using Y = Wide;
  static constexpr int width = pack_bytes / greater_of<int>(sizeof(Stored), 2);

  template <class Loaded>
  [[nodiscard]] VEXACT_DEVICE Item<Wide, Wide> item(const Loaded& loaded, int k) const {
    Wide x = convert<Wide>(loaded.x.at[k]);
    if constexpr (IsBool) x = x != 0 ? 1 : 0;
    return {x, x, loaded.index + k, true};
  }

  /// The last link that starts at or before a place on the line.
  [[nodiscard]] VEXACT_DEVICE i64 link_at(i64 place) const {
    i64 low = 0;
    for (i64 high = count; high - low > 1;) {
      const i64 middle = (low + high) / 2;
      (links[middle].start <= place ? low : high) = middle;
    }
    return low;
  }

  const Link* links;
  i64 count;
  i64 span;
};

/// Links come in the order of their indices, so a thread still meets those in order.
template <class Stored, class Wide, bool IsBool, class Visitor>
VEXACT_DEVICE void sweep(const Chain<Stored, Wide, IsBool>& chain, const Sweep& how,
                         typename Chain<Stored, Wide, IsBool>::At, Share share, Visitor& visitor) {
  const i64 begin = share.tile * chain.span;
#pragma unroll 1
  for (i64 i = chain.link_at(begin); i < chain.count && chain.links[i].start < begin + chain.span; ++i) {
    const Link link = chain.links[i];
    const i64 first = greater_of<i64>(begin - link.start, 0);
    const i64 length = lesser(link.size, begin + chain.span - link.start) - first;
    if (length <= 0) continue;
    sweep_stretch<true>(chain, how, {{link.offset + first, link.index + first}}, length, {share.lane, share.lanes},
                        visitor);
  }
}

}  // namespace vexact::detail::cuda

// Packs a vector's chosen lanes. Compiled once for each Highway target, hence the toggling guard.

#if defined(VEXACT_CPU_PACK) == defined(HWY_TARGET_TOGGLE)
#ifdef VEXACT_CPU_PACK
#undef VEXACT_CPU_PACK
#else
#define VEXACT_CPU_PACK
#endif

#include <hwy/highway.h>

#include <array>

#include "core/portable.hpp"

HWY_BEFORE_NAMESPACE();
namespace vexact::detail::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// For each mask of a vector's lanes, the lanes that it chooses.
template <int Lanes>
inline constexpr auto chosen_lanes = [] {
  std::array<std::array<i32, Lanes>, 1 << Lanes> table{};
  for (int mask = 0; mask < 1 << Lanes; ++mask) {
    for (int lane = 0, place = 0; lane < Lanes; ++lane) {
      if ((mask >> lane & 1) != 0) table[mask][place++] = lane;
    }
  }
  return table;
}();

/// Writes a whole vector, which begins with the chosen lanes. `CompressStore` is microcoded on some of AMD's cores, and
/// where `Compress` needs a table, Highway 1.0.3 builds that on the stack at every call.
template <class D, class Key>
HWY_INLINE i64 store_chosen(D d, hn::Vec<D> keys, hn::Mask<D> chosen, Key* to) {
  constexpr int lanes = hn::MaxLanes(d);
  if constexpr (lanes > 8) {
    keys = hn::Compress(keys, chosen);
  } else if constexpr (lanes > 1) {
    std::array<u8, 8> mask;
    hn::StoreMaskBits(d, chosen, mask.data());
    const auto order = hn::LoadU(hn::Rebind<i32, D>(), chosen_lanes<lanes>[mask[0]].data());
    if constexpr (sizeof(Key) == sizeof(i32)) {
      keys = hn::TableLookupLanes(keys, hn::IndicesFromVec(d, order));
    } else {
      keys = hn::TableLookupLanes(keys, hn::IndicesFromVec(d, hn::PromoteTo(d, order)));
    }
  }
  hn::StoreU(keys, d, to);
  return static_cast<i64>(hn::CountTrue(d, chosen));
}

}  // namespace vexact::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

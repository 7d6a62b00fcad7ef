#include "cpu/strided.hpp"

#include <algorithm>
#include <type_traits>

#include "core/visit.hpp"

namespace vexact::detail::cpu {
namespace {

/// Calls `move(in_tile, in_array, stride, count)` for each run of elements along the innermost axis.
template <class T, class Move>
void for_each_run(T* tile, const Layout& layout, i64 first, i64 count, const Move& move) {
  const Axis inner = layout.axes.empty() ? Axis{largest_i64, 0} : layout.axes.back();
  while (count > 0) {
    i64 offset = 0;
    i64 rest = first;
    for (std::size_t i = layout.axes.size(); i-- > 0;) {
      offset += rest % layout.axes[i].size * layout.axes[i].stride;
      rest /= layout.axes[i].size;
    }
    const i64 run = std::min(count, inner.size - first % inner.size);
    move(tile, static_cast<std::remove_const_t<T>*>(layout.data) + offset, inner.stride, run);
    tile += run;
    first += run;
    count -= run;
  }
}

}  // namespace

void gather(void* tile, const Layout& layout, i64 first, int count) {
  visit(layout.type, [&]<class T>(T) {
    for_each_run(static_cast<T*>(tile), layout, first, count, [](T* to, const T* from, i64 stride, i64 run) {
      for (i64 i = 0; i < run; ++i) to[i] = from[i * stride];
    });
  });
}

void scatter(const void* tile, const Layout& layout, i64 first, int count) {
  visit(layout.type, [&]<class T>(T) {
    for_each_run(static_cast<const T*>(tile), layout, first, count, [](const T* from, T* to, i64 stride, i64 run) {
      for (i64 i = 0; i < run; ++i) to[i * stride] = from[i];
    });
  });
}

}  // namespace vexact::detail::cpu

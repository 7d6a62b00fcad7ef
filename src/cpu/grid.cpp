#include "cpu/grid.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace vexact::detail::cpu {
namespace {

/// Sixteen bytes, which every instruction set has registers for. Moving is bound by the cache, so wider ones gain
/// little.
template <class T>
struct Narrow {
  using Vector [[gnu::vector_size(16)]] = T;
  static constexpr int side = 16 / sizeof(T);

  /// The elements of one half of a and of b, in turn.
  template <int Half, int... Lane>
  static Vector zipped(Vector a, Vector b, std::integer_sequence<int, Lane...>) {
    return __builtin_shufflevector(a, b, (Half * side / 2 + Lane / 2 + Lane % 2 * side)...);
  }

  /// A perfect shuffle of the rows turns the bits of each element's number by one, so log2(side) of them transpose.
  [[gnu::always_inline]] static void transpose(T* to, i64 to_pitch, const T* from, i64 from_pitch) {
    Vector rows[side];
    for (int i = 0; i < side; ++i) std::memcpy(&rows[i], from + i * from_pitch, sizeof(Vector));
#pragma GCC unroll 4
    for (int turned = 1; turned < side; turned *= 2) {
      Vector next[side];
      for (int i = 0; i < side; i += 2) {
        next[i] = zipped<0>(rows[i / 2], rows[(i + side) / 2], std::make_integer_sequence<int, side>());
        next[i + 1] = zipped<1>(rows[i / 2], rows[(i + side) / 2], std::make_integer_sequence<int, side>());
      }
      for (int i = 0; i < side; ++i) rows[i] = next[i];
    }
    for (int i = 0; i < side; ++i) std::memcpy(to + i * to_pitch, &rows[i], sizeof(Vector));
  }
};

/// Each of the `rows` of `from` becomes a column of `to`. The last squares are moved back to fit.
template <class T>
void transpose(T* to, i64 to_pitch, const T* from, i64 from_pitch, int rows, int count) {
  constexpr int side = Narrow<T>::side;
  const auto square = [&](int row, int column) {
    Narrow<T>::transpose(to + column * to_pitch + row, to_pitch, from + row * from_pitch + column, from_pitch);
  };
  // The side whose rows lie further apart has each of its cache lines used up at once. But short rows that
  // are close together stay in the cache, and would leave the inner loop nothing but starting.
  if (std::abs(from_pitch) >= std::abs(to_pitch) || (rows > 64 && std::abs(from_pitch) > i64{4} * side)) {
    for (int row = 0; row < rows; row += side) {
      for (int i = 0; i < count; i += side) square(std::min(row, rows - side), std::min(i, count - side));
    }
  } else {
    for (int i = 0; i < count; i += side) {
      for (int row = 0; row < rows; row += side) square(std::min(row, rows - side), std::min(i, count - side));
    }
  }
}

/// A stride that is known here lets the loop vectorise.
template <int Stride, class T>
void copy_every(T* __restrict to, const T* __restrict from, int count) {
  for (int i = 0; i < count; ++i) to[i] = from[i64{i} * Stride];
}

/// For runs of a few elements, which a loop or a call would spend all its time starting.
template <int Count, class T>
void copy_runs(T* to, i64 to_down, const T* from, i64 from_down, int rows, int count) {
  for (int row = 0; row < rows; ++row, to += to_down, from += from_down) {
    std::memmove(to, from, Count * sizeof(T));
    std::memmove(to + count - Count, from + count - Count, Count * sizeof(T));
  }
}

template <class T>
void copy(const Grid& to_grid, const Grid& from_grid, int rows, int count) {
  T* const to = reinterpret_cast<T*>(to_grid.first);
  const T* const from = reinterpret_cast<const T*>(from_grid.first);
  const auto [to_down, to_along] = std::pair(to_grid.down, to_grid.along);
  const auto [down, along] = std::pair(from_grid.down, from_grid.along);
  if (std::min(rows, count) >= Narrow<T>::side) {
    if (to_along == 1 && down == 1 && std::abs(along) > 1) return transpose(to, to_down, from, along, count, rows);
    if (along == 1 && to_down == 1 && std::abs(to_along) > 1) return transpose(to, to_along, from, down, rows, count);
  }
  if (to_along == 1 && along == 1 && count >= 2 && count <= 16) {
    return (count <= 4 ? copy_runs<2, T> : (count <= 8 ? copy_runs<4, T> : copy_runs<8, T>))(to, to_down, from, down,
                                                                                             rows, count);
  }
  if (count < 4 && rows > count) {
    return copy<T>({to_grid.first, to_along, to_down}, {from_grid.first, along, down}, count, rows);
  }
  for (int row = 0; row < rows; ++row) {
    T* const to_row = to + row * to_down;
    const T* const from_row = from + row * down;
    if (to_along == 1 && along == 1) {
      std::memmove(to_row, from_row, count * sizeof(T));
    } else if (to_along == 1 && along == 0) {
      std::fill_n(to_row, count, *from_row);
    } else if (to_along == 1 && along == -1) {
      copy_every<-1>(to_row, from_row, count);
    } else if (to_along == 1 && along == 2) {
      copy_every<2>(to_row, from_row, count);
    } else {
#pragma GCC unroll 4
      for (int i = 0; i < count; ++i) to_row[i * to_along] = from_row[i * along];
    }
  }
}

}  // namespace

void copy_grid(const Grid& to, const Grid& from, int rows, int count, int width) {
  (width == 4 ? copy<u32> : (width == 8 ? copy<u64> : (width == 2 ? copy<u16> : copy<u8>)))(to, from, rows, count);
}

}  // namespace vexact::detail::cpu

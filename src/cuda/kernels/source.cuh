#pragma once

// A source gives a kernel its elements. It is passed as an array of 64-bit words. It is a `Geometry`, and has:
//
//   X, Y                      the wide types of its one or two operands
//   width, unroll             the elements in a pack, and how many packs of each input a thread loads at once
//   pack_axis, access(walk)   the axis that a pack lies along, and what that is to the arrays of each walk
//   by_runs, ordered          how `sweep` goes, and whether a thread then meets indices in their order
//   all_packed                whether every run is known to be whole, aligned packs
//   has_adjacent              whether any array's elements are adjacent along the packs' axis
//   only_output()             what the one output of a reduction is, or zeros if that is left to the launch
//   thins                     whether an item may be absent
//   load<W>(place)            reads W elements of each input, W being 1 or `width`
//   item(loaded, k)           computes the k-th of them; or, to assign, store(loaded, place) computes and writes all

#include "cuda/kernels/launch.hpp"

#define VEXACT_DEVICE __device__ __forceinline__

namespace vexact::detail::cuda {

template <class T, int Width>
struct alignas(sizeof(T) * Width < pack_bytes ? sizeof(T) * Width : pack_bytes) Pack {
  T at[Width];
};

template <class X, class Y>
struct Item {
  X x;
  Y y;
  /// Or the key, in a source that has those.
  i64 index;
  bool present;
};

template <Side Taken, class X, class Y>
VEXACT_DEVICE auto side_of(const Item<X, Y>& item) {
  if constexpr (Taken == Side::both) {
    return item;
  } else if constexpr (Taken == Side::x) {
    return Item<X, X>{item.x, item.x, item.index, item.present};
  } else {
    return Item<Y, Y>{item.y, item.y, item.index, item.present};
  }
}

/// The type of a side's first operand.
template <Side Taken, class Source>
using TypeOf = Choose<Taken == Side::y, typename Source::Y, typename Source::X>;

/// Arrays with the same strides share a walk, and so their arithmetic. This is an element's offset in each.
template <int Walks>
struct Place {
  i64 offset[Walks];
};

/// A plan's axes, of which the first `Kept` count the results.
template <int Walks, int Kept, int Reduced>
struct Geometry {
  using At = Place<Walks>;
  static constexpr int last_axis = Kept + Reduced - 1;
  static constexpr bool has_one_run = Reduced == 1;

  [[nodiscard]] VEXACT_DEVICE At start_of(i64 result) const { return moved<0, Kept>(At{}, result); }
  [[nodiscard]] VEXACT_DEVICE At element(At start, i64 index) const { return moved<Kept, Reduced>(start, index); }
  [[nodiscard]] VEXACT_DEVICE At run(At start, i64 index) const { return moved<Kept, Reduced - 1>(start, index); }

  struct {
    Divisor size;
    i64 stride[Walks];
  } axis[Kept + Reduced];

 private:
  /// By `index` elements, in C order through some of the axes.
  template <int First, int Count>
  [[nodiscard]] VEXACT_DEVICE At moved(At at, u64 index) const {
#pragma unroll
    for (int i = First + Count - 1; i >= First; --i) {
      const u64 outer = i > First ? axis[i].size.quotient(index) : 0;
      const auto steps = static_cast<i64>(index - outer * axis[i].size.size);
#pragma unroll
      for (int walk = 0; walk < Walks; ++walk) at.offset[walk] += steps * axis[i].stride[walk];
      index = outer;
    }
    return at;
  }
};

/// The stride along the packs' axis. It is a constant if packs are in use, and lie as the code was written for.
template <int Width, class Source>
VEXACT_DEVICE i64 stride_of(const Source& source, int walk) {
  if (Width > 1 && Source::access(walk) != Access::strided) return Source::access(walk) == Access::packed ? 1 : 0;
  return source.axis[Source::pack_axis].stride[walk];
}

template <class T>
VEXACT_DEVICE T* global_pointer(u64 address) {
  // Not __cvta_global_to_generic: with it, nvcc 13.0 never finishes compiling these kernels.
  T* const pointer = reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
  __builtin_assume(__isGlobal(pointer));
  return pointer;
}

template <class T, int Width, int Walk, class Source>
VEXACT_DEVICE Pack<T, Width> read(const Source& source, u64 address, const typename Source::At& at) {
  const T* const first = global_pointer<T>(address) + at.offset[Walk];
  if constexpr (Width == 1 || Source::access(Walk) != Access::packed) {
    Pack<T, Width> pack;
#pragma unroll
    for (int k = 0; k < Width; ++k) pack.at[k] = first[k * stride_of<Width>(source, Walk)];
    return pack;
  } else if constexpr (sizeof(T) == 1 && Width >= 4) {
    // Left alone, the compiler splits bytes into 16-bit halves, which are slow to unpack.
    return bit_cast<Pack<T, Width>>(*reinterpret_cast<const Pack<u32, Width / 4>*>(first));
  } else {
    return *reinterpret_cast<const Pack<T, Width>*>(first);
  }
}

template <class T, int Width, int Walk, class Source>
VEXACT_DEVICE void write(const Source& source, u64 address, const typename Source::At& at, Pack<T, Width> pack) {
  T* const first = global_pointer<T>(address) + at.offset[Walk];
  if constexpr (Width > 1 && Source::access(Walk) == Access::packed) {
    *reinterpret_cast<Pack<T, Width>*>(first) = pack;
  } else {
#pragma unroll
    for (int k = 0; k < Width; ++k) first[k * stride_of<Width>(source, Walk)] = pack.at[k];
  }
}

/// A pack of an index, whose elements are their own offsets.
struct Counting {
  i64 first;
  i64 stride;

  [[nodiscard]] VEXACT_DEVICE i64 at(int k) const { return first + k * stride; }
};

template <int Width, int Walk, class Source>
VEXACT_DEVICE Counting count_from(const Source& source, const typename Source::At& at) {
  return {at.offset[Walk], stride_of<Width>(source, Walk)};
}

/// A scalar that is read when the kernel runs.
template <class T>
VEXACT_DEVICE T scalar_at(u64 address) {
  return *global_pointer<T>(address);
}

/// One element of a gather.
template <class T>
VEXACT_DEVICE T picked(u64 address, u64 size, i64 stride, T missing, i64 index, i64 offset = 0) {
  return static_cast<u64>(index) < size ? global_pointer<T>(address)[index * stride + offset] : missing;
}

/// A scalar that the host passed as the low bits of a word.
template <class T>
VEXACT_DEVICE T scalar_in(u64 word) {
  return bit_cast<Pack<T, sizeof(u64) / sizeof(T)>>(word).at[0];
}

/// One or two arrays with one axis that already have their wide type. Each has a walk, and the last is the index's.
template <class T, int Arrays>
struct PlainSource : Geometry<Arrays + 1, 0, 1> {
  using X = T;
  using Y = T;
  using At = Place<Arrays + 1>;
  static constexpr int width = pack_bytes / sizeof(T);
  static constexpr int unroll = packs_in_flight(Arrays * pack_bytes);
  static constexpr int pack_axis = 0;
  static constexpr int output_walk = 0;
  static constexpr bool by_runs = false;
  static constexpr bool ordered = true;
  static constexpr bool thins = false;
  static constexpr bool sums_bytes = false;
  static constexpr bool sums_fp8 = false;
  static constexpr bool all_packed = false;
  static constexpr bool is_precompiled = true;

  static VEXACT_DEVICE constexpr Outputs::Each only_output() { return {}; }
  static VEXACT_DEVICE constexpr Access access(int) { return Access::packed; }

  template <int Width>
  struct Loaded {
    Pack<T, Width> x;
    Pack<T, Width> y;
    i64 index;
  };

  template <int Width>
  [[nodiscard]] VEXACT_DEVICE Loaded<Width> load(const At& at) const {
    const Pack<T, Width> x = read<T, Width, 0>(*this, address[0], at);
    if constexpr (Arrays == 2) {
      return {x, read<T, Width, 1>(*this, address[1], at), at.offset[Arrays]};
    } else {
      return {x, x, at.offset[Arrays]};
    }
  }

  template <int Width>
  [[nodiscard]] VEXACT_DEVICE Item<T, T> item(const Loaded<Width>& loaded, int k) const {
    return {loaded.x.at[k], loaded.y.at[k], loaded.index + k, true};
  }

  u64 address[Arrays];
};

}  // namespace vexact::detail::cuda

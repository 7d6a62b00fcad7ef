#pragma once

// A source gives a kernel its elements. It is passed as an array of 64-bit words, and has:
//
//   X, Y                     the lanes of its one or two operands
//   threads                  the size of a block
//   width, unroll            the elements in a pack, and how many packs of each input a thread loads at once
//   load<W>(index)           reads W elements of each input, W being 1 or `width`
//   item(loaded, k, index)   computes the k-th of them; or, to assign, store(loaded, index) computes and writes all

#include "cuda/kernels/launch.hpp"

namespace vexact::detail::cuda {

template <class T, int Width>
struct alignas(sizeof(T) * Width) Pack {
  T at[Width];
};

template <class X, class Y>
struct Item {
  X x;
  Y y;
};

template <class T>
__device__ __forceinline__ T* global_pointer(u64 address) {
  // Not __cvta_global_to_generic: with it, nvcc 13.0 never finishes compiling these kernels.
  T* const pointer = reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
  __builtin_assume(__isGlobal(pointer));
  return pointer;
}

/// The pack at element `index` of the array that `word` describes: its address, then the size and stride of each of
/// its axes. The host asks for packs wider than 1 only of aligned arrays with a stride of 1.
template <class T, int Width, int Axes>
__device__ __forceinline__ Pack<T, Width>& pack_at(const u64* word, i64 index) {
  i64 offset = index;
  if constexpr (Width == 1) {
    offset = 0;
    auto rest = static_cast<u64>(index);
#pragma unroll
    for (int axis = Axes - 1; axis > 0; --axis) {
      offset += static_cast<i64>(rest % word[2 * axis] * word[2 * axis + 1]);
      rest /= word[2 * axis];
    }
    offset += static_cast<i64>(rest * word[1]);
  }
  return *reinterpret_cast<Pack<T, Width>*>(global_pointer<T>(word[0]) + offset);
}

/// Bytes are read as 32-bit words. Left alone, the compiler splits them into 16-bit halves, which are slow to unpack.
template <class T, int Width>
__device__ __forceinline__ Pack<T, Width> read(const Pack<T, Width>& pack) {
  if constexpr (sizeof(T) == 1 && Width >= 4) {
    return bit_cast<Pack<T, Width>>(reinterpret_cast<const Pack<u32, Width / 4>&>(pack));
  } else {
    return pack;
  }
}

/// A scalar that is read when the kernel runs.
template <class T>
__device__ __forceinline__ T scalar_at(u64 address) {
  return *global_pointer<T>(address);
}

/// A scalar that the host passed as the low bits of a word.
template <class T>
__device__ __forceinline__ T scalar_in(u64 word) {
  return bit_cast<Pack<T, sizeof(u64) / sizeof(T)>>(word).at[0];
}

/// One or two arrays that already have their lane's type.
template <class T, int Arrays>
struct PlainSource {
  using X = T;
  using Y = T;
  static constexpr int threads = block_threads;
  static constexpr int width = pack_bytes / sizeof(T);
  static constexpr int unroll = packs_in_flight(Arrays * pack_bytes);

  template <int Width>
  __device__ __forceinline__ Item<Pack<T, Width>, Pack<T, Width>> load(i64 index) const {
    const Pack<T, Width> x = pack_at<T, Width, 1>(word, index);
    if constexpr (Arrays == 2) {
      return {x, pack_at<T, Width, 1>(word + 2, index)};
    } else {
      return {x, x};
    }
  }

  template <class Loaded>
  __device__ __forceinline__ Item<T, T> item(const Loaded& loaded, int k, i64) const {
    return {loaded.x.at[k], loaded.y.at[k]};
  }

  u64 word[2 * Arrays];
};

}  // namespace vexact::detail::cuda

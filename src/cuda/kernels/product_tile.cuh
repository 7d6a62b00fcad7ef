#pragma once

// What the kernels of a matrix product share: reading the operands, and a tile's bounds and panels in shared memory.

#include "cuda/kernels/merge.cuh"
#include "cuda/kernels/product_launch.hpp"

namespace vexact::detail::cuda {

VEXACT_DEVICE u32 own_lane() { return threadIdx.x % warp_threads; }

/// A result's place.
struct Corner {
  u32 batch;
  u32 row;
  u32 column;

  static VEXACT_DEVICE Corner of(const products::Product& product, u32 index) {
    const auto rows = static_cast<u32>(product.rows);
    const auto columns = static_cast<u32>(product.columns);
    return {index / columns / rows, index / columns % rows, index % columns};
  }

  [[nodiscard]] VEXACT_DEVICE u32 index(const products::Product& product) const {
    return (batch * product.rows + row) * product.columns + column;
  }

  template <class T>
  [[nodiscard]] VEXACT_DEVICE T* line_of(const products::Product& product, const products::Matrices& array,
                                         u32 line) const {
    return global_pointer<T>(reinterpret_cast<u64>(array.data)) + product.start(array, batch) + line * array.pitch;
  }

  template <class Word>
  [[nodiscard]] VEXACT_DEVICE Word* output(const products::Product& product) const {
    return line_of<Word>(product, product.out, row) + column * product.out.step;
  }
};

/// What holds the bits of a result.
template <Type Result>
using WordOf = Choose<Result == Type::f32, u32, Choose<Result == Type::f16 || Result == Type::bf16, u16, u64>>;

template <class T>
using Four = Pack<T, product_pack>;

/// A pack of an operand's neighbours in memory, on its way to registers. It keeps the words as they come, since a
/// thread that took them apart would have to wait for them there and then.
template <class Operand>
class Loaded {
  using T = typename Operand::Element;

 public:
  /// Whether `adjacent` suits the array.
  static VEXACT_DEVICE bool is_adjacent(const products::Matrices& array) { return stride_of(array) == 1; }

  static VEXACT_DEVICE Loaded adjacent(const T* first) {
    if constexpr (!Operand::aligned) return gather(first, 1, product_pack);
    Loaded pack;
    pack.words_ = *reinterpret_cast<const Words*>(first);
    return pack;
  }

  /// Those beyond the `present` ones are zero.
  static VEXACT_DEVICE Loaded some(const T* first, const products::Matrices& array, int present) {
    return gather(first, stride_of(array), present);
  }

  template <class Wide>
  [[nodiscard]] VEXACT_DEVICE Wide at(int i) const {
    return convert<Wide>(bit_cast<T>(static_cast<Raw>(words_.at[i / in_word] >> shift_of(i))));
  }

 private:
  using Word = Choose<sizeof(T) == 8, u64, u32>;
  using Raw = Choose<sizeof(T) == 1, u8, Choose<sizeof(T) == 2, u16, Word>>;
  static constexpr int in_word = Operand::aligned ? sizeof(Word) / sizeof(T) : 1;
  using Words = Pack<Word, product_pack / in_word>;

  static VEXACT_DEVICE int shift_of(int i) { return i % in_word * 8 * sizeof(T); }

  static VEXACT_DEVICE i64 stride_of(const products::Matrices& array) {
    return Operand::aligned ? 1 : (Operand::along_depth ? array.step : array.pitch);
  }

  static VEXACT_DEVICE Loaded gather(const T* first, i64 stride, int present) {
    Loaded pack{};
#pragma unroll
    for (int i = 0; i < product_pack; ++i)
      pack.words_.at[i / in_word] |= (i < present ? Word{reinterpret_cast<const Raw*>(first)[i * stride]} : 0)
                                     << shift_of(i);
    return pack;
  }

  Words words_;
};

struct Places {
  i32 begin;
  i32 end;
};

/// For shared memory.
template <int Rows, int Columns>
struct TileLines {
  /// On every thread; it has a barrier. Outside the places that it gives, all of the tile's terms are zero. That halves
  /// the work on a triangular operand, and settles the zeros of two.
  VEXACT_DEVICE Places load(const ProductLaunch& launch, Corner corner) {
    const products::Product& product = launch.product;
    Extent sides[2]{};
#pragma unroll
    for (int first = 0; first < Rows + Columns; first += tile_threads) {
      const int i = first + static_cast<int>(threadIdx.x);
      if (i >= Rows + Columns) break;
      const bool is_row = i < Rows;
      const u32 line = is_row ? corner.row + i : corner.column + (i - Rows);
      const auto count = static_cast<u32>(is_row ? product.rows : product.columns);
      const MeasuredLine* const all = is_row ? launch.rows.lines : launch.columns.lines;
      const MeasuredLine found = line < count ? all[corner.batch * count + line] : MeasuredLine{};
      lines_[i] = products::Line::of(found.measure, launch.among_integers);
      short_norms_[i] = __double2float_ru(lines_[i].norm);
      is_row ? sides[0].merge(found.extent) : sides[1].merge(found.extent);
    }
#pragma unroll
    for (int side = 0; side < 2; ++side) {
      const Extent all{greatest_among(sides[side].from_end), greatest_among(sides[side].from_start)};
      if (threadIdx.x % warp_threads == 0) of_warp_[threadIdx.x / warp_threads][side] = all;
    }
    __syncthreads();
#pragma unroll
    for (int i = 0; i < 2 * tile_warps; ++i) sides[i % 2].merge(of_warp_[i / 2][i % 2]);
    const auto depth = static_cast<i32>(product.depth);
    if (greater_of(sides[0].from_end, sides[1].from_end) == Extent::unbounded) return {0, depth};
    return {depth - lesser(sides[0].from_end, sides[1].from_end), lesser(sides[0].from_start, sides[1].from_start)};
  }

  [[nodiscard]] VEXACT_DEVICE const products::Line& row(int i) const { return lines_[i]; }
  [[nodiscard]] VEXACT_DEVICE const products::Line& column(int i) const { return lines_[Rows + i]; }
  /// Rounded up.
  [[nodiscard]] VEXACT_DEVICE f32 row_norm(int i) const { return short_norms_[i]; }
  [[nodiscard]] VEXACT_DEVICE f32 column_norm(int i) const { return short_norms_[Rows + i]; }

 private:
  products::Line lines_[Rows + Columns];
  f32 short_norms_[Rows + Columns];
  Extent of_warp_[tile_warps][2];
};

/// A block's tile in the second kernel, in which each warp has a square.
template <int Down>
struct TileOf {
  static constexpr TileShape shape{Down};
  using Lines = TileLines<shape.rows(), shape.columns()>;

  static VEXACT_DEVICE Corner corner(const ProductLaunch& launch) {
    return {blockIdx.z / launch.parts, (launch.down_first ? blockIdx.x : blockIdx.y) * shape.rows(),
            (launch.down_first ? blockIdx.y : blockIdx.x) * shape.columns()};
  }

  static VEXACT_DEVICE u32 warp_row() { return threadIdx.x / warp_threads % Down * square_side; }
  static VEXACT_DEVICE u32 warp_column() { return threadIdx.x / warp_threads / Down * square_side; }

  /// On every thread. `doubts` has a bit for each row from the `top` down. If any square has too many, or the
  /// list is full, the whole tile goes to the careful pass.
  static VEXACT_DEVICE void list(const ProductLaunch& launch, Corner top, u32 doubts) {
    const u32 index = top.index(launch.product);
    const u32 own = __popc(doubts);
    if (sum_of_warp(own) <= launch.most_results_in_square && own > 0) {
      u32 slot = atomicAdd(&launch.listed->results, own);
      for (; doubts != 0 && slot < launch.most_results; doubts &= doubts - 1)
        launch.results[slot++] = index + (__ffs(static_cast<int>(doubts)) - 1) * launch.product.columns;
    }
    static_assert(shape.rows() <= patch_rows && square_side == patch_columns);
    if (__syncthreads_or(static_cast<int>(doubts)) == 0 || own_lane() != 0 || warp_row() != 0) return;
    if (top.column < launch.product.columns) launch.patches[atomicAdd(&launch.listed->patches, 1)] = index;
  }
};

/// `panel_depth` places of some lines, for shared memory. They lie as the operand's do, in an order and with a padding
/// that put what a warp reads together in different banks.
template <class Operand, int Lines, class Held>
class Panel {
  static constexpr bool along_depth = Operand::along_depth;
  static constexpr int inner = along_depth ? panel_depth : Lines;
  static constexpr int outer = along_depth ? Lines : panel_depth;

 public:
  /// Which of a square's lines is at a position of the tensor cores' fragments.
  static VEXACT_DEVICE int line_at(int position) { return along_depth ? position : position % 8 * 4 + position / 8; }

  [[nodiscard]] VEXACT_DEVICE f64 at(int line, int k) const {
    return along_depth ? held_[line][k] : held_[stored_at(k)][line];
  }

  /// A lane's share of a square's lines from `first` on: [i][k] is at position 8 i + lane / 4, and place 4 (lane % 4) +
  /// k.
  VEXACT_DEVICE void read(int first, int lane, f64 (&fragments)[4][4]) const {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const auto pack = reinterpret_cast<const Four<Held>&>(
          along_depth ? held_[first + 8 * i + lane / 4][lane % 4 * 4] : held_[4 * i + lane % 4][first + lane / 4 * 4]);
#pragma unroll
      for (int j = 0; j < 4; ++j) (along_depth ? fragments[i][j] : fragments[j][i]) = pack.at[j];
    }
  }

  /// Brings panels through a thread's registers, where they are widened.
  class Loader {
   public:
    using Element = typename Operand::Element;

    /// There are `lines` from the `first` on.
    VEXACT_DEVICE Loader(const products::Matrices& array, const Element* first, int lines, int begin)
        : array_(array), next_(first + own_line() * array.pitch + (begin + own_place()) * array.step), lines_(lines) {}

    /// What is beyond the lines, or the `places` that are left, is zero.
    VEXACT_DEVICE void load(int places) {
      const i64 leap = apart * (along_depth ? array_.pitch : array_.step);
      if (places >= panel_depth && lines_ >= Lines && Loaded<Operand>::is_adjacent(array_)) [[likely]] {
#pragma unroll
        for (int i = 0; i < count; ++i) loaded_[i] = Loaded<Operand>::adjacent(next_ + i * leap);
      } else {
        const int inner_left = along_depth ? places - own_place() : lines_ - own_line();
        const int outer_left = along_depth ? lines_ - own_line() : places - own_place();
#pragma unroll
        for (int i = 0; i < count; ++i)
          loaded_[i] = Loaded<Operand>::some(next_ + i * leap, array_, i * apart < outer_left ? inner_left : 0);
      }
      next_ += panel_depth * (along_depth && Operand::aligned ? 1 : array_.step);
    }

    VEXACT_DEVICE void store(Panel& panel) const {
#pragma unroll
      for (int i = 0; i < count; ++i) {
        Four<Held> wide;
#pragma unroll
        for (int j = 0; j < product_pack; ++j) wide.at[j] = loaded_[i].template at<Held>(j);
        const int which = own_outer() + i * apart;
        reinterpret_cast<Four<Held>&>(panel.held_[along_depth ? which : stored_at(which)][own_inner()]) = wide;
      }
    }

   private:
    static constexpr int apart = tile_threads * product_pack / inner;
    static constexpr int count = outer / apart;

    static VEXACT_DEVICE int own_inner() { return threadIdx.x * product_pack % inner; }
    static VEXACT_DEVICE int own_outer() { return threadIdx.x * product_pack / inner; }
    static VEXACT_DEVICE int own_line() { return along_depth ? own_outer() : own_inner(); }
    static VEXACT_DEVICE int own_place() { return along_depth ? own_inner() : own_outer(); }

    const products::Matrices& array_;
    const Element* next_;
    int lines_;
    Loaded<Operand> loaded_[count];
  };

 private:
  static VEXACT_DEVICE int stored_at(int k) { return k % 4 * 4 + k / 4; }

  alignas(pack_bytes) Held held_[outer][inner + (sizeof(Held) == 8 ? 2 : (along_depth ? 0 : 8))];
};

/// For shared memory: a pair of panels to multiply, and a pair that is being filled.
template <class RowPanel, class ColumnPanel>
struct Panels {
  /// On every thread. Calls `multiply(rows, columns, done)` for each pair of panels, with how many came before. It
  /// widens the places to whole panels. A barrier must come between two calls.
  template <class Multiply>
  VEXACT_DEVICE void sweep(const products::Product& product, Corner corner, Places places, const Multiply& multiply) {
    using Rows = typename RowPanel::Loader;
    using Columns = typename ColumnPanel::Loader;
    if (places.begin >= places.end) return;
    const int begin = places.begin & -panel_depth;
    int left = lesser((places.end + panel_depth - 1) & -panel_depth, static_cast<int>(product.depth)) - begin;
    Rows a(product.a, corner.line_of<const typename Rows::Element>(product, product.a, corner.row),
           static_cast<int>(product.rows - corner.row), begin);
    Columns b(product.b, corner.line_of<const typename Columns::Element>(product, product.b, corner.column),
              static_cast<int>(product.columns - corner.column), begin);
    a.load(left);
    b.load(left);
#pragma unroll 1
    for (u32 done = 0; left > 0; ++done) {
      a.store(rows[done % 2]);
      b.store(columns[done % 2]);
      left -= panel_depth;
      if (left > 0) {
        a.load(left);
        b.load(left);
      }
      __syncthreads();
      multiply(rows[done % 2], columns[done % 2], done);
    }
  }

  RowPanel rows[2];
  ColumnPanel columns[2];
};

}  // namespace vexact::detail::cuda

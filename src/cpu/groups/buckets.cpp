#include "cpu/groups/buckets.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "cpu/backend.hpp"

namespace vexact::detail::cpu {
namespace {

constexpr i64 bucket_keys = tuning::bucket_keys;
static_assert(bucket_keys <= 1 << 16);

/// One of a `Dealt`'s arrays, for all the elements, in the order of their buckets.
class Column {
 public:
  /// It takes the next part of `memory`. Of width 0, it is absent.
  Column(int width, i64 size, std::byte*& memory)
      : width_(width), first_(width > 0 ? std::exchange(memory, memory + size * width) : nullptr) {}

  template <class T = void>
  [[nodiscard]] const T* from(i64 place) const {
    return reinterpret_cast<const T*>(first_ + place * width_);
  }

  void scatter(const void* values, std::span<const i64> places) {
    if (width_ == 0) return;
    const auto narrow = width_ == 1 ? scatter_words<1> : scatter_words<2>;
    (width_ == 4 ? scatter_words<4> : (width_ == 8 ? scatter_words<8> : narrow))(
        first_, static_cast<const std::byte*>(values), places);
  }

 private:
  template <int Width>
  static void scatter_words(std::byte* to, const std::byte* from, std::span<const i64> places) {
    for (std::size_t i = 0; i < places.size(); ++i) std::memcpy(to + places[i] * Width, from + i * Width, Width);
  }

  int width_;
  std::byte* first_;
};

/// A sheet's elements, sorted by counting. Those whose keys are out of range make one more bucket.
class Buckets {
  /// The widest come first, which aligns them all.
  const std::array<int, 5> widths_;
  const std::shared_ptr<void> memory_;
  std::byte* free_ = static_cast<std::byte*>(memory_.get());

 public:
  Buckets(const Sheets& sheets, i64 sheet, int workers)
      : widths_(widths_of(sheets.request)),
        memory_(backend().allocate(sheets.rows * std::reduce(widths_.begin(), widths_.end()), Device::cpu())),
        count(divide_up(sheets.request.group_count(), bucket_keys)),
        indices(widths_[0], sheets.rows, free_),
        x(widths_[1], sheets.rows, free_),
        y(widths_[2], sheets.rows, free_),
        slots(widths_[3], sheets.rows, free_),
        where(widths_[4], sheets.rows, free_) {
    std::vector next(workers, std::vector<i64>(count + 1));
    const auto for_each_tile = [&](const auto& each) {
      run_workers(workers, [&](int worker) {
        Reader reader(sheets);
        const Range rows = share_of(sheets.rows, worker, workers, 1);
        for (i64 row = rows.begin; row < rows.end; row += reader.longest()) {
          const auto size = static_cast<int>(std::min<i64>(rows.end - row, reader.longest()));
          each(reader, reader.read({sheets.position(sheet, row), size}), row, next[worker].data());
        }
      });
    };
    for_each_tile([last = count](const Reader& reader, const Dealt& dealt, i64, i64* sizes) {
      for (const i64 key : std::span(reader.keys(), dealt.size)) ++sizes[bucket_of(key, last)];
    });
    for (i64 bucket = 0, place = 0; bucket <= count; ++bucket) {
      starts.push_back(place);
      for (std::vector<i64>& own : next) place += std::exchange(own[bucket], place);
    }
    for_each_tile([this](Reader& reader, const Dealt& dealt, i64 row, i64* own) { take(reader, dealt, row, own); });
  }

  i64 count;
  std::vector<i64> starts;
  Column indices;
  Column x;
  Column y;
  Column slots;
  Column where;

 private:
  static std::array<int, 5> widths_of(const Request& request) {
    const int wide = size_of(request.x_wide);
    return {needs_extremes(request.work) ? 8 : 0, wide, request.is_pair() ? wide : 0, 2, request.masked ? 1 : 0};
  }

  static u64 bucket_of(i64 key, i64 last) { return lesser<u64>(static_cast<u64>(key) / bucket_keys, last); }

  void take(Reader& reader, const Dealt& dealt, i64 first_row, i64* next) {
    const std::span places = std::span(reader.slots).first(dealt.size);
    const std::span keys(reader.keys(), dealt.size);
    std::ranges::transform(keys, places.begin(),
                           [next, last = count](i64 key) { return next[bucket_of(key, last)]++; });
    std::array<u16, tuning::tile> own_slots;
    std::ranges::transform(keys, own_slots.begin(), [](u64 key) { return static_cast<u16>(key % bucket_keys); });
    if (widths_[0] > 0) std::iota(reader.indices.begin(), reader.indices.end(), first_row);
    slots.scatter(own_slots.data(), places);
    x.scatter(dealt.x, places);
    y.scatter(dealt.y, places);
    where.scatter(dealt.where, places);
    indices.scatter(dealt.indices, places);
  }
};

class BucketDealer final : public Dealer {
 public:
  BucketDealer(const Call& call, i64 sheet, const Buckets& buckets) : call_(call), sheet_(sheet), buckets_(buckets) {}

  [[nodiscard]] i64 slots() const override {
    return std::min(bucket_keys, call_.request.group_count() - bucket * bucket_keys);
  }

  void deal(int, int, const Take& take) override {
    std::array<i64, tuning::tile> wide_slots;
    for (i64 place = buckets_.starts[bucket], end = buckets_.starts[bucket + 1]; place < end; place += tuning::tile) {
      const auto size = static_cast<int>(std::min<i64>(end - place, tuning::tile));
      check_interrupt(place, size);
      std::copy_n(buckets_.slots.from<u16>(place), size, wide_slots.begin());
      take({buckets_.x.from(place), (call_.request.is_pair() ? buckets_.y : buckets_.x).from(place),
            buckets_.where.from<u8>(place), wide_slots.data(), buckets_.indices.from<i64>(place), size});
    }
  }

  void find_outputs(Range slots, i64* offsets) const override {
    const i64 stride = call_.offset_of(0, 1);
    i64 offset = call_.offset_of(sheet_, bucket * bucket_keys + slots.begin);
    for (i64 i = 0; i < slots.end - slots.begin; ++i, offset += stride) offsets[i] = offset;
  }

  i64 bucket = 0;

 private:
  const Call& call_;
  i64 sheet_;
  const Buckets& buckets_;
};

}  // namespace

void reduce_by_buckets(Call& call, const Sheets& sheets, i64 sheet, int workers) {
  const Buckets buckets(sheets, sheet, worker_count(sheets.rows, workers));
  std::atomic<i64> next = 0;
  run_workers(workers, [&](int) {
    BucketDealer dealer(call, sheet, buckets);
    Batch batch(call, bucket_keys, 1, 1);
    while ((dealer.bucket = next++) < buckets.count) {
      check_interrupt(dealer.bucket * bucket_keys, bucket_keys);
      batch.reduce(dealer);
    }
  });
}

}  // namespace vexact::detail::cpu

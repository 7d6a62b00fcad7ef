#include "engine/digits/store.hpp"

#include <algorithm>
#include <cstring>
#include <string>

#include "core/steps.hpp"
#include "engine/assign.hpp"
#include "engine/backends.hpp"
#include "vexact/error.hpp"

namespace vexact::detail::digits {
namespace {

/// The bytes of all the planes of so many fit an i64.
constexpr i64 most_sums = i64{1} << 53;
/// Fewer words than this are not worth a plan, or threads.
constexpr i64 few_words = i64{1} << 16;

void assign_words(const Array& to, const Graph& value, const RunOptions& run) {
  assign_unnamed(std::array{Graph(to)}, std::span(&value, 1), run);
}

}  // namespace

void copy_words(const Array& to, const Array& from, const RunOptions& run) {
  if (!to.device.is_cuda() && !from.device.is_cuda() && to.size < few_words) {
    std::memcpy(to.data, from.data, to.size * sizeof(u64));
  } else {
    detail::copy(to, from, run);
  }
}

void clear_words(const Array& words, const RunOptions& run) {
  if (!words.device.is_cuda() && words.size < few_words) {
    std::memset(words.data, 0, words.size * sizeof(u64));
  } else {
    assign_words(words, Graph::constant({Type::i64, 0}), run);
  }
}

Store::Store(i64 sums, Device device) : sums_(sums), device_(device) {}

Store::Store(i64 sums, Window window, Device device, const RunOptions& run, Life life)
    : sums_(sums), device_(device), planes_{.window = window} {
  if (window.planes() > 0) {
    if (sums > most_sums) throw DeviceError("out of memory: no device holds " + std::to_string(sums) + " sums");
    planes_.pitch = pitch_for(sums);
  }
  const std::size_t bytes = words().size * sizeof(u64);
  const Backend& backend = backend_of(device);
  memory_ = life == Life::lasting ? backend.allocate(bytes, device) : backend.scratch(bytes, device, run.stream);
  planes_.data = static_cast<u64*>(memory_.get());
  clear_words(words(), run);
}

Array Store::words() const {
  return {planes_.data, window().planes() * planes_.pitch + spare_words, 1, Type::i64, device_};
}

Array Store::spare() const { return {planes_.data + words().size - spare_words, spare_words, 1, Type::i64, device_}; }

template <class Each>
void Store::pair_with(const Store& other, Window part, const Each& each) const {
  const auto pair = [&](u64* own, u64* theirs, int count) {
    const i64 size = count * planes_.pitch;
    if (size > 0) each(Array{own, size, 1, Type::i64, device_}, Array{theirs, size, 1, Type::i64, other.device_});
  };
  if (part.digits() > 0) pair(planes_.digit(part.first), other.planes_.digit(part.first), part.digits());
  if (part.specials) pair(planes_.specials(), other.planes_.specials(), 1);
  if (part.skipped) pair(planes_.skipped(), other.planes_.skipped(), 1);
}

Store Store::copy(Window window, Device device, const RunOptions& run, Life life) const {
  // A stream belongs to one GPU.
  const RunOptions there{device.is_cuda() ? run.stream : nullptr, run.threads};
  if (device != device_) device_.synchronize();
  Store made(sums_, window, device, there, life);
  const Window& own = planes_.window;
  const Window both{std::max(window.first, own.first), std::min(window.end, own.end), window.specials && own.specials,
                    window.skipped && own.skipped};
  made.pair_with(*this, both, [&](const Array& to, const Array& from) { copy_words(to, from, there); });
  if (device != device_) device_.synchronize();
  device.synchronize(there.stream);
  return made;
}

Store Store::carried(const RunOptions& run, Life life) const {
  Window longer = window();
  if (longer.digits() > 0) ++longer.end;
  const Store host = copy(longer, Device::cpu(), run);
  const Planes& planes = host.planes_;
  Window used{0, 0, longer.specials, longer.skipped};
  for (i64 i = 0; i < sums_ && longer.planes() > 0; ++i) {
    i128 carry = 0;
    for (int place = longer.first; place < longer.end; ++place) {
      u64& digit = planes.digit(place)[i];
      const i128 whole = carry + static_cast<i64>(digit);
      carry = (whole + (i64{1} << (digit_bits - 1))) >> digit_bits;
      digit = static_cast<u64>(whole - (carry << digit_bits));
      if (digit != 0) used.merge({place, place + 1});
    }
    if (!longer.specials) continue;
    u64& counts = planes.specials()[i];
    counts = counts_of(special_kinds(counts));
  }
  return host.copy(used, device_, run, life);
}

void Store::add(const Store& other, Window part, const RunOptions& run) {
  pair_with(other, part,
            [&](const Array& to, const Array& from) { assign_words(to, step(Op::add, Graph(to), Graph(from)), run); });
}

void Store::fold_down(int place, const RunOptions& run) {
  const auto plane = [&](int at) { return Array{planes_.digit(at), sums_, 1, Type::i64, device_}; };
  const Graph above = step(Op::multiply, Graph(plane(place)), Graph::constant({Type::i64, u64{1} << digit_bits}));
  assign_words(plane(place - 1), step(Op::add, Graph(plane(place - 1)), above), run);
}

}  // namespace vexact::detail::digits

#include "support/shaped.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <cstring>
#include <functional>
#include <iostream>
#include <numeric>

#include "core/node.hpp"

namespace vexact::test {
namespace {

/// Cells before and after every array. They leave it aligned.
constexpr std::int64_t margin = 16;

std::atomic<std::int64_t> compared = 0;

struct CountReport : testing::Environment {
  void TearDown() override { std::cout << compared << " results in arrays were compared\n"; }
};

[[maybe_unused]] const testing::Environment* const report = testing::AddGlobalTestEnvironment(new CountReport);

Scalar guard_of(Type type) { return {type, 0x7b7b7b7b7b7b7b7bULL >> (64 - 8 * size_of(type))}; }

Graph upload(Type type, const Arrangement& arrangement, Device device,
             const std::function<std::uint64_t(std::int64_t)>& bits_at) {
  const std::int64_t width = size_of(type);
  std::vector<std::uint8_t> host(arrangement.cells * width);
  for (std::int64_t cell = 0; cell < arrangement.cells; ++cell) {
    const std::uint64_t bits = bits_at(cell);
    std::memcpy(&host[cell * width], &bits, width);
  }
  const std::shared_ptr<void> memory = detail::allocate(std::ssize(host), Type::u8, device);
  detail::initialize({memory.get(), std::ssize(host), 1, Type::u8, device},
                     Graph({host.data(), std::ssize(host), 1, Type::u8}));
  return Graph::shaped(static_cast<std::byte*>(memory.get()) + arrangement.first * width, type, device,
                       arrangement.axes, memory);
}

}  // namespace

std::int64_t count_of(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies{});
}

std::string listed(std::span<const std::int64_t> numbers) {
  std::string text;
  for (const std::int64_t number : numbers) text += (text.empty() ? "" : ", ") + std::to_string(number);
  return "(" + text + ")";
}

Shape Arrangement::shape() const {
  Shape sizes(axes.size());
  std::ranges::transform(axes, sizes.begin(), &Axis::size);
  return sizes;
}

Places Arrangement::places(const Shape& whole, const std::vector<bool>& reduced) const {
  Places found{first};
  const std::size_t lacking = whole.size() - axes.size();
  for (const bool inner : {false, true}) {
    for (std::size_t i = 0; i < whole.size(); ++i) {
      if (inner != (reduced.empty() || reduced[i])) continue;
      const std::int64_t stride = i < lacking || axes[i - lacking].size == 1 ? 0 : axes[i - lacking].stride;
      Places next;
      for (const std::int64_t place : found) {
        for (std::int64_t step = 0; step < whole[i]; ++step) next.push_back(place + step * stride);
      }
      found = std::move(next);
    }
  }
  return found;
}

std::ostream& operator<<(std::ostream& out, const Arrangement& arrangement) {
  Places strides(arrangement.axes.size());
  std::ranges::transform(arrangement.axes, strides.begin(), &Axis::stride);
  return out << listed(arrangement.shape()) << " strides " << listed(strides) << " from " << arrangement.first;
}

Arrangement arrange(const Shape& shape, const Style& style) {
  Arrangement made{std::vector<Axis>(shape.size()), margin + style.offset};
  std::int64_t pitch = 1;
  for (std::size_t i = shape.size(); i-- > 0;) {
    const std::size_t axis = style.order.empty() ? i : style.order[i];
    const std::int64_t step = style.steps.empty() ? 1 : style.steps[axis];
    const std::int64_t extent = std::max<std::int64_t>(shape[axis] * std::abs(step), 1);
    made.axes[axis] = {shape[axis], step * pitch};
    made.first += (style.halo + (step < 0 ? extent - 1 : 0)) * pitch;
    pitch *= extent + 2 * style.halo;
  }
  made.cells = style.offset + pitch + 2 * margin;
  return made;
}

Style draw_style(Random& random, std::size_t axes, bool written) {
  Style style{Places(axes), Places(axes, 1)};
  std::iota(style.order.begin(), style.order.end(), 0);
  if (one_in(random, 2)) std::ranges::shuffle(style.order, random);
  constexpr std::array steps{-1, -1, 2, -3, 0};
  for (std::int64_t& step : style.steps) {
    if (one_in(random, 4)) step = steps[between(random, 0, std::ssize(steps) - (written ? 2 : 1))];
  }
  style.halo = one_in(random, 5) ? 1 : 0;
  style.offset = one_in(random, 2) ? between(random, 1, 15) : 0;
  return style;
}

Shaped::Shaped(Type type, Arrangement given, const Values& elements)
    : type(type), arrangement(std::move(given)), cells(arrangement.cells, cast_to(type, value_of(guard_of(type)))) {
  if (elements.empty()) return;
  const Places places = arrangement.places();
  for (std::size_t i = 0; i < places.size(); ++i) cells[places[i]] = elements.at(i);
}

Values Shaped::elements(const Shape& whole, const std::vector<bool>& reduced) const {
  Values values;
  for (const std::int64_t place : arrangement.places(whole, reduced)) values.push_back(cells[place]);
  return values;
}

Graph Shaped::on(Device device) const {
  return upload(type, arrangement, device, [&](std::uint64_t cell) {
    const std::uint64_t bits = scalar_of(type, cells[cell]).bits;
    if (type == Type::boolean) return bits * (1 + cell * 37 % 255);
    return std::isnan(cells[cell]) ? bits | cell % 5 | cell % 2 << (8 * size_of(type) - 1) : bits;
  });
}

Guarded::Guarded(Type type, Arrangement arrangement, Device device)
    : arrangement_(std::move(arrangement)),
      graph_(upload(type, arrangement_, device, [&](std::int64_t) { return guard_of(type).bits; })) {}

testing::AssertionResult Guarded::holds(const std::vector<Scalar>& expected) const {
  const Type type = graph_.type();
  const std::int64_t width = size_of(type);
  std::vector<std::uint8_t> host(arrangement_.cells * width);
  std::byte* const memory = static_cast<std::byte*>(graph_.node()->layout.data) - arrangement_.first * width;
  detail::initialize({host.data(), std::ssize(host), 1, Type::u8},
                     Graph({memory, std::ssize(host), 1, Type::u8, graph_.device().value_or(Device::cpu())}));
  const auto take = [&](std::int64_t cell) {
    Scalar found{type};
    std::memcpy(&found.bits, &host[cell * width], width);
    std::memset(&host[cell * width], 0x7b, width);
    return found;
  };

  const Places places = expected.empty() ? Places() : arrangement_.places();
  if (places.size() != expected.size()) return testing::AssertionFailure() << places.size() << " elements";
  compared += std::ssize(places);
  std::int64_t wrong = 0;
  testing::AssertionResult result = testing::AssertionSuccess();
  for (std::size_t i = 0; i < places.size(); ++i) {
    const Scalar found = take(places[i]);
    if (found != expected[i] && wrong++ == 0) result = same(found, expected[i]) << " at " << i;
  }
  if (wrong > 0) return result << ", and " << wrong << " of " << places.size() << " are wrong";
  for (std::int64_t cell = 0; cell < arrangement_.cells; ++cell) {
    if (take(cell) != guard_of(type)) return testing::AssertionFailure() << "the guard in cell " << cell << " is gone";
  }
  return result;
}

testing::AssertionResult Guarded::holds_values(const Values& expected) const {
  std::vector<Scalar> scalars;
  for (const Value value : expected) scalars.push_back(scalar_of(graph_.type(), value));
  return holds(scalars);
}

}  // namespace vexact::test

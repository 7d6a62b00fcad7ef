#include "vexact/detail/quantiles.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <numeric>

#include "core/checks.hpp"
#include "core/operation.hpp"
#include "core/quantiles/kernels.hpp"
#include "engine/assign.hpp"
#include "engine/backends.hpp"
#include "engine/routine.hpp"
#include "vexact/detail/engine.hpp"

namespace vexact::detail {
namespace {

/// Its node has the operands and the `reducing` of a reduction.
class Selecting final : public Routine {
 public:
  explicit Selecting(const WhichQuantiles& which) : places_(which.q.size()), listed_(which.listed) {
    std::iota(places_.begin(), places_.end(), 0);
    std::ranges::sort(places_, {}, [&](i64 place) { return which.q[place]; });
    for (const i64 place : places_) q_.push_back(which.q[place]);
  }

  void write(const Node& node, const Layout& output, const Stages& stages) const override {
    Layout of_one = output;
    std::vector<i64> offsets = places_;
    if (listed_) {
      for (i64& offset : offsets) offset *= output.axes.front().stride;
      of_one.axes.erase(of_one.axes.begin());
    }
    // Keys are compared and never added, so the result's type has no bearing on how wide they are.
    const Wanted extreme{Reduction::max, Type::f32};
    const Request request(node, std::span(&extreme, 1), std::span(&of_one, 1), stages.device, stages.run);
    backend_of(stages.device).quantiles().select(request, {q_, offsets, node.type});
  }

 private:
  std::vector<f64> q_;
  /// Where each was in the caller's list.
  std::vector<i64> places_;
  bool listed_;
};

void check_q(const WhichQuantiles& which) {
  const auto wrong = std::ranges::find_if(which.q, [](f64 q) { return is_nan(q) || q < 0 || q > 1; });
  if (wrong == which.q.end()) return;
  std::array<char, 32> text{};
  std::to_chars(text.begin(), text.end(), *wrong);
  throw ValueError((which.listed ? "q[" + std::to_string(wrong - which.q.begin()) + "]" : "q") + " is " +
                   (is_nan(*wrong) ? "NaN" : text.data()) + ", and must be from 0 to 1");
}

Graph unnamed(const Graph& x, const WhichQuantiles& which, const Selection& selection, std::optional<Type> as,
              bool skip_nan) {
  check_q(which);
  check_has_shape(x);
  if (selection.groups) throw ValueError("it takes axes and a mask, but no keys, offsets or window");
  Reducing reducing{.shape = {x.shape().begin(), x.shape().end()},
                    .reduced = std::vector<bool>(x.shape().size(), !selection.axes),
                    .skip_nan = skip_nan && is_float(x.type())};
  for (const std::size_t axis : places_of(selection.axes.value_or(Shape()), x.shape())) reducing.reduced[axis] = true;
  Shape shape(which.listed ? 1 : 0, std::ssize(which.q));
  for (std::size_t axis = 0; axis < reducing.shape.size(); ++axis) {
    if (!reducing.reduced[axis] || selection.keep) shape.push_back(reducing.reduced[axis] ? 1 : reducing.shape[axis]);
  }

  Node node{.kind = Kind::constant,
            .type = result_type(Reduction::mean, x.type(), x.type(), as),
            .shape = std::move(shape),
            .device = x.device()};
  if (selection.where) {
    check_where(*selection.where, x.shape());
    share_device(node.device, selection.where->device());
  }
  if (x.size() == 0) {
    node.constant = format_of(node.type).nan();
    return graph_of(std::move(node));
  }
  node.kind = Kind::routine;
  node.operands[0] = x.node();
  if (selection.where) node.operands[2] = selection.where->node();
  node.reducing = std::make_shared<const Reducing>(std::move(reducing));
  node.routine = std::make_shared<const Selecting>(which);
  return graph_of(std::move(node));
}

}  // namespace

Graph quantiles(const Graph& x, const WhichQuantiles& which, const Selection& selection, std::optional<Type> as,
                bool skip_nan) {
  return operation(which.name, [&] { return unnamed(x, which, selection, as, skip_nan); });
}

std::vector<Scalar> quantiles_of_all(const Graph& x, const WhichQuantiles& which, std::optional<Type> as,
                                     const Options& options, const Graph* where) {
  return operation(which.name, [&] {
    check_threads(options.threads);
    const Graph lazy =
        unnamed(x, which, {.where = where != nullptr ? std::optional(*where) : std::nullopt}, as, options.skip_nan);
    const Type type = lazy.type();
    std::vector<Scalar> results(which.q.size(), {type, format_of(type).nan()});
    if (x.size() == 0 || results.empty()) return results;

    const Stages stages{lazy.device().value_or(Device::cpu()), {options.stream, options.threads}, true};
    const Graph found = after_stages(std::span(&lazy, 1), stages).front();
    const auto* bytes = static_cast<const std::byte*>(found.node()->layout.data);
    std::vector<std::byte> fetched;
    if (stages.device.is_cuda()) {
      fetched.resize(results.size() * size_of(type));
      // A stream that is being captured must be refused before it is given a copy to memory that will be gone.
      cuda::backend().synchronize(stages.device, options.stream);
      cuda::backend().copy(fetched.data(), bytes, fetched.size(), stages.device, options.stream);
      cuda::backend().synchronize(stages.device, options.stream);
      bytes = fetched.data();
    }
    for (Scalar& result : results) {
      result.bits = 0;
      std::memcpy(&result.bits, std::exchange(bytes, bytes + size_of(type)), size_of(type));
    }
    return results;
  });
}

}  // namespace vexact::detail

// Both kinds of accumulator, behind one handle.

#include "c/accumulator.hpp"

#include <algorithm>
#include <cstring>
#include <string>
#include <variant>

#include "c/ranks.hpp"
#include "core/operation.hpp"
#include "core/shape.hpp"
#include "core/work.hpp"

struct vexact_accumulator {  // NOLINT(readability-identifier-naming): its name in C
  std::variant<vexact::Accumulator, vexact::ArrayAccumulator> kind;
};

namespace vexact::detail::c {
namespace {

template <class Kind, class Handle>
auto* kind_of(Handle* accumulator) {
  require(accumulator, "the accumulator");
  return std::get_if<Kind>(&accumulator->kind);
}

/// The handle is null unless it succeeds.
template <class Make>
void create(vexact_accumulator** made, const Make& make) {
  require(static_cast<void*>(made), "the place for the accumulator");
  *made = nullptr;
  *made = new vexact_accumulator{make()};
}

/// An option that would be ignored is an error.
void check(const Call& call, bool takes_axes, bool takes_mask) {
  call.check();
  if (call.ranks() != nullptr)
    throw ValueError("its options take no ranks: give them to vexact_accumulator_all_reduce");
  if (call.has_axes() && !takes_axes) throw ValueError("only what is added to an accumulator with a shape has axes");
  if (call.has_mask() && !takes_mask) throw ValueError("only what is added has a mask");
}

void add(const Call& call, vexact_accumulator* accumulator, const vexact_array* x, const vexact_array* y) {
  std::vector<Graph> operands;
  Selection selection;
  ArrayAccumulator* const sums = operation("add", [&] {
    auto* const shaped = kind_of<ArrayAccumulator>(accumulator);
    check(call, shaped != nullptr, true);
    if (shaped != nullptr && y != nullptr) throw TypeError("an accumulator with a shape keeps no products");
    operands.push_back(call.array(x, "x"));
    if (y != nullptr) operands.push_back(call.array(y, "y"));
    selection = call.selection(operands[0].shape().size());
    return shaped;
  });
  if (sums == nullptr) {
    return accumulate(std::get<Accumulator>(accumulator->kind), operands, call.options(),
                      selection.where ? &*selection.where : nullptr);
  }
  if (!selection.axes) selection.axes.emplace();
  accumulate(*sums, operands[0], selection, call.options());
}

void merge(const Call& call, vexact_accumulator* accumulator, const vexact_accumulator* later) {
  operation("merge", [&] {
    require(accumulator, "the accumulator");
    require(later, "the later accumulator");
    check(call, false, false);
    if (accumulator->kind.index() != later->kind.index()) throw TypeError("only one of the accumulators has a shape");
  });
  if (auto* const one = kind_of<Accumulator>(accumulator)) return one->merge(std::get<Accumulator>(later->kind));
  std::get<ArrayAccumulator>(accumulator->kind).merge(std::get<ArrayAccumulator>(later->kind), call.run_options());
}

void all_reduce(const Call& call, vexact_accumulator* accumulator, const vexact_ranks* given) {
  const Ranks ranks = operation("all_reduce", [&] {
    require(accumulator, "the accumulator");
    return ranks_of(given);
  });
  // Within the collective, so that every rank hears of a bad option.
  const auto checked = [&]<class Kind>() -> Kind& {
    check(call, false, false);
    return std::get<Kind>(accumulator->kind);
  };
  if (auto* const one = kind_of<Accumulator>(accumulator)) {
    *one = merged(make_share([&]() -> const Accumulator& { return checked.operator()<Accumulator>(); }, ranks.rank),
                  *given);
  } else {
    detail::all_reduce([&]() -> ArrayAccumulator& { return checked.operator()<ArrayAccumulator>(); }, ranks,
                       call.run_options());
  }
}

void result(const Call& call, const vexact_accumulator* accumulator, Reduction reduction, const vexact_array* given) {
  const Graph out = operation(name_of(reduction), [&] {
    require(accumulator, "the accumulator");
    check(call, false, false);
    return call.array(given, "the output");
  });
  if (const auto* const one = kind_of<Accumulator>(accumulator)) return write_result(call, *one, reduction, out);
  reduce_into(reduction, out, std::get<ArrayAccumulator>(accumulator->kind), call.run_options());
}

void to_bytes(const vexact_accumulator* accumulator, void* bytes, std::size_t capacity, std::size_t* size) {
  require(accumulator, "the accumulator");
  require(size, "the place for the size");
  const std::vector<std::byte> saved = std::visit([](const auto& own) { return own.to_bytes(); }, accumulator->kind);
  *size = saved.size();
  if (bytes == nullptr) return;
  if (capacity < saved.size()) {
    throw ValueError("there is room for " + std::to_string(capacity) + " of " + std::to_string(*size) + " bytes");
  }
  std::memcpy(bytes, saved.data(), saved.size());
}

vexact_accumulator from_bytes(const void* bytes, std::size_t size) {
  if (size > 0) require(bytes, "from_bytes: the pointer");
  const std::span given(static_cast<const std::byte*>(bytes), size);
  if (std::string_view(static_cast<const char*>(bytes), size).starts_with("vexactAC")) {
    return {Accumulator::from_bytes(given)};
  }
  return {ArrayAccumulator::from_bytes(given)};
}

}  // namespace

void write_result(const Call& call, const Accumulator& accumulator, Reduction reduction, const Graph& out) {
  const Yields yields = traits_of(reduction).yields;
  operation(name_of(reduction), [&] {
    if (out.size() != 1) throw ValueError("the output has shape " + text_of(out.shape()) + " and the result ()");
    if (yields == Yields::integer) check_result_type(out, Type::i64);
    if (is_paired(work_for(reduction))) throw ValueError("an accumulator does not keep the sums that this needs");
  });
  const Scalar value = reduction == Reduction::count ? Scalar::of(accumulator.count())
                                                     : reduce(reduction, accumulator, out.type(), call.options().ddof);
  call.write(out, reduction, value);
}

}  // namespace vexact::detail::c

using namespace vexact::detail::c;
using vexact::detail::operation;

int vexact_accumulator_create(vexact_accumulator** made) {
  return status_of([&] { operation("create", [&] { create(made, [] { return vexact::Accumulator(); }); }); });
}

int vexact_accumulator_create_array(int rank, const int64_t* shape, vexact_accumulator** made,
                                    const vexact_options* options) {
  const Call call(options);
  const auto make = [&] {
    check(call, false, false);
    return vexact::ArrayAccumulator(call.shape(rank, shape));
  };
  return call.run([&] { operation("create", [&] { create(made, make); }); });
}

void vexact_accumulator_destroy(vexact_accumulator* accumulator) { delete accumulator; }

int vexact_accumulator_add(vexact_accumulator* accumulator, const vexact_array* x, const vexact_options* options) {
  const Call call(options);
  return call.run([&] { add(call, accumulator, x, nullptr); });
}

int vexact_accumulator_add_products(vexact_accumulator* accumulator, const vexact_array* x, const vexact_array* y,
                                    const vexact_options* options) {
  const Call call(options);
  return call.run([&] {
    require(y, "add_products: y");
    add(call, accumulator, x, y);
  });
}

int vexact_accumulator_merge(vexact_accumulator* accumulator, const vexact_accumulator* later,
                             const vexact_options* options) {
  const Call call(options);
  return call.run([&] { merge(call, accumulator, later); });
}

int vexact_accumulator_all_reduce(vexact_accumulator* accumulator, const vexact_ranks* ranks,
                                  const vexact_options* options) {
  const Call call(options);
  return call.run([&] { all_reduce(call, accumulator, ranks); });
}

int vexact_accumulator_result(const vexact_accumulator* accumulator, int reduction, const vexact_array* out,
                              const vexact_options* options) {
  const Call call(options);
  return call.run([&] { result(call, accumulator, reduction_of(reduction), out); });
}

int vexact_accumulator_to_bytes(const vexact_accumulator* accumulator, void* bytes, size_t capacity, size_t* size) {
  return status_of([&] { operation("to_bytes", [&] { to_bytes(accumulator, bytes, capacity, size); }); });
}

int vexact_accumulator_from_bytes(const void* bytes, size_t size, vexact_accumulator** made) {
  return status_of([&] { create(made, [&] { return from_bytes(bytes, size).kind; }); });
}

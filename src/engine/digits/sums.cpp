#include "engine/digits/sums.hpp"

#include <algorithm>
#include <string>

#include "core/checks.hpp"
#include "core/digits/portable_cuts.hpp"
#include "cpu/uninterrupted.hpp"
#include "engine/assign.hpp"
#include "engine/backends.hpp"
#include "engine/failures.hpp"
#include "engine/stages.hpp"

namespace vexact::detail {
namespace {

using digits::Store;
using digits::Terms;
using digits::Window;

/// Longer sums go through scratch, which costs little beside their terms, and lets the work be interrupted.
constexpr i64 longest_in_place = 1024;
/// With no digits yet, adding in place takes a first pass to find them. From this length a guess costs less.
constexpr i64 shortest_guessed = 64;

/// For the first terms. A digit too many costs the CPU only memory, and the GPU arithmetic on every term.
Window guess_for(const Terms& terms) {
  if (!is_float(terms.x.type())) return digits::whole_window;
  if (!terms.device.is_cuda()) return digits::f32_window;
  return {digits::place_of(terms.x.type() == Type::f32 ? -72 : -112), digits::place_of(47) + 1};
}

/// Before anything is allocated or enqueued.
void refuse_capture(Device device, const RunOptions& run) { device.synchronize(run.stream); }

/// Checks them, and does their stages. `shape` becomes that of their sums.
Terms terms_of(const Graph& x, const Selection& selection, const Options& options, Device otherwise, Shape& shape) {
  check_threads(options.threads);
  check_has_shape(x);
  if (selection.groups) throw ValueError("it sums along axes, not by groups");
  const std::span<const i64> whole = x.shape();
  std::optional<Device> device = x.device();
  if (selection.where) {
    check_where(*selection.where, whole);
    share_device(device, selection.where->device());
  }
  Terms terms{.x = x.cast(is_float(x.type()) ? rounded_type(x.type(), x.type()) : total_type(x.type(), x.type())),
              .where = selection.where,
              .skip_nan = options.skip_nan && is_float(x.type()),
              .reduced = std::vector<bool>(whole.size(), !selection.axes),
              .sums = 1,
              .length = 1,
              .device = device.value_or(otherwise),
              .run = {options.stream, options.threads}};
  if (selection.axes) {
    for (const std::size_t axis : places_of(*selection.axes, whole)) terms.reduced[axis] = true;
  }
  for (std::size_t axis = 0; axis < whole.size(); ++axis) {
    (terms.reduced[axis] ? terms.length : terms.sums) *= whole[axis];
    if (!terms.reduced[axis] || selection.keep) shape.push_back(terms.reduced[axis] ? 1 : whole[axis]);
  }
  if (!x.has_stages() && !(terms.where && terms.where->has_stages())) return terms;
  const std::vector<Graph> done =
      after_stages(std::array{terms.x, terms.where.value_or(terms.x)}, {terms.device, terms.run, true});
  terms.x = done[0];
  if (terms.where) terms.where = done[1];
  return terms;
}

}  // namespace

i64 joined_length(i128 length) {
  if (length >= largest_i64) throw OverflowError("the count of elements does not fit i64");
  return static_cast<i64>(length);
}

ArraySums::ArraySums(Shape shape) : shape(std::move(shape)), size(element_count(this->shape)), store(size) {}

ArraySums::ArraySums(const Graph& x, const Selection& selection, const Options& options) : size(0) {
  const Terms terms = terms_of(x, selection, options, Device::cpu(), shape);
  size = terms.sums;
  store = Store(size);
  take(terms, x.type());
}

ArraySums ArraySums::copy(Device device, const RunOptions& run) const {
  refuse_capture(device, run);
  ArraySums made(shape);
  made.length = length;
  made.types = types;
  made.load = load;
  made.store = store.has_memory() ? store.copy(store.window(), device, run) : Store(size, device);
  return made;
}

void ArraySums::add(const Graph& x, const Selection& selection, const Options& options) {
  Shape given;
  const Terms terms = terms_of(x, selection, options, store.device(), given);
  if (given != shape) {
    const bool reduces = std::ranges::count(terms.reduced, true) > 0;
    throw ValueError("the accumulator has shape " + text_of(shape) + ", and " +
                     (reduces ? "the sums along those axes have shape " : "the array has shape ") + text_of(given));
  }
  take(terms, x.type());
}

void ArraySums::take(const Terms& terms, Type own) {
  const i64 longer = joined_length(i128{length} + terms.length);
  refuse_capture(terms.device, terms.run);
  widen({}, terms.device, terms.run);
  if (terms.x.size() > 0) {
    const bool guesses = store.window().digits() == 0 && terms.length >= shortest_guessed;
    terms.length > longest_in_place || guesses ? add_through_scratch(terms) : add_in_place(terms);
  }
  length = longer;
  types.add(own);
}

void ArraySums::add_in_place(const Terms& terms) {
  const DigitKernels& kernels = backend_of(terms.device).digits();
  lighten(digits::most_load - terms.length, terms.run);
  Window needed = is_float(terms.x.type()) ? Window() : digits::whole_window;
  if (store.window().digits() == 0 && needed.digits() == 0) needed = kernels.add(terms, {}, false);
  needed.skipped = terms.thins();
  widen(needed, terms.device, terms.run);
  // Terms seldom need a wider window, so it pays to add them without looking first.
  const cpu::Uninterrupted uninterrupted;
  for (;;) {
    needed = kernels.add(terms, store.planes(), false);
    if (store.window().covers(needed)) break;
    std::ignore = kernels.add(terms, store.planes(), true);
    widen(needed, terms.device, terms.run);
  }
  load += terms.length;
}

void ArraySums::add_through_scratch(const Terms& terms) {
  const bool spills = terms.length > digits::most_load / 2;
  const bool has_clue = store.window().digits() > 0 && is_float(terms.x.type()) && terms.device.is_cuda();
  for (Window room = has_clue ? store.window() : guess_for(terms);;) {
    Store part(size, {room.first, room.end + (spills ? 1 : 0), true, terms.thins()}, terms.device, terms.run,
               Store::Life::scratch);
    digits::Planes planes = part.planes();
    planes.spills = spills;
    Window needed = backend_of(terms.device).digits().add(terms, planes, false);
    needed.skipped = terms.thins();
    if (!planes.room().covers(needed)) {
      room = needed;
      continue;
    }
    if (!spills) {
      // A term is below one unit of the place above `needed`, so it can have been rounded up into that, and no further.
      // Its two digits together are the one that it has in a window that ends there, which is at most 2^40.
      if (terms.device.is_cuda() && needed.digits() > 0 && needed.end < room.end) part.fold_down(needed.end, terms.run);
      return add_planes(part, needed, terms.length, terms.run);
    }
    part = part.carried(terms.run, Store::Life::scratch);
    const Window used{part.window().first, part.window().end, needed.specials, needed.skipped};
    // The next terms will need as much, even if these left some digits zero.
    needed.merge(used);
    widen(needed, terms.device, terms.run);
    return add_planes(part, used, 1, terms.run);
  }
}

void ArraySums::add_planes(const Store& other, Window part, i64 its_load, const RunOptions& run) {
  lighten(digits::most_load - its_load, run);
  widen(part, other.device(), run);
  const cpu::Uninterrupted uninterrupted;
  store.add(other, part, run);
  store.device().synchronize(run.stream);
  load += its_load;
}

void ArraySums::merge(const ArraySums& other, const RunOptions& run) {
  check_threads(run.threads);
  if (other.shape != shape) {
    throw ValueError("this accumulator has shape " + text_of(shape) + " and the other " + text_of(other.shape));
  }
  const i64 longer = joined_length(i128{length} + other.length);
  const Device device = types.bits() == 0 ? other.store.device() : store.device();
  refuse_capture(device, run);
  if (&other == this || other.store.device() != device || other.load > digits::most_load / 2) {
    ArraySums near = other.copy(device, run);
    near.lighten(digits::most_load / 2, run);
    add_planes(near.store, near.store.window(), near.load, run);
  } else {
    add_planes(other.store, other.store.window(), other.load, run);
  }
  length = longer;
  types.merge(other.types);
}

void ArraySums::clear() {
  const cpu::Uninterrupted uninterrupted;
  if (store.has_memory()) digits::clear_words(store.words(), {});
  store.device().synchronize();
  length = load = 0;
  types = {};
}

void ArraySums::lighten(i64 most, const RunOptions& run) {
  if (load <= most) return;
  store = store.carried(run);
  load = 1;
}

void ArraySums::widen(Window window, Device device, const RunOptions& run) {
  if (store.window().covers(window) && store.device() == device) return;
  window.merge(store.window());
  store = window.planes() > 0 ? store.copy(window, device, run) : Store(size, device);
}

Type ArraySums::type_of(Reduction reduction, std::optional<Type> as) const {
  if (reduction != Reduction::sum && reduction != Reduction::mean && reduction != Reduction::count) {
    throw ValueError("sums in digits give only sum, mean and count");
  }
  if (reduction == Reduction::sum && (as == Type::i64 || as == Type::u64)) {
    if (types.has_floats()) throw TypeError("floats were added, so the result cannot be an exact integer");
    return as.value_or(Type::i64);
  }
  return result_type(reduction, types.representative(), types.representative(), as);
}

void ArraySums::finish(Reduction reduction, const Array& output, const RunOptions& run) const {
  if (size == 0) return;
  const Verdict verdict = backend_of(store.device()).digits().finish(store.planes(), length, reduction, output, run);
  if (verdict != Verdict::settled) fail(verdict, output.type, true);
}

Graph ArraySums::result(Reduction reduction, Type type, Device device, const RunOptions& run) const {
  check_threads(run.threads);
  const std::shared_ptr<void> memory = size > 0 ? backend_of(device).allocate(byte_count(size, type), device) : nullptr;
  const Array elements{memory.get(), size, 1, type, device};
  Graph array = shape.size() == 1 ? Graph(elements, memory) : Graph::dense(memory.get(), type, device, shape, memory);
  device == store.device() ? finish(reduction, elements, run) : write(reduction, array, run);
  return array;
}

void ArraySums::write(Reduction reduction, const Graph& output, const RunOptions& run) const {
  check_threads(run.threads);
  const Type type = output.type();
  if (!std::ranges::equal(output.shape(), shape)) {
    throw ValueError("the accumulator has shape " + text_of(shape) + " and the output " + text_of(output.shape()));
  }
  if (type_of(reduction, type) != type) throw TypeError("a count is i64, not " + std::string(name_of(type)));
  if (size == 0) return;
  const Device home = store.device();
  const Device device = output.device().value_or(Device::cpu());
  const bool could_fail = reduction == Reduction::sum && !is_float(type);
  if (const std::optional<Array> flat = output.flat(); flat && is_contiguous(*flat) && device == home && !could_fail) {
    return finish(reduction, *flat, run);
  }
  refuse_self_overlap(output.node()->layout);
  // A stream belongs to one GPU: with two, it is the output's.
  const RunOptions here{device.is_cuda() && device != home ? nullptr : run.stream, run.threads};
  refuse_capture(device.is_cuda() ? device : home, run);
  const Graph results = temporary(shape, type, {home, here, true});
  finish(reduction, results.flat().value_or(Array()), here);
  detail::copy(output, results, run);
  (device.is_cuda() ? device : home).synchronize(run.stream);
}

}  // namespace vexact::detail

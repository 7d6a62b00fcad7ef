#include "cpu/evaluator.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/arena.hpp"
#include "core/visit.hpp"
#include "cpu/tuning.hpp"

namespace vexact::detail::cpu {
namespace {

constexpr std::size_t cache_line = 64;

void fill(void* tile, const Step& constant, int count) {
  visit(constant.type, [&](auto value) {
    std::memcpy(&value, &constant.constant, sizeof value);
    std::fill_n(static_cast<decltype(value)*>(tile), count, value);
  });
}

bool repeats(const Layout& input, i64 row_length) {
  if (input.is_uniform()) return true;
  return row_length > 0 && input.axes.back().size == row_length &&
         std::all_of(input.axes.begin(), input.axes.end() - 1,
                     [](Axis axis) { return axis.stride == 0 || axis.size == 1; });
}

template <class Word>
void pick(const Table& table, const i64* indices, const i64* offsets, Word missing, Word* result, int count) {
  const auto* const elements = static_cast<const Word*>(table.array.data);
  const auto [size, stride] = table.picked;
  if (offsets == nullptr && stride == 1) {
#pragma GCC unroll 4
    for (int i = 0; i < count; ++i) {
      result[i] = static_cast<u64>(indices[i]) < static_cast<u64>(size) ? elements[indices[i]] : missing;
    }
    return;
  }
  for (int i = 0; i < count; ++i) {
    const bool inside = static_cast<u64>(indices[i]) < static_cast<u64>(size);
    result[i] = inside ? elements[indices[i] * stride + (offsets != nullptr ? offsets[i] : 0)] : missing;
  }
}

/// A `RowsLoop` that gives a, but c's element at one place in each row.
template <class T>
void replace_one(void* result, const void* a, const void* places, const void* c, int rows, int length) {
  for (i64 row = 0, first = 0; row < rows; ++row, first += length) {
    const i64 place = static_cast<const i64*>(places)[row];
    const bool is_inside = place >= 0 && place < length;
    const T own = static_cast<const T*>(is_inside ? c : a)[first + (is_inside ? place : 0)];
    T* const to = static_cast<T*>(result) + first;
    if (result != a) std::memcpy(to, static_cast<const T*>(a) + first, length * sizeof(T));
    to[is_inside ? place : 0] = own;
  }
}

}  // namespace

bool reads_little(const Program& program) {
  return std::ranges::all_of(program.inputs, [](const Layout& input) { return size_of(input.type) <= 2; });
}

Evaluator::Evaluator(const Program& program, int longest, bool detach_results, i64 row_length)
    : program_(program),
      longest_(longest),
      inputs_(program.inputs.begin(), program.inputs.end()),
      slots_(program.steps.size()) {
  choose_loops(row_length);
  if (row_length >= tuning::shortest_unspread_row) {
    find_single_places();
    leave_spreads_undone();
  }
  chain_steps();

  const std::size_t buffer_bytes = divide_up(longest * i64{sizeof(f64)}, cache_line) * cache_line;
  const std::size_t bytes = assign_buffers(detach_results) * buffer_bytes;
  std::size_t space = bytes + cache_line;
  memory_ = std::make_unique_for_overwrite<std::byte[]>(space);
  void* buffers = memory_.get();
  std::align(cache_line, bytes, buffers, space);
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    Slot& slot = slots_[i];
    slot.value = slot.own = static_cast<std::byte*>(buffers) + slot.buffer * buffer_bytes;
    if (slot.uniform && longest > 0) fill_uniform(i);
  }
}

void Evaluator::choose_loops(i64 row_length) {
  const std::vector<Step>& steps = program_.steps;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const Step& step = steps[i];
    Slot& slot = slots_[i];
    slot.operands = step.operands;
    for (const int operand : step.operands) {
      if (operand >= 0) ++slots_[operand].readers;
    }
    if (step.kind == Kind::cast) slot.loop = cast_loop(step.type, steps[step.operands[0]].type);
    if (step.kind == Kind::apply)
      slot.loop = apply_loop(step.op, steps[step.operands[traits_of(step.op).operands - 1]].type);
    slot.uniform = step.kind == Kind::constant ||
                   (step.kind == Kind::load && repeats(program_.inputs[step.input], row_length)) ||
                   (step.kind == Kind::cast && slots_[step.operands[0]].uniform);
  }
  for (const int result : program_.results) ++slots_[result].readers;
}

void Evaluator::fill_uniform(std::size_t step) {
  const Step& own = program_.steps[step];
  Slot& slot = slots_[step];
  if (own.kind == Kind::constant) fill(slot.own, own, longest_);
  if (own.kind == Kind::load) inputs_[own.input].gather(slot.own, {0, longest_});
  if (own.kind == Kind::cast)
    std::exchange(slot.loop, nullptr)(slot.own, operand_of(slot, 0), nullptr, nullptr, longest_);
}

/// `where(iota == place, x, y)`, with a place for each row, needs no condition: it is y with one element of x.
void Evaluator::find_single_places() {
  const std::vector<Step>& steps = program_.steps;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (steps[i].kind != Kind::apply || steps[i].op != Op::where) continue;
    if (steps[i].type != Type::f32 && steps[i].type != Type::f64) continue;
    const auto [condition, x, y] = steps[i].operands;
    if (steps[condition].kind != Kind::apply || steps[condition].op != Op::equal) continue;
    const int counter = steps[condition].operands[0];
    const int place = steps[condition].operands[1];
    if (steps[counter].kind != Kind::load || !slots_[counter].uniform || steps[place].kind != Kind::spread ||
        slots_[condition].readers > 1 || slots_[place].readers > 1) {
      continue;
    }
    const Layout& counted = program_.inputs[steps[counter].input];
    if (!counted.is_index || counted.axes.back().stride != 1) continue;
    slots_[i].by_rows = steps[i].type == Type::f32 ? replace_one<f32> : replace_one<f64>;
    slots_[i].operands = {y, place, x};
    slots_[condition] = Slot::taken_over();
  }
}

/// Those whose every reader has a loop that takes a value for each row.
void Evaluator::leave_spreads_undone() {
  const std::vector<Step>& steps = program_.steps;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (steps[i].kind == Kind::spread) slots_[i].is_undone = std::ranges::count(program_.results, i) == 0;
    if (steps[i].kind == Kind::apply && slots_[i].by_rows == nullptr)
      slots_[i].by_rows = rows_loop(steps[i].op, std::nullopt, steps[i].type);
    for (int which = 0; which < 3; ++which) {
      const int operand = slots_[i].operands[which];
      if (operand >= 0 && (which != 1 || slots_[i].by_rows == nullptr)) slots_[operand].is_undone = false;
    }
  }
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (slots_[i].by_rows != nullptr && !slots_[slots_[i].operands[1]].is_undone) slots_[i].by_rows = nullptr;
  }
}

/// A step takes over its first operand's, if nothing else reads that and one loop does both. It saves a pass over L1.
void Evaluator::chain_steps() {
  const std::vector<Step>& steps = program_.steps;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (steps[i].kind != Kind::apply || slots_[i].is_undone) continue;
    Slot& second = slots_[i];
    Slot& first = slots_[second.operands[0]];
    const Step& before = steps[second.operands[0]];
    if (before.kind != Kind::apply || before.level != steps[i].level || first.readers > 1 || first.operands[2] >= 0 ||
        (first.by_rows == nullptr) != (second.by_rows == nullptr)) {
      continue;
    }
    const StepLoop loop = chain_loop(before.op, steps[i].op, steps[i].type);
    const RowsLoop by_rows = second.by_rows != nullptr ? rows_loop(before.op, steps[i].op, steps[i].type) : nullptr;
    if (loop == nullptr || (by_rows == nullptr) != (second.by_rows == nullptr)) continue;
    second.operands = {first.operands[0], first.operands[1], second.operands[1]};
    second.loop = loop;
    second.by_rows = by_rows;
    first = Slot::taken_over();
  }
}

/// A buffer is reused once its step's last reader has run, so a long program still works within the cache.
int Evaluator::assign_buffers(bool detach_results) {
  const int steps = static_cast<int>(slots_.size());
  for (int i = 0; i < steps; ++i) {
    for (const int operand : slots_[i].operands) {
      if (operand >= 0) slots_[operand].last_reader = i;
    }
  }
  for (const int result : program_.results) slots_[result].last_reader = steps;

  int buffers = 0;
  Arena arena;
  std::pmr::vector<int> spare(&arena);
  for (int i = 0; i < steps; ++i) {
    const Step& step = program_.steps[i];
    Slot& slot = slots_[i];
    if (step.kind == Kind::apply && slot.is_undone) continue;
    slot.detached = detach_results && slot.last_reader == steps;
    const auto release = [&](int operand) {
      if (operand < 0 || slots_[operand].last_reader != i || slots_[operand].uniform) return;
      spare.push_back(slots_[operand].buffer);
      slots_[operand].last_reader = steps;  // it may be named twice
    };
    // Such a step can overwrite its first operand.
    if (step.kind == Kind::apply && program_.steps[slot.operands[0]].type == step.type) release(slot.operands[0]);
    if (slot.uniform || spare.empty()) {
      slot.buffer = buffers++;
    } else {
      slot.buffer = spare.back();
      spare.pop_back();
    }
    std::ranges::for_each(slot.operands, release);
  }
  return buffers;
}

void Evaluator::gather(const Step& step, void* result, int count) const {
  const auto* const indices = static_cast<const i64*>(slots_[step.operands[0]].value);
  const auto* const offsets = step.operands[1] < 0 ? nullptr : static_cast<const i64*>(slots_[step.operands[1]].value);
  visit(step.type, [&]<class T>(T missing) {
    std::memcpy(&missing, &step.constant, sizeof missing);
    pick(program_.tables[step.input], indices, offsets, missing, static_cast<T*>(result), count);
  });
}

void Evaluator::run(const Tile& tile, void* destination, RowFolder* folder, int rows) {
  if (Slot& last = slots_.back(); last.loop != nullptr) last.value = destination != nullptr ? destination : last.own;
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    const Step& step = program_.steps[i];
    Slot& slot = slots_[i];
    const auto operand = [&](int which) { return operand_of(slot, which); };
    if (slot.by_rows != nullptr) {
      slot.by_rows(slot.value, operand(0), operand(1), operand(2), rows, tile.size() / rows);
    } else if (slot.loop != nullptr) {
      slot.loop(slot.value, operand(0), operand(1), operand(2), step.level == Level::row ? rows : tile.size());
    } else if (step.kind == Kind::reduce) {
      slot.value = folder->reduce(static_cast<int>(i), {operand(0), operand(1), operand(2)}, rows);
    } else if (step.kind == Kind::spread) {
      spread(slot.own, operand(0), size_of(step.type), rows, slot.is_undone ? 1 : tile.size() / rows);
    } else if (step.kind == Kind::gather) {
      gather(step, slot.own, tile.size());
    } else if (step.kind == Kind::load && !slot.uniform) {
      const Strided& input = inputs_[step.input];
      slot.value = slot.detached ? nullptr : input.in_place(tile);
      if (slot.value == nullptr) input.gather(slot.value = slot.own, tile);
    }
  }
}

}  // namespace vexact::detail::cpu

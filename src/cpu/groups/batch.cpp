#include "cpu/groups/batch.hpp"

#include <algorithm>
#include <bitset>

#include "cpu/backend.hpp"
#include "cpu/passes.hpp"

namespace vexact::detail::cpu {
namespace {

/// A batch of one thread is too short to pay for a call to the pool.
void run_parts(int parts, const auto& work) { parts == 1 ? work(0) : run_workers(parts, work); }

/// Appends each element to those of its slot, if that has a place in `next`.
template <class Word>
void collect(const Dealt& dealt, std::span<i64> next, void* x, void* y) {
  for (int i = 0; i < dealt.size; ++i) {
    i64& place = next[lesser<u64>(dealt.slots[i], next.size() - 1)];
    if (place < 0) continue;
    static_cast<Word*>(x)[place] = static_cast<const Word*>(dealt.x)[i];
    static_cast<Word*>(y)[place++] = static_cast<const Word*>(dealt.y)[i];
  }
}

/// `Call::write` with no branches. False unless all are settled.
template <class Word>
bool store_all(void* output, const i64* offsets, const Finished* results, i64 count) {
  bool settled = true;
  for (i64 i = 0; i < count; ++i) {
    std::memcpy(static_cast<Word*>(output) + offsets[i], &results[i].bits, sizeof(Word));
    settled &= results[i].verdict == Verdict::settled;
  }
  return settled;
}

}  // namespace

Batch::Batch(Call& call, i64 most, int parts, int workers) : call_(call), workers_(workers) {
  tables_.reserve(parts);
  for (int part = 0; part < parts; ++part) tables_.emplace_back(call.request, most);
}

void Batch::reduce(Dealer& dealer) {
  const auto parts = static_cast<int>(tables_.size());
  run_parts(parts, [&](int part) {
    Folds& table = tables_[part];
    table.start(dealer.slots());
    dealer.deal(part, parts, [&](const Dealt& dealt) { table.add(table.thinned(dealt, true)); });
  });
  std::vector<std::vector<Doubt>> doubts(workers_);
  run_parts(workers_,
            [&](int worker) { finish(dealer, share_of(dealer.slots(), worker, workers_, 1), doubts[worker]); });
  for (int worker = 1; worker < workers_; ++worker) {
    doubts[0].insert(doubts[0].end(), doubts[worker].begin(), doubts[worker].end());
  }
  if (!doubts[0].empty()) settle(dealer, doubts[0]);
}

/// The first table gets the whole.
void Batch::finish(const Dealer& dealer, Range slots, std::vector<Doubt>& doubts) {
  constexpr i64 most = 128;
  std::array<i64, most> offsets;
  std::array<Finished, most> results;
  for (Range some{slots.begin, slots.begin}; some.end < slots.end;) {
    some = {some.end, std::min(some.end + most, slots.end)};
    const i64 count = some.end - some.begin;
    check_interrupt(some.begin, count);
    for (std::size_t part = 1; part < tables_.size(); ++part) {
      for (i64 slot = some.begin; slot < some.end; ++slot) tables_[0].merge(tables_[part], slot);
    }
    dealer.find_outputs(some, offsets.data());
    std::bitset<most> in_doubt;
    for (std::size_t which = 0; which < call_.wanted.size(); ++which) {
      tables_[0].finish(some, call_.wanted[which], results.data());
      const Layout& output = call_.outputs[which];
      const int bytes = size_of(output.type);
      if (bytes >= 4 &&
          (bytes == 4 ? store_all<u32> : store_all<u64>)(output.data, offsets.data(), results.data(), count))
        continue;
      for (i64 i = 0; i < count; ++i) {
        results[i].verdict == Verdict::in_doubt ? void(in_doubt[i] = true) : call_.write(offsets[i], which, results[i]);
      }
    }
    for (i64 i = 0; i < count && in_doubt.any(); ++i) {
      if (in_doubt[i]) doubts.push_back({some.begin + i, 0});
    }
  }
}

/// Deals the elements again, and gathers those of each slot in doubt, so that the exact pass finds them side by side.
void Batch::settle(Dealer& dealer, std::vector<Doubt>& doubts) {
  const Request& request = call_.request;
  const Folds& whole = tables_[0];
  const auto parts = static_cast<int>(tables_.size());
  std::vector next(parts, std::vector<i64>(dealer.slots() + 1, -1));
  i64 size = 0;
  for (Doubt& doubt : doubts) {
    doubt.first = next[0][doubt.slot] = size;
    size += whole.count(doubt.slot);
    i64 end = size;
    for (int part = parts - 1; part > 0; --part) next[part][doubt.slot] = end -= tables_[part].count(doubt.slot);
  }

  const int width = size_of(request.x_wide);
  const std::shared_ptr<void> x = backend().allocate((size + 1) * width, Device::cpu());
  const std::shared_ptr<void> y = request.is_pair() ? backend().allocate((size + 1) * width, Device::cpu()) : x;
  run_parts(parts, [&](int part) {
    dealer.deal(part, parts, [&](const Dealt& dealt) {
      const auto each =
          request.x_wide == Type::f32 ? collect<f32> : (is_float(request.x_wide) ? collect<f64> : collect<u64>);
      each(tables_[part].thinned(dealt, false), next[part], x.get(), y.get());
    });
  });

  // The threads share a slot that would be more than its part for one of them.
  const auto is_shared = [&](const Doubt& doubt) { return workers_ > 1 && whole.count(doubt.slot) * workers_ > size; };
  const auto settle_doubt = [&](const Doubt& doubt, int threads) {
    const auto array = [&](void* data, Type type) {
      return Array{static_cast<std::byte*>(data) + doubt.first * width, whole.count(doubt.slot), 1, type};
    };
    settle_one(dealer, doubt.slot, {array(x.get(), request.x_wide), array(y.get(), request.y_wide)}, threads);
  };
  run_parts(workers_, [&](int worker) {
    const Range share = share_of(size + 1, worker, workers_, 1);
    auto doubt = std::ranges::lower_bound(doubts, share.begin, {}, &Doubt::first);
    for (; doubt != doubts.end() && doubt->first < share.end; ++doubt) {
      check_interrupt(doubt - doubts.begin(), 1);
      if (!is_shared(*doubt)) settle_doubt(*doubt, 1);
    }
  });
  for (const Doubt& doubt : doubts) {
    if (is_shared(doubt)) settle_doubt(doubt, workers_);
  }
}

void Batch::settle_one(const Dealer& dealer, i64 slot, const std::array<Array, 2>& elements, int threads) {
  const Request& request = call_.request;
  const std::array operands{Graph(elements[0]), Graph(elements[1])};
  const Request own(operands, nullptr, Work::products, false, {.threads = threads});
  const Source source(own);
  Results results;
  for (std::size_t i = 0; i < call_.wanted.size(); ++i)
    tables_[0].finish({slot, slot + 1}, call_.wanted[i], &results[i]);
  call_.settle_exactly(
      {request.finish.wide, elements[0].size, request.finish.ddof}, results,
      [&](Side side, Work work, Totals& totals) { total(source, {0, source.whole(), side}, work, totals); });
  i64 offset = 0;
  dealer.find_outputs({slot, slot + 1}, &offset);
  call_.write(offset, results);
}

}  // namespace vexact::detail::cpu

#include "c/ranks.hpp"

#include <algorithm>
#include <cstddef>
#include <string>

#include "c/call.hpp"
#include "core/convert.hpp"
#include "vexact/error.hpp"

namespace vexact::detail::c {
namespace {

/// That of the first release which had them.
constexpr std::size_t least_ranks_size = offsetof(vexact_ranks, all_reduce) + sizeof(vexact_ranks::all_reduce);

void all_reduce(const vexact_ranks& ranks, void* data, i64 count, int how) {
  const int status = ranks.all_reduce(ranks.communicator, data, static_cast<int>(count), how);
  if (status != 0) throw Error("MPI failed with the error code " + std::to_string(status));
}

}  // namespace

Ranks ranks_of(const vexact_ranks* given) {
  require(given, "ranks");
  if (given->size < least_ranks_size || given->count < 1 || given->all_reduce == nullptr) {
    throw ValueError("the ranks did not come from vexact_mpi_ranks of a valid communicator");
  }
  const auto combine = [given](const Array& words, Combine how) {
    // MPI counts in ints.
    for (i64 first = 0; first < words.size; first += highest<i32>) {
      all_reduce(*given, static_cast<i64*>(words.data) + first, std::min<i64>(words.size - first, highest<i32>),
                 how == Combine::sum ? VEXACT_DETAIL_ADD : VEXACT_DETAIL_MAX);
    }
  };
  return {given->rank, given->count, combine};
}

Accumulator merged(Share share, const vexact_ranks& ranks) {
  all_reduce(ranks, share.data(), sizeof share, VEXACT_DETAIL_MERGE);
  return open_share(share);
}

}  // namespace vexact::detail::c

void vexact_detail_merge(const void* earlier, void* later, int count) {
  using vexact::detail::Share;
  for (int i = 0; i < count; ++i) {
    vexact::detail::merge_shares(static_cast<const Share*>(earlier)[i], static_cast<Share*>(later)[i]);
  }
}

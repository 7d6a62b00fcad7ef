#pragma once

// Reductions over the ranks of an MPI communicator. Link `vexact::mpi`.
//
// Each rank passes its share, which may be empty or on a GPU, and gets the bits that one process would get from the
// shares joined in rank order, each in C order. A call is one MPI_Allreduce on host memory, or for many results
// two. An error on one rank is thrown on all.

#include <mpi.h>

#include <array>
#include <concepts>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "vexact/detail/share.hpp"
#include "vexact/mpi.h"
#include "vexact/vexact.hpp"

namespace vexact::detail {

inline void check_mpi(int status) {
  if (status == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(status, text.data(), &length);
  throw Error(std::string("MPI failed: ") + text.data());
}

inline int rank_in(MPI_Comm communicator) {
  int rank = 0;
  check_mpi(MPI_Comm_rank(communicator, &rank));
  return rank;
}

inline void call_mpi(MPI_Comm communicator, void* data, std::int64_t count, int how) {
  check_mpi(vexact_detail_mpi_all_reduce(MPI_Comm_c2f(communicator), data, static_cast<int>(count), how));
}

inline Ranks ranks_of(MPI_Comm communicator) {
  int count = 0;
  check_mpi(MPI_Comm_size(communicator, &count));
  return {rank_in(communicator), count, [communicator](const Array& words, Combine how) {
            constexpr std::int64_t most = std::numeric_limits<int>::max();
            for (std::int64_t done = 0; done < words.size; done += most) {
              call_mpi(communicator, static_cast<std::int64_t*>(words.data) + done,
                       words.size - done < most ? words.size - done : most,
                       how == Combine::sum ? VEXACT_DETAIL_ADD : VEXACT_DETAIL_MAX);
            }
          }};
}

inline Accumulator all_shares(Share share, MPI_Comm communicator) {
  call_mpi(communicator, share.data(), sizeof share, VEXACT_DETAIL_MERGE);
  return open_share(share);
}

template <class... E>
Accumulator all_ranks(std::optional<Reduction> reduction, MPI_Comm communicator, const Graph* where,
                      const Options& options, const E&... operands) {
  const auto graphs = [&] {
    const auto each = detail::graphs_of(operands...);
    return std::vector(each.begin(), each.end());
  };
  return all_shares(make_share(reduction, graphs, options, rank_in(communicator), where), communicator);
}

template <class T, class E>
Tensor<T> reduce_ranks_along(Reduction reduction, MPI_Comm communicator, const Axes& axes, const Options& options,
                             const E& x) {
  const auto arguments = [&] {
    return Along{detail::graph_with_axes(x), Access::selection(axes), requested<T>, options};
  };
  return Access::make<Tensor<T>>(reduce_along(reduction, arguments, ranks_of(communicator)));
}

template <class T, class... E>
T reduce_ranks(Reduction reduction, MPI_Comm communicator, const Graph* where, const Options& options,
               const E&... operands) {
  return detail::reduce(reduction, detail::all_ranks(reduction, communicator, where, options, operands...), type_of<T>,
                        options.ddof)
      .template as<T>();
}

}  // namespace vexact::detail

namespace vexact::mpi {

template <detail::Requestable R = void, Operand E>
detail::Total<R, E> sum(const E& x, MPI_Comm communicator, const Options& options = {}) {
  return detail::reduce_ranks<detail::Total<R, E>>(detail::Reduction::sum, communicator, nullptr, options, x);
}

template <detail::Requestable R = void, Operand E>
detail::Total<R, E> sum(const E& x, const std::same_as<Where> auto& mask, MPI_Comm communicator,
                        const Options& options = {}) {
  return detail::reduce_ranks<detail::Total<R, E>>(detail::Reduction::sum, communicator, detail::mask_of(mask), options,
                                                   x);
}

/// Each result is over those axes of every rank's share. The other axes must have the same sizes on all ranks. The
/// results are on the share's device.
template <detail::Requestable R = void, Operand E>
Tensor<detail::Total<R, E>> sum(const E& x, const std::same_as<Axes> auto& axes, MPI_Comm communicator,
                                const Options& options = {}) {
  return detail::reduce_ranks_along<detail::Total<R, E>>(detail::Reduction::sum, communicator, axes, options, x);
}

template <detail::Requestable R = void, Operand E>
detail::Rounded<R, E> mean(const E& x, MPI_Comm communicator, const Options& options = {}) {
  return detail::reduce_ranks<detail::Rounded<R, E>>(detail::Reduction::mean, communicator, nullptr, options, x);
}

template <detail::Requestable R = void, Operand E>
detail::Rounded<R, E> mean(const E& x, const std::same_as<Where> auto& mask, MPI_Comm communicator,
                           const Options& options = {}) {
  return detail::reduce_ranks<detail::Rounded<R, E>>(detail::Reduction::mean, communicator, detail::mask_of(mask),
                                                     options, x);
}

template <detail::Requestable R = void, Operand E>
Tensor<detail::Rounded<R, E>> mean(const E& x, const std::same_as<Axes> auto& axes, MPI_Comm communicator,
                                   const Options& options = {}) {
  return detail::reduce_ranks_along<detail::Rounded<R, E>>(detail::Reduction::mean, communicator, axes, options, x);
}

template <detail::Requestable R = void, Operand E>
detail::Rounded<R, E> variance(const E& x, MPI_Comm communicator, const Options& options = {}) {
  return detail::reduce_ranks<detail::Rounded<R, E>>(detail::Reduction::variance, communicator, nullptr, options, x);
}

template <detail::Requestable R = void, Operand E>
detail::Rounded<R, E> variance(const E& x, const std::same_as<Where> auto& mask, MPI_Comm communicator,
                               const Options& options = {}) {
  return detail::reduce_ranks<detail::Rounded<R, E>>(detail::Reduction::variance, communicator, detail::mask_of(mask),
                                                     options, x);
}

template <detail::Requestable R = void, Operand E>
detail::Rounded<R, E> stdev(const E& x, MPI_Comm communicator, const Options& options = {}) {
  return detail::reduce_ranks<detail::Rounded<R, E>>(detail::Reduction::stdev, communicator, nullptr, options, x);
}

template <detail::Requestable R = void, Operand E>
detail::Rounded<R, E> stdev(const E& x, const std::same_as<Where> auto& mask, MPI_Comm communicator,
                            const Options& options = {}) {
  return detail::reduce_ranks<detail::Rounded<R, E>>(detail::Reduction::stdev, communicator, detail::mask_of(mask),
                                                     options, x);
}

/// A `ValueError` if no rank has an element.
template <Operand E>
detail::element_t<E> min(const E& x, MPI_Comm communicator, const Options& options = {}) {
  return detail::reduce_ranks<detail::element_t<E>>(detail::Reduction::min, communicator, nullptr, options, x);
}

template <Operand E>
detail::element_t<E> min(const E& x, const std::same_as<Where> auto& mask, MPI_Comm communicator,
                         const Options& options = {}) {
  return detail::reduce_ranks<detail::element_t<E>>(detail::Reduction::min, communicator, detail::mask_of(mask),
                                                    options, x);
}

template <Operand E>
detail::element_t<E> max(const E& x, MPI_Comm communicator, const Options& options = {}) {
  return detail::reduce_ranks<detail::element_t<E>>(detail::Reduction::max, communicator, nullptr, options, x);
}

template <Operand E>
detail::element_t<E> max(const E& x, const std::same_as<Where> auto& mask, MPI_Comm communicator,
                         const Options& options = {}) {
  return detail::reduce_ranks<detail::element_t<E>>(detail::Reduction::max, communicator, detail::mask_of(mask),
                                                    options, x);
}

template <detail::Requestable R = void, Operand E>
detail::Rounded<R, E> norm(const E& x, MPI_Comm communicator, const Options& options = {}) {
  return detail::reduce_ranks<detail::Rounded<R, E>>(detail::Reduction::norm, communicator, nullptr, options, x);
}

template <detail::Requestable R = void, Operand E>
detail::Rounded<R, E> norm(const E& x, const std::same_as<Where> auto& mask, MPI_Comm communicator,
                           const Options& options = {}) {
  return detail::reduce_ranks<detail::Rounded<R, E>>(detail::Reduction::norm, communicator, detail::mask_of(mask),
                                                     options, x);
}

template <detail::Requestable R = void, Operand A, Operand B>
detail::Total<R, A, B> dot(const A& a, const B& b, MPI_Comm communicator, const Options& options = {}) {
  return detail::reduce_ranks<detail::Total<R, A, B>>(detail::Reduction::dot, communicator, nullptr, options, a, b);
}

template <detail::Requestable R = void, Operand A, Operand B>
detail::Total<R, A, B> dot(const A& a, const B& b, const std::same_as<Where> auto& mask, MPI_Comm communicator,
                           const Options& options = {}) {
  return detail::reduce_ranks<detail::Total<R, A, B>>(detail::Reduction::dot, communicator, detail::mask_of(mask),
                                                      options, a, b);
}

template <detail::Requestable R = void, Operand E>
Stats<detail::element_t<E>, detail::Rounded<R, E>> stats(const E& x, MPI_Comm communicator,
                                                         const Options& options = {}) {
  return detail::all_ranks(std::nullopt, communicator, nullptr, options, x)
      .template stats<detail::Rounded<R, E>, detail::element_t<E>>({.ddof = options.ddof});
}

template <detail::Requestable R = void, Operand E>
Stats<detail::element_t<E>, detail::Rounded<R, E>> stats(const E& x, const std::same_as<Where> auto& mask,
                                                         MPI_Comm communicator, const Options& options = {}) {
  return detail::all_ranks(std::nullopt, communicator, detail::mask_of(mask), options, x)
      .template stats<detail::Rounded<R, E>, detail::element_t<E>>({.ddof = options.ddof});
}

template <Operand A, Operand B>
detail::Gap<A, B> max_abs_diff(const A& a, const B& b, MPI_Comm communicator, const Options& options = {}) {
  return detail::all_ranks(detail::Reduction::max_abs_diff, communicator, nullptr, options, a, b)
      .template max<detail::Gap<A, B>>();
}

template <Operand A, Operand B>
detail::Gap<A, B> max_abs_diff(const A& a, const B& b, const std::same_as<Where> auto& mask, MPI_Comm communicator,
                               const Options& options = {}) {
  return detail::all_ranks(detail::Reduction::max_abs_diff, communicator, detail::mask_of(mask), options, a, b)
      .template max<detail::Gap<A, B>>();
}

/// Each rank's accumulator becomes that of all ranks, merged in rank order.
inline void all_reduce(Accumulator& accumulator, MPI_Comm communicator) {
  const auto own = [&]() -> const Accumulator& { return accumulator; };
  accumulator = detail::all_shares(detail::make_share(own, detail::rank_in(communicator)), communicator);
}

/// They must have one shape. Each stays on its device.
inline void all_reduce(ArrayAccumulator& accumulator, MPI_Comm communicator, const RunOptions& options = {}) {
  detail::all_reduce([&]() -> ArrayAccumulator& { return accumulator; }, detail::ranks_of(communicator), options);
}

}  // namespace vexact::mpi

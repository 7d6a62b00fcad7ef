#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "core/finish.hpp"
#include "core/plan.hpp"
#include "vexact/options.hpp"

namespace vexact::detail {

/// The type that an operand of type `own`, paired with one of type `other`, is folded in for an array of results.
Type wide_type_of_many(Type own, Type other, std::span<const Wanted> wanted);

/// The groups along a plan's one reduced axis. The plan has the results of one group.
struct Groups {
  Grouping::Form form;
  /// The keys, or the offsets, which are contiguous. On a GPU they may not have been checked.
  Array integers;
  i64 count;
  /// From one group's outputs to the next's.
  i64 stride;
};

/// What a back end is asked to fold: one operand or two, checked, widened exactly, and planned. The wide types are
/// both f32, both f64, or each a 64-bit integer; the back ends fold nothing else.
class Request {
 public:
  /// One result from all the elements. Products take two operands, and other work one. Unless the work is `indexed`,
  /// the indices that it finds mean nothing. With a `home` it runs on that device, where any array among the operands
  /// must be too. It borrows the operands' memory, or keeps what is `held` alive. Here and below, operands hold
  /// no reductions.
  Request(std::span<const Graph> operands, const Graph* where, Work work, bool indexed, const Options& options,
          const Device* home = nullptr, std::vector<Graph> held = {});
  /// An array of results for each of `wanted`, of the same elements as a node's. The outputs have its shape, and equal
  /// strides. Its keys or offsets are an array.
  Request(const Node& reduction, std::span<const Wanted> wanted, std::span<const Layout> outputs, Device device,
          const RunOptions& options);

  explicit Request(const Request&) = default;
  Request& operator=(const Request&) = delete;

  /// Whether the first pass has a fair chance of settling a result of this type.
  [[nodiscard]] bool worth_enclosing(Type result) const {
    // For f32 it carries too few bits to round an f64.
    if (finish.length == 0 || !is_float(x_wide)) return false;
    return work == Work::extremes || (has_format(result) && (result != Type::f64 || x_wide == Type::f64));
  }

  /// With many results there is always a plan.
  [[nodiscard]] const Plan& planned() const { return plan.value(); }  // NOLINT(bugprone-unchecked-optional-access)
  /// For a back end that cannot take the `arrays` as they are. It keeps their order.
  [[nodiscard]] Plan plan_of_arrays() const;
  [[nodiscard]] bool is_pair() const { return has(work, Work::products); }
  /// Sums alone need not know how many NaNs they skip, and may read them as zeros.
  [[nodiscard]] bool zeroes_nans() const { return skip_nan && !masked && !counts_kept; }
  [[nodiscard]] bool has_keys() const { return groups && groups->form == Grouping::Form::keys; }
  [[nodiscard]] i64 group_count() const { return groups ? groups->count : 1; }
  /// Which of the program's results the condition is.
  [[nodiscard]] std::size_t condition() const { return is_pair() ? 2 : 1; }
  [[nodiscard]] i64 results() const { return plan ? plan->results : 1; }

  Work work;
  /// The operands' own types, and those that they are folded in. With one operand, y is x.
  Type x_type = Type::f64;
  Type y_type = Type::f64;
  Type x_wide = Type::f64;
  Type y_wide = Type::f64;
  Finish finish{};
  /// Only ever set for floats.
  bool skip_nan = false;
  bool masked = false;
  /// With many results, whether `skipped` is among what is wanted.
  bool counts_skipped = false;
  /// Whether anything but a sum is, and so may need the count.
  bool counts_kept = true;
  /// With many results, what is wanted of them if that is one thing.
  std::optional<Wanted> only_wanted;
  Device device;
  RunOptions run;
  std::optional<Groups> groups;

  /// Its results are x, then y for a pair, the condition if it is `masked`, and any keys, as i64. It is absent if the
  /// operands are just these arrays of their wide types, so that a short call on them allocates nothing.
  std::optional<Plan> plan;
  std::array<Array, 2> arrays;

 private:
  void choose_types(std::span<const Graph> operands);
  [[nodiscard]] std::vector<Graph> widened(std::span<const Graph> operands, const Graph* where) const;

  std::vector<Graph> held_;
};

}  // namespace vexact::detail

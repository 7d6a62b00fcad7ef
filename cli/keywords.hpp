#pragma once

// The values of the keywords in `eval`, some of which are options of the command too.

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "vexact/detail/operations.hpp"

namespace vexact::cli {

/// The keywords whose values are expressions.
enum class Keyed : std::uint8_t { where, weights, by, offsets, weight, bias };

/// A call that takes keywords, as it was written. What is absent is left to the command's options.
struct Call {
  enum class Form : std::uint8_t {
    reduction,
    take,
    median,
    quantile,
    cumsum,
    matmul,
    softmax,
    log_softmax,
    logsumexp,
    rms_norm,
    layer_norm
  };

  Form form = Form::reduction;
  detail::Reduction reduction = detail::Reduction::sum;
  std::optional<std::vector<std::int64_t>> axes = std::nullopt;
  bool keepdims = false;
  /// What its last operands are, in their order.
  std::vector<Keyed> keyed{};
  std::optional<std::int64_t> groups = std::nullopt;
  std::optional<std::int64_t> window = std::nullopt;
  std::optional<std::int64_t> ddof = std::nullopt;
  std::optional<bool> skip_nan = std::nullopt;
  std::optional<detail::Type> dtype = std::nullopt;
  std::optional<double> eps = std::nullopt;
  /// Those of the keyword `q`, and whether they make an axis: as in Python, unless there is one with no comma.
  std::vector<double> q{};
  bool lists_q = false;

  static std::optional<Call> named(std::string_view name);

  [[nodiscard]] std::string_view name() const;
  /// How many operands it needs with no keyword, and how many more it may have.
  [[nodiscard]] int operands() const;
  [[nodiscard]] int optional_operands() const;
  [[nodiscard]] bool has(Keyed keyword) const;

  /// Throws a `ValueError` if it has no such keyword, or the value does not suit it.
  void set(std::string_view keyword, std::string_view value);
};

/// These throw a `ValueError` that begins with `name`. Lists are written 1, or 0,2 with or without brackets.
std::vector<double> q_from(std::string_view name, std::string_view text);
std::vector<std::int64_t> axes_from(std::string_view name, std::string_view text);
detail::Type result_type_from(std::string_view name, std::string_view text);

}  // namespace vexact::cli

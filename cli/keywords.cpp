#include "keywords.hpp"

#include <fast_float/fast_float.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "core/work.hpp"
#include "io/utf8.hpp"
#include "vexact/error.hpp"

namespace vexact::cli {

namespace {

/// In the order of `Keyed`.
constexpr std::array<std::string_view, 6> keyed_names{"where", "weights", "by", "offsets", "weight", "bias"};

using Form = Call::Form;

/// In the order of `Form`. A reduction has a name of its own.
constexpr std::array<std::string_view, 11> form_names{"",          "take",     "median",    "quantile",
                                                      "cumsum",    "matmul",   "softmax",   "log_softmax",
                                                      "logsumexp", "rms_norm", "layer_norm"};

std::vector<std::string_view> keywords_of(const Call& call) {
  if (call.form == Form::take) return {"axis"};
  if (call.form == Form::softmax || call.form == Form::log_softmax) return {"axis", "dtype"};
  if (call.form == Form::logsumexp) return {"axis", "keepdims", "dtype"};
  if (call.form == Form::rms_norm) return {"weight", "eps", "dtype"};
  if (call.form == Form::layer_norm) return {"weight", "bias", "eps", "dtype"};
  if (call.form == Form::median) return {"axis", "keepdims", "where", "skip_nan", "dtype"};
  if (call.form == Form::quantile) return {"q", "axis", "keepdims", "where", "skip_nan", "dtype"};
  if (call.form == Form::cumsum) return {"axis", "where", "skip_nan", "dtype"};
  if (call.form == Form::matmul) return {"dtype"};
  std::vector<std::string_view> known{"axis", "keepdims", "where", "by", "groups", "offsets", "window", "skip_nan"};
  const detail::Work work = detail::work_for(call.reduction);
  if (detail::traits_of(call.reduction).is_rounded()) known.emplace_back("dtype");
  if (work == detail::Work::moments || work == detail::Work::covariance) known.emplace_back("ddof");
  if (call.reduction == detail::Reduction::mean) known.emplace_back("weights");
  return known;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view spaces = " \t\n\v\f\r";
  text.remove_prefix(std::min(text.find_first_not_of(spaces), text.size()));
  return text.substr(0, text.find_last_not_of(spaces) + 1);
}

[[noreturn]] void refuse(std::string_view name, std::string_view wanted, std::string_view text) {
  throw ValueError(fmt::format("{} needs {}, not {}", name, wanted, io::cited(text)));
}

std::optional<std::int64_t> integer_from(std::string_view text) {
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

std::int64_t count_from(std::string_view name, std::string_view text) {
  const std::int64_t count = integer_from(text).value_or(-1);
  if (count < 0) refuse(name, "a whole number of 0 or more", text);
  return count;
}

std::optional<double> real_from(std::string_view text) {
  double value = 0;
  const auto [end, error] = fast_float::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

/// At least one.
std::vector<std::string_view> items_in(std::string_view text) {
  std::string_view rest = trimmed(text);
  if (rest.starts_with('(') && rest.ends_with(')')) rest = trimmed(rest.substr(1, rest.size() - 2));
  std::vector<std::string_view> items;
  do {
    const std::size_t comma = rest.find(',');
    items.push_back(trimmed(rest.substr(0, comma)));
    rest = comma == std::string_view::npos ? "" : rest.substr(comma + 1);
  } while (!rest.empty());
  return items;
}

bool truth_from(std::string_view name, std::string_view text) {
  if (text == "true" || text == "True" || text == "1") return true;
  if (text == "false" || text == "False" || text == "0") return false;
  refuse(name, "true or false", text);
}

}  // namespace

std::vector<double> q_from(std::string_view name, std::string_view text) {
  std::vector<double> q;
  for (const std::string_view item : items_in(text)) {
    q.push_back(real_from(item).value_or(-1));
    if (std::isnan(q.back()) || q.back() < 0 || q.back() > 1) refuse(name, "numbers from 0 to 1", item);
  }
  return q;
}

std::vector<std::int64_t> axes_from(std::string_view name, std::string_view text) {
  std::vector<std::int64_t> axes;
  for (const std::string_view item : items_in(text)) {
    const std::optional<std::int64_t> axis = integer_from(item);
    if (!axis) refuse(name, "a whole number, or several with commas between them", text);
    axes.push_back(*axis);
  }
  return axes;
}

detail::Type result_type_from(std::string_view name, std::string_view text) {
  const std::optional<detail::Type> type = detail::type_named(text);
  if (!type || !detail::has_format(*type)) refuse(name, "f16, bf16, f32 or f64", text);
  return *type;
}

std::optional<Call> Call::named(std::string_view name) {
  if (const auto found = detail::reduction_named(name)) return Call{.reduction = *found};
  const auto* place = std::ranges::find(form_names, name);
  if (name.empty() || place == form_names.end()) return std::nullopt;
  return Call{.form = static_cast<Form>(place - form_names.begin())};
}

std::string_view Call::name() const {
  return form == Form::reduction ? detail::name_of(reduction) : form_names[static_cast<std::size_t>(form)];
}

int Call::operands() const {
  if (form == Form::reduction) return detail::traits_of(reduction).operands;
  return form == Form::take || form == Form::matmul ? 2 : 1;
}

int Call::optional_operands() const {
  if (form == Form::layer_norm) return 2;
  return form == Form::rms_norm || form == Form::quantile ? 1 : 0;
}

bool Call::has(Keyed keyword) const { return std::ranges::find(keyed, keyword) != keyed.end(); }

void Call::set(std::string_view keyword, std::string_view value) {
  value = trimmed(value);
  const std::vector<std::string_view> known = keywords_of(*this);
  if (std::ranges::find(known, keyword) == known.end()) {
    throw ValueError(
        fmt::format("{} has no keyword {}; it has {}", name(), io::cited(keyword), fmt::join(known, ", ")));
  }
  if (keyword == "axis") {
    axes = axes_from(keyword, value);
    if ((form == Form::take || form == Form::cumsum) && axes->size() > 1) refuse(keyword, "one whole number", value);
  } else if (keyword == "keepdims") {
    keepdims = truth_from(keyword, value);
  } else if (keyword == "skip_nan") {
    skip_nan = truth_from(keyword, value);
  } else if (keyword == "dtype") {
    dtype = result_type_from(keyword, value);
  } else if (keyword == "ddof") {
    ddof = count_from(keyword, value);
  } else if (keyword == "eps") {
    eps = real_from(value);
    if (!eps) refuse(keyword, "a number", value);
  } else if (keyword == "q") {
    q = q_from(keyword, value);
    lists_q = value.find(',') != std::string_view::npos;
  } else if (keyword == "window") {
    window = integer_from(value);
    if (window.value_or(0) < 1) refuse(keyword, "a whole number of 1 or more", value);
  } else if (keyword == "groups") {
    groups = count_from(keyword, value);
  } else {
    keyed.push_back(static_cast<Keyed>(std::ranges::find(keyed_names, keyword) - keyed_names.begin()));
  }
}

}  // namespace vexact::cli

#include "support/question.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/every_device.hpp"
#include "support/oracle.hpp"
#include "vexact/error.hpp"

namespace vexact::test {
namespace {

using detail::Reduction;

bool has_windows(const Question& question) {
  return question.groups && question.groups->form == detail::Grouping::Form::window;
}

/// How many results a reduced axis of this length gives.
std::int64_t results_along(const Question& question, std::int64_t length) {
  const std::int64_t count = question.groups ? question.groups->count : 1;
  return has_windows(question) ? std::max<std::int64_t>(length - count + 1, 0) : count;
}

/// `stats` are those of the row's x.
std::optional<Scalar> expected_of(const Question& question, Reduction reduction, const Row& row,
                                  const detail::Summary& stats) {
  using enum Reduction;
  const Type type = question.type_of(reduction);
  if (reduction == count || reduction == skipped)
    return Scalar::of(reduction == count ? stats.count : row.length - stats.count);
  if (question.operands.size() == 2 || (reduction == sum && !is_float(type))) {
    return expected_result(reduction, row.x, row.y, question.as, question.options);
  }
  const std::optional<Scalar> found = answer_in(stats, reduction);
  if (reduction == argmin || reduction == argmax) return scalar_of(type, found ? row.indices[found->bits] : -1);
  return found || !is_float(type) ? found : scalar_of(type, NAN);
}

/// Runs a question that has been placed on a device.
class Asker {
 public:
  Asker(const Question& question, Device device) : question_(question), device_(device) {
    const std::vector<Graph> operands = question.operands_on(device);
    detail::Selection selection{question.axes, question.keep};
    if (question.where) selection.where = question.where->on(device);
    if (const std::optional<Dealing>& groups = question.groups) {
      selection.groups = {groups->form, groups->integers.on(device), groups->count};
    }
    for (const Reduction reduction : question.reductions) {
      values_.push_back(Graph::reduce(reduction, operands, selection, question.as, question.options));
    }
  }

  /// What is wrong, if anything.
  [[nodiscard]] std::string faults(const Answers& expected) const {
    std::vector<std::size_t> sound;
    std::string found;
    for (std::size_t i = 0; i < values_.size(); ++i) {
      const std::string name(name_of(question_.reductions[i]));
      if (values_[i].type() != question_.type_of(question_.reductions[i]) ||
          !std::ranges::equal(values_[i].shape(), question_.result_shape())) {
        return name + " is " + std::string(name_of(values_[i].type())) + listed(values_[i].shape());
      }
      if (expected[i]) sound.push_back(i);
      if (!expected[i] && !is_refused(i, expected)) found += name + ": no error; ";
    }
    const std::vector<Guarded> outputs = assigned(sound);
    for (std::size_t i = 0; i < sound.size(); ++i) {
      const testing::AssertionResult result = outputs[i].holds(expected[sound[i]].value_or(std::vector<Scalar>()));
      if (!result) found += std::string(name_of(question_.reductions[sound[i]])) + ": " + result.message() + "; ";
    }
    return found;
  }

 private:
  [[nodiscard]] std::vector<Guarded> assigned(const std::vector<std::size_t>& which) const {
    std::vector<Guarded> guarded;
    std::vector<Graph> outputs;
    std::vector<Graph> values;
    for (const std::size_t i : which) {
      guarded.emplace_back(values_[i].type(), arrange(question_.result_shape(), question_.style), device_);
      outputs.push_back(guarded.back().graph());
      values.push_back(values_[i]);
    }
    detail::assign(outputs, values, {.threads = question_.options.threads});
    return guarded;
  }

  /// It goes with the sound ones, for which a GPU has a kernel already.
  [[nodiscard]] bool is_refused(std::size_t failing, const Answers& expected) const {
    std::vector<std::size_t> which;
    for (std::size_t i = 0; i < values_.size(); ++i) {
      if (i == failing || expected[i]) which.push_back(i);
    }
    const bool is_extreme = traits_of(question_.reductions[failing]).yields == detail::Yields::element;
    try {
      std::ignore = assigned(which);
    } catch (const ValueError&) {
      return is_extreme;
    } catch (const OverflowError&) {
      return !is_extreme;
    }
    return false;
  }

  const Question& question_;
  Device device_;
  std::vector<Graph> values_;
};

}  // namespace

Reductions all_of_stats() {
  using enum Reduction;
  return {count, skipped, sum, mean, variance, stdev, norm, min, max, argmin, argmax};
}

Shape Question::shape() const {
  Shape whole;
  for (const Shaped& operand : operands) {
    const Shape own = operand.arrangement.shape();
    if (own.size() > whole.size()) whole.insert(whole.begin(), own.size() - whole.size(), 1);
    std::transform(own.rbegin(), own.rend(), whole.rbegin(), whole.rbegin(),
                   [](std::int64_t a, std::int64_t b) { return a == 1 ? b : a; });
  }
  return whole;
}

std::vector<bool> Question::reduced() const {
  std::vector<bool> marks(shape().size(), !axes);
  for (const std::int64_t axis : axes.value_or(Places())) marks[axis < 0 ? axis + std::ssize(marks) : axis] = true;
  return marks;
}

Shape Question::result_shape() const {
  const Shape whole = shape();
  const std::vector<bool> marks = reduced();
  Shape left;
  for (std::size_t i = 0; i < whole.size(); ++i) {
    if (!marks[i] || keep || groups) left.push_back(!marks[i] ? whole[i] : results_along(*this, whole[i]));
  }
  return left;
}

std::vector<Places> Question::members() const {
  const Shape whole = shape();
  const std::vector<bool> marks = reduced();
  std::int64_t length = 1;
  std::int64_t inner = 1;
  for (std::size_t i = 0; i < whole.size(); ++i) {
    length *= marks[i] ? whole[i] : 1;
    inner = marks[i] ? 1 : inner * whole[i];
  }
  std::vector<Places> parts(results_along(*this, length));
  const Values integers = groups ? groups->integers.elements(groups->integers.arrangement.shape()) : Values();
  const bool by_keys = groups && groups->form == detail::Grouping::Form::keys;
  for (std::int64_t part = 0; has_windows(*this) && part < std::ssize(parts); ++part) {
    parts[part].resize(length - parts.size() + 1);
    std::iota(parts[part].begin(), parts[part].end(), part);
  }
  for (std::int64_t place = 0; place < length && !has_windows(*this); ++place) {
    Value part = by_keys ? integers[place] : 0;
    if (groups && !by_keys) part = static_cast<Value>(std::ranges::upper_bound(integers, place) - integers.begin() - 1);
    if (part >= 0 && part < std::ssize(parts)) parts[static_cast<std::size_t>(part)].push_back(place);
  }
  std::vector<Places> all;
  for (std::int64_t result = 0; result < count_of(result_shape()); ++result) {
    const std::int64_t row = result / inner / std::ssize(parts) * inner + result % inner;
    for (std::int64_t& place : all.emplace_back(parts[result / inner % std::ssize(parts)])) place += row * length;
  }
  return all;
}

std::vector<Graph> Question::operands_on(Device device) const {
  std::vector<Graph> graphs;
  graphs.reserve(operands.size());
  for (const Shaped& operand : operands) graphs.push_back(operand.on(device));
  return graphs;
}

Type Question::rounded() const { return as.value_or(default_float(operands.front().type, operands.back().type)); }

Type Question::type_of(Reduction reduction) const {
  using enum Reduction;
  const Type x = operands.front().type;
  const Type y = operands.back().type;
  const bool integers = !is_float(x) && !is_float(y);
  if (reduction == min || reduction == max) return x;
  if (reduction == max_abs_diff) return integers ? Type::u64 : default_float(x, y);
  if ((reduction == sum || reduction == dot) && integers && !as) {
    return is_unsigned(x) && is_unsigned(y) ? Type::u64 : Type::i64;
  }
  return reduction <= stdev || reduction == dot || reduction > skipped ? rounded() : Type::i64;
}

std::ostream& operator<<(std::ostream& out, const Question& question) {
  if (question.reductions == all_of_stats()) {
    out << "stats ";
  } else {
    for (const Reduction reduction : question.reductions) out << name_of(reduction) << ' ';
  }
  for (const Shaped& operand : question.operands) out << "of " << name_of(operand.type) << operand.arrangement << ", ";
  if (question.where) out << "where " << name_of(question.where->type) << question.where->arrangement << ", ";
  if (const std::optional<Dealing>& groups = question.groups; groups && has_windows(question)) {
    out << "windows of " << groups->count << ", ";
  } else if (groups) {
    out << groups->count << (groups->form == detail::Grouping::Form::keys ? " groups by keys " : " groups by offsets ")
        << name_of(groups->integers.type) << groups->integers.arrangement << ", ";
  }
  return out << "axes " << (question.axes ? listed(*question.axes) : "all") << ", into "
             << arrange(question.result_shape(), question.style) << ", as "
             << (question.as ? name_of(*question.as) : "default") << ", ddof " << question.options.ddof << ", skip_nan "
             << question.options.skip_nan << ", threads " << question.options.threads;
}

std::vector<Row> rows_of(const Question& question) {
  const Shape whole = question.shape();
  const std::vector<bool> reduced = question.reduced();
  const Values x = question.operands.front().elements(whole, reduced);
  const Values y = question.operands.size() == 2 ? question.operands.back().elements(whole, reduced) : x;
  const Values present = question.where ? question.where->elements(whole, reduced) : Values();
  std::int64_t span = 1;
  for (std::size_t axis = 0; axis < whole.size(); ++axis) span *= reduced[axis] ? whole[axis] : 1;
  std::vector<Row> rows;
  for (const Places& members : question.members()) {
    Row& row = rows.emplace_back(
        Row{{question.operands.front().type, {}}, {question.operands.back().type, {}}, {}, std::ssize(members)});
    for (const std::int64_t i : members) {
      if (question.where && present[i] == 0) continue;
      row.x.values.push_back(x[i]);
      row.y.values.push_back(y[i]);
      row.indices.push_back(i % span);
    }
  }
  return rows;
}

Answers expected_answers(const Question& question) {
  Answers all(question.reductions.size(), std::vector<Scalar>());
  for (const Row& row : rows_of(question)) {
    const detail::Summary stats = question.operands.size() == 2
                                      ? detail::Summary()
                                      : expected_stats(row.x.type, row.x.values, question.rounded(), question.options);
    for (std::size_t i = 0; i < all.size(); ++i) {
      std::optional<std::vector<Scalar>>& results = all[i];
      const std::optional<Scalar> one = expected_of(question, question.reductions[i], row, stats);
      if (!one) results.reset();
      if (one && results) results->push_back(*one);
    }
  }
  return all;
}

testing::AssertionResult answers(const Question& question, Device device, const Answers& expected) {
  std::string faults;
  try {
    const Asker asker(question, device);
    with_each_target(device, [&](const std::string& place) {
      if (const std::string found = faults.empty() ? asker.faults(expected) : ""; !found.empty()) {
        faults = "on " + place + ", " + found;
      }
    });
  } catch (const Error& error) {
    faults = error.what();
  }
  return faults.empty() ? testing::AssertionSuccess() : testing::AssertionFailure() << question << ": " << faults;
}

testing::AssertionResult answers(const Question& question, Device device) {
  return answers(question, device, expected_answers(question));
}

}  // namespace vexact::test

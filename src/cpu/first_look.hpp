#pragma once

#include <algorithm>

#include "core/request.hpp"
#include "cpu/select.hpp"
#include "cpu/tuning.hpp"

namespace vexact::detail::cpu {

/// Peeks at the first few elements of many results, which takes far less than waking a thread. It finds nothing unless
/// they are adjacent in an array, and all count.
class FirstLook {
 public:
  /// The program is the request's, or a narrow one like it.
  FirstLook(const Request& request, const Program& program) : kept_(request.planned().kept) {
    const Layout* const array = program.array_of(program.results[0]);
    const Plan& plan = request.planned();
    if (array != nullptr && plan.length > 0 && !request.masked && !request.skip_nan && array->axes.back().stride == 1 &&
        plan.sizes.back() >= tuning::first_look) {
      array_ = array;
    }
  }

  [[nodiscard]] bool finds_nan(i64 result) const {
    return array_ != nullptr && is_float(array_->type) && has_nan(start_of(result), array_->type, tuning::first_look);
  }

  /// Whether it finds a NaN, or both bools.
  [[nodiscard]] bool finds_extremes(i64 result) const {
    if (array_ == nullptr || array_->type != Type::boolean) return finds_nan(result);
    return std::count(start_of(result), start_of(result) + tuning::first_look, std::byte{0}) % tuning::first_look != 0;
  }

 private:
  [[nodiscard]] const std::byte* start_of(i64 result) const {
    return array_->address_at(offset_at(std::span(array_->axes).first(kept_), result));
  }

  std::size_t kept_;
  const Layout* array_ = nullptr;
};

}  // namespace vexact::detail::cpu

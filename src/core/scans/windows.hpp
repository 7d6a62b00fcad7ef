#pragma once

// A request with windows has `group_count()` of them, each `finish.length` wide, and the last ends with the axis. If
// there are more than fit, the first ones are cut short. Only running sums have those, one for each place.

#include "core/request.hpp"

namespace vexact::detail {

inline bool has_windows(const Request& request) {
  return request.groups && request.groups->form == Grouping::Form::window;
}

inline bool has_prefixes(const Request& request) {
  return has_windows(request) && request.group_count() > request.planned().length - request.finish.length + 1;
}

}  // namespace vexact::detail

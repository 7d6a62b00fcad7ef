#pragma once

#include "core/backend.hpp"

namespace vexact::detail::cpu {

const Backend& backend();

}  // namespace vexact::detail::cpu

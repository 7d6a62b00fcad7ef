#pragma once

namespace vexact::detail {

class QuantileKernels {};

}  // namespace vexact::detail

#pragma once

namespace vexact::detail {

class DigitKernels {};

}  // namespace vexact::detail

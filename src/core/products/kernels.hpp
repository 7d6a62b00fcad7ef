#pragma once

namespace vexact::detail {

class ProductKernels {};

}  // namespace vexact::detail

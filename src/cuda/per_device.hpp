#pragma once

#include <map>
#include <mutex>

#include "vexact/device.hpp"

namespace vexact::detail::cuda {

/// One value for each GPU, made on first use.
template <class T>
class PerDevice {
 public:
  template <class Make>
  T& get(Device device, const Make& make) {
    const std::scoped_lock lock(mutex_);
    const auto found = values_.find(device.index());
    return found != values_.end() ? found->second : values_.emplace(device.index(), make()).first->second;
  }

 private:
  std::mutex mutex_;
  std::map<int, T> values_;
};

}  // namespace vexact::detail::cuda

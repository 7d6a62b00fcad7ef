#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "vexact/device.hpp"

namespace vexact::detail::cuda {

/// Handles to resources that are slow to make, kept for each GPU between calls. One is never lent twice at once, so
/// their number is the most calls that were ever in flight together. They last as long as the process.
template <class T>
class Pool {
 public:
  template <class Make>
  T take(Device device, const Make& make) {
    {
      const std::scoped_lock lock(mutex_);
      if (std::vector<T>& idle = idle_[device.index()]; !idle.empty()) {
        const T item = idle.back();
        idle.pop_back();
        return item;
      }
    }
    return make();
  }

  void put_back(Device device, const T& item) {
    const std::scoped_lock lock(mutex_);
    idle_[device.index()].push_back(item);
  }

 private:
  std::mutex mutex_;
  std::map<int, std::vector<T>> idle_;
};

}  // namespace vexact::detail::cuda

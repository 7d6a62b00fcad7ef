#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <utility>

namespace vexact::detail {

/// A folder of values that can be made again. Processes may share it. Whatever goes wrong with it, whether a damaged
/// file, a full disk or no right to write, costs only the making.
class DiskCache {
 public:
  /// An empty path keeps nothing.
  DiskCache(std::filesystem::path folder, std::uintmax_t capacity_bytes)
      : folder_(std::move(folder)), capacity_bytes_(capacity_bytes) {}

  /// 256 MiB in $VEXACT_CACHE_DIR, or else in vexact/ under $XDG_CACHE_HOME or ~/.cache.
  static DiskCache of_user();

  std::string get(const std::string& key, const std::function<std::string()>& make) const;

 private:
  void store(const std::filesystem::path& path, const std::string& record) const;
  void evict_least_recent() const;

  std::filesystem::path folder_;
  std::uintmax_t capacity_bytes_;
};

}  // namespace vexact::detail

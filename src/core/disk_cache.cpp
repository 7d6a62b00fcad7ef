#include "core/disk_cache.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <tuple>
#include <vector>

#include "core/checksum.hpp"

namespace vexact::detail {
namespace {

namespace fs = std::filesystem;

/// Starts the name of every file that is ours, and so may be evicted.
constexpr std::string_view prefix = "vexact-kernel-";

std::string checksum_text(std::string_view text) { return std::to_string(checksum(std::as_bytes(std::span(text)))); }

/// A file holds its whole key, so keys whose names collide cannot be confused; then the value's checksum, and the
/// value.
std::string record_of(const std::string& key, const std::string& value) {
  return key + '\0' + checksum_text(value) + '\0' + value;
}

std::string read_file(const fs::path& path, std::uintmax_t most_bytes) {
  std::error_code error;
  const std::uintmax_t size = fs::file_size(path, error);
  std::string content(error || size > most_bytes ? 0 : size, '\0');
  if (!content.empty()) std::ifstream(path, std::ios::binary).read(content.data(), std::ssize(content));
  return content;
}

}  // namespace

DiskCache DiskCache::of_user() {
  constexpr std::uintmax_t capacity = std::uintmax_t{256} << 20;
  if (const char* folder = std::getenv("VEXACT_CACHE_DIR")) return {folder, capacity};
  for (const auto& [variable, below] : {std::pair{"XDG_CACHE_HOME", "vexact"}, {"HOME", ".cache/vexact"}}) {
    const char* const folder = std::getenv(variable);
    if (folder != nullptr && *folder == '/') return {fs::path(folder) / below, capacity};
  }
  return {{}, 0};
}

std::string DiskCache::get(const std::string& key, const std::function<std::string()>& make) const {
  if (folder_.empty()) return make();
  const fs::path path = folder_ / (std::string(prefix) + checksum_text(key));
  const std::string record = read_file(path, capacity_bytes_);
  if (const std::size_t before_value = record.find('\0', key.size() + 1); before_value != std::string::npos) {
    std::string value = record.substr(before_value + 1);
    if (record == record_of(key, value)) {
      std::error_code ignored;
      fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
      return value;
    }
  }
  std::string value = make();
  store(path, record_of(key, value));
  return value;
}

void DiskCache::store(const fs::path& path, const std::string& record) const {
  std::error_code error;
  fs::create_directories(folder_, error);
  // Written under a name of its own and then renamed, so that no reader sees part of it.
  std::string temporary = path.string() + ".XXXXXX";
  const int file = mkstemp(temporary.data());
  if (file < 0) return;
  const bool written = write(file, record.data(), record.size()) == std::ssize(record);
  if (close(file) == 0 && written) fs::rename(temporary, path, error);
  fs::remove(temporary, error);
  evict_least_recent();
}

void DiskCache::evict_least_recent() const {
  std::vector<std::tuple<fs::file_time_type, std::uintmax_t, fs::path>> files;
  std::error_code error;
  for (fs::directory_iterator file(folder_, error), end; file != end; file.increment(error)) {
    if (!file->path().filename().string().starts_with(prefix)) continue;
    const std::uintmax_t size = file->file_size(error);
    if (!error) files.emplace_back(file->last_write_time(error), size, file->path());
  }
  std::ranges::sort(files, std::greater{});
  std::uintmax_t kept = 0;
  for (const auto& [time, size, path] : files) {
    kept += size;
    if (kept > capacity_bytes_) fs::remove(path, error);
  }
}

}  // namespace vexact::detail

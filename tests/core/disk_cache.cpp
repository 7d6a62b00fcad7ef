#include "core/disk_cache.hpp"

#include <gtest/gtest.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <functional>

namespace vexact::test {
namespace {

namespace fs = std::filesystem;
using detail::DiskCache;

class DiskCaching : public testing::Test {
 protected:
  void TearDown() override { fs::remove_all(folder); }

  static std::string value_for(const std::string& key) { return std::string(1000, '\0') + key; }

  /// Whether the cache gives the right value.
  bool get(const std::string& key, std::uintmax_t capacity = 1 << 20) {
    return DiskCache(folder, capacity).get(key, [&] { return ++made, value_for(key); }) == value_for(key);
  }

  [[nodiscard]] std::vector<fs::path> files() const { return {fs::directory_iterator(folder), {}}; }

  /// Runs `body` in a child process, and returns a function that waits for its verdict.
  static std::function<bool()> in_child(const std::function<bool()>& body) {
    const pid_t child = fork();
    if (child == 0) _exit(body() ? 0 : 1);
    return [child] {
      int status = -1;
      waitpid(child, &status, 0);
      return status == 0;
    };
  }

  fs::path folder = fs::temp_directory_path() / ("vexact-cache-test-" + std::to_string(getpid()));
  int made = 0;
};

TEST_F(DiskCaching, MakesEachValueOnce) {
  EXPECT_TRUE(get("a") && get("b") && get("a") && get("b"));
  EXPECT_EQ(made, 2);
}

TEST_F(DiskCaching, ADamagedFileIsMadeAgain) {
  ASSERT_TRUE(get("key"));
  const fs::path file = files().at(0);
  for (const int at : {0, 3, 6, 500}) {
    std::fstream(file, std::ios::in | std::ios::out | std::ios::binary).seekp(at).put('!');
    EXPECT_TRUE(get("key"));
    fs::resize_file(file, at);
    EXPECT_TRUE(get("key"));
  }
  EXPECT_TRUE(get("key"));
  EXPECT_EQ(made, 9);
}

TEST_F(DiskCaching, EvictsItsOwnOldestFilesAndNoOthers) {
  fs::create_directories(folder);
  std::ofstream(folder / "notes.txt") << std::string(9000, 'x');
  for (int i = 0; i < 10; ++i) {
    for (const fs::path& file : files()) fs::last_write_time(file, fs::last_write_time(file) - std::chrono::hours(1));
    EXPECT_TRUE(get(std::to_string(i), 3500));
  }
  EXPECT_EQ(files().size(), 4U);
  EXPECT_TRUE(fs::exists(folder / "notes.txt") && get("9") && get("7"));
  EXPECT_EQ(made, 10);
}

TEST_F(DiskCaching, AFullDiskLeavesNothingBehind) {
  EXPECT_TRUE(in_child([&] {
    const rlimit hundred_bytes{100, 100};
    std::signal(SIGXFSZ, SIG_IGN);
    return setrlimit(RLIMIT_FSIZE, &hundred_bytes) == 0 && get("a") && get("a") && made == 2;
  })());
  EXPECT_TRUE(files().empty());
}

TEST_F(DiskCaching, AReadOnlyFolderStillServesWhatItHas) {
  ASSERT_TRUE(get("old"));
  fs::permissions(files().at(0), fs::perms(0444));
  fs::permissions(folder, fs::perms(0555));
  // Root may write anywhere, so the child gives that up.
  EXPECT_TRUE(in_child(
      [&] { return (geteuid() != 0 || setuid(65534) == 0) && get("old") && get("new") && get("new") && made == 3; })());
  fs::permissions(folder, fs::perms(0755));
}

TEST_F(DiskCaching, TwoProcessesFillItAtOnce) {
  const auto fill = [&] {
    bool right = true;
    for (int i = 0; i < 500; ++i) right = get(std::to_string(i % 20), 10000) && right;
    return right;
  };
  const auto other = in_child(fill);
  EXPECT_TRUE(fill());
  EXPECT_TRUE(other());
}

}  // namespace
}  // namespace vexact::test

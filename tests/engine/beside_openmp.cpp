// In a program whose OpenMP threads hold the cores.

#include <gtest/gtest.h>
#include <omp.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <stdexcept>
#include <thread>
#include <vector>

#include "cpu/openmp_team.hpp"
#include "cpu/threads.hpp"

namespace vexact::detail::cpu {
namespace {

using namespace std::chrono_literals;

/// Loses time while another thread of the program is running.
bool hands_over(OpenMpTeam& team, OpenMpTeam::Duration lost) {
  std::atomic<bool> begun = false;
  const std::jthread spinner([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) begun = true;
  });
  while (!begun) std::this_thread::yield();
  team.note_loss(lost);
  return team.takes_the_work();
}

TEST(OpenMpTeam, TakesTheWorkOfOneCallerUntilItIsLate) {
  OpenMpTeam team;
  EXPECT_FALSE(hands_over(team, 10us));
  ASSERT_TRUE(hands_over(team, 1ms));
  std::thread([&] { EXPECT_FALSE(team.takes_the_work()); }).join();

  std::vector<int> sizes(2);
  for (const bool is_first : {true, false}) {
    team.run(2, [&](int member, int members) {
      sizes[member] = members;
      if (member == 1) std::this_thread::sleep_for(300ms);
    });
    EXPECT_EQ(sizes, std::vector({2, 2}));
    EXPECT_FALSE(team.takes_the_work());
    EXPECT_EQ(hands_over(team, 1ms), is_first);
  }
  EXPECT_TRUE(hands_over(team, 1h));
}

TEST(OpenMpTeam, WorkersRunOnceAndPassOnErrorsWhicheverThreadsTheyGet) {
  for (int round = 0; round < 100; ++round) {
    std::atomic<int> members = 0;
#pragma omp parallel
    ++members;
    EXPECT_EQ(members, omp_get_max_threads());
    std::vector<int> runs(5);
    run_workers(5, [&](int worker) {
      for (const auto end = std::chrono::steady_clock::now() + 50us; std::chrono::steady_clock::now() < end;) continue;
      ++runs[worker];
    });
    EXPECT_EQ(runs, std::vector(5, 1));
    const auto last_fails = [](int worker) {
      if (worker == 1) throw std::range_error("last");
    };
    EXPECT_THROW(run_workers(2, last_fails), std::range_error);
  }
}

TEST(OpenMpTeam, IsNotUsedInAForkedChild) {
  const pid_t child = fork();
  if (child == 0) {
    OpenMpTeam team;
    _exit(hands_over(team, 1h) ? 1 : 0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

}  // namespace
}  // namespace vexact::detail::cpu

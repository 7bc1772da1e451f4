// Each way of starting a process works while other threads allocate, and the child gets none of our descriptors.
// RUN: %gxx %s -o %t && %each-mode %t
#include <link.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <vector>

#include "background.hpp"

static long descriptorCount() { return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {}); }

static void expectSuccess(pid_t child) {
  int status = 1;
  CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static void collectAndCheck(const std::vector<Item*>& items) {
  const auto before = gc::stats().collections;
  for (long i = 0; i < 3'000'000; ++i) makeItem(-1);
  CHECK(gc::stats().collections > before);
  for (size_t i = 0; i < items.size(); ++i) CHECK(intact(items[i], i));
}

int main(int argc, char** argv) {
  if (argc > 1) return descriptorCount() == strtol(argv[1], nullptr, 10) ? 0 : 1;
  std::string count = std::to_string(descriptorCount());
  char* const again[]{argv[0], count.data(), nullptr};

  std::vector<Item*> items(300'000);
  for (size_t i = 0; i < items.size(); ++i) items[i] = makeItem(i);
  const std::jthread allocator([](const std::stop_token& stop) {
    while (!stop.stop_requested()) EACH(i) makeItem(i);
  });
  // It holds the loader's lock, which no collection may wait for, through every fork.
  const std::jthread inLoader([](std::stop_token stop) {
    dl_iterate_phdr(
        [](dl_phdr_info*, size_t, void* token) {
          while (!static_cast<std::stop_token*>(token)->stop_requested()) usleep(1000);
          return 1;
        },
        &stop);
  });

  for (int round = 0; round < 3; ++round) {
    collectAndCheck(items);
    pid_t child = fork();
    if (child == 0) {
      if (round == 1) {
        closefrom(3); // As a daemon does.
        count.replace(0, count.size(), "4");
      }
      collectAndCheck(items);
      execv(argv[0], again);
    }
    expectSuccess(child);
    child = vfork(); // NOLINT(bugprone-unsafe-functions)
    if (child == 0) execv(argv[0], again);
    expectSuccess(child);
    CHECK(posix_spawn(&child, argv[0], nullptr, nullptr, again, environ) == 0);
    expectSuccess(child);
    CHECK(system((argv[0] + (" " + count)).c_str()) == 0); // NOLINT(bugprone-command-processor)
  }
}

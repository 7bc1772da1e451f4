// What the standard library keeps for itself is not a leak, wherever it keeps it.
// RUN: %gxx -std=c++17 %s -o %t && env GLEANER_LEAKS=1 %each-mode %t && env GLEANER_LEAKS=1 GLEANER_STRESS=50 %t
// RUN: not env GLEANER_LEAKS=1 %t leaks 2>&1 | grep 'leaks: 1 object (16 bytes)'
#include <pthread.h>
#include <unistd.h>

#include <any>
#include <deque>
#include <filesystem>
#include <fstream>
#include <future>
#include <iostream>
#include <memory_resource>
#include <regex>
#include <sstream>
#include <unordered_map>

#include "case.h"

static void useLibrary() {
  std::ios::sync_with_stdio(false);
  std::cout.iword(100) = 1;
  CHECK(std::regex_match("gleaner-22", std::regex("[a-z]+-\\d+")));
  std::stringstream text;
  text << std::ifstream("/proc/self/maps").rdbuf();
  std::unordered_map<std::string, std::deque<std::any>> words;
  for (std::string word; text >> word;) words[word].emplace_back(word);
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self")) words[entry.path()].emplace_back(entry);
  std::pmr::synchronized_pool_resource pool;
  std::pmr::vector<std::pmr::string> strings(100, std::pmr::string(50, 'x'), &pool);
  std::future<int> failed = std::async([] { return std::stoi(std::string(50, 'x')); });
  try {
    CHECK(failed.get() == -1);
  } catch (const std::invalid_argument&) {
    static const std::exception_ptr* const kept = new std::exception_ptr(std::current_exception());
    escape(&kept);
  }
}

// A destructor of a key runs after those of thread-local objects, and allocates in each of its rounds.
static void useKey() {
  static pthread_key_t key;
  const auto destroy = [](void* value) {
    const std::unique_ptr<long> roundsLeft(static_cast<long*>(value));
    if (*roundsLeft > 0) pthread_setspecific(key, new long(*roundsLeft - 1));
    escape(std::make_unique<char[]>(300).get());
  };
  CHECK(pthread_key_create(&key, destroy) == 0);
  for (long rounds = 0; rounds < 4; ++rounds) std::thread([=] { pthread_setspecific(key, new long(rounds)); }).join();
}

int main(int count, char**) {
  std::locale::global(std::locale(std::locale("C.UTF-8"), new std::numpunct<char>));
  useLibrary();
  useKey();
  if (count > 1) std::thread(makeItem, 0).join();
  // It is still at work when the program exits.
  std::thread([] {
    while (true) escape(std::make_unique<std::string>(100, 'x').get());
  }).detach();
  usleep(20'000);
}

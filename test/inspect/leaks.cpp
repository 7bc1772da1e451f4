// GLEANER_LEAKS counts exactly what was dropped without being freed, and nothing in a program that frees it all.
// RUN: %gxx %s -o %t
// RUN: env GLEANER_LEAKS=1 %each-mode %t 0 2>&1 | not grep gleaner:
// RUN: env GLEANER_LEAKS=1 %each-mode sh -c '%t 1000 2>%t.log; test $? = 23 && FileCheck %s < %t.log'
// CHECK:      gleaner: leaks: 12002 objects ({{[0-9]+}} bytes) became unreachable without being freed
// CHECK-NEXT:  objects     bytes  type
// CHECK-NEXT:     2000   4096000  long[]
// CHECK-NEXT:        2   2031616  Huge
// CHECK-NEXT:     2000    256000  untyped block
// CHECK-NEXT:     4000    192000  Named
// CHECK-NEXT:     4000    128000  std::string text
// CHECK-NOT:  gleaner:
//
// The program's own failure stands, and its output is not lost.
// RUN: env GLEANER_LEAKS=1 sh -c '%t 1 fails; echo status $?' | FileCheck %s --check-prefix OWN
// OWN: done
// OWN: status 3
// RUN: %t 1 2>&1 | not grep gleaner:
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <map>
#include <memory>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "case.h"

struct Named {
  std::string name = "too long for the string itself";
  long number = 0;
};
struct Huge {
  std::array<long, 125'000> numbers;
};

// Reachable at exit, or freed only by a destructor.
Named* volatile kept;
std::vector<std::unique_ptr<Named>> owned;

static void work(unsigned seed) {
  static thread_local std::vector<std::string> perThread;
  std::mt19937 random(seed);
  std::map<unsigned, std::vector<std::shared_ptr<Named>>> table;
  for (int step = 0; step < 150'000; ++step) {
    auto& row = table[random() % 3000];
    row.size() > random() % 40 ? table.erase(table.begin()), void() : row.push_back(std::make_shared<Named>());
    if (step % 100 != 0) continue;
    void* block = realloc(malloc(random() % 300'000), random() % 5000 + 1);
    escape(block);
    free(block);
    perThread.emplace_back(random() % 2000, 'x');
  }
}

static void leak(long count) {
  for (long index = 0; index < count; ++index) {
    for (int twice = 0; twice < 2; ++twice) escape(new Named);
    escape(new long[250]);
    escape(malloc(120));
  }
  if (count > 0) escape(new Huge);
}

int main(int count, char** arguments) {
  const long leaks = strtol(arguments[1], nullptr, 10);
  if (fork() == 0) {
    work(0);
    return 0;
  }
  int status = 1;
  CHECK(wait(&status) > 0 && status == 0);

  kept = new Named;
  owned.push_back(std::make_unique<Named>());
  std::thread(leak, leaks).join();
  {
    const std::jthread first(work, 1), second(work, 2);
    for (int brief = 0; brief < 200; ++brief) std::thread([] { escape(std::make_unique<Named>().get()); }).join();
    work(3);
  }
  leak(leaks);
  puts("done");
  return count > 2 ? 3 : 0;
}

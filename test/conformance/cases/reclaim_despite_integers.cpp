// The heap is marked precisely: addresses that the program only logs as numbers keep nothing alive.
// RUN: %gxx %s -o %t && %each-mode %t
#include <vector>

#include "case.h"

struct Page {
  char bytes[200'000];
};
struct LogEntry {
  LogEntry* previous;
  uintptr_t address;
};

int main() {
  LogEntry* log = nullptr;
  std::vector<long> addresses;
  EACH(i) {
    auto* page = new Page();
    memset(page, 1, sizeof *page);
    escape(page);
    log = new LogEntry{log, reinterpret_cast<uintptr_t>(page)};
    addresses.push_back(reinterpret_cast<long>(page));
  }
  escape(log), escape(addresses.data());
  CHECK(peakMegabytes() < 100);
}

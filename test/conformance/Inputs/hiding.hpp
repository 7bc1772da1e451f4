// Checks that items survive in a hiding place, and that the place costs no other type its precision.
#pragma once

#include <vector>

#include "probes.hpp"

// `Holder` is constructed from an item and gives it back by item(). The control, -DCONTROL, hides a disguised pointer.
template <class Holder> OPAQUE static void checkHidden() {
  auto** holders = new Holder*[itemCount];
  EACH(i) holders[i] = new Holder(makeItem(i));
  escape(holders);
  gc::collect();
  for (long i = 0; i < 500'000; ++i) makeItem(-1);
  EACH(i) CHECK(intact(holders[i]->item(), i));
}

struct LogEntry {
  uint64_t address;
  double weight;
};

OPAQUE static void checkOthersStayPrecise() {
  Probes probes;
  std::vector<LogEntry> log;
  std::vector<long long> addresses;
  EACH_PROBE(i) {
    const Probe* probe = probes.make(i);
    log.push_back({reinterpret_cast<uint64_t>(probe), 0});
    addresses.push_back(reinterpret_cast<long long>(probe));
  }
  CHECK(probes.die());
  escape(log.data());
  escape(addresses.data());
}

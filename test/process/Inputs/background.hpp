// Keeps collections coming from another thread.
#pragma once

#include <gleaner/gc.hpp>

#include <chrono>
#include <thread>

#include "case.h"

inline std::jthread collectOften() {
  return std::jthread([](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds(1))) gc::collect();
  });
}

// A few items that only their holder's stack keeps.
struct Held {
  static constexpr long count = 200;
  Item* items[count];

  Held() {
    for (long i = 0; i < count; ++i) items[i] = makeItem(i);
    escape(items);
  }
  void check() const {
    for (long i = 0; i < count; ++i) CHECK(intact(items[i], i));
  }
};

// Tells whether a way of holding objects keeps them alive, from both sides.
#pragma once

#include <gleaner/gc.hpp>

#include <array>

#include "case.h"

// Objects that the test can check without keeping them alive.
class Probes {
public:
  // Enough that a few stale words on the stack do not matter.
  static constexpr long count = 100;

  // Each fills a block, whose pages gc::collect() gives back to the system if it dies. It then reads as zeroes.
  struct Probe {
    long id;
    std::array<long, 4000> padding;
  };

  OPAQUE Probe* make(long index) {
    auto* probe = new Probe;
    probe->id = index + 1;
    disguised_.at(index) = disguise(probe);
    return probe;
  }

  bool allSurvive() const { return survivors() == count; }
  bool die() const { return survivors() < count / 10; }

private:
  OPAQUE long survivors() const {
    gc::collect();
    long found = 0;
    for (long index = 0; index < count; ++index)
      if (static_cast<const Probe*>(disguise(disguised_.at(index)))->id == index + 1) ++found;
    return found;
  }

  std::array<void*, count> disguised_{};
};

using Probe = Probes::Probe;

#define EACH_PROBE(i) for (long i = 0; i < Probes::count; ++i)

// Pins, root sources, trace functions and the overriding attributes each decide what is alive.
// RUN: %gxx %s -o %t && %each-mode %t
#include <bit>
#include <optional>
#include <thread>
#include <vector>

#include "probes.hpp"

// An encoding that no scan sees through.
static const void* table[20 * Probes::count];
static uint32_t tableSize = 1;
static uint32_t encode(const void* object) {
  table[tableSize] = disguise(object);
  return tableSize++;
}
static const void* decode(uint32_t handle) { return handle ? disguise(table[handle]) : nullptr; }

struct Handle {
  uint32_t index;
  [[gc::trace]] void trace(gc::tracer& tracer) const { tracer(decode(index)); }
};

struct Handles {
  std::vector<uint32_t> indices;

private:
  [[gc::trace]] void report(gc::tracer& tracer) const {
    for (const uint32_t index : indices) tracer(decode(index));
  }
};

struct Chained : Handle {
  long padding;
  std::optional<Handle> next;
};

static const void* holder;

template <class Hold> OPAQUE static void check(const char* name, bool keeps, Hold hold) {
  fprintf(stderr, "%s\n", name);
  Probes probes;
  std::thread([&] { holder = hold(probes); }).join();
  churn();
  CHECK(keeps ? probes.allSurvive() : probes.die());
  holder = nullptr;
  escape(&holder);
  CHECK(probes.die());
}

template <class Element, class Allocator = std::allocator<Element>, class Make>
static void checkEach(const char* name, bool keeps, Make make) {
  check(name, keeps, [&](Probes& probes) {
    auto* items = new std::vector<Element, Allocator>;
    EACH_PROBE(i) items->push_back(make(probes.make(i)));
    return items;
  });
}

struct [[gc::conservative]] Anything {
  int flags;
  double bits;
};
struct AnyField {
  [[gc::conservative]] uintptr_t scanned;
  uintptr_t number;
};
struct [[gc::untraced]] Nothing {
  Probe* pointer;
};
struct NoField {
  Probe* pointer;
  [[gc::untraced]] Probe* cached;
};

static void checkAttributes() {
  const auto number = [](Probe* probe) { return reinterpret_cast<uintptr_t>(probe); };
  checkEach<Anything>("conservative type", true,
                      [&](Probe* p) { return Anything{0, std::bit_cast<double>(number(p))}; });
  checkEach<AnyField>("conservative field", true, [&](Probe* probe) { return AnyField{number(probe), 0}; });
  checkEach<AnyField>("the field beside it", false, [&](Probe* probe) { return AnyField{0, number(probe)}; });
  checkEach<Nothing>("untraced type", false, [](Probe* probe) { return Nothing{probe}; });
  checkEach<NoField>("untraced field", false, [](Probe* probe) { return NoField{nullptr, probe}; });
  checkEach<NoField>("the field beside it", true, [](Probe* probe) { return NoField{probe, nullptr}; });
  checkEach<Probe*, gc::untraced_allocator<Probe*>>("untraced_allocator", false, [](Probe* probe) { return probe; });
}

static void checkTraceFunctions() {
  checkEach<uint32_t>("handles with no trace function", false, encode);
  checkEach<Handle>("elements", true, [](Probe* probe) { return Handle{encode(probe)}; });
  check("a buffer that changes while its owner does not", true, [](Probes& probes) {
    auto* handles = new Handles;
    handles->indices.resize(Probes::count);
    gc::collect();
    EACH_PROBE(i) handles->indices[i] = encode(probes.make(i));
    return handles;
  });
  check("a chain", true, [](Probes& probes) {
    Chained* first = nullptr;
    EACH_PROBE(i) first = new Chained{{encode(probes.make(i))}, 0, Handle{encode(first)}};
    return first;
  });
}

OPAQUE static void checkRoots() {
  Probes pinned, reported;
  // The pins themselves are where nothing scans.
  std::vector<gc::pin<Probe>, gc::untraced_allocator<gc::pin<Probe>>> pins;
  std::vector<uint32_t> handles;
  {
    const gc::root_source source([&](gc::tracer& tracer) {
      for (const uint32_t handle : handles) tracer(decode(handle));
    });
    EACH_PROBE(i) {
      Probe* probe = reported.make(i);
      handles.push_back(encode(probe));
      gc::keep_alive(probe);
      pins.emplace_back(pinned.make(i));
    }
    churn();
    CHECK(pinned.allSurvive() && reported.allSurvive());
  }
  CHECK(reported.die() && pinned.allSurvive());
  pins.clear();
  CHECK(pinned.die());
}

int main() {
  checkAttributes();
  checkTraceFunctions();
  checkRoots();
}

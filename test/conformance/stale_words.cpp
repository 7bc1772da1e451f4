// Words that are left on the stack keep nothing: neither below the frame that allocates, nor in a variable whose scope
// has ended.
// RUN: %gxx %s -o %t && env GLEANER_THREADS=1 %t
#include "probes.hpp"

static gc::weak_ptr<Item> target;
static Item* volatile root;

[[gnu::zero_call_used_regs("all")]] OPAQUE static void makeTarget(bool isRooted) {
  Item* item = makeItem(0);
  target = item;
  root = isRooted ? item : nullptr;
}

[[gnu::zero_call_used_regs("all")]] OPAQUE static void litterStack() {
  std::array<Item*, 512> words{};
  // The frames of an unoptimised caller are the program's own, and nothing clears their gaps.
  std::fill(words.begin(), words.end() - 32, target.lock());
  escape(words.data());
}

[[gnu::zero_call_used_regs("all")]] OPAQUE static bool isTargetAlive() { return target.lock() != nullptr; }

OPAQUE static bool outlivesCollection(void (*allocate)(), bool isRooted) {
  gc::collect();
  makeTarget(isRooted);
  wipeStack();
  for (const std::size_t before = gc::stats().collections; gc::stats().collections == before;) {
    litterStack();
    allocate();
  }
  return isTargetAlive();
}

static void checkAllocation(const char* name, void (*allocate)()) {
  fprintf(stderr, "%s\n", name);
  for (int i = 0; i < 10; ++i) allocate();
  CHECK(outlivesCollection(allocate, true));
  CHECK(!outlivesCollection(allocate, false));
}

// Without optimisation, variables have no end before their function's.
[[maybe_unused]] OPAQUE static void checkScopes() {
  Probes probes;
  {
    std::array<Probe*, 25> first{}, second{}, third{}, fourth{};
    const std::array parts{&first, &second, &third, &fourth};
    EACH_PROBE(i)(*parts[i % 4])[i / 4] = probes.make(i);
    escape(parts.data());
    CHECK(probes.allSurvive());
    escape(parts.data());
  }
  EACH(i) makeItem(i);
  CHECK(probes.die());
}

int main() {
  static volatile std::size_t small = 200, medium = 2000, large = 200'000;
  checkAllocation("inline", [] { escape(new std::array<void*, 25>); });
  checkAllocation("small", [] { escape(new char[small]); });
  checkAllocation("medium", [] { escape(new char[medium]); });
  checkAllocation("large", [] { escape(new char[large]); });
  checkAllocation("malloc", [] { escape(malloc(small)); });
  checkAllocation("strdup", [] { escape(strdup("some text")); });
  checkAllocation("request", gleaner_collect);
#ifdef __OPTIMIZE__
  checkScopes();
#endif
}

// At the limit the heap collects; when that does not help, allocation fails in the usual ways and the program goes on.
// RUN: %gxx %s -o %t && %each-mode %t 33554432
// RUN: env GLEANER_HEAP_LIMIT=32MB %t
#include <gleaner/gc.hpp>

#include <array>
#include <new>
#include <vector>

#include "case.h"

struct Link {
  long payload[7];
  Link* next;
};

// Many short chains, so that a stale word on the stack cannot keep much.
static Link* chains[4096];
static int handlerCalls;

static void dropChains() {
  for (Link*& chain : chains) chain = nullptr;
  escape(chains);
}

OPAQUE static size_t fill() {
  size_t count = 0;
  try {
    for (;; ++count) {
      Link*& chain = chains[count / 200 % std::size(chains)];
      chain = new Link{{}, chain};
    }
  } catch (const std::bad_alloc&) {
    return count * sizeof(Link);
  }
}

template <class Allocate> static bool throws(Allocate allocate) {
  try {
    escape(allocate());
    return false;
  } catch (const std::bad_alloc&) {
    return true;
  }
}

static void checkOverflow() {
  const volatile size_t most = SIZE_MAX;
  CHECK(throws([&] { return new long[most / 4]; }) && throws([&] { return new char[most]; }));
  CHECK(throws([&] { return operator new(most); }) && throws([&] { return operator new(most, std::align_val_t{64}); }));
  CHECK(throws([&] { return std::allocator<Link>().allocate(most / 256); }));
  CHECK(throws([] { return new std::array<Link*, size_t{1} << 47>; }));
  const void* volatile none = new (std::nothrow) char[most];
  CHECK(!none);
}

int main(int argc, char** argv) {
  constexpr size_t limit = 32 << 20;
  if (argc > 1) gc::set_heap_limit(strtoul(argv[1], nullptr, 10));
  churn();

  const size_t filled = fill();
  CHECK(filled > limit * 9 / 10 && filled <= limit && gc::stats().heap_bytes <= limit);
  void* volatile block = malloc(1 << 20);
  const void* volatile array = new (std::nothrow) char[1 << 20];
  CHECK(!block && !array);

  std::set_new_handler([] {
    if (++handlerCalls == 2) dropChains();
  });
  escape(new char[1 << 20]);
  CHECK(handlerCalls == 2);

  std::set_new_handler([] { throw std::bad_alloc(); });
  array = new (std::nothrow) char[2 * limit];
  CHECK(!array);
  std::set_new_handler(nullptr);
  churn();
  CHECK(peakMegabytes() < 55);

  gc::set_heap_limit(0);
  escape(new char[2 * limit]);
  checkOverflow();
}

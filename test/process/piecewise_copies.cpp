// A copy that goes on from the start of a page looks back for a pointer that it has cut. It finds one that is there,
// does not fault if nothing is, and seldom needs the kernel to tell which.
// RUN: %gxx %s -o %t
// RUN: strace -o %t.calls -e trace=rt_sigprocmask %t
// RUN: sh -c 'test $(grep -c SIG_??? %t.calls) -lt 3000'
// RUN: %gxx -DCONTROL %s -o %t && not %t 2>&1 | grep intact
#include <alloca.h>
#include <sys/mman.h>

#include <gleaner/gc.hpp>

#include "case.h"

constexpr size_t page = 4096, items = 500;

struct Pieces {
  char first[16] = {}, second[16] = {};
};

OPAQUE static void copyInTwo(Pieces& to, const char* from, size_t cut, size_t size) {
  memcpy(to.first, from, cut);
  memcpy(to.second, from + cut, size - cut);
}

static Item* join(const Pieces& pieces, size_t cut) {
  Item* item;
  for (size_t i = 0; i < sizeof(void*); ++i)
    reinterpret_cast<char*>(&item)[i] = i < cut ? pieces.first[i] : pieces.second[i - cut];
  return item;
}

static void cutAt(char* pageStart) {
  auto* held = new Pieces[items];
  for (size_t i = 0; i < items; ++i) {
    const void* item = makeItem(i);
    memcpy(pageStart - 3, &item, sizeof item);
    copyInTwo(held[i], pageStart - 3, 3, sizeof item);
  }
  gc::collect();
  churn();
  for (size_t i = 0; i < items; ++i) CHECK(intact(join(held[i], 3), i));
}

static void copyOften(const char* pageStart, int times) {
  for (Pieces pieces; times-- > 0;) copyInTwo(pieces, pageStart, 0, 10);
}

int main() {
  alignas(page) char onStack[2 * page] = {};
  auto* block = static_cast<char*>(aligned_alloc(page, 2 * page));
  auto* mapped =
      static_cast<char*>(mmap(nullptr, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  for (char* memory : {onStack, block, mapped}) cutAt(memory + page);

  // The next frames are on the page below.
  volatile size_t size = 16; // Or the compiler would place it with the other variables.
  const void* top = alloca(size);
  auto* bottom = static_cast<char*>(alloca(reinterpret_cast<uintptr_t>(top) % page));
  CHECK(reinterpret_cast<uintptr_t>(bottom) % page == 0);
  copyOften(bottom, 10'000);
  copyOften(block, 10'000);
  CHECK(mprotect(mapped, page, PROT_NONE) == 0);
  copyOften(mapped + page, 10);
}

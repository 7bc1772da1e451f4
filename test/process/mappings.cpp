// The program may protect, advise, move and unmap its memory at any moment, and what is in it stays a root.
// RUN: %gxx %s -o %t && %each-mode %t
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>

#include "background.hpp"
#include "probes.hpp"

constexpr size_t page = 4096;
constexpr int readWrite = PROT_READ | PROT_WRITE, anonymous = MAP_PRIVATE | MAP_ANONYMOUS;

static char* map(size_t size, int protection = readWrite, int flags = anonymous, void* at = nullptr) {
  void* memory = mmap(at, size, protection, flags, -1, 0);
  CHECK(memory != MAP_FAILED);
  return static_cast<char*>(memory);
}

OPAQUE static void fill(char* memory, Probes& probes) {
  EACH_PROBE(i) reinterpret_cast<Probe**>(memory)[i] = probes.make(i);
}

// `memory` has three pages.
static void checkProtection(char* memory) {
  Probes probes;
  for (const int protection : {PROT_READ, PROT_NONE}) {
    fill(memory + page, probes);
    CHECK(mprotect(memory, 2 * page, protection) == 0 && mprotect(memory + page, 2 * page, protection) == 0);
    CHECK(probes.allSurvive());
    CHECK(mprotect(memory, 3 * page, readWrite) == 0);
    CHECK(probes.allSurvive());
    CHECK(madvise(memory, 3 * page, MADV_DONTNEED) == 0);
    CHECK(probes.die());
  }
}

static void checkMappings() {
  Probes probes;
  // A reservation of which little is used costs little.
  constexpr size_t huge = size_t{200} << 30;
  char* reserved = map(huge, PROT_NONE, anonymous | MAP_NORESERVE);
  CHECK(mprotect(reserved, huge / 2, readWrite) == 0);
  fill(reserved + huge / 4, probes);
  CHECK(probes.allSurvive());
  auto* moved = static_cast<char*>(mremap(reserved + huge / 4, page, 64 * page, MREMAP_MAYMOVE));
  CHECK(munmap(reserved, huge / 4) == 0 && probes.allSurvive());
  CHECK(syscall(SYS_munmap, moved, page) == 0 && probes.die());

  char* replaced = map(page);
  fill(replaced, probes);
  map(page, readWrite, MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED, replaced);
  CHECK(probes.die());

  char* holed = map(4 * page);
  fill(holed + page, probes);
  CHECK(munmap(holed + 2 * page, page) == 0 && mprotect(holed, 4 * page, PROT_NONE) == -1 && errno == ENOMEM);
  CHECK(probes.allSurvive());
  CHECK(munmap(holed, 2 * page) == 0 && probes.die());

  auto* zeroes = static_cast<char*>(mmap(nullptr, page, readWrite, MAP_PRIVATE, open("/dev/zero", O_RDWR), 0));
  fill(zeroes, probes);
  CHECK(probes.allSurvive());
  CHECK(munmap(zeroes, page) == 0 && probes.die());

  fill(static_cast<char*>(sbrk(page)), probes);
  CHECK(probes.allSurvive());
  sbrk(-static_cast<intptr_t>(page));
  CHECK(probes.die());
}

// The second half of the mapping lies past the end of the file.
static void checkPrivateFile(int protection) {
  Probes probes;
  const int file = fileno(tmpfile());
  CHECK(ftruncate(file, 8 * page) == 0);
  auto* memory = static_cast<char*>(mmap(nullptr, 16 * page, protection, MAP_PRIVATE, file, 0));
  if (protection != readWrite) CHECK(pkey_mprotect(memory, 16 * page, readWrite, -1) == 0);
  checkProtection(memory);
  fill(memory + 7 * page, probes);
  CHECK(syscall(SYS_pkey_mprotect, memory, 16 * page, PROT_NONE, -1) == 0 && probes.allSurvive());
  memory = static_cast<char*>(mremap(memory, 16 * page, 16 * page, MREMAP_MAYMOVE | MREMAP_FIXED, map(16 * page)));
  CHECK(probes.allSurvive());
  CHECK(mprotect(memory, 16 * page, PROT_READ) == 0 && probes.allSurvive());
  CHECK(ftruncate(file, 0) == 0 && probes.die());
  CHECK(munmap(memory, 16 * page) == 0 && pkey_alloc(0, 0) == -1 && errno == ENOSPC);
}

// The heap's pages are ordinary again once their block has died, however the program left them.
static void checkAbandoned() {
  for (int round = 0; round < 300; ++round) {
    const size_t size = round % 2 == 0 ? 3 * page : 100 * page;
    auto* block = static_cast<char*>(memset(aligned_alloc(page, size), 1, size));
    CHECK(mprotect(block, page, round % 3) == 0 && munmap(block + page, page) == 0);
    map(page, PROT_READ, MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED, block + 2 * page);
    if (round % 4 < 2) free(block);
  }
  gc::collect();
  churn();
}

// Newer kernels only.
static void checkAdvice(char* memory) {
  constexpr int installGuards = 102;
  Probes probes;
  fill(memory, probes);
  madvise(memory + page, page, installGuards);
  CHECK(madvise(memory + 2 * page, page, MADV_DONTFORK) == 0);
  const pid_t child = fork();
  CHECK(probes.allSurvive());
  if (child == 0) _exit(0);
  int status = 1;
  CHECK(waitpid(child, &status, 0) == child && status == 0);
  escape(memory);
}

static void checkDuringCollections() {
  const std::jthread collector([](const std::stop_token& stop) {
    while (!stop.stop_requested()) churn();
  });
  for (long i = 0; i < 3000; ++i) {
    char* memory = i % 2 == 0 ? map(2 * page) : static_cast<char*>(aligned_alloc(page, 2 * page));
    new (memory) Held;
    CHECK(mprotect(memory, page, PROT_NONE) == 0);
    if (i % 2 == 0)
      memory = static_cast<char*>(mremap(memory, page, page, MREMAP_MAYMOVE | MREMAP_FIXED, memory + page));
    usleep(i % 16 == 0 ? 1000 : 0);
    CHECK(mprotect(memory, page, PROT_READ) == 0);
    reinterpret_cast<Held*>(memory)->check();
    if (i % 2 == 0) munmap(memory, page);
  }
}

// A signal that comes during a pause is handled only once the collector has let go of its lock.
static void checkInHandler() {
  static void* const block = aligned_alloc(page, page);
  static std::atomic<int> handled;
  signal(SIGPROF, [](int) { handled += mprotect(block, page, readWrite) == 0 ? 1 : 0; });
  const itimerval often{{0, 1000}, {0, 1000}}, never{};
  CHECK(setitimer(ITIMER_PROF, &often, nullptr) == 0);
  while (handled < 30) gc::collect();
  CHECK(setitimer(ITIMER_PROF, &never, nullptr) == 0);
}

int main() {
  alignas(page) static char global[3 * page];
  checkProtection(map(3 * page));
  checkProtection(static_cast<char*>(aligned_alloc(page, 3 * page)));
  checkProtection(static_cast<char*>(aligned_alloc(page, 300 * page)));
  checkProtection(global);
  checkMappings();
  for (const int protection : {readWrite, PROT_NONE}) checkPrivateFile(protection);
  checkAbandoned();
  checkAdvice(map(3 * page));
  checkAdvice(static_cast<char*>(aligned_alloc(page, 3 * page)));
  checkDuringCollections();
  checkInHandler();
}

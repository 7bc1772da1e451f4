// GLEANER_SNAPSHOT writes at the heap limit or at exit, and a write that fails leaves what was there.
// RUN: rm -rf %t.d && mkdir -p %t.d/sub && %gxx %s -o %t && cd %t.d
// DEFINE: %{top} = %build/bin/gleaner heap top
//
// Before static objects are destroyed, and by the directory in which the program began.
// RUN: env GLEANER_SNAPSHOT=' returned ' %t returns && %{top} returned | grep ' 300 .* Field'
// RUN: env GLEANER_SNAPSHOT=exited %t exits && %{top} exited | grep ' 300 .* Field'
// RUN: env GLEANER_SNAPSHOT=full GLEANER_HEAP_LIMIT=20M %t fills && %{top} full | grep -E ' [0-9]{7} .* Field'
// RUN: %build/bin/gleaner heap why full Shard | grep -x 'app::cache -> Shard'
//
// A large file shows progress, but only on a terminal.
// RUN: script -qec '%{top} full' /dev/null | grep -E 'Reading: [0-9]+%%' && %{top} full 2>&1 >/dev/null | count 0
//
// RUN: env GLEANER_SNAPSHOT=sub/only %t forks 2>&1 | count 1 && %{top} sub/only | grep ' 300 .* Field'
// RUN: env GLEANER_SNAPSHOT=sub/each.%%p %t forks && ls sub/each.[0-9]* | count 2
//
// RUN: rm sub/* && echo before > sub/kept && mkfifo sub/pipe
// RUN: %t fails 2>&1 | FileCheck %s
// CHECK:      gleaner: cannot write the snapshot 'missing/file': No such file or directory
// CHECK-NEXT: 'pipe': something other than a plain file has that name
// CHECK-NEXT: '.': Is a directory
// CHECK-NEXT: '': the path is empty
// CHECK-NEXT: 'kept': collections are deferred
// CHECK-NEXT: 'kept': File too large
// RUN: sh -c 'for call in fsync rename; do GLEANER_SNAPSHOT=sub/kept strace -o /dev/null -e inject=$call:error=EIO \
// RUN:   %t returns 2>&1 | grep "sub/kept.: Input/output error" || exit 1; done'
// RUN: ls sub | count 2 && grep -x before sub/kept && test -p sub/pipe
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <memory>
#include <string_view>

#include "Inputs/cache.hpp"

namespace app {
std::unique_ptr<Shard> cache;
}

static void failToWrite() {
  CHECK(gleaner_write_snapshot("missing/file") == ENOENT);
  for (const char* path : {"pipe", ".", ""}) CHECK(!gc::write_snapshot(path));
  {
    const gc::defer_collection deferred;
    CHECK(gleaner_write_snapshot("kept") == EBUSY);
  }
  signal(SIGXFSZ, SIG_IGN);
  const rlimit small{2000, 2000};
  CHECK(setrlimit(RLIMIT_FSIZE, &small) == 0 && gleaner_write_snapshot("kept") == EFBIG);
}

int main(int, char** argv) {
  const std::string_view mode = argv[1];
  app::cache = std::make_unique<Shard>();
  addRecords(*app::cache, 100, 3);
  CHECK(chdir("sub") == 0);
  if (mode == "exits") exit(0);
  if (mode == "fails") failToWrite();
  if (mode == "forks" && fork() == 0) addRecords(*app::cache, 100, 3);
  wait(nullptr);
  if (mode != "fills") return 0;
  try {
    addRecords(*app::cache, 1000, 10'000);
    return 1;
  } catch (const std::bad_alloc&) {
    app::cache.reset();
  }
}

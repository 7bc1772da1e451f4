#include "api/inspection.hpp"

#include <pthread.h>
#include <unistd.h>

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "api/runtime.hpp"
#include "base/option_text.hpp"
#include "base/saved_errno.hpp"
#include "inspect/leak_finder.hpp"
#include "inspect/snapshot.hpp"
#include "platform/modules.hpp"

namespace gleaner::api {
namespace {

// As LeakSanitizer's.
constexpr int statusForLeaks = 23;

using Path = std::array<char, PATH_MAX + 1>;

constinit inspect::LeakFinder leaks{runtime.heap};
constinit pthread_key_t threadEndKey = 0;
constinit pid_t firstProcess = 0;

constinit Path snapshotPath{}; // Absolute, as the program may change its directory.
constinit std::size_t directoryLength = 0;
constinit std::atomic<pid_t> lastWriter = 0;

// Demangling allocates, and the heap may be full.
class RoomOverLimit {
public:
  RoomOverLimit() {
    if (before_ != 0) runtime.heap.limit = before_ + room;
  }
  RoomOverLimit(const RoomOverLimit&) = delete;
  RoomOverLimit& operator=(const RoomOverLimit&) = delete;
  ~RoomOverLimit() {
    if (runtime.heap.limit == before_ + room) runtime.heap.limit = before_;
  }

private:
  static constexpr std::size_t room = 4 * mib;

  const std::size_t before_ = runtime.heap.limit;
};

int refuseSnapshot(const char* path, int error, const char* cause) {
  report("cannot write the snapshot '%s': %s", Shown(path).text(), cause);
  return error;
}

[[gnu::noinline]] int writeSnapshot(const char* path) {
  if (!knowThisThread()) return refuseSnapshot(path, ENOMEM, "out of memory");
  const SavedErrno saved;
  inspect::Snapshot snapshot(runtime.heap, runtime.collector.lifetimes());
  platform::ReplacedFile& file = snapshot.file;
  if (file.open(path)) {
    snapshot.loadSymbols();
    if (!runtime.collector.inspect([&](collector::ForEachRoot forEachRoot) { snapshot.writeGraph(forEachRoot); }))
      return refuseSnapshot(path, EBUSY, "collections are deferred");
    const RoomOverLimit room;
    snapshot.writeNames();
    file.commit();
  }
  return file.error() ? refuseSnapshot(path, file.error(), file.cause()) : 0;
}

// A path that does not fit is too long for the kernel too, which then says so.
void keepSnapshotPath(std::string_view path) {
  if (!path.starts_with('/') && getcwd(snapshotPath.data(), snapshotPath.size() - 1)) {
    directoryLength = std::strlen(snapshotPath.data());
    snapshotPath[directoryLength++] = '/';
  }
  path.copy(&snapshotPath[directoryLength], PATH_MAX - directoryLength);
}

// A thread's lanes end with it, and other keys' destructors may still allocate after this.
void atThreadEnd(void*) {
  roots::thisThread.keepsNoLanes = true;
  giveUpLanes();
}

// Returns whether there were any.
bool reportLeaks() {
  if (!runtime.options.findsLeaks || !runtime.collector.mayCollect() || !knowThisThread()) return false;
  if (runtime.options.reclaimsOnlyFreed) {
    report("leaks: not checked, as GLEANER_RECLAIM=freed keeps every block");
    return false;
  }
  platform::wipeDeadStack();
  bool hasLeaks = false;
  runtime.collector.collect();
  runtime.collector.whileIdle([&] { hasLeaks = leaks.report(); });
  const bool hasChecked = runtime.heap.types.count() > heap::Types::builtInCount || runtime.options.collectsMalloc;
  if (!hasLeaks && !hasChecked && platform::processId() == firstProcess)
    report("leaks: nothing built with the plugin has allocated. GLEANER_COLLECT_MALLOC=1 checks other code");
  return hasLeaks;
}

// Registered first, so it runs last. glibc lets a handler call exit again, and carries on with the new status.
void afterExitHandlers(int status, void*) {
  writeRequestedSnapshot(); // The C library's own calls of exit pass no wrapper.
  if (reportLeaks() && status == 0) GLEANER_NEXT(exit)(statusForLeaks);
}

// The objects of the parent's other threads are lost to a child, through no fault of the program's.
constinit Relaxed<bool> hasHadThreads;

void startAfreshInChild() {
  leaks.forget();
  if (hasHadThreads) runtime.options.findsLeaks = false;
}

} // namespace

bool isInspecting() { return runtime.options.findsLeaks || snapshotPath[0]; }

void prepareInspection() {
  const char* const given = secure_getenv(firstProcessVariable);
  firstProcess = static_cast<pid_t>(parseCount(given ? given : "", 1, INT_MAX).value_or(platform::processId()));
  if (!runtime.options.snapshotPath.empty()) keepSnapshotPath(runtime.options.snapshotPath);
  if (runtime.options.findsLeaks) {
    if (pthread_key_create(&threadEndKey, atThreadEnd) != 0) fatal("GLEANER_LEAKS needs a pthread key");
    runtime.heap.labelsVacant = true;
    runtime.collector.setObserver(leaks);
    pthread_setspecific(threadEndKey, &leaks);
    pthread_atfork(nullptr, nullptr, startAfreshInChild);
  }
  if (isInspecting()) on_exit(afterExitHandlers, nullptr);
}

void inspectThisThread() {
  if (!runtime.heap.labelsVacant) return;
  hasHadThreads = true;
  pthread_setspecific(threadEndKey, &leaks);
}

void giveUpLanes() {
  withHeap([](heap::Heap& heap) {
    leaks.beforeRetiring(roots::thisThread.thread->cache);
    roots::thisThread.thread->cache.retire(heap.space);
  });
}

// One for each process, so that the one from the limit is kept. A child needs a path of its own.
void writeRequestedSnapshot() {
  if (!snapshotPath[0] || !runtime.collector.mayCollect()) return;
  const pid_t process = platform::processId();
  const char* const marker = std::strstr(&snapshotPath[directoryLength], "%p");
  if ((!marker && process != firstProcess) || lastWriter.exchange(process) == process) return;
  static constinit Path numbered{};
  if (marker)
    std::snprintf(numbered.data(), numbered.size(), "%.*s%d%s", static_cast<int>(marker - snapshotPath.data()),
                  snapshotPath.data(), process, marker + 2);
  const char* const path = marker ? numbered.data() : snapshotPath.data();
  if (writeSnapshot(path) == 0) report("wrote the snapshot '%s'", Shown(path).text());
}

} // namespace gleaner::api

[[gnu::visibility("default")]] int gleaner_write_snapshot(const char* path) {
  gleaner::api::start();
  gleaner::platform::wipeDeadStack(); // Or stale words in the writer's own frames would show as roots.
  return gleaner::api::writeSnapshot(path ? path : "");
}

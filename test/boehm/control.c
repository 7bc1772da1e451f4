// Roots, disabling, threads, statistics and running out of memory.
// RUN: %against-boehm
#include <sys/mman.h>

#include "boehm_case.h"

OPAQUE static void fill(void** block) { EACH_OF_MANY(i) block[i] = watch(i, GC_MALLOC(32)); }

static void addedRootsKeepObjects(void) {
  void** shared = mmap(NULL, many * sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  GC_add_roots(shared, shared + many);
  fill(shared);
  CHECK(countDead() == 0);
  GC_remove_roots(shared, shared + many);
  CHECK(countDead() > most);
}

static void* enable(void* result) {
  GC_enable();
  return result;
}

static void nothingDiesWhileDisabled(void) {
  GC_disable();
  GC_disable();
  const GC_word collections = GC_get_gc_no();
  fill(GC_MALLOC_ATOMIC(many * sizeof(void*)));
  GC_enable();
  for (int round = 0; round < 3; ++round) reuse(32);
  // malloc's garbage does not pile up meanwhile.
  const long before = residentMegabytes();
  for (long i = 0; i < 100000; ++i) {
    void* block = GC_MALLOC_UNCOLLECTABLE(4000);
    escape(memset(block, 1, 4000));
    GC_FREE(block);
  }
  CHECK(residentMegabytes() < before + 200);
  CHECK(GC_is_disabled() && countDead() == 0 && GC_get_gc_no() == collections);
  pthread_t thread;
  CHECK(pthread_create(&thread, NULL, enable, NULL) == 0 && pthread_join(thread, NULL) == 0);
  CHECK(!GC_is_disabled() && countDead() > most && GC_get_gc_no() > collections);
}

static void* holdOnStack(void* result) {
  void* objects[many];
  fill(objects);
  CHECK(GC_thread_is_registered() && countDead() == 0);
  escape(objects);
  return result;
}

static void* alreadyRegistered(void* result) {
  struct GC_stack_base base;
  CHECK(GC_get_stack_base(&base) == GC_SUCCESS && GC_register_my_thread(&base) == GC_DUPLICATE);
  return GC_call_with_alloc_lock(GC_base, holdOnStack(result));
}

static void* registerItself(struct GC_stack_base* base, void* result) {
  CHECK(!GC_thread_is_registered() && GC_register_my_thread(base) == GC_SUCCESS);
  holdOnStack(NULL);
  CHECK(GC_unregister_my_thread() == GC_SUCCESS && !GC_thread_is_registered());
  return result;
}

static void* foreign(void* result) {
  struct GC_stack_base base;
  CHECK(GC_get_stack_base(&base) == GC_SUCCESS && (char*)base.mem_base > (char*)&base);
  return GC_call_with_stack_base(registerItself, result);
}

static void threadsHoldObjects(void) {
  pthread_t thread;
  void *result = NULL, *argument = GC_MALLOC(1);
  CHECK(pthread_create(&thread, NULL, alreadyRegistered, argument) == 0 && pthread_join(thread, &result) == 0);
  CHECK(result == argument && countDead() > most && GC_thread_is_registered());
#undef pthread_create
#undef pthread_join
  GC_allow_register_threads();
  CHECK(pthread_create(&thread, NULL, foreign, argument) == 0 && pthread_join(thread, &result) == 0);
  CHECK(result == argument && countDead() > most);
}

static void statisticsFollowAllocation(void) {
  enum { size = 20 << 20 };
  collect();
  GC_disable();
  const size_t total = GC_get_total_bytes();
  CHECK(GC_get_bytes_since_gc() < size / 10);
  void* block = GC_MALLOC_ATOMIC(size);
  GC_word heap = 0, vacant = 0, recent = 0, all = 0;
  GC_get_heap_usage_safe(&heap, &vacant, NULL, &recent, &all);
  CHECK(heap >= size && heap == GC_get_heap_size() && vacant <= heap - size && GC_get_memory_use() >= size);
  CHECK(recent >= size && recent < size + size / 10 && all >= total + size && all < total + size + size / 10);
  struct GC_prof_stats_s details;
  CHECK(GC_get_prof_stats(&details, sizeof details) == 96);
  CHECK(details.gc_no == GC_get_gc_no() && details.bytes_allocd_since_gc == recent);
  CHECK(details.heapsize_full - details.unmapped_bytes == heap && details.allocd_bytes_before_gc == all - recent);
  CHECK(GC_expand_hp(size) && GC_get_heap_size() >= heap + size && !GC_expand_hp((size_t)1 << 50));
  GC_enable();
  GC_reachable_here(block);
}

static long warnings;
static size_t refused;
static char spare[16];
static void countWarning(char* format, GC_word argument) { warnings += format || argument; }
static void* giveSpare(size_t size) { return refused = size, spare; }

typedef struct Link {
  struct Link* next;
  char filler[400];
} Link;

static void hooksHearOfAFullHeap(void) {
  GC_set_warn_proc(countWarning);
  CHECK(GC_get_warn_proc() == countWarning);
  GC_set_max_heap_size(GC_get_heap_size() + GC_get_unmapped_bytes() + (8 << 20));
  CHECK(!GC_MALLOC(1 << 30) && !GC_MALLOC_ATOMIC(SIZE_MAX) && warnings > 0);
  GC_set_oom_fn(giveSpare);
  Link* list = NULL;
  for (Link* link; (link = GC_NEW(Link)) && !refused; list = link) link->next = list;
  CHECK(list && refused >= sizeof(Link));
  escape(GC_MALLOC_ATOMIC(1 << 30));
  CHECK(refused >= 1 << 30);
  GC_reachable_here(list);
}

int main(void) {
  GC_INIT();
  addedRootsKeepObjects();
  nothingDiesWhileDisabled();
  threadsHoldObjects();
  statisticsFollowAllocation();
  hooksHearOfAFullHeap();
}

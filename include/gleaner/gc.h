/* Gleaner's interface for C. A program needs none of it to be collected. docs/reference.md describes each name. */
#ifndef GLEANER_GC_H
#define GLEANER_GC_H

/* NOLINTBEGIN(modernize-*, readability-identifier-naming, bugprone-reserved-identifier): C, with public names. */
#include <stddef.h>
#include <stdint.h>

/* The plugin defines this as 1. */
#ifndef __COLLECTING
#define __COLLECTING 0
#endif

/* The attributes, for code that is also compiled without the plugin. */
#if __has_attribute(gc_no_collect)
#define GLEANER_ATTRIBUTE(name) __attribute__((name))
#else
#define GLEANER_ATTRIBUTE(name)
#endif
#define GLEANER_NO_COLLECT GLEANER_ATTRIBUTE(gc_no_collect)
#define GLEANER_FINALIZE GLEANER_ATTRIBUTE(gc_finalize)
#define GLEANER_CONSERVATIVE GLEANER_ATTRIBUTE(gc_conservative)
#define GLEANER_UNTRACED GLEANER_ATTRIBUTE(gc_untraced)
#define GLEANER_TRACE GLEANER_ATTRIBUTE(gc_trace)

#ifdef __cplusplus
extern "C" {
#endif

/* Collecting */

#define GLEANER_PAUSE_BUCKETS 24

/* Fields are only ever added at the end. */
typedef struct gleaner_statistics {
  uint64_t collections;      /* Finished so far, young and full. */
  uint64_t full_collections; /* The full ones among them. */
  uint64_t live_bytes;       /* Kept by the last collection. After a young one, that includes old garbage. */
  uint64_t heap_bytes;       /* In use now, garbage included. The heap limit applies to this. */
  uint64_t resident_bytes;   /* Taken from the system for objects, and not given back. */
  uint64_t allocated_bytes;  /* Since the program began, counted as threads take blocks. */
  uint64_t total_pause_ns;
  uint64_t longest_pause_ns;
  /* Each pause counts in the first bucket i for which it took under 2^i microseconds, or else in the last. */
  uint64_t pause_histogram[GLEANER_PAUSE_BUCKETS];
} gleaner_statistics;

/* Runs a full collection and the finalizers that it finds, and gives spare memory back to the system. */
void gleaner_collect(void);

/* Limits the heap to this many bytes, or lifts the limit if it is 0. */
void gleaner_set_heap_limit(size_t bytes);

/* No collection pauses the program between these two calls, which may be nested. */
void gleaner_defer_collection(void);
void gleaner_allow_collection(void);

/* Fills the first `size` bytes of `statistics`. Call gleaner_stats instead. */
void gleaner_read_statistics(gleaner_statistics* statistics, size_t size);

static inline gleaner_statistics gleaner_stats(void) {
  gleaner_statistics statistics;
  gleaner_read_statistics(&statistics, sizeof statistics);
  return statistics;
}

/* Collects, and writes the heap's types and edges to a file for Chrome's DevTools or `gleaner heap`. Returns 0, or
 * prints the cause and returns its errno value. */
int gleaner_write_snapshot(const char* path);

/* Allocating. `free` takes any of these blocks. */

/* Collected and scanned conservatively, with or without the plugin. Otherwise as the C library's. */
void* gleaner_malloc(size_t size);
void* gleaner_calloc(size_t count, size_t size);
void* gleaner_realloc(void* block, size_t size);
void* gleaner_aligned_alloc(size_t alignment, size_t size);

/* Scanned, and kept until it is freed. */
void* gleaner_alloc_manual(size_t alignment, size_t size);

/* Collected, and never scanned. */
void* gleaner_alloc_untraced(size_t alignment, size_t size);

/* free, for a program that defines that away. */
void gleaner_free(void* block);

/* Finalizers */

typedef void (*gleaner_finalizer)(void* object, void* context);

/* Has `finalizer` called once after `object` becomes unreachable, unless it is freed. `context` stays alive until
 * then, and may point to the object. Returns 0, or EINVAL if the object is not in the heap. */
int gleaner_on_collect(void* object, gleaner_finalizer finalizer, void* context);

/* Runs the finalizers that are due, on this thread. After the first call, Gleaner's own thread runs none. */
void gleaner_run_finalizers(void);

/* Counts memory outside the heap that a finalizer will release, as if it had just been allocated. */
void gleaner_add_external_bytes(size_t bytes);

/* The object stays alive at least until this point. */
static inline void gleaner_keep_alive(const volatile void* object) {
  __asm__ __volatile__("" : : "r"(object) : "memory");
}

/* Weak references. Each is a collected block, and never changes its target. */

/* The fields are private. A collection clears `target` before it reclaims anything. */
typedef struct gleaner_weak {
  void* volatile target;
  const volatile unsigned char* state;
  void* volatile value;
} gleaner_weak;
#define GLEANER_WEAK_FREED 2

/* `value` may be null. It stays alive while the reference and its target do. Returns null if memory runs out. */
gleaner_weak* gleaner_weak_new(const void* target, const void* value);

/* These give null once the target has been freed or found unreachable. */
static inline void* gleaner_weak_target(const gleaner_weak* weak) {
  void* target = weak ? weak->target : NULL;
  return target && *weak->state != GLEANER_WEAK_FREED ? target : NULL;
}
static inline void* gleaner_weak_value(const gleaner_weak* weak) {
  return gleaner_weak_target(weak) ? weak->value : NULL;
}

/* A number that is different for each address, and that keeps nothing alive. */
size_t gleaner_address_key(const void* address);

/* Roots */

/* Keeps an object alive until gleaner_unpin gets the result. Returns null if memory runs out. */
typedef struct gleaner_pinned gleaner_pinned;
gleaner_pinned* gleaner_pin(const void* object);
void gleaner_unpin(gleaner_pinned* pinned);

/* A trace function runs while all other threads are stopped. It may only read memory and call gleaner_trace. */
typedef struct gleaner_tracer gleaner_tracer;
typedef void (*gleaner_trace_function)(void* context, gleaner_tracer* tracer);
void gleaner_trace(gleaner_tracer* tracer, const void* object);

/* Has each collection ask `report` for more roots. Returns null if memory runs out. */
typedef struct gleaner_root_source gleaner_root_source;
gleaner_root_source* gleaner_add_root_source(gleaner_trace_function report, void* context);
void gleaner_remove_root_source(gleaner_root_source* source);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, readability-identifier-naming, bugprone-reserved-identifier) */

#endif

/* Gleaner's interface for C. A program needs none of it to be collected. */
#ifndef GLEANER_GC_H
#define GLEANER_GC_H

/* NOLINTBEGIN(modernize-*, readability-identifier-naming, bugprone-reserved-identifier): C, with public names. */
#include <stddef.h>
#include <stdint.h>

/* The plugin defines this as 1. */
#ifndef __COLLECTING
#define __COLLECTING 0
#endif

#ifdef __cplusplus
extern "C" {
#endif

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
} gleaner_statistics;

/* Runs a full collection, and gives spare memory back to the system. */
void gleaner_collect(void);

/* Limits the heap to this many bytes, or lifts the limit if it is 0. */
void gleaner_set_heap_limit(size_t bytes);

/* Fills the first `size` bytes of `statistics`. Call gleaner_stats instead. */
void gleaner_read_statistics(gleaner_statistics* statistics, size_t size);

static inline gleaner_statistics gleaner_stats(void) {
  gleaner_statistics statistics;
  gleaner_read_statistics(&statistics, sizeof statistics);
  return statistics;
}

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, readability-identifier-naming, bugprone-reserved-identifier) */

#endif

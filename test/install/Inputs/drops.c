/* C or C++. Says whether what it drops is collected, which takes both the plugin and the runtime. */
#include <gleaner/gc.h>

#include <stdio.h>
#include <stdlib.h>

#ifndef ENTRY
#define ENTRY main
#endif

struct GLEANER_CONSERVATIVE Page {
  long words[128];
};

int ENTRY(void);

int ENTRY(void) {
  static void* volatile last;
  for (int count = 0; count < 20000; ++count) last = malloc(sizeof(struct Page));
  gleaner_collect();
  puts(last && gleaner_stats().heap_bytes < 10000 * sizeof(struct Page) ? "collected" : "kept");
  return 0;
}

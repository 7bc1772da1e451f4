/* The end of each program. It has defined Holder, and put and get for it. */
#include <gleaner/gc.h>

#ifdef __cplusplus
#define NEW_HOLDER() new Holder()
#else
#define NEW_HOLDER() calloc(1, sizeof(Holder))
#endif

typedef struct {
  uint64_t address;
} LogEntry;

int main(void) {
  static Holder* holders[itemCount];
  EACH(i) escape(holders[i] = NEW_HOLDER());
  EACH(i) put(holders[i], makeItem(i));

  /* The items must not survive merely because every number is scanned. */
  enum { count = 100, size = 1 << 20 };
  LogEntry* log = (LogEntry*)calloc(count, sizeof(LogEntry));
  for (int i = 0; i < count; ++i) log[i].address = (uintptr_t)malloc(size);
  gleaner_collect();
  CHECK(gleaner_stats().live_bytes < (size_t)count * size / 4);
  escape(log);

  for (long i = 0; i < 300000; ++i) makeItem(-1);
  EACH(i) CHECK(intact(get(holders[i]), i));
}

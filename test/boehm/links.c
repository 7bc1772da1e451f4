// Disappearing links, short and long.
// RUN: %against-boehm
#include "boehm_case.h"

static void** shortLinks;
static void** longLinks;
static void* volatile kept[many];
static long finalized;

static void revive(void* block, void* context) {
  const GC_word index = (GC_word)context;
  CHECK(!shortLinks[index] && longLinks[index] == block);
  kept[index] = block;
  ++finalized;
}

static long countCleared(void** links) {
  long cleared = 0;
  collect();
  EACH_OF_MANY(i) cleared += !links[i];
  return cleared;
}

static void dropKept(void) { EACH_OF_MANY(i) kept[i] = NULL; }

OPAQUE static void makeLinked(long i) {
  kept[i] = shortLinks[i] = longLinks[i] = GC_MALLOC(24);
  CHECK(GC_general_register_disappearing_link(&shortLinks[i], kept[i]) == GC_SUCCESS);
  CHECK(GC_general_register_disappearing_link(&shortLinks[i], kept[i]) == GC_DUPLICATE);
  CHECK(GC_register_long_link(&longLinks[i], kept[i]) == GC_SUCCESS);
}

static void longLinksOutlastFinalizers(void) {
  EACH_OF_MANY(i) {
    makeLinked(i);
    GC_register_finalizer(kept[i], revive, (void*)i, NULL, NULL);
  }
  CHECK(countCleared(shortLinks) == 0);
  dropKept();
  CHECK(countCleared(shortLinks) > most && finalized > most && countCleared(longLinks) == 0);
  dropKept();
  CHECK(countCleared(longLinks) > most);
}

static void linksMoveAndEnd(void) {
  shortLinks = GC_MALLOC_ATOMIC(many * sizeof(void*));
  longLinks = GC_MALLOC_ATOMIC(many * sizeof(void*));
  void** moved = GC_MALLOC_ATOMIC(many * sizeof(void*));
  EACH_OF_MANY(i) makeLinked(i);
  collect();
  CHECK(GC_move_disappearing_link(&shortLinks[0], &shortLinks[1]) == GC_DUPLICATE);
  CHECK(GC_move_disappearing_link(&shortLinks[0], &shortLinks[0]) == GC_SUCCESS);
  CHECK(GC_move_long_link(&shortLinks[0], &moved[0]) == GC_NOT_FOUND);
  EACH_OF_MANY(i) {
    moved[i] = shortLinks[i];
    CHECK(GC_move_disappearing_link(&shortLinks[i], &moved[i]) == GC_SUCCESS);
    CHECK(GC_unregister_long_link(&longLinks[i]) == 1);
    CHECK(GC_unregister_long_link(&longLinks[i]) == 0);
  }
  dropKept();
  CHECK(countCleared(moved) > most && countCleared(shortLinks) == 0 && countCleared(longLinks) == 0);
}

// The link's own block dies first. Whatever comes to lie there must be left alone.
static void aLinkEndsWithItsBlock(void) {
  EACH_OF_MANY(i) GC_general_register_disappearing_link(GC_MALLOC_ATOMIC(8), kept[i] = GC_MALLOC(8));
  collect();
  enum { tenantCount = 100 * many };
  long** tenants = GC_MALLOC(tenantCount * sizeof *tenants);
  for (long i = 0; i < tenantCount; ++i) *(tenants[i] = GC_MALLOC_ATOMIC(8)) = 1;
  dropKept();
  collect();
  for (long i = 0; i < tenantCount; ++i) CHECK(*tenants[i] == 1);
}

static long brokenCycles;
static void countBroken(void* block, void* context) { brokenCycles += !*(void**)block && !context; }

static void aLinkBreaksACycleOfFinalizers(void) {
  EACH_OF_MANY(i) {
    void** block = GC_MALLOC(16);
    *block = block;
    GC_register_disappearing_link(block);
    GC_register_finalizer(block, countBroken, NULL, NULL, NULL);
  }
  collect();
  CHECK(brokenCycles > most);
}

int main(void) {
  GC_INIT();
  shortLinks = GC_MALLOC_ATOMIC(many * sizeof(void*));
  longLinks = GC_MALLOC_ATOMIC(many * sizeof(void*));
  longLinksOutlastFinalizers();
  EACH_OF_MANY(i) if (shortLinks[i]) GC_register_finalizer(shortLinks[i], NULL, NULL, NULL, NULL); // Any stragglers.
  linksMoveAndEnd();
  aLinkEndsWithItsBlock();
  aLinkBreaksACycleOfFinalizers();
}

// The order of finalizers, and when and where they run.
// RUN: %against-boehm
#include "boehm_case.h"

typedef struct Node {
  struct Node* next;
  long* count;
} Node;
typedef void Register(void*, GC_finalization_proc, void*, GC_finalization_proc*, void**);

static pthread_t mainThread;
static long warnings, notices;
static void countWarning(char* format, GC_word argument) { warnings += strstr(format, "cycle") && argument; }
static void countNotice(void) { ++notices; }

static void finalize(void* block, void* context) {
  Node* node = block;
  CHECK(pthread_equal(pthread_self(), mainThread) && !context);
  CHECK(!node->next || node->next->count);
  ++*node->count;
}

OPAQUE static Node* make(Register* with, long* count, Node* next) {
  Node* node = GC_NEW(Node);
  *node = (Node){next, count};
  if (with) with(node, finalize, NULL, NULL, NULL);
  return node;
}

// A holder leads, through a plain object, to a held one. Returns the collection in which the held are finalized.
static int stepsFor(Register* forHolder, Register* forHeld) {
  long *holders = calloc(1, sizeof *holders), *held = calloc(1, sizeof *held);
  GC_disable();
  EACH_OF_MANY(i) make(forHolder, holders, make(NULL, holders, make(forHeld, held, NULL)));
  GC_enable();
  collect();
  CHECK(*holders > most);
  if (*held > most) return 1;
  CHECK(*held == 0);
  collect();
  CHECK(*held > most);
  return 2;
}

OPAQUE static void makeCycle(Register* with, long* count, int length) {
  Node* first = make(with, count, NULL);
  first->next = length == 1 ? first : make(with, count, first);
}

static long finalizedOfCycles(Register* with, int length) {
  long* count = calloc(1, sizeof *count);
  EACH_OF_MANY(i) makeCycle(with, count, length);
  collect();
  collect();
  return *count / length;
}

static long replaced, revived;
static Node* volatile survivors[many];

static void checkContext(void* block, void* context) { replaced += block && strcmp(context, "context") == 0; }
static void revive(void* block, void* index) { survivors[(GC_word)index] = block, ++revived; }

OPAQUE static void replaceAndCancel(long* count) {
  GC_finalization_proc old = finalize;
  void* oldContext = &old;
  Node* node = make(NULL, count, NULL);
  GC_register_finalizer(node, finalize, count, &old, &oldContext);
  CHECK(!old && !oldContext);
  GC_register_finalizer_no_order(node, NULL, NULL, &old, &oldContext);
  CHECK(old == finalize && oldContext == count);
  survivors[replaced++] = make(GC_register_finalizer, count, NULL);
}

static void finalizersCanBeReplaced(void) {
  static long count;
  EACH_OF_MANY(i) replaceAndCancel(&count);
  collect();
  EACH_OF_MANY(i) GC_REGISTER_FINALIZER(survivors[i], checkContext, GC_STRDUP("context"), NULL, NULL);
  collect();
  reuse(8);
  replaced = 0;
  EACH_OF_MANY(i) survivors[i] = NULL;
  collect();
  CHECK(count == 0 && replaced > most);
}

static void aRevivedObjectKeepsWhatItHolds(void) {
  static long count;
  EACH_OF_MANY(i)
  GC_register_finalizer(make(NULL, &count, make(GC_register_finalizer, &count, NULL)), revive, (void*)i, 0, 0);
  for (int round = 0; round < 3; ++round, reuse(sizeof(Node))) collect();
  CHECK(revived > most && revived <= many && count == 0);
  EACH_OF_MANY(i) CHECK(!survivors[i] || survivors[i]->next->count == &count);
}

static void theyRunDuringAllocationOrOnDemand(void) {
  static long count, onDemand;
  EACH_OF_MANY(i) make(GC_register_finalizer, &count, NULL);
  for (long i = 0; i < 100000000 && count <= most; ++i) escape(GC_NEW(Node));
  CHECK(count > most);

  GC_set_finalize_on_demand(1);
  GC_set_finalizer_notifier(countNotice);
  EACH_OF_MANY(i) make(GC_register_finalizer, &onDemand, NULL);
  collect();
  reuse(sizeof(Node));
  collect();
  CHECK(onDemand == 0 && notices > 0 && GC_should_invoke_finalizers());
  CHECK(GC_invoke_finalizers() >= onDemand && onDemand > most && !GC_should_invoke_finalizers());
}

int main(void) {
  GC_INIT();
  GC_set_warn_proc(countWarning);
  mainThread = pthread_self();
  CHECK(stepsFor(GC_register_finalizer, GC_register_finalizer) == 2);
  CHECK(stepsFor(GC_register_finalizer_ignore_self, GC_register_finalizer_no_order) == 2);
  CHECK(stepsFor(GC_register_finalizer_unreachable, GC_register_finalizer) == 2);
  CHECK(stepsFor(GC_register_finalizer_no_order, GC_register_finalizer) == 1);
  CHECK(stepsFor(GC_register_finalizer_no_order, GC_register_finalizer_unreachable) == 2);
  CHECK(finalizedOfCycles(GC_register_finalizer_no_order, 2) > most);
  CHECK(finalizedOfCycles(GC_register_finalizer_ignore_self, 1) > most);
  CHECK(warnings == 0);
  CHECK(finalizedOfCycles(GC_register_finalizer, 1) == 0);
  CHECK(finalizedOfCycles(GC_register_finalizer_ignore_self, 2) == 0);
  CHECK(warnings > 0);
  finalizersCanBeReplaced();
  aRevivedObjectKeepsWhatItHolds();
  theyRunDuringAllocationOrOnDemand();
}

// With --collect, the blocks that only the loader and the C library know of stay alive.
// RUN: %plain-cc -DLIBRARY -shared -fPIC %s -o %t.so && %plain-cc %s -o %t
// RUN: env GLEANER_STRESS=50 GLEANER_VERIFY=1 %run --collect -- %t %t.so | FileCheck %s
// CHECK: 40 threads, setting kept
// CHECK-NEXT: at exit: kept
#include <dlfcn.h>
#include <pthread.h>

#include "case.h"

#ifdef LIBRARY
static _Thread_local Item* perThread[100];
Item** itemsOfThisThread(void) { return perThread; }
#else
static Item** (*itemsOfThisThread)(void);
static pthread_key_t keys[100]; // More than fit in a thread's own record.

OPAQUE static void allocateSome(void) {
  for (long i = 0; i < 200; ++i) escape(memset(malloc(16 + i * 8), 0xff, 16 + i * 8));
}

static void* useStorage(void* argument) {
  for (long i = 0; i < 100; ++i) {
    itemsOfThisThread()[i] = makeItem(i);
    pthread_setspecific(keys[i], makeItem(i));
  }
  allocateSome();
  for (long i = 0; i < 100; ++i) CHECK(intact(itemsOfThisThread()[i], i) && intact(pthread_getspecific(keys[i]), i));
  return argument;
}

static void sayAtExit(int status, void* text) { printf("at exit: %s\n", status == 0 ? (char*)text : ""); }

int main(int count, char** arguments) {
  CHECK(count == 2 && setenv("SETTING", "kept", 1) == 0 && on_exit(sayAtExit, strdup("kept")) == 0);
  for (long i = 0; i < 100; ++i) CHECK(pthread_key_create(&keys[i], NULL) == 0);
  CHECK(dlopen(arguments[1], RTLD_NOW | RTLD_GLOBAL));
  allocateSome();
  itemsOfThisThread = (Item * *(*)(void)) dlsym(RTLD_DEFAULT, "itemsOfThisThread");
  useStorage(NULL);

  // Later threads take over the stacks of earlier ones, with their tables of thread-local storage.
  long joined = 0;
  for (int round = 0; round < 10; ++round, allocateSome()) {
    pthread_t threads[4];
    for (long i = 0; i < 4; ++i) CHECK(pthread_create(&threads[i], NULL, useStorage, makeItem(i)) == 0);
    for (long i = 0; i < 4; ++i) {
      void* result = NULL;
      joined += pthread_join(threads[i], &result) == 0 && intact(result, i);
    }
  }
  printf("%ld threads, setting %s\n", joined, getenv("SETTING"));
}
#endif

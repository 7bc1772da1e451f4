// A number becomes a pointer with no conversion in sight, and keeps its object all the same.
// RUN: %each-way 14 %gcc -fno-strict-aliasing -Wno-cast-function-type -Wno-deprecated-non-prototype -rdynamic %s -o %t
#include <dlfcn.h>
#include <emmintrin.h>
#include <stdarg.h>

#include "hiding.h"

struct Way {
  uintptr_t word;
};
typedef struct {
  long id;
  Item* item;
} Link;

OPAQUE static void put(Way* way, Item* item) { way->word = (uintptr_t)item; }

#if WAY == 1
OPAQUE static void fetch(const Way* way, void* out) { *(uintptr_t*)out = way->word; }
static Item* get(Way* way) {
  Item* item = NULL;
  fetch(way, &item);
  return item;
}
#elif WAY == 2 // The address is kept in a request, and is that of an array.
typedef struct {
  void* results;
} Request;
OPAQUE static void serve(const Way* way, const Request* request) {
  unsigned long* words = request->results;
  words[1] = way->word;
}
static Item* get(Way* way) {
  Item* items[2] = {NULL, NULL};
  serve(way, &(Request){items});
  return items[1];
}
#elif WAY == 3
OPAQUE static void fetch(const Way* way, char* out) { memcpy(out + sizeof(long), &way->word, sizeof way->word); }
static Item* get(Way* way) {
  Link* link = malloc(sizeof *link);
  fetch(way, (char*)link);
  return link->item;
}
#elif WAY == 4
typedef struct {
  long id;
  uintptr_t word;
} Raw;
OPAQUE static void fetch(const Way* way, Link* link) { ((Raw*)link)->word = way->word; }
static Item* get(Way* way) {
  Link link = {0, NULL};
  fetch(way, &link);
  return link.item;
}
#elif WAY == 5 // The address is a number itself.
OPAQUE static void poke(uintptr_t address, uintptr_t word) { *(uintptr_t*)address = word; }
static Item* get(Way* way) {
  Item* item = NULL;
  poke((uintptr_t)&item, way->word);
  return item;
}
#elif WAY == 6
OPAQUE static Item* first(int count, ...) {
  va_list list;
  va_start(list, count);
  Item* item = va_arg(list, Item*);
  va_end(list);
  return item;
}
static Item* get(Way* way) { return first(1, way->word); }
#elif WAY == 7  // The list is copied and passed on.
OPAQUE static Item* next(va_list list) { return va_arg(list, Item*); }
OPAQUE static Item* first(int count, ...) {
  va_list list, copy;
  va_start(list, count);
  va_copy(copy, list);
  Item* item = next(copy);
  va_end(copy);
  va_end(list);
  return item;
}
static Item* get(Way* way) {
  Item* (*volatile function)(int, ...) = first;
  return function(1, way->word);
}
#elif WAY == 8  // As an argument.
static Item* same(Item* item) { return item; }
static void (*volatile generic)(void) = (void (*)(void))same;
static Item* get(Way* way) { return ((Item * (*)(uintptr_t)) generic)(way->word); }
#elif WAY == 9  // As a result.
static uintptr_t fetch(const Way* way) { return way->word; }
static void* volatile generic = (void*)fetch;
static Item* get(Way* way) { return ((Item * (*)(const Way*)) generic)(way); }
#elif WAY == 10 // With no prototype.
static Item* same(Item* item) { return item; }
static Item* (*volatile function)() = same;
static Item* get(Way* way) { return function(way->word); }
#elif WAY == 11
Item* restore(uintptr_t word) { return (Item*)word; }
static Item* get(Way* way) {
  static Item* (*function)(uintptr_t);
  if (!function) *(void**)&function = dlsym(RTLD_DEFAULT, "restore");
  return function(way->word);
}
#elif WAY == 12
static Item* get(Way* way) {
  Item* item = NULL;
  __asm__("mov %1, %0" : "=r"(item) : "r"(way->word));
  return item;
}
#elif WAY == 13
static Item* same(Item* item) { return item; }
static volatile union {
  Item* (*typed)(Item*);
  Item* (*generic)(uintptr_t);
} function = {same};
static Item* get(Way* way) { return function.generic(way->word); }
#elif WAY == 14
static Item* get(Way* way) {
  const __m128i pair = _mm_set_epi64x((long long)way->word, 1);
  return (Item*)_mm_cvtsi128_si64(_mm_unpackhi_epi64(pair, pair));
}
#endif

int main(void) {
  CHECK_HIDDEN();
  checkOthersStayPrecise();
}

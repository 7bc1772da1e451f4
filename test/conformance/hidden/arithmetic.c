// Whatever arithmetic hides an address, its object survives, even if the same words also hold plain pointers.
// RUN: %each-way 25 %gcc -Wno-user-defined-warnings -fno-strict-aliasing %s -o %t
#include <arpa/inet.h>

#include "hiding.h"

struct Way {
  uintptr_t word, rest, *words;
  Item* item;
};

OPAQUE static uintptr_t toWord(const Item* item) { return (uintptr_t)item; }
OPAQUE static Item* toItem(uintptr_t word) { return (Item*)word; }
static volatile uintptr_t key = 0x12345678, three = 3;

#if WAY == 1
OPAQUE static void put(Way* way, Item* item) { way->word = toWord(item) >> 3; }
static Item* get(Way* way) { return toItem(way->word << 3); }
#elif WAY == 2 // In place, so that one field holds both forms.
OPAQUE static void put(Way* way, Item* item) {
  way->word = toWord(item);
  way->word >>= 2;
}
static Item* get(Way* way) { return toItem(way->word <<= 2); }
#elif WAY == 3 // The same in an array.
OPAQUE static void put(Way* way, Item* item) {
  uintptr_t* next = way->words = malloc(2 * sizeof *way->words);
  *next = toWord(item);
  *next++ ^= key;
}
static Item* get(Way* way) {
  way->words[0] ^= key;
  return toItem(way->words[0]);
}
#elif WAY == 4
OPAQUE static void put(Way* way, Item* item) {
  way->words = malloc(sizeof *way->words);
  *way->words = toWord(item);
  *way->words = ~*way->words;
}
static Item* get(Way* way) {
  *way->words = ~*way->words;
  return toItem(*way->words);
}
#elif WAY == 5
OPAQUE static void put(Way* way, Item* item) { way->word = 10 * toWord(item) + 7; }
static Item* get(Way* way) { return toItem(way->word / 10); }
#elif WAY == 6
OPAQUE static void put(Way* way, Item* item) {
  way->word = toWord(item) / three;
  way->rest = toWord(item) % three;
}
static Item* get(Way* way) { return toItem(way->word * three + way->rest); }
#elif WAY == 7 // Each factor is the other's inverse.
OPAQUE static void put(Way* way, Item* item) { way->word = toWord(item) * 0x9e3779b97f4a7c15; }
static Item* get(Way* way) { return toItem(way->word * 0xf1de83e19937733d); }
#elif WAY == 8
OPAQUE static void put(Way* way, Item* item) { way->word = (toWord(item) >> 4) ^ key; }
static Item* get(Way* way) { return toItem((way->word ^ key) << 4); }
#elif WAY == 9
OPAQUE static void put(Way* way, Item* item) { way->word = toWord(item) + key; }
static Item* get(Way* way) { return toItem(way->word - key); }
#elif WAY == 10
OPAQUE static void put(Way* way, Item* item) { way->word = key - toWord(item); }
static Item* get(Way* way) { return toItem(key - way->word); }
#elif WAY == 11
OPAQUE static void put(Way* way, Item* item) {
  way->word = toWord(item);
  way->word -= 100000000;
}
static Item* get(Way* way) { return toItem(way->word += 100000000); }
#elif WAY == 12 // No conversion gives the word.
OPAQUE static uintptr_t peek(const void* address) { return *(const uintptr_t*)address; }
OPAQUE static void put(Way* way, Item* item) { way->word = peek(&item) ^ key; }
static Item* get(Way* way) { return toItem(way->word ^ key); }
#elif WAY == 13
OPAQUE static void put(Way* way, Item* item) {
  uintptr_t word = toWord(item);
  __asm__("rol $17, %0" : "+r"(word));
  way->word = word;
}
static Item* get(Way* way) {
  uintptr_t word = way->word;
  __asm__("ror $17, %0" : "+r"(word));
  return toItem(word);
}
#elif WAY == 14
OPAQUE static void put(Way* way, Item* item) {
  way->word = htonl(toWord(item) >> 32);
  way->rest = htonl((uint32_t)toWord(item));
}
static Item* get(Way* way) { return toItem((uintptr_t)ntohl(way->word) << 32 | ntohl(way->rest)); }
#elif WAY == 15 // The rest are typed pointers, which are moved long after their allocation.
OPAQUE static void put(Way* way, Item* item) { way->item = item - key; }
static Item* get(Way* way) { return &way->item[key]; }
#elif WAY == 16
OPAQUE static void put(Way* way, Item* item) {
  way->item = item;
  way->item += key;
}
static Item* get(Way* way) { return way->item - key; }
#elif WAY == 17
OPAQUE static Item* indexedFrom(Item* items, long first) { return &items[-first]; }
OPAQUE static void put(Way* way, Item* item) { way->item = indexedFrom(item, 1000000); }
static Item* get(Way* way) { return way->item + 1000000; }
#elif WAY == 18
OPAQUE static void put(Way* way, Item* item) {
  way->item = item;
  for (int step = 0; step < 2 * itemCount; ++step) way->item++;
}
static Item* get(Way* way) { return way->item - 2L * itemCount; }
#elif WAY == 19
OPAQUE static void put(Way* way, Item* item) {
  for (int step = 0; step < 2 * itemCount; ++step) --item;
  way->item = item;
}
static Item* get(Way* way) { return way->item + 2L * itemCount; }
#elif WAY == 20
OPAQUE static void keep(Way* way, Item* items) { way->item = items; }
OPAQUE static void put(Way* way, Item* item) { keep(way, item - key + 1); }
static Item* get(Way* way) { return &way->item[key - 1]; }
#elif WAY == 21
OPAQUE static void put(Way* way, Item* item) { way->item = (Item*)(toWord(item) - key * sizeof(Item)); }
static Item* get(Way* way) { return &way->item[key]; }
#elif WAY == 22
OPAQUE static void put(Way* way, Item* item) { way->word = toWord(item) + 1000000 * sizeof(Item); }
static Item* get(Way* way) { return toItem(way->word) - 1000000; }
#elif WAY == 23 // A page and an offset.
OPAQUE static void put(Way* way, Item* item) {
  way->word = toWord(item) & ~0xfffUL;
  way->rest = toWord(item) & 0xfff;
}
static Item* get(Way* way) { return toItem(way->word | way->rest); }
#elif WAY == 24
OPAQUE static void put(Way* way, Item* item) {
  way->item = (Item*)(toWord(item) & ~0xffffUL);
  way->rest = toWord(item) % 0x10000;
}
static Item* get(Way* way) { return (Item*)((char*)way->item + way->rest); }
#elif WAY == 25 // It is taken apart only on its way back.
OPAQUE static void put(Way* way, Item* item) { way->word = toWord(item); }
static Item* get(Way* way) {
  Item* item = NULL;
  unsigned char* bytes = (unsigned char*)&item;
  for (int index = 0; index < 8; ++index) bytes[index] = way->word >> 8 * index;
  return item;
}
#endif

int main(void) {
  CHECK(intact(toItem(toWord(makeItem(key + three))), key + three));
  CHECK_HIDDEN();
  checkOthersStayPrecise();
}

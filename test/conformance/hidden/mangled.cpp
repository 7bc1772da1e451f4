// An object whose address is mangled and restored becomes manual: it survives, and goes once it is deleted.
// RUN: %each-way 17 %gxx -Wno-user-defined-warnings %s -o %t
#include <bit>

#include "hiding.hpp"

[[maybe_unused]] static uintptr_t toWord(const void* item) { return reinterpret_cast<uintptr_t>(item); }
[[maybe_unused]] constexpr uintptr_t key = 0x1234'5678'9abc;

struct Way {
#if WAY == 1
  uintptr_t word;
  explicit Way(Item* item) : word(toWord(item) ^ key) {}
  Item* item() const { return reinterpret_cast<Item*>(word ^ key); }
#elif WAY == 2 // In a field that is declared as a pointer.
  static Item* mix(const void* first, const void* second) {
    return reinterpret_cast<Item*>(std::bit_cast<uintptr_t>(first) ^ std::bit_cast<uintptr_t>(second));
  }
  Item* both;
  explicit Way(Item* item) : both(mix(item, this)) {}
  Item* item() const { return mix(both, this); }
#elif WAY == 3
  uint32_t high, between = 0, low;
  explicit Way(Item* item) : high(toWord(item) >> 32), low(static_cast<uint32_t>(toWord(item))) {}
  Item* item() const { return reinterpret_cast<Item*>(uintptr_t{high} << 32 | low); }
#elif WAY == 4
  ptrdiff_t offset;
  explicit Way(Item* item) : offset(reinterpret_cast<char*>(item) - reinterpret_cast<char*>(this)) {}
  Item* item() { return reinterpret_cast<Item*>(reinterpret_cast<char*>(this) + offset); }
#elif WAY == 5
  intptr_t offset;
  explicit Way(Item* item) : offset(reinterpret_cast<intptr_t>(item) - reinterpret_cast<intptr_t>(&offset)) {}
  Item* item() const { return reinterpret_cast<Item*>(reinterpret_cast<intptr_t>(&offset) + offset); }
#elif WAY == 6 // An array that is indexed from 1000.
  Item** items = new Item*[2] - 1000;
  explicit Way(Item* item) { items[1001] = item; }
  ~Way() { delete[] (items + 1000); }
  Item* item() const { return items[1001]; }
#elif WAY == 7
  Item** items;
  explicit Way(Item* item, long first = 1000) {
    items = static_cast<Item**>(malloc(2 * sizeof *items));
    items -= first;
    items[1001] = item;
  }
  ~Way() { free(items + 1000); }
  Item* item() const { return items[1001]; }
#elif WAY == 8
  uintptr_t word;
  explicit Way(Item* item) : word(reinterpret_cast<uintptr_t>(item) - 100'000'000) {}
  Item* item() const { return reinterpret_cast<Item*>(word + 100'000'000); }
#elif WAY == 9
  uintptr_t word;
  explicit Way(Item* item) : word(~toWord(item)) {}
  Item* item() const { return reinterpret_cast<Item*>(~word); }
#elif WAY == 10
  uintptr_t word;
  explicit Way(Item* item) {
    memcpy(&word, &item, sizeof word);
    word = word << 12 | 7;
  }
  Item* item() const { return reinterpret_cast<Item*>(word >> 12); }
#elif WAY == 11 // By its value.
  double value;
  explicit Way(Item* item) : value(static_cast<double>(toWord(item))) {}
  Item* item() const { return reinterpret_cast<Item*>(static_cast<uintptr_t>(value)); }
#elif WAY == 12
  uint8_t digits[6];
  explicit Way(Item* item) {
    for (int index = 0; index < 6; ++index) digits[index] = toWord(item) >> (40 - 8 * index) & 0xff;
  }
  Item* item() const {
    uintptr_t word = 0;
    for (const uint8_t digit : digits) word = word << 8 | digit;
    return reinterpret_cast<Item*>(word);
  }
#elif WAY == 13
  uint64_t kind : 12, address : 52;
  explicit Way(Item* item) : kind(3), address(toWord(item)) {}
  Item* item() const { return reinterpret_cast<Item*>(address); }
#elif WAY == 14
  union Pun {
    Item* pointer;
    uintptr_t word;
  };
  uintptr_t word;
  explicit Way(Item* item) : word(Pun{item}.word ^ key) {}
  Item* item() const {
    Pun pun{};
    pun.word = word ^ key;
    return pun.pointer;
  }
#elif WAY == 15
  ptrdiff_t offset;
  static char* anchor() { return const_cast<char*>("anchor"); }
  explicit Way(Item* item) : offset(reinterpret_cast<char*>(item) - anchor()) {}
  Item* item() const {
    char* bytes = anchor();
    bytes += offset;
    return reinterpret_cast<Item*>(bytes);
  }
#elif WAY == 16
  uint8_t bytes[6];
  explicit Way(Item* item) { memcpy(bytes, &item, sizeof bytes); }
  Item* item() const {
    Item* result = nullptr;
    memcpy(&result, bytes, sizeof bytes);
    return result;
  }
#elif WAY == 17
  uint64_t word;
  explicit Way(Item* item) : word(toWord(item) >> 3) {}
  Item* item() const { return reinterpret_cast<Item*>(word << 3); }
#else
  explicit Way(Item*);
  Item* item() const;
#endif
};

int main() {
  checkHidden<Way>();
  checkOthersStayPrecise();

  Probes probes;
  EACH_PROBE(i) {
    auto* item = reinterpret_cast<Item*>(probes.make(i));
    const Way* way = new Way(item);
    escape(way);
    delete way;
    operator delete(item);
  }
  CHECK(probes.die());
}

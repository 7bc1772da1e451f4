// Numbers that the program turns back into pointers keep their objects, and no other numbers do.
// Each way is a program of its own, so that none widens a field for another.
// RUN: %each-way 29 %gxx -fno-strict-aliasing %s -o %t
#include <algorithm>
#include <atomic>
#include <bit>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "hiding.hpp"

[[maybe_unused]] static uintptr_t toWord(const Item* item) { return reinterpret_cast<uintptr_t>(item); }
[[maybe_unused]] static Item* toItem(uintptr_t word) { return reinterpret_cast<Item*>(word); }

struct Way {
#if WAY == 1 // Tags at both ends.
  uint64_t bits;
  explicit Way(Item* item) : bits(toWord(item) | 5 | uint64_t{0xabcd} << 48) {}
  Item* item() const { return toItem(static_cast<uint64_t>(static_cast<int64_t>(bits << 16) >> 16) & ~uint64_t{7}); }
#elif WAY == 2
  std::atomic<uintptr_t> word;
  explicit Way(Item* item) { word.exchange(toWord(item) + 1); }
  Item* item() const { return toItem(word.load() - 1); }
#elif WAY == 3
  std::vector<unsigned long> words;
  explicit Way(Item* item) { words.push_back(toWord(item)); }
  Item* item() const { return toItem(words.back()); }
#elif WAY == 4
  std::map<int, intptr_t> words;
  explicit Way(Item* item) { words[1] = static_cast<intptr_t>(toWord(item)); }
  Item* item() const {
    const auto& [key, word] = *words.begin();
    return toItem(word);
  }
#elif WAY == 5 // A NaN box.
  double value;
  explicit Way(Item* item) : value(std::bit_cast<double>(toWord(item) | 0xfffc'0000'0000'0000)) {}
  Item* item() const { return std::bit_cast<Item*>(std::bit_cast<uint64_t>(value) & 0xffff'ffff'ffff); }
#elif WAY == 6
  double value;
  explicit Way(Item* item) { memcpy(&value, &item, sizeof item); }
  Item* item() const {
    Item* result = nullptr;
    memcpy(&result, &value, sizeof value);
    return result;
  }
#elif WAY == 7
  union Pun {
    Item* pointer;
    double real;
  };
  double value;
  explicit Way(Item* item) : value(Pun{item}.real) {}
  Item* item() const {
    Pun pun{};
    pun.real = value;
    return pun.pointer;
  }
#elif WAY == 8 // It passes through a second field only when it is needed.
  struct Copy {
    uintptr_t word;
  };
  uintptr_t saved;
  explicit Way(Item* item) : saved(toWord(item)) {}
  void copyTo(uintptr_t* out) const { *out = saved; }
  Item* item() const {
    auto* copy = new Copy;
    copyTo(&copy->word);
    return toItem(copy->word);
  }
#elif WAY == 9
  std::function<uintptr_t()> get;
  explicit Way(Item* item)
      : get([word = toWord(item), padding = Item{}, more = 1] { return word + padding.id * more; }) {}
  Item* item() const { return toItem(get()); }
#elif WAY == 10
  struct Source {
    virtual uintptr_t word() const = 0;
  };
  struct Stored : Source {
    uintptr_t stored;
    explicit Stored(uintptr_t word) : stored(word) {}
    uintptr_t word() const override { return stored; }
  };
  const Source* source;
  explicit Way(Item* item) : source(new Stored(toWord(item))) {}
  Item* item() const { return toItem(source->word()); }
#elif WAY == 11
  enum class Handle : uintptr_t {};
  std::optional<Handle> handle;
  explicit Way(Item* item) : handle(Handle{toWord(item)}) {}
  Item* item() const { return toItem(static_cast<uintptr_t>(*handle)); }
#elif WAY == 12
  uint64_t address : 48, kind : 16;
  explicit Way(Item* item) : address(toWord(item)), kind(3) {}
  Item* item() const { return toItem(address); }
#elif WAY == 13
  long word;
  explicit Way(Item* item) { reinterpret_cast<Item*&>(word) = item; }
  Item* item() { return *reinterpret_cast<Item**>(&word); }
#elif WAY == 14 // Through a pointer to a function, and a variadic one.
  uintptr_t word;
  static uintptr_t read(const Way* way) { return way->word; }
  static Item* first(int count, ...) {
    __builtin_va_list words;
    __builtin_va_start(words, count);
    return toItem(__builtin_va_arg(words, uintptr_t));
  }
  explicit Way(Item* item) : word(toWord(item)) {}
  Item* item() const {
    uintptr_t (*volatile reader)(const Way*) = read;
    return first(1, reader(this));
  }
#elif WAY == 15 // Bytecode.
  std::vector<uint8_t> code = std::vector<uint8_t>(700);
  explicit Way(Item* item) { memcpy(&code[item == nullptr ? 0 : 61], &item, sizeof item); }
  Item* item() const {
    Item* result = nullptr;
    memcpy(&result, code.data() + 61, sizeof result);
    return result;
  }
#elif WAY == 16
  uint8_t operation = 1, operand[8];
  explicit Way(Item* item) { memcpy(operand, &item, sizeof item); }
  Item* item() const { return std::bit_cast<Item*>(operand); }
#elif WAY == 17
  char* block = static_cast<char*>(malloc(15));
  explicit Way(Item* item) { memcpy(block + 7, &item, sizeof item); }
  Item* item() const {
    Item* result = nullptr;
    memcpy(&result, block + 7, sizeof result);
    return result;
  }
#elif WAY == 18
  std::string code = "a string that is too long to be stored inline";
  explicit Way(Item* item) { code.append(reinterpret_cast<const char*>(&item), sizeof item); }
  Item* item() const {
    Item* result = nullptr;
    memcpy(&result, code.data() + code.size() - sizeof result, sizeof result);
    return result;
  }
#elif WAY == 19 // In two narrow words.
  uint32_t halves[3];
  explicit Way(Item* item) { memcpy(halves + 1, &item, sizeof item); }
  Item* item() const {
    Item* result = nullptr;
    memcpy(&result, &halves[1], sizeof result);
    return result;
  }
#elif WAY == 20
  unsigned long long word = 0;
  explicit Way(Item* item) { __sync_val_compare_and_swap(&word, 0, toWord(item)); }
  Item* item() const { return toItem(__atomic_load_n(&word, __ATOMIC_ACQUIRE)); }
#elif WAY == 21 // A NaN box with a payload of 47 bits.
  std::vector<uint64_t> words;
  explicit Way(Item* item) : words{toWord(item) | uint64_t{0x1fff5} << 47} {}
  Item* item() const { return toItem(words[0] & 0x7fff'ffff'ffff); }
#elif WAY == 22
  uint64_t word;
  int bits = 48;
  explicit Way(Item* item) : word(toWord(item) | uint64_t{3} << 60) {}
  Item* item() const { return toItem((word & ((uint64_t{1} << bits) - 1)) % (uint64_t{1} << 50)); }
#elif WAY == 23
  uint64_t word;
  explicit Way(Item* item) : word(toWord(item)) {}
  OPAQUE void read(uint64_t* out) const { *out = word; }
  Item* item() const {
    Item* result = nullptr;
    read(reinterpret_cast<uint64_t*>(&result));
    escape(&result);
    return result;
  }
#elif WAY == 24
  uint64_t word;
  explicit Way(Item* item) : word(toWord(item)) {}
  Item* item() const {
    Item* result = nullptr;
    std::copy_n(reinterpret_cast<const char*>(&word), sizeof word, reinterpret_cast<char*>(&result));
    return result;
  }
#elif WAY == 25
  uint64_t word;
  explicit Way(Item* item) : word(toWord(item)) {}
  OPAQUE static void copy(void* to, const void* from) { memcpy(to, from, sizeof(void*)); }
  Item* item() const {
    Item* result = nullptr;
    copy(&result, &word);
    return result;
  }
#elif WAY == 26 // Beside a counter, as for a compare-and-swap of two words.
  unsigned __int128 pair;
  explicit Way(Item* item) : pair(static_cast<unsigned __int128>(toWord(item)) << 64 | 5) {}
  Item* item() const { return toItem(pair >> 64); }
#elif WAY == 27
  uintptr_t word;
  uintptr_t tag() const { return word & 3; }
  explicit Way(Item* item) : word(toWord(item) | 2) {}
  Item* item() const { return toItem(word ^ tag()); }
#elif WAY == 28
  uintptr_t word;
  explicit Way(Item* item) : word(toWord(item)) {}
  Item* item() const try { throw word; } catch (const uintptr_t caught) {
    return toItem(caught);
  }
#elif WAY == 29
  uintptr_t word;
  explicit Way(Item* item) : word(toWord(item)) {}
  OPAQUE void copyTo(void* place) const { new (place) uintptr_t(word); }
  Item* item() const {
    std::array<Item*, 1> items{};
    copyTo(items.data());
    escape(&items);
    return items[0];
  }
#else
  explicit Way(Item*);
  Item* item() const;
#endif
};

int main() {
  checkHidden<Way>();
  checkOthersStayPrecise();
}

// A pointer that is mangled and restored gets a warning. One that is hashed, printed, aligned or tagged gets none.
// RUN: %with-plugin -I%build/include -fsyntax-only -Xclang -verify %s
// RUN: %with-plugin -I%build/include -fsyntax-only -Werror -Wno-user-defined-warnings %s
#include <gleaner/gc.hpp>

#include <atomic>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <iostream>
#include <memory>
#include <unordered_set>
#include <vector>

using std::uintptr_t;

struct Node {
  uintptr_t both;
};
void link(Node* node, Node* left, Node* right) {
  // expected-warning@+1 2 {{its object becomes manual and stays until it is freed; to have it collected, give the type}}
  node->both = reinterpret_cast<uintptr_t>(left) ^ reinterpret_cast<uintptr_t>(right);
}
Node* follow(const Node* node, uintptr_t from) { return reinterpret_cast<Node*>(node->both ^ from); }

struct Halves {
  std::uint32_t high, low;
};
Halves split(uintptr_t word) { return {static_cast<std::uint32_t>(word >> 32), static_cast<std::uint32_t>(word)}; }
Halves split(void* pointer) { return split(reinterpret_cast<uintptr_t>(pointer)); } // expected-warning {{mangled}}
void* join(Halves halves) { return reinterpret_cast<void*>(uintptr_t{halves.high} << 32 | halves.low); }

struct Relative {
  int offset;
  void set(char* target);
  char* get();
};
void Relative::set(char* target) { offset = target - reinterpret_cast<char*>(this); } // expected-warning {{mangled}}
char* Relative::get() { return reinterpret_cast<char*>(this) + offset; }

// NOLINTBEGIN(bugprone-misplaced-pointer-arithmetic-in-alloc)
double* fromOne(int count) { return new double[count] - 1; } // expected-warning {{mangled}}

#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wuser-defined-warnings"
double* fromTwo(int count) { return new double[count] - 2; }
#pragma clang diagnostic pop
// NOLINTEND(bugprone-misplaced-pointer-arithmetic-in-alloc)

struct Traced {
  uintptr_t inverse;
  explicit Traced(Node* node) : inverse(~reinterpret_cast<uintptr_t>(node)) {}
  [[gc::trace]] void trace(gc::tracer& tracer) const { tracer(reinterpret_cast<Node*>(~inverse)); }
};
Traced* traced(Node* node) { return new Traced(node); }

// The rest shares its arrays of words with code that keeps plain pointers in them.
void* tagged(std::vector<uintptr_t>& words, Node* node) {
  words.push_back(reinterpret_cast<uintptr_t>(node) | 1);
  words.back() ^= 3;
  return reinterpret_cast<void*>(words.front() >> 2 << 2);
}

void hash(std::vector<uintptr_t>& words, Node* node) {
  uintptr_t mixed = reinterpret_cast<uintptr_t>(node) >> 4;
  mixed ^= mixed >> 33;
  words.push_back(mixed);
  words.push_back(mixed * 0x9e37'79b9'7f4a'7c15 % 1021);
  words[0] ^= std::hash<Node*>()(node) + 0x9e37'79b9 + (words[0] << 6) + (words[0] >> 2);
  std::printf("%lx", reinterpret_cast<uintptr_t>(node) >> 12);
  std::cout << node << reinterpret_cast<uintptr_t>(node);
}

struct Arena {
  uintptr_t cursor;
  char* base;
  std::size_t used;
  unsigned padding;
};
void* align(Arena& arena, void* pointer, uintptr_t alignment, uintptr_t mask) {
  const auto address = reinterpret_cast<uintptr_t>(pointer);
  const uintptr_t page = address >> 12;
  arena.padding = -address & (alignment - 1);
  arena.used = static_cast<char*>(pointer) - arena.base;
  arena.cursor = (reinterpret_cast<uintptr_t>(pointer) + 0x1f'ffff) & ~uintptr_t{0x1f'ffff};
  arena.cursor = (arena.cursor + alignment - 1) / alignment * alignment + sizeof(Node);
  for (const uintptr_t aligned : {arena.cursor, address - address % alignment})
    std::puts(reinterpret_cast<char*>(aligned));
  std::puts(reinterpret_cast<char*>(page << 12));
  std::puts(reinterpret_cast<char*>(address + (-address & mask)));
  std::puts(reinterpret_cast<char*>(address + arena.padding));
  return reinterpret_cast<Node*>(arena.base + arena.used);
}

struct Request {
  int id;
};
void* asArgument(const Request& request) { return reinterpret_cast<void*>(static_cast<std::intptr_t>(request.id)); }
Request fromArgument(void* argument) { return {static_cast<int>(reinterpret_cast<std::intptr_t>(argument))}; }

// Numbers that are only counts, though they come from pointers and are added to others.
struct List {
  int count, cursor;
  Node* first; // The rest follow it.
};
Node** resume(List& list, Node** end, void* argument) {
  list.count = end - &list.first;
  list.cursor = static_cast<int>(reinterpret_cast<std::intptr_t>(argument));
  return reinterpret_cast<Node**>(reinterpret_cast<char*>(&list) + list.cursor + list.count);
}

void library(std::atomic<std::shared_ptr<Node>>& shared, std::unordered_set<Node*>& set, void*& space,
             std::size_t size) {
  set.insert(shared.load().get());
  std::align(16, 1, space, size);
  std::cout << std::filesystem::path("a") / "b";
}

struct Tagged {
  uintptr_t word;
};
void* toggle(Tagged& tagged, Node* node, bool flag) {
  const auto count = static_cast<std::uint16_t>(tagged.word >> 48);
  tagged.word = reinterpret_cast<uintptr_t>(node) | uintptr_t{count + 1U} << 48;
  tagged.word ^= flag;
  return reinterpret_cast<void*>(tagged.word ^ (tagged.word & 7));
}

struct Bump {
  char* base;
  std::size_t used;
};
void* alignByOffset(Bump& bump) {
  bump.used = ((reinterpret_cast<uintptr_t>(bump.base + bump.used) + 15) & ~uintptr_t{15}) -
              reinterpret_cast<uintptr_t>(bump.base);
  return bump.base + bump.used;
}
void* alignInSteps(Bump& bump, std::size_t size, std::size_t alignment) {
  const auto base = reinterpret_cast<uintptr_t>(bump.base);
  uintptr_t address = (base + bump.used + alignment - 1) & ~(alignment - 1);
  bump.used = address - base;
  address -= reinterpret_cast<uintptr_t>(bump.base);
  bump.used = address + size;
  return reinterpret_cast<void*>(base + address);
}

struct Flagged {
  uintptr_t word;
  uintptr_t tag() const { return word & 3; }
};
void* untag(Flagged& flagged, Node* node, uintptr_t tag) {
  flagged.word = reinterpret_cast<uintptr_t>(node) | tag;
  return reinterpret_cast<void*>(flagged.word ^ flagged.tag());
}

const char* trace(const char* format, ...) {
  __builtin_va_list arguments;
  __builtin_va_start(arguments, format);
  return __builtin_va_arg(arguments, const char*);
}
void traceHash(Node* left, Node* right) {
  trace("%lx", reinterpret_cast<uintptr_t>(left) ^ reinterpret_cast<uintptr_t>(right));
}

// Notes bring no constant expression nearer to the compiler's limit.
constexpr uintptr_t mix(uintptr_t state) {
  for (int round = 0; round < 100'000; ++round)
    state = (state ^ state >> 7 ^ state << 9 ^ state >> 11 ^ state << 13) + state * 3 + state / 5;
  return state;
}
static_assert(mix(1) != 0);

// In each kind of type, the pointers keep their objects and the numbers beside them do not.
// RUN: %gxx %s -o %t && %each-mode %t
#include <atomic>
#include <deque>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "probes.hpp"

struct Slots {
  uintptr_t number;
  Probe* pointer;
};

// `hold` stores a pointer and a number in a new object, and returns a pointer into that object.
template <class Hold> OPAQUE static void check(const char* name, Hold hold) {
  fprintf(stderr, "%s\n", name);
  static const void* holders[Probes::count];
  Probes pointed, numbered;
  EACH_PROBE(i) holders[i] = hold(pointed.make(i), reinterpret_cast<uintptr_t>(numbered.make(i)));
  escape(holders);
  CHECK(pointed.allSurvive());
  CHECK(numbered.die());
  EACH_PROBE(i) holders[i] = nullptr;
  escape(holders);
  CHECK(pointed.die());
}

// `find` gives the Slots in a new object.
template <class Find> static void checkSlots(const char* name, Find find) {
  check(name, [&](Probe* pointer, uintptr_t number) {
    Slots& slots = find();
    slots = {number, pointer};
    return &slots;
  });
}

struct West : virtual Slots {};
struct East : virtual Slots {};
struct Diamond : West, East {};

struct Nested {
  struct Row {
    long id;
    Slots cells[7][3];
  } rows[300];
};

struct Destructed : Slots {
  ~Destructed() { escape(this); }
};
struct alignas(256) Aligned : Destructed {};

struct [[gnu::packed]] Packed {
  char kind;
  Probe* pointer;
  uintptr_t number;
};

struct WithUnion {
  uintptr_t number;
  union {
    double real;
    Probe* pointer;
  };
};

struct Atomics {
  std::atomic<uintptr_t> number;
  std::atomic<Probe*> pointer;
};

struct EndsInArray {
  uintptr_t number;
  Probe* pointers[3];
};

static void checkNew() {
  checkSlots("plain", []() -> Slots& { return *new Slots; });
  checkSlots("nothrow", []() -> Slots& { return *new (std::nothrow) Slots; });
  checkSlots("virtual base", []() -> Slots& { return *new Diamond; });
  checkSlots("nested arrays", []() -> Slots& { return (new Nested)->rows[299].cells[6][1]; });
  checkSlots("small array", []() -> Slots& { return (new Slots[5])[4]; });
  checkSlots("large array", []() -> Slots& { return (new Slots[10'000])[9'999]; });
  checkSlots("array cookie", []() -> Slots& { return (new Destructed[3])[2]; });
  checkSlots("over-aligned", []() -> Slots& {
    auto* array = new Aligned[3];
    CHECK(reinterpret_cast<uintptr_t>(array) % 256 == 0);
    return array[2];
  });
  check("packed", [](Probe* pointer, uintptr_t number) { return &((new Packed[50])[37] = {'x', pointer, number}); });
  check("union", [](Probe* pointer, uintptr_t number) { return new WithUnion{number, {.pointer = pointer}}; });
  check("atomics", [](Probe* pointer, uintptr_t number) { return new Atomics{number, pointer}; });
  check("reference in a lambda", [](Probe* pointer, uintptr_t number) {
    return new auto([number, &probe = *pointer] { return number + probe.id; });
  });
  check("past the end of a last member",
        [](Probe* pointer, uintptr_t number) { return std::end((new EndsInArray{number, {pointer}})->pointers); });
}

static void checkLibrary() {
  checkSlots("vector", []() -> Slots& { return (new std::vector<Slots>(9))->back(); });
  checkSlots("deque", []() -> Slots& { return (new std::deque<Slots>(9))->back(); });
  checkSlots("list", []() -> Slots& { return (new std::list<Slots>(2))->back(); });
  checkSlots("map", []() -> Slots& { return (*new std::map<int, Slots>)[1]; });
  checkSlots("unordered_map", []() -> Slots& { return (*new std::unordered_map<int, Slots>)[1]; });
  checkSlots("make_shared", []() -> Slots& { return **new auto(std::make_shared<Slots>()); });
  checkSlots("make_shared of an array", []() -> Slots& { return (*new auto(std::make_shared<Slots[]>(4)))[3]; });
  check("atomic shared_ptr", [](Probe* pointer, uintptr_t number) {
    // The stored pointer is null, so only the control block leads to the object.
    const auto owner = std::make_shared<Slots>(number, pointer);
    return new std::atomic<std::shared_ptr<Slots>>({owner, nullptr});
  });
  check("vector<char> is storage, and a string is text", [](Probe* pointer, uintptr_t number) {
    auto* both = new std::pair<std::vector<char>, std::string>;
    const auto bytesOf = [](const auto& value) { return reinterpret_cast<const char*>(&value); };
    const uintptr_t numbers[]{number, number, number};
    both->first.assign(bytesOf(pointer), bytesOf(pointer) + sizeof(void*));
    both->second = std::string(bytesOf(numbers), bytesOf(numbers) + sizeof numbers);
    return both;
  });
}

int main() {
  checkNew();
  checkLibrary();
}

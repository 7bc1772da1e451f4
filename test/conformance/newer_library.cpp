// What C++20, C++23 and C++26 added to the library holds the only pointers, and costs no other type its precision.
// RUN: %gxx -std=c++26 -g0 -Wno-deprecated %s -o %t && %each-mode %t
// RUN: %gxx -std=c++26 -g0 -Wno-deprecated -O0 -DCONTROL %s -o %t && not env GLEANER_STRESS=100000 %t 2>&1 | grep 'failed: .*intact'
#include <atomic>
#include <expected>
#include <flat_map>
#include <functional>
#include <generator>
#include <inplace_vector>
#include <mdspan>
#include <memory>
#include <memory_resource>
#include <optional>
#include <stop_token>

#include "hiding.hpp"

template <class Value> struct Dereferenced {
  Value value;
  explicit Dereferenced(Item* item) : value(item) {}
  Item* item() const { return *value; }
};

template <class Function, int Padding> struct Called {
  Function function;
  explicit Called(Item* item) : function([item, padding = std::array<long, Padding>()] { return item + padding[0]; }) {}
  Item* item() { return function(); }
};

struct InPlace {
  std::inplace_vector<Item*, 3> items;
  explicit InPlace(Item* item) : items{nullptr, item} {}
  Item* item() const { return items[1]; }
};

struct Flat {
  std::flat_map<long, Item*> items;
  explicit Flat(Item* item) { items[1] = item; }
  Item* item() const { return items.at(1); }
};

struct Referred {
  std::optional<Item&> reference;
  explicit Referred(Item* item) : reference(*item) {}
  Item* item() const { return &*reference; }
};

struct Viewed {
  std::mdspan<Item, std::dextents<int, 2>> view;
  explicit Viewed(Item* item) : view(item, 1, 1) {}
  Item* item() const { return &view[0, 0]; }
};

struct Cloned {
  using Inner = Dereferenced<std::indirect<Item*>>;
  std::polymorphic<Inner> inner;
  explicit Cloned(Item* item) : inner(std::in_place_type<Inner>, item) {}
  Item* item() const { return inner->item(); }
};

struct Published {
  std::atomic<std::shared_ptr<Item*>> shared;
  explicit Published(Item* item) { shared = std::make_shared<Item*>(item); }
  Item* item() const { return *shared.load(); }
};

struct Overwritten {
  std::shared_ptr<Item*[]> items = std::make_shared_for_overwrite<Item*[]>(3);
  explicit Overwritten(Item* item) { items[2] = item; }
  Item* item() const { return items[2]; }
};

struct Roomy {
  std::allocation_result<Item**> room = std::allocator<Item*>().allocate_at_least(3);
  explicit Roomy(Item* item) { room.ptr[room.count - 1] = item; }
  Item* item() const { return room.ptr[room.count - 1]; }
};

struct Restarted {
  std::array<double, 2> numbers{};
  explicit Restarted(Item* item) { *std::start_lifetime_as<Item*>(&numbers[1]) = item; }
  Item* item() { return *std::start_lifetime_as<Item*>(&numbers[1]); }
};

struct RestartedArray {
  float* numbers = new float[6];
  explicit RestartedArray(Item* item) { std::start_lifetime_as_array<Item*>(numbers, 3)[2] = item; }
  Item* item() const { return std::start_lifetime_as_array<Item*>(numbers, 3)[2]; }
};

struct Stoppable {
  std::stop_source source;
  Item* found = nullptr;
  explicit Stoppable(Item* item) {
    escape(new std::stop_callback(source.get_token(), [this, item] { found = item; }));
  }
  Item* item() {
    source.request_stop();
    return found;
  }
};

template <class Allocator, class Given> struct Generated {
  using Generator = std::generator<Item*, void, Allocator>;
  Generator items;

  static Generator inner(Item* item) { co_yield item; }
  static Generator outer(std::allocator_arg_t, Given, Generator nested) {
    co_yield std::ranges::elements_of(std::move(nested));
  }
  explicit Generated(Item* item) : items(outer(std::allocator_arg, Given(), inner(item))) {}
  Item* item() { return *items.begin(); }
};

OPAQUE static void checkInPlaceStaysPrecise() {
  Probes probes;
  auto* addresses = new std::inplace_vector<uint64_t, Probes::count>;
  EACH_PROBE(i) addresses->push_back(reinterpret_cast<uint64_t>(probes.make(i)));
  CHECK(probes.die());
  escape(addresses);
}

template <class... Holders> static void checkEach() { (checkHidden<Holders>(), ...); }

int main() {
  checkEach<Dereferenced<std::expected<Item*, long>>, Dereferenced<std::indirect<Item*>>, InPlace, Flat, Referred,
            Viewed, Cloned, Published, Overwritten, Roomy, Restarted, RestartedArray, Stoppable>();
  checkEach<Called<std::move_only_function<Item*()>, 1>, Called<std::move_only_function<Item*()>, 8>,
            Called<std::copyable_function<Item*()>, 1>, Called<std::copyable_function<Item*()>, 8>>();
  using Plain = std::allocator<std::byte>;
  using Polymorphic = std::pmr::polymorphic_allocator<>;
  checkEach<Generated<void, Plain>, Generated<void, Polymorphic>, Generated<Plain, Plain>,
            Generated<Polymorphic, Polymorphic>>();
  checkOthersStayPrecise();
  checkInPlaceStaysPrecise();
}

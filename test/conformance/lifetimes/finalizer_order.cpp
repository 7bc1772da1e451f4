// Owners are finalized before what they point to, and cycles whole, each object once.
// RUN: %gxx %s -o %t && %each-mode %t
#include <coroutine>
#include <memory>
#include <thread>

#include "counted.hpp"

struct [[gc::finalize]] Link {
  Link* next = nullptr;
  bool isDestroyed = false, isInCycle = false;
  ~Link() {
    CHECK(!isDestroyed);
    CHECK(!next || (isInCycle ? next->isInCycle : !next->isDestroyed));
    *static_cast<volatile bool*>(&isDestroyed) = true;
    ++destroyed;
  }
};

// On a thread that ends, so that no stale word of its keeps anything.
template <class Make> static long finalizedAfter(Make make) {
  gc::collect();
  destroyed = 0;
  std::thread(make).join();
  gc::collect();
  return destroyed;
}

struct [[gc::finalize]] Shared {
  std::shared_ptr<Shared> other;
  ~Shared() { ++destroyed; }
};

struct Parent {
  std::shared_ptr<Parent> other;
  Counted member;
};

struct [[gc::finalize]] Intrusive {
  long count = 1;
  Intrusive* other = nullptr;
  ~Intrusive() {
    ++destroyed;
    if (--other->count == 0) delete other;
  }
};

struct Task {
  struct promise_type {
    Task get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    static std::suspend_never initial_suspend() { return {}; }
    static std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
  std::coroutine_handle<> handle;
};

OPAQUE static Task suspendWithLocal() {
  const Counted local;
  co_await std::suspend_always();
}

template <class T> static void makeSharedCycles() {
  for (long i = 0; i < rounds; ++i) {
    const auto first = std::make_shared<T>();
    first->other = std::make_shared<T>();
    first->other->other = first;
  }
}

int main() {
  constexpr long length = 1'000'000;
  CHECK(finalizedAfter([] {
          // Neither the order of making nor that of addresses is the order of the chain.
          Link *first = new Link, *last = first;
          for (long i = 1; i < length; ++i) i % 2 == 0 ? first = new Link{first} : last = last->next = new Link;
          gc::keep_alive(first);
        }) == length);
  CHECK(finalizedAfter([] {
          for (long i = 0; i < rounds; ++i) {
            auto* first = new Link{nullptr, false, true};
            first->next = new Link{new Link{first, false, true}, false, true};
          }
        }) == 3 * rounds);
  CHECK(finalizedAfter(makeSharedCycles<Shared>) == 2 * rounds);
  CHECK(finalizedAfter(makeSharedCycles<Parent>) == 2 * rounds);
  CHECK(finalizedAfter([] {
          for (long i = 0; i < rounds; ++i) {
            auto* first = new Intrusive;
            first->other = new Intrusive{1, first};
          }
        }) == 2 * rounds);
  CHECK(finalizedAfter([] {
          for (long i = 0; i < rounds; ++i) escape(suspendWithLocal().handle.address());
          suspendWithLocal().handle.resume();
        }) == rounds + 1);
}

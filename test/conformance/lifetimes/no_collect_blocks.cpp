// Memory that is given a [[gc::no_collect]] object stays, and is scanned, until it is freed.
// RUN: %gxx %s -o %t && %each-mode %t
#include <coroutine>
#include <list>

#include "probes.hpp"

struct Plain {
  Probe* probe;
};
struct [[gc::no_collect]] Guard : Plain {};
struct Connection {
  Guard guards[1];
};

#ifndef __clang_analyzer__ // clang-tidy does not load the plugin.
static_assert(gc::is_no_collect_v<Guard> && gc::is_no_collect_v<const Connection[2]>);
static_assert(!gc::is_no_collect_v<Plain> && !gc::is_no_collect_v<Guard*> && !gc::is_no_collect_v<int>);
template <class T>
concept Collectable = !gc::is_no_collect_v<T>;
static_assert(Collectable<std::list<Guard>> && !Collectable<std::pair<int, Guard>>);
#endif

struct Task {
  struct promise_type {
    Task get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    static std::suspend_never initial_suspend() { return {}; }
    static std::suspend_always final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
  std::coroutine_handle<> handle;
};

template <class T> OPAQUE static Task suspendWith(Probe* probe) {
  T local{};
  local.probe = probe;
  co_await std::suspend_always();
  escape(local.probe);
}

// Nothing points to the blocks themselves.
template <class Hold, class Release> OPAQUE static void check(bool keeps, Hold hold, Release release) {
  Probes probes;
  void* disguised[Probes::count];
  EACH_PROBE(i) disguised[i] = disguise(hold(probes.make(i)));
  churn();
  CHECK(keeps ? probes.allSurvive() : probes.die());
  if (keeps) EACH_PROBE(i) release(disguise(disguised[i]));
  CHECK(probes.die());
}

template <class T> static void checkBlocks(bool keeps) {
  const auto fill = [](T* object, Probe* probe) {
    object->probe = probe;
    return object;
  };
  check(keeps, [&](Probe* probe) { return fill(new (malloc(100)) T, probe); }, free);
  check(keeps, [&](Probe* probe) { return fill(static_cast<T*>(malloc(sizeof(T))), probe); }, free);
  check(
      keeps, [](Probe* probe) { return suspendWith<T>(probe).handle.address(); },
      [](void* frame) { std::coroutine_handle<>::from_address(frame).destroy(); });
}

int main() {
  checkBlocks<Guard>(true);
  checkBlocks<Plain>(false);
  using List = std::list<Guard, gc::manual_allocator<Guard>>;
  check(
      true, [](Probe* probe) { return new List(1, Guard{{probe}}); },
      [](void* list) { delete static_cast<List*>(list); });
}

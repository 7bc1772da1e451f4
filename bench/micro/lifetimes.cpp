// Finalizers, weak references and hooks, beside what Boehm's collector has for each.
#include <benchmark/benchmark.h>

#include <cstdlib>
#include <vector>

#ifdef ON_BOEHM
#include <gc/gc.h>
#include <gc/gc_mark.h>
#else
#include <gleaner/gc.hpp>
#endif

namespace {

struct Node {
  Node* next;
  long number;
};

long finalized;

// A word that only a hook can turn back into an address. The plugin would notice arithmetic, and keep the object.
using Handle = void*;
void* flip(void* word) {
  asm("btc $46, %0" : "+r"(word));
  return word;
}
Handle encode(Node* node) { return flip(node); }
Node* decode(Handle handle) { return static_cast<Node*>(flip(handle)); }

std::vector<Handle> handles;

#ifdef ON_BOEHM

void* withCallback() {
  auto* node = new Node;
  GC_register_finalizer(node, [](void*, void*) { ++finalized; }, nullptr, nullptr, nullptr);
  return node;
}
void* withDestructor() { return withCallback(); }

struct Weak {
  void** link = static_cast<void**>(GC_malloc_atomic(sizeof(void*)));
  explicit Weak(Node* node) { GC_general_register_disappearing_link(link, *link = node); }
  void* lock() const {
    return GC_call_with_alloc_lock([](void* at) { return *static_cast<void**>(at); }, link);
  }
};

struct Pin {
  void** slot = static_cast<void**>(GC_malloc_uncollectable(sizeof(void*)));
  explicit Pin(Node* node) { *slot = node; }
  ~Pin() { GC_free(slot); }
};

struct Deferred {
  Deferred() { GC_disable(); }
  ~Deferred() { GC_enable(); }
};

struct HandlesAsRoots {
  static inline const GC_push_other_roots_proc before = GC_get_push_other_roots();
  HandlesAsRoots() {
    GC_set_push_other_roots([] {
      before();
      for (const Handle& handle : handles) {
        Node* node = decode(handle);
        GC_push_all_eager(&node, &node + 1);
      }
    });
  }
};

void* traced(Node* node) {
  const auto mark = [](GC_word* cell, GC_ms_entry* top, GC_ms_entry* limit, GC_word) {
    return GC_MARK_AND_PUSH(decode(*reinterpret_cast<Handle*>(cell)), top, limit, reinterpret_cast<void**>(cell));
  };
  static const unsigned kind = GC_new_kind(GC_new_free_list(), GC_MAKE_PROC(GC_new_proc(mark), 0), 0, 1);
  auto* cell = static_cast<Handle*>(GC_generic_malloc(sizeof(Handle), static_cast<int>(kind)));
  *cell = encode(node);
  return cell;
}

void collect() { GC_gcollect(); }
void* cBlock(std::size_t size) { return GC_malloc(size); }
void* untracedBlock(std::size_t size) { return GC_malloc_atomic(size); }

#else

void* withCallback() {
  auto* node = new Node;
  gc::on_collect(node, [] { ++finalized; });
  return node;
}

struct GLEANER_FINALIZE Finalized : Node {
  ~Finalized() { ++finalized; }
};
void* withDestructor() { return new Finalized; }

using Weak = gc::weak_ptr<Node>;
using Pin = gc::pin<Node>;
using Deferred = gc::defer_collection;

struct HandlesAsRoots {
  gc::root_source source{[](gc::tracer& tracer) {
    for (const Handle& handle : handles) tracer(decode(handle));
  }};
};

struct Traced {
  GLEANER_UNTRACED Handle handle;
  GLEANER_TRACE void trace(gc::tracer& tracer) const { tracer(decode(handle)); }
};
void* traced(Node* node) { return new Traced{encode(node)}; }

void collect() { gc::collect(); }
void* cBlock(std::size_t size) { return std::malloc(size); }
void* untracedBlock(std::size_t size) { return gc::untraced_allocator<char>().allocate(size); }

#endif

template <class Step> void repeat(benchmark::State& state, Step step) {
  for ([[maybe_unused]] auto each : state) benchmark::DoNotOptimize(step());
}

void finalizeAttribute(benchmark::State& state) { repeat(state, withDestructor); }
void onCollect(benchmark::State& state) { repeat(state, withCallback); }
void weakMake(benchmark::State& state) {
  repeat(state, [] { return Weak(new Node); });
}
void weakLock(benchmark::State& state) {
  static Node* const node = new Node;
  repeat(state, [weak = Weak(node)] { return weak.lock(); });
}
void pinAndUnpin(benchmark::State& state) {
  repeat(state, [node = new Node] { return Pin(node), 0; });
}
void deferCollection(benchmark::State& state) {
  repeat(state, [] { return Deferred(), 0; });
}
void cBlockAndDrop(benchmark::State& state) {
  repeat(state, [&] { return cBlock(state.range()); });
}
void untracedAndDrop(benchmark::State& state) {
  repeat(state, [&] { return untracedBlock(state.range()); });
}

// These two time a full collection.
void rootSource(benchmark::State& state) {
  static const HandlesAsRoots roots;
  for (handles.reserve(state.range()); std::ssize(handles) < state.range();) handles.push_back(encode(new Node));
  repeat(state, [] { return collect(), 0; });
}
void traceFunction(benchmark::State& state) {
  std::vector<void*> holders(state.range());
  for (void*& holder : holders) holder = traced(new Node);
  repeat(state, [&] { return collect(), holders.data(); });
}

BENCHMARK(finalizeAttribute)->UseRealTime();
BENCHMARK(onCollect)->UseRealTime();
BENCHMARK(weakMake)->UseRealTime();
BENCHMARK(weakLock);
BENCHMARK(pinAndUnpin);
BENCHMARK(deferCollection);
BENCHMARK(cBlockAndDrop)->Arg(40)->Arg(4000);
BENCHMARK(untracedAndDrop)->Arg(40)->Arg(4000);
BENCHMARK(rootSource)->Arg(100'000)->UseRealTime();
BENCHMARK(traceFunction)->Arg(100'000)->UseRealTime();

} // namespace

// What the runtime exports for runtime/boehm, which is a library of its own and cannot see the runtime's state. The
// two are built together, so this is no stable interface.
#pragma once

#include <optional>

#include "lifetimes/stepwise_finalizers.hpp"

#pragma GCC visibility push(default)
namespace gleaner::api::boehm {

// Comes before the rest. With `padded`, new blocks get a spare byte for a pointer past their end.
void prepare(bool padded);

// Blocks

enum class Kind : std::uint8_t { scanned, atomic, uncollectable, atomicUncollectable };
inline constexpr std::size_t kindCount = 4;

// Gives null on failure. Those that are scanned come back zeroed.
void* allocate(Kind kind, std::size_t size, std::size_t alignment = heap::granule);

// The next cell of the thread's lane, or else whatever `otherwise` returns.
using Fallback = void* (*)(std::size_t size);
void* bumpScanned(std::size_t size, Fallback otherwise);
void* bumpAtomic(std::size_t size, Fallback otherwise);
void* bumpUncollectable(std::size_t size, Fallback otherwise);

// Links more scanned blocks of this size behind `first`, through their first words.
void extendList(void* first, std::size_t size);

struct Block {
  void* begin;
  std::size_t size;
  Kind kind;
  bool isTyped; // By the plugin, so it cannot be resized in place.
};
// The block that an address points into. Those from malloc do not count.
std::optional<Block> blockAt(const void* address);

// Lifetimes

using Finalizer = lifetimes::StepwiseFinalizer;
Finalizer exchangeFinalizer(const Finalizer& finalizer);
bool hasFinalizersDue();
bool runNextFinalizer(); // Returns false if none was due.
std::size_t takeCycleCount();

enum class Reach : bool { untilUnreachable, untilReclaimed };
// Returns whether the word was a link before. A null object ends the link.
bool setLink(Reach reach, void** word, const void* object);
enum class Move : std::uint8_t { done, targetIsLink, sourceIsNoLink };
Move moveLink(Reach reach, void** from, void** to);

void addRoots(Range range);
void removeRoots(Range range);

// Collecting

// Adds to the number of reasons for reclaiming only freed blocks, and returns it.
int disable(int change);

struct Settings {
  std::size_t markers; // Or 0 to leave it.
  bool log;
};
void configure(Settings settings);

// Until the heap has this size, only malloc's garbage brings collections on.
void setLeastHeap(std::size_t bytes);

struct Counts {
  std::size_t collections, bytesSinceCollection, markers;
  std::size_t mostBytes; // That the heap may have.
};
Counts counts();

} // namespace gleaner::api::boehm
#pragma GCC visibility pop

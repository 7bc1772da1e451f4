// What code compiled with the plugin expects of the runtime. Any change here or to the descriptor format takes a new
// version in GLEANER_ABI, so that stale object files fail to link.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "flows.hpp"

#define GLEANER_ABI(name) "gleaner_abi6_" name

namespace gleaner::abi {

// Every cell's size and address are multiples of this.
inline constexpr std::size_t granule = 16;

// Up to here, each multiple of the granule is a size class, and a type may get a lane of its own.
inline constexpr std::size_t largestLaneCell = 512;

constexpr std::size_t laneCellSize(std::size_t size, bool endPointer) {
  return (size + (endPointer ? 1 : 0) + granule - 1) / granule * granule;
}

// A thread's list of vacant cells for one type and size. The lane is in thread-local storage, and the list ends with an
// entry that points to itself. The inline path is:
//
//     entry = lane.next;  object = *entry;  if (object == entry) refill;  else lane.next = entry + 1;
//
// The collector may stop the thread at any instruction, and end the list both at `lane.next` and at the entry after it.
// That is safe: either the thread finds the end, or `object` is in a register, which keeps its cell.
struct Lane {
  const void* next;
};

// Each allocation fetches the memory this far ahead of it, which has mostly left the caches since it was last used.
inline constexpr std::size_t prefetchDistance = 2048;

// One for each descriptor in a module. The descriptor's text follows, ended by a zero byte.
struct Site {
  // The lane's offset from the thread pointer, or 0 until the type has one. On x86-64, the word at the thread
  // pointer points to itself, which reads as an empty lane.
  std::atomic<std::ptrdiff_t> lane;
  std::atomic<void*> type; // The runtime's record of the descriptor, or null before the first allocation.

  const char* descriptor() const { return reinterpret_cast<const char*>(this + 1); }
};

static_assert(offsetof(Site, lane) == 0 && sizeof(Site) == 16);

// Runs before the constructors of each translation unit.
void attach() asm(GLEANER_ABI("attach"));

// operator new for a site. Words that the descriptor names come back zeroed.
void* allocate(Site* site, std::size_t size) asm(GLEANER_ABI("allocate"));
void* allocateAligned(Site* site, std::size_t size, std::size_t alignment) asm(GLEANER_ABI("allocate_aligned"));

// The inline path's fallback, for exactly one element. The caller zeroes the words that the descriptor names.
void* refill(Site* site) asm(GLEANER_ABI("refill"));

// The same, for a caller with no landing pad: saving the registers here keeps the inline path free of spills.
[[clang::preserve_most]] void* refillPreserving(Site* site) asm(GLEANER_ABI("refill_preserving"));

// Stands in for libstdc++'s basic_string::_M_create, whose body the plugin sees only in some language modes.
void* createString(Site* site, std::size_t& capacity, std::size_t oldCapacity) asm(GLEANER_ABI("create_string"));

// Says which destructor or trace function a key stands for. Runs before the constructors of each translation unit.
void defineFunction(Key key, void* function) asm(GLEANER_ABI("define_function"));

// Follows the construction of `count` elements. The site's `t` steps name their parts that have finalizers.
void armFinalizers(Site* site, void* first, std::size_t count) asm(GLEANER_ABI("arm_finalizers"));

// Begins the destructor of a [[gc::finalize]] type, which returns at once if this gives false.
bool beginDestruction(void* object, Key destructor) asm(GLEANER_ABI("begin_destruction"));

// Makes the block that this points into manual, if there is one.
void makeManual(const void* object) asm(GLEANER_ABI("make_manual"));

// Zeroes the elements between two of libstdc++'s deque iterators.
struct DequePosition {
  char *element, *blockBegin, *blockEnd, **block;
};
void wipeDeque(const DequePosition* first, const DequePosition* last) asm(GLEANER_ABI("wipe_deque"));

// Runs before the constructors of each translation unit.
void addFlows(const Flow* flows, std::size_t count) asm(GLEANER_ABI("add_flows"));

// Changes with each of those calls, and is never 0.
extern std::atomic<std::uint32_t> flowVersion asm(GLEANER_ABI("flow_version"));

// A user address has this many bits. Programs keep tags in those above.
inline constexpr unsigned addressBits = 47, tagBits = 64 - addressBits;

// A number can point into the heap only if (number - base) << tagBits is less than `shiftedSize`.
struct HeapBounds {
  std::uintptr_t base, shiftedSize;
};
extern HeapBounds heapBounds asm(GLEANER_ABI("heap_bounds"));

// One for each conversion of a pointer to a number. The code there calls `expose` unless `quietIn` is the version.
struct Exposure {
  std::atomic<std::uint32_t> quietIn, hidingIn; // 0 until the runtime has decided.
  Key key;
};

// A copy goes on where another stopped. If that is inside a pointer, no scan will find it, and its object becomes
// manual.
void resumeCopy(const void* source, std::size_t size) asm(GLEANER_ABI("resume_copy"));

// The bytes that a thread stores in a ring buffer or a chain of chunks. After each, the inline path is:
//
//     latest = latest >> 8 | byte << 56;  if (address != last + 1) cut = address;  last = address;
//     if (address - cut < 7 && latest may be in the heap) keepCut(latest);
//
// No scan finds a pointer that lies across a cut, so its object becomes manual.
struct ByteStream {
  std::uint64_t latest;
  std::uintptr_t last, cut;
};
inline constexpr std::size_t byteStreamCount = 4;
extern constinit thread_local ByteStream byteStreams[byteStreamCount] asm(GLEANER_ABI("byte_streams"));
[[clang::preserve_most]] void keepCut(std::uint64_t word) asm(GLEANER_ABI("keep_cut"));

// A deque of bytes may have a new map, to which one of its first two words points.
void noteDeque(const void* const* deque, std::size_t blockBytes) asm(GLEANER_ABI("note_deque"));

// Makes `object` manual if the conversion hides it, unless `other` points into the same block.
[[clang::preserve_most]] void expose(Exposure* exposure, const void* object,
                                     const void* other) asm(GLEANER_ABI("expose"));

} // namespace gleaner::abi

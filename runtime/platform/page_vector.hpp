#pragma once

#include <algorithm>
#include <cstring>
#include <span>
#include <type_traits>

#include "base/report.hpp"
#include "platform/memory.hpp"

namespace gleaner::platform {

// A vector that takes its memory straight from the system, for use where malloc is out of bounds. It has no
// destructor, because other threads may go on collecting while the process exits.
template <class T> class PageVector {
  static_assert(std::is_trivially_copyable_v<T>);

public:
  PageVector() = default;
  PageVector(const PageVector&) = delete;
  PageVector& operator=(const PageVector&) = delete;

  T* begin() const { return items_; }
  T* end() const { return items_ + size_; }
  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T& operator[](std::size_t index) const { return items_[index]; }
  T& back() const { return items_[size_ - 1]; }

  [[gnu::always_inline]] void push(T item) {
    makeRoomFor(1);
    items_[size_++] = item;
  }
  void append(std::span<const T> items) {
    makeRoomFor(items.size());
    setEnd(std::ranges::copy(items, end()).out);
  }
  T pop() { return items_[--size_]; }
  void clear() { size_ = 0; }
  Range bytes() const { return {addressOf(begin()), addressOf(end())}; }

  // New items are zero.
  void resize(std::size_t size) {
    if (size > size_) {
      makeRoomFor(size - size_);
      std::fill(end(), items_ + size, T{});
    }
    size_ = size;
  }

  template <class Predicate> void removeIf(Predicate isRemoved) { setEnd(std::remove_if(begin(), end(), isRemoved)); }

  void replace(std::span<T> old, std::span<const T> items) {
    const std::size_t first = old.data() - items_, after = size_ - first - old.size();
    makeRoomFor(items.size());
    std::memmove(items_ + first + items.size(), items_ + first + old.size(), after * sizeof(T));
    std::ranges::copy(items, items_ + first);
    size_ = first + items.size() + after;
  }

  void swap(PageVector& other) noexcept {
    std::swap(items_, other.items_);
    std::swap(size_, other.size_);
    std::swap(mappedBytes_, other.mappedBytes_);
  }

  // Moves the oldest `count` items onto another vector. The newest fill the gap, so this does not keep the order.
  void moveTo(PageVector& other, std::size_t count) {
    if (count == 0) return;
    if (count == size_ && other.empty()) {
      swap(other);
      return;
    }
    other.makeRoomFor(count);
    other.setEnd(std::copy_n(items_, count, other.end()));
    const std::size_t refill = std::min(count, size_ - count);
    std::copy_n(end() - refill, refill, items_);
    size_ -= count;
  }

  // After this, a hot loop may write up to `count` items from end() on, and then call setEnd.
  void makeRoomFor(std::size_t count) {
    if ((size_ + count) * sizeof(T) > mappedBytes_) [[unlikely]]
      grow(count);
  }
  void setEnd(const T* end) { size_ = end - items_; }

  // Gives back most of the memory of a vector that has been very large. It must be empty.
  void trim() {
    constexpr std::size_t keptBytes = 4 * mib;
    if (mappedBytes_ > keptBytes) release();
  }

  void release() {
    unmap(mapping());
    items_ = nullptr;
    size_ = mappedBytes_ = 0;
  }

private:
  Range mapping() const { return {addressOf(items_), addressOf(items_) + mappedBytes_}; }

  [[gnu::noinline]] void grow(std::size_t count) {
    const std::size_t bytes = roundUp((2 * size_ + count + count / 2) * sizeof(T), pageSize);
    const Address moved = items_ ? remap(mapping(), bytes) : mapZeroes(bytes);
    if (!moved) fatal("the system refused %zu bytes for the collector's own tables", bytes);
    items_ = pointerTo<T>(moved);
    mappedBytes_ = bytes;
  }

  T* items_ = nullptr;
  std::size_t size_ = 0, mappedBytes_ = 0;
};

// One of those, or anything else with release(), as a local variable.
template <class Container> class Scratch : public Container {
public:
  Scratch() = default;
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { this->release(); }
};

} // namespace gleaner::platform

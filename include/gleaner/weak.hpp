// Pointing to an object without keeping it. Include gc.hpp rather than this.
#pragma once

#include <unordered_map>

#include "allocation.hpp"

namespace gc {

// One word, which may be stored and copied like a pointer.
template <class T> class weak_ptr {
public:
  weak_ptr() = default;
  weak_ptr(T* object) : weak_(object ? detail::or_throw(gleaner_weak_new(object, nullptr)) : nullptr) {}
  template <class Derived, class = typename std::enable_if<std::is_convertible<Derived*, T*>::value>::type>
  weak_ptr(const weak_ptr<Derived>& other) : weak_ptr(other.lock()) {}

  // Null once the object has been deleted or found unreachable.
  T* lock() const noexcept { return static_cast<T*>(gleaner_weak_target(weak_)); }
  bool expired() const noexcept { return !lock(); }
  void reset() noexcept { weak_ = nullptr; }

private:
  const gleaner_weak* weak_ = nullptr;
};

// Gives objects a value for as long as they live, by address. A value may point to its key. It is collected after its
// entry is gone, so no destructor runs for it. Threads must share a map as they would a standard one.
template <class K, class V> class weak_map {
public:
  weak_map() = default;
  weak_map(weak_map&&) = default;
  weak_map& operator=(weak_map&&) = default;
  weak_map(const weak_map& other) {
    other.for_each([this](K* key, const V& value) { insert_or_assign(key, value); });
  }
  weak_map& operator=(const weak_map& other) { return *this = weak_map(other); }

  // Null if there is no entry.
  V* find(const K* key) { return value_of(key); }
  const V* find(const K* key) const { return value_of(key); }
  bool contains(const K* key) const { return value_of(key) != nullptr; }

  V& operator[](K* key) {
    V* value = value_of(key);
    return value ? *value : add(key, make<V>());
  }

  V& insert_or_assign(K* key, V value) {
    V* known = value_of(key);
    return known ? *known = std::move(value) : add(key, make<V>(std::move(value)));
  }

  bool erase(const K* key) {
    const bool existed = contains(key);
    entries_.erase(gleaner_address_key(key));
    return existed;
  }
  void clear() { entries_.clear(); }

  // Calls visit(K*, V&) for each entry. This, size and empty look at every one.
  template <class Visit> void for_each(Visit visit) const {
    for (const auto& entry : entries_) {
      auto* key = static_cast<K*>(gleaner_weak_target(entry.second));
      auto* value = static_cast<V*>(gleaner_weak_value(entry.second));
      if (key && value) visit(key, *value);
    }
  }

  std::size_t size() const {
    std::size_t count = 0;
    for_each([&count](K*, V&) { ++count; });
    return count;
  }
  bool empty() const { return size() == 0; }

private:
  // If the key that had this address has died, its entry has no value.
  V* value_of(const K* key) const {
    const auto entry = entries_.find(gleaner_address_key(key));
    V* value = entry == entries_.end() ? nullptr : static_cast<V*>(gleaner_weak_value(entry->second));
    gleaner_keep_alive(key);
    return value;
  }

  V& add(K* key, V* value) {
    if (entries_.size() >= pruneAt_) prune();
    entries_[gleaner_address_key(key)] = detail::or_throw(gleaner_weak_new(key, value));
    return *value;
  }

  void prune() {
    for (auto entry = entries_.begin(); entry != entries_.end();)
      gleaner_weak_target(entry->second) ? ++entry : entry = entries_.erase(entry);
    pruneAt_ = entries_.size() + entries_.size() / 2 + entries_.bucket_count() / 8 + 16;
  }

  std::unordered_map<std::size_t, const gleaner_weak*> entries_;
  std::size_t pruneAt_ = 0;
};

} // namespace gc

// Starting the collector, telling it when to collect, and roots.
#include <charconv>
#include <cstdlib>
#include <mutex>
#include <string_view>

#include "boehm/layer.hpp"

using namespace gleaner;
namespace support = api::boehm;

constinit std::atomic<bool> boehm::hasStarted = false;

namespace {

constinit std::atomic<std::size_t> leastHeapBytes = 0;
constinit std::mutex allocationLock;

// A number with an optional unit, such as 100000, 512M or 1.5 GiB. Gives 0 if there is none.
std::size_t readSize(const char* name) {
  constexpr std::string_view blanks = " \t\r\n\"'", units = "kKmMgGtT";
  const char* value = secure_getenv(name);
  std::string_view text = value ? value : "";
  const auto skip = [&](std::string_view letters) {
    text.remove_prefix(std::min(text.find_first_not_of(letters), text.size()));
  };
  skip(blanks);
  if (text.empty()) return 0;
  double size = -1;
  text = {std::from_chars(text.begin(), text.end(), size).ptr, text.end()};
  skip(blanks);
  if (const std::size_t unit = text.empty() ? units.size() : units.find(text.front()); unit < units.size()) {
    size *= static_cast<double>(kib << unit / 2 * 10);
    text.remove_prefix(1);
  }
  skip("iIbB");
  skip(blanks);
  if (text.empty() && size >= 0 && size < 0x1p63) return static_cast<std::size_t>(size);
  report("ignoring %s=%.100s: expected a number, such as 4 or 512M", name, value);
  return 0;
}

// As Boehm's collector reads them, these are on with any value but 0 or nothing.
bool isSet(const char* name) {
  const char* value = secure_getenv(name);
  return value && std::string_view(value) != "" && std::string_view(value) != "0";
}

void startOnce() {
  support::prepare(GC_all_interior_pointers != 0);
  support::configure({readSize("GC_MARKERS"), isSet("GC_PRINT_STATS")});
  if (isSet("GC_DONT_GC")) support::disable(1);
  if (const std::size_t most = readSize("GC_MAXIMUM_HEAP_SIZE")) GC_set_max_heap_size(most);
  support::setLeastHeap(leastHeapBytes = readSize("GC_INITIAL_HEAP_SIZE"));
  boehm::hasStarted = true;
}

} // namespace

std::size_t boehm::leastHeap() { return leastHeapBytes; }

void GC_init() {
  static constinit std::once_flag once;
  std::call_once(once, startOnce);
}
int GC_is_init_called() { return boehm::hasStarted; }
unsigned GC_get_version() { return GC_VERSION_MAJOR << 16 | GC_VERSION_MINOR << 8 | GC_VERSION_MICRO; }

void GC_gcollect() {
  if (GC_is_disabled()) return;
  gleaner_collect();
  boehm::attendToFinalizers();
}
void GC_gcollect_and_unmap() { GC_gcollect(); }

// Helper threads finish what has begun, so there is never more for the caller to do.
int GC_collect_a_little() {
  boehm::start();
  gleaner_add_external_bytes(0);
  boehm::attendToFinalizers();
  return 0;
}

void GC_disable() { support::disable(1); }
void GC_enable() {
  boehm::start();
  support::disable(-1);
}
int GC_is_disabled() {
  boehm::start();
  return support::disable(0) > 0;
}

int GC_expand_hp(std::size_t bytes) {
  const std::size_t size = GC_get_heap_size(), room = support::counts().mostBytes;
  if (size > room || bytes > room - size) return 0;
  support::setLeastHeap(leastHeapBytes = size + bytes);
  return 1;
}

// Each size of block takes 32 KB at a time, and malloc's count too, so no program runs in less than a megabyte or two.
void GC_set_max_heap_size(GC_word bytes) { gleaner_set_heap_limit(bytes == 0 ? 0 : std::max(bytes, 2 * mib)); }
void GC_set_markers_count(unsigned count) { support::configure({count, false}); }

void GC_add_roots(void* begin, void* end) { support::addRoots({addressOf(begin), addressOf(end)}); }
void GC_remove_roots(void* begin, void* end) { support::removeRoots({addressOf(begin), addressOf(end)}); }
void GC_clear_roots() { support::removeRoots({0, UINTPTR_MAX}); }

void GC_alloc_lock() {
  allocationLock.lock();
  gleaner_defer_collection();
}
void GC_alloc_unlock() {
  allocationLock.unlock();
  gleaner_allow_collection();
}
void* GC_call_with_alloc_lock(GC_fn_type function, void* context) {
  GC_alloc_lock();
  void* result = function(context);
  GC_alloc_unlock();
  return result;
}

void GC_noop1(GC_word word) { gleaner_keep_alive(pointerTo(word)); }

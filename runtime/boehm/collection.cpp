// Starting the collector, telling it when to collect, and roots.
#include <cstdlib>
#include <mutex>
#include <string_view>

#include "base/option_text.hpp"
#include "boehm/layer.hpp"

using namespace gleaner;
namespace support = api::boehm;

constinit std::atomic<bool> boehm::hasStarted = false;

namespace {

constexpr std::size_t mostMarkers = 256;

constinit std::atomic<std::size_t> leastHeapBytes = 0;
constinit std::mutex allocationLock;

// Gives zero if the variable is blank or makes no sense.
template <class Value, class Parse> Value readVariable(const char* name, const char* expected, Parse parse) {
  const char* value = secure_getenv(name);
  const std::string_view text = trimmed(value ? value : "");
  if (text.empty()) return {};
  const std::optional<Value> parsed = parse(text);
  if (!parsed) report("ignoring %s=%s: expected %s", name, Shown(text).text(), expected);
  return parsed.value_or(Value{});
}

std::size_t readSize(const char* name) { return readVariable<std::size_t>(name, "a size, such as 512M", parseBytes); }

// For Boehm's collector any value means yes.
bool isSet(const char* name) {
  return readVariable<bool>(name, "", [](std::string_view text) { return parseSwitch(text).value_or(true); });
}

void startOnce() {
  support::prepare(GC_all_interior_pointers != 0);
  const auto parseMarkers = [](std::string_view text) { return parseCount(text, 1, mostMarkers); };
  support::configure({readVariable<std::size_t>("GC_MARKERS", "a number of threads from 1 to 256", parseMarkers),
                      isSet("GC_PRINT_STATS")});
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
void GC_set_markers_count(unsigned count) { support::configure({std::min<std::size_t>(count, mostMarkers), false}); }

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

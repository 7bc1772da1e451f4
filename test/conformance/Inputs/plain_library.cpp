// Built without the plugin.
#include <cstdlib>

namespace {
void* globals[1000];
thread_local void* threadLocals[1000];
} // namespace

extern "C" {
void** globalSlots() { return globals; }
void** threadLocalSlots() { return threadLocals; }
void** newSlots(std::size_t count) { return new void*[count]; }
void** mallocSlots(std::size_t count) { return static_cast<void**>(std::malloc(count * sizeof(void*))); }
void deleteSlots(void** slots) { delete[] slots; }
}

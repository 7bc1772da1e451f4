// The settings, the hook for warnings, and the calls that tell Gleaner nothing that it needs.
#include <cstdio>

#include "boehm/layer.hpp"

using namespace gleaner;

namespace {

void printWarning(char* format, GC_word argument) { std::fprintf(stderr, format, argument); }

constinit std::atomic<GC_warn_proc> warningHook = printWarning;

void refuse(int isOn, const char* function) {
  if (isOn) fatal("%s is not supported: run this program on Boehm's own collector", function);
}

} // namespace

void boehm::warn(const char* format, GC_word argument) { warningHook.load()(const_cast<char*>(format), argument); }

void GC_set_warn_proc(GC_warn_proc hook) { warningHook = hook ? hook : GC_ignore_warn_proc; }
GC_warn_proc GC_get_warn_proc() { return warningHook; }
void GC_ignore_warn_proc(char*, GC_word) {}

void GC_set_find_leak(int isOn) { refuse(isOn, "GC_set_find_leak"); }
void GC_set_pages_executable(int isOn) { refuse(isOn, "GC_set_pages_executable"); }

// Every interior pointer counts either way. This only decides whether a block has room for a pointer past its end.
int GC_all_interior_pointers = 1;
int GC_get_all_interior_pointers() { return GC_all_interior_pointers; }
void GC_set_all_interior_pointers(int value) {
  GC_all_interior_pointers = value != 0 ? 1 : 0;
  if (boehm::hasStarted) api::boehm::prepare(value != 0);
}

// NOLINTBEGIN(bugprone-macro-parentheses): a type.
#define GLEANER_DEFINE_SETTING(Type, name, initial)                                                                    \
  Type GC_##name = initial;                                                                                            \
  void GC_set_##name(Type value) { std::atomic_ref<Type>(GC_##name).store(value); }                                    \
  Type GC_get_##name() { return std::atomic_ref<Type>(GC_##name).load(); }
// NOLINTEND(bugprone-macro-parentheses)

GLEANER_DEFINE_SETTING(GC_oom_func, oom_fn, [](std::size_t) -> void* { return nullptr; })
GLEANER_DEFINE_SETTING(GC_finalizer_notifier_proc, finalizer_notifier, nullptr)
GLEANER_DEFINE_SETTING(int, finalize_on_demand, 0)
GLEANER_DEFINE_SETTING(int, java_finalization, 1)
GLEANER_DEFINE_SETTING(int, dont_expand, 0)
GLEANER_DEFINE_SETTING(int, dont_precollect, 0)
GLEANER_DEFINE_SETTING(int, no_dls, 0)
GLEANER_DEFINE_SETTING(int, full_freq, 19)
GLEANER_DEFINE_SETTING(int, force_unmap_on_gcollect, 0)
GLEANER_DEFINE_SETTING(GC_word, free_space_divisor, 3)
GLEANER_DEFINE_SETTING(GC_word, max_retries, 0)
GLEANER_DEFINE_SETTING(GC_word, non_gc_bytes, 0)
GLEANER_DEFINE_SETTING(unsigned long, time_limit, GC_TIME_UNLIMITED)
GLEANER_DEFINE_SETTING(std::size_t, min_bytes_allocd, 1)

void GC_enable_incremental() { boehm::start(); }
void GC_start_mark_threads() {}
void GC_start_performance_measurement() {}
void GC_allow_register_threads() {}
void GC_set_handle_fork(int) {}
void GC_atfork_prepare() {}
void GC_atfork_parent() {}
void GC_atfork_child() {}
void GC_register_displacement(std::size_t) {}
void GC_exclude_static_roots(void*, void*) {}
void GC_change_stubborn(const void*) {}
void GC_end_stubborn_change(const void*) {}
void GC_ptr_store_and_dirty(void* slot, const void* pointer) { *static_cast<const void**>(slot) = pointer; }

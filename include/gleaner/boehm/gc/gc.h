/* The interface of Boehm's collector, version 8.2, on Gleaner. docs/boehm.md says what differs and what is absent. */
#ifndef GC_H
#define GC_H

/* NOLINTBEGIN(modernize-*, readability-identifier-naming, bugprone-macro-parentheses): C89, with given names. */
#include <stddef.h>
#if defined(GC_THREADS) || defined(GC_PTHREADS) || defined(GC_LINUX_THREADS)
#define GLEANER_BOEHM_THREADS
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#endif

#define GC_VERSION_MAJOR 8
#define GC_VERSION_MINOR 2
#define GC_VERSION_MICRO 2

#define GC_API extern __attribute__((visibility("default")))
#define GC_CALL
#define GC_CALLBACK

/* Under the plugin, calls of a function with this mark get a descriptor where their type is known. */
#if __has_attribute(gc_boehm)
#define GLEANER_BOEHM_TYPED __attribute__((gc_boehm))
#else
#define GLEANER_BOEHM_TYPED
#endif
#define GLEANER_BOEHM_FRESH __attribute__((__malloc__))

#ifdef __cplusplus
extern "C" {
#endif

typedef unsigned long GC_word;
typedef long GC_signed_word;
typedef void* GC_PTR;

#define GC_SUCCESS 0
#define GC_DUPLICATE 1
#define GC_NO_THREADS 2
#define GC_NO_MEMORY 2
#define GC_UNIMPLEMENTED 3
#define GC_NOT_FOUND 4

/* Starting. Any other call starts the collector too. */

GC_API void GC_init(void);
GC_API int GC_is_init_called(void);
GC_API unsigned GC_get_version(void);
#define GC_INIT() GC_init()

/* Allocating. Atomic blocks are not scanned, and the others come back zeroed. */

GC_API void* GC_malloc(size_t size) GLEANER_BOEHM_FRESH GLEANER_BOEHM_TYPED;
GC_API void* GC_malloc_atomic(size_t size) GLEANER_BOEHM_FRESH;
GC_API void* GC_malloc_uncollectable(size_t size) GLEANER_BOEHM_FRESH;
GC_API void* GC_malloc_atomic_uncollectable(size_t size) GLEANER_BOEHM_FRESH;
GC_API void* GC_malloc_ignore_off_page(size_t size) GLEANER_BOEHM_FRESH;
GC_API void* GC_malloc_atomic_ignore_off_page(size_t size) GLEANER_BOEHM_FRESH;
GC_API void* GC_malloc_stubborn(size_t size) GLEANER_BOEHM_FRESH;
GC_API void* GC_memalign(size_t alignment, size_t size) GLEANER_BOEHM_FRESH;
GC_API int GC_posix_memalign(void** result, size_t alignment, size_t size);
GC_API char* GC_strdup(const char* text) GLEANER_BOEHM_FRESH;
GC_API char* GC_strndup(const char* text, size_t most) GLEANER_BOEHM_FRESH;
GC_API void* GC_realloc(void* block, size_t size);
GC_API void GC_free(void* block);

/* One or more blocks, linked through GC_NEXT. */
GC_API void* GC_malloc_many(size_t size);
#define GC_NEXT(block) (*(void**)(block))

/* The start of the block that an address points into, or null. */
GC_API void* GC_base(void* address);
GC_API size_t GC_size(const void* block);
GC_API int GC_is_heap_ptr(const void* address);

#define GC_MALLOC(size) GC_malloc(size)
#define GC_MALLOC_ATOMIC(size) GC_malloc_atomic(size)
#define GC_MALLOC_UNCOLLECTABLE(size) GC_malloc_uncollectable(size)
#define GC_MALLOC_ATOMIC_UNCOLLECTABLE(size) GC_malloc_atomic_uncollectable(size)
#define GC_MALLOC_IGNORE_OFF_PAGE(size) GC_malloc(size)
#define GC_MALLOC_ATOMIC_IGNORE_OFF_PAGE(size) GC_malloc_atomic(size)
#define GC_MALLOC_STUBBORN(size) GC_malloc(size)
#define GC_STRDUP(text) GC_strdup(text)
#define GC_STRNDUP(text, most) GC_strndup(text, most)
#define GC_REALLOC(block, size) GC_realloc(block, size)
#define GC_FREE(block) GC_free(block)
#define GC_NEW(type) ((type*)GC_MALLOC(sizeof(type)))
#define GC_NEW_ATOMIC(type) ((type*)GC_MALLOC_ATOMIC(sizeof(type)))
#define GC_NEW_UNCOLLECTABLE(type) ((type*)GC_MALLOC_UNCOLLECTABLE(sizeof(type)))
#define GC_NEW_STUBBORN(type) GC_NEW(type)

/* Collecting */

GC_API void GC_gcollect(void);
GC_API void GC_gcollect_and_unmap(void);
GC_API int GC_collect_a_little(void);

/* These nest, and count for all threads. */
GC_API void GC_disable(void);
GC_API void GC_enable(void);
GC_API int GC_is_disabled(void);

GC_API int GC_expand_hp(size_t bytes);
GC_API void GC_set_max_heap_size(GC_word bytes);
GC_API void GC_set_markers_count(unsigned count);

GC_API void GC_add_roots(void* begin, void* end);
GC_API void GC_remove_roots(void* begin, void* end);
GC_API void GC_clear_roots(void);

/* No collection ends while `function` runs, so it may look at a disappearing link. */
typedef void* (*GC_fn_type)(void* context);
GC_API void* GC_call_with_alloc_lock(GC_fn_type function, void* context);
GC_API void GC_alloc_lock(void);
GC_API void GC_alloc_unlock(void);

GC_API void GC_noop1(GC_word word);
#define GC_reachable_here(pointer) __asm__ __volatile__("" : : "r"(pointer) : "memory")

/* Finalizers. They run inside the program's own calls that allocate or collect, or only on demand. */

typedef void (*GC_finalization_proc)(void* block, void* context);
#define GLEANER_BOEHM_REGISTER(name)                                                                                   \
  GC_API void name(void* block, GC_finalization_proc finalizer, void* context, GC_finalization_proc* oldFinalizer,     \
                   void** oldContext)
GLEANER_BOEHM_REGISTER(GC_register_finalizer);
GLEANER_BOEHM_REGISTER(GC_register_finalizer_ignore_self);
GLEANER_BOEHM_REGISTER(GC_register_finalizer_no_order);
GLEANER_BOEHM_REGISTER(GC_register_finalizer_unreachable);
#define GC_REGISTER_FINALIZER GC_register_finalizer
#define GC_REGISTER_FINALIZER_IGNORE_SELF GC_register_finalizer_ignore_self
#define GC_REGISTER_FINALIZER_NO_ORDER GC_register_finalizer_no_order
#define GC_REGISTER_FINALIZER_UNREACHABLE GC_register_finalizer_unreachable

GC_API int GC_should_invoke_finalizers(void);
GC_API int GC_invoke_finalizers(void);

/* Disappearing links. A long one outlasts its object's finalizer. */

GC_API int GC_register_disappearing_link(void** link);
GC_API int GC_general_register_disappearing_link(void** link, const void* block);
GC_API int GC_move_disappearing_link(void** link, void** newLink);
GC_API int GC_unregister_disappearing_link(void** link);
GC_API int GC_register_long_link(void** link, const void* block);
GC_API int GC_move_long_link(void** link, void** newLink);
GC_API int GC_unregister_long_link(void** link);
#define GC_GENERAL_REGISTER_DISAPPEARING_LINK GC_general_register_disappearing_link
#define GC_REGISTER_LONG_LINK GC_register_long_link

/* The plugin would take a complemented pointer for one that must be kept, so it does not get to see that. */
typedef GC_word GC_hidden_pointer;
GC_API void* gleaner_boehm_hide(const volatile void* pointer);
GC_API void* gleaner_boehm_reveal(GC_hidden_pointer hidden);
#if __has_attribute(gc_conservative)
#define GC_HIDE_POINTER(pointer) ((GC_hidden_pointer)gleaner_boehm_hide((const volatile void*)(pointer)))
#define GC_REVEAL_POINTER(hidden) gleaner_boehm_reveal((GC_hidden_pointer)(hidden))
#else
#define GC_HIDE_POINTER(pointer) (~(GC_hidden_pointer)(pointer))
#define GC_REVEAL_POINTER(hidden) ((void*)~(GC_hidden_pointer)(hidden))
#endif
#ifdef I_HIDE_POINTERS
#define HIDE_POINTER GC_HIDE_POINTER
#define REVEAL_POINTER GC_REVEAL_POINTER
#endif

/* Statistics. They count malloc's blocks too. */

GC_API GC_word GC_get_gc_no(void);
GC_API size_t GC_get_heap_size(void);
GC_API size_t GC_get_free_bytes(void);
GC_API size_t GC_get_unmapped_bytes(void);
GC_API size_t GC_get_bytes_since_gc(void);
GC_API size_t GC_get_total_bytes(void);
GC_API size_t GC_get_memory_use(void);
GC_API size_t GC_get_obtained_from_os_bytes(void);
GC_API unsigned long GC_get_full_gc_total_time(void);
GC_API int GC_get_parallel(void);
GC_API void GC_get_heap_usage_safe(GC_word* heapSize, GC_word* freeBytes, GC_word* unmappedBytes, GC_word* bytesSinceGc,
                                   GC_word* totalBytes);

/* A field that is not measured has all its bits set. */
struct GC_prof_stats_s {
  GC_word heapsize_full, free_bytes_full, unmapped_bytes;
  GC_word bytes_allocd_since_gc, allocd_bytes_before_gc, non_gc_bytes;
  GC_word gc_no, markers_m1;
  GC_word bytes_reclaimed_since_gc, reclaimed_bytes_before_gc, expl_freed_bytes_since_gc;
  GC_word obtained_from_os_bytes;
};
GC_API size_t GC_get_prof_stats(struct GC_prof_stats_s* statistics, size_t size);

/* Settings. Each has a variable, a setter and a getter: GC_oom_fn, GC_set_oom_fn and GC_get_oom_fn, for one. */

typedef void* (*GC_oom_func)(size_t size);
typedef void (*GC_warn_proc)(char* format, GC_word argument);
typedef void (*GC_finalizer_notifier_proc)(void);

#define GLEANER_BOEHM_SETTING(Type, name)                                                                              \
  GC_API Type GC_##name;                                                                                               \
  GC_API void GC_set_##name(Type value);                                                                               \
  GC_API Type GC_get_##name(void)
GLEANER_BOEHM_SETTING(GC_oom_func, oom_fn);
GLEANER_BOEHM_SETTING(GC_finalizer_notifier_proc, finalizer_notifier);
GLEANER_BOEHM_SETTING(int, finalize_on_demand);
GLEANER_BOEHM_SETTING(int, all_interior_pointers);

/* These tune Boehm's collector. Here they only keep their values. */
GLEANER_BOEHM_SETTING(int, java_finalization);
GLEANER_BOEHM_SETTING(int, dont_expand);
GLEANER_BOEHM_SETTING(int, dont_precollect);
GLEANER_BOEHM_SETTING(int, no_dls);
GLEANER_BOEHM_SETTING(int, full_freq);
GLEANER_BOEHM_SETTING(int, force_unmap_on_gcollect);
GLEANER_BOEHM_SETTING(GC_word, free_space_divisor);
GLEANER_BOEHM_SETTING(GC_word, max_retries);
GLEANER_BOEHM_SETTING(GC_word, non_gc_bytes);
GLEANER_BOEHM_SETTING(unsigned long, time_limit);
GLEANER_BOEHM_SETTING(size_t, min_bytes_allocd);
#define GC_TIME_UNLIMITED 999999

GC_API void GC_set_warn_proc(GC_warn_proc hook);
GC_API GC_warn_proc GC_get_warn_proc(void);
GC_API void GC_ignore_warn_proc(char* format, GC_word argument);
GC_API void GC_abort_on_oom(void);

/* These two abort unless they are given 0. */
GC_API void GC_set_find_leak(int isOn);
GC_API void GC_set_pages_executable(int isOn);

/* Gleaner has no need of what these tell it. */
GC_API void GC_enable_incremental(void);
GC_API void GC_start_mark_threads(void);
GC_API void GC_start_performance_measurement(void);
GC_API void GC_allow_register_threads(void);
GC_API void GC_set_handle_fork(int mode);
GC_API void GC_atfork_prepare(void);
GC_API void GC_atfork_parent(void);
GC_API void GC_atfork_child(void);
GC_API void GC_register_displacement(size_t offset);
GC_API void GC_exclude_static_roots(void* begin, void* end);
GC_API void GC_change_stubborn(const void* block);
GC_API void GC_end_stubborn_change(const void* block);
GC_API void GC_ptr_store_and_dirty(void* slot, const void* pointer);
#define GC_REGISTER_DISPLACEMENT GC_register_displacement
#define GC_CHANGE_STUBBORN GC_change_stubborn
#define GC_END_STUBBORN_CHANGE GC_end_stubborn_change
#define GC_PTR_STORE_AND_DIRTY GC_ptr_store_and_dirty
#define GC_PTR_STORE(slot, pointer) (*(void**)(slot) = (void*)(pointer))

/* Threads. Every thread's stack is a root, registered or not. */

struct GC_stack_base {
  void* mem_base;
};
typedef void* (*GC_stack_base_func)(struct GC_stack_base* base, void* context);

GC_API int GC_get_stack_base(struct GC_stack_base* base);
GC_API int GC_register_my_thread(const struct GC_stack_base* base);
GC_API int GC_unregister_my_thread(void);
GC_API int GC_thread_is_registered(void);
GC_API void* GC_call_with_stack_base(GC_stack_base_func function, void* context);
GC_API void* GC_do_blocking(GC_fn_type function, void* context);
GC_API void* GC_call_with_gc_active(GC_fn_type function, void* context);

#ifdef GLEANER_BOEHM_THREADS
GC_API int GC_pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*run)(void*), void* argument);
GC_API int GC_pthread_join(pthread_t thread, void** result);
GC_API int GC_pthread_detach(pthread_t thread);
GC_API int GC_pthread_cancel(pthread_t thread);
GC_API void GC_pthread_exit(void* result) __attribute__((__noreturn__));
GC_API void* GC_dlopen(const char* path, int mode);
#ifdef SIG_SETMASK
GC_API int GC_pthread_sigmask(int how, const sigset_t* signals, sigset_t* old);
#endif
#ifndef GC_NO_THREAD_REDIRECTS
#define pthread_create GC_pthread_create
#endif
#endif

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, readability-identifier-naming, bugprone-macro-parentheses) */

#endif

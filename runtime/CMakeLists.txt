# Everything below the process's own entry points, which is what the unit tests link.
add_library(gleaner_core OBJECT
  base/options.cpp
  base/report.cpp
  collector/auditor.cpp
  collector/collector.cpp
  collector/cycle.cpp
  collector/edge_marker.cpp
  collector/mark_team.cpp
  collector/marker.cpp
  collector/pacer.cpp
  collector/verifier.cpp
  heap/free_blocks.cpp
  heap/heap.cpp
  heap/pointer_map.cpp
  heap/program_flows.cpp
  heap/space.cpp
  heap/sweep.cpp
  heap/thread_cache.cpp
  heap/types.cpp
  heap/written_pages.cpp
  lifetimes/callbacks.cpp
  lifetimes/finalizers.cpp
  lifetimes/late_marker.cpp
  platform/linux/cgroup.cpp
  platform/linux/interrupt.cpp
  platform/linux/memory.cpp
  platform/linux/modules.cpp
  platform/linux/pagemap.cpp
  platform/linux/sync.cpp
  platform/linux/threads.cpp
  platform/linux/write_tracker.cpp
  platform/x86_64/cpu.cpp
  roots/mappings.cpp
  roots/roots.cpp
  roots/stopped_world.cpp
  roots/threads.cpp)
target_include_directories(gleaner_core PUBLIC . ${PROJECT_SOURCE_DIR}/include)
# The other models of thread-local storage call into the loader, which allocates.
target_compile_options(gleaner_core PUBLIC -ftls-model=initial-exec -fvisibility=hidden -fno-plt -march=x86-64-v2)

add_library(gleaner_entry OBJECT
  api/allocate.cpp
  api/c_blocks.cpp
  api/collected_malloc.cpp
  api/finalization.cpp
  api/gc.cpp
  api/hidden_pointers.cpp
  api/idle.cpp
  api/references.cpp
  api/release.cpp
  api/runtime.cpp
  api/sites.cpp
  interpose/blocking_calls.cpp
  interpose/epoll.cpp
  interpose/exit.cpp
  interpose/fork.cpp
  interpose/limits.cpp
  interpose/malloc.cpp
  interpose/mappings.cpp
  interpose/operator_new.cpp
  interpose/stacks.cpp
  interpose/threads.cpp
  interpose/transfers.cpp)
target_link_libraries(gleaner_entry PUBLIC gleaner_core)

set(objects $<TARGET_OBJECTS:gleaner_core> $<TARGET_OBJECTS:gleaner_entry>)

add_library(gleaner SHARED ${objects})
target_include_directories(gleaner INTERFACE ${PROJECT_SOURCE_DIR}/include)
# Lazy binding would call into the loader in the middle of a pause.
target_link_options(gleaner PRIVATE LINKER:-z,now LINKER:-z,nodelete LINKER:-z,defs LINKER:--as-needed)

# As an auxiliary filter, it is loaded with the runtime if it is there, and no linker needs it.
add_library(gleaner_notice SHARED interpose/dlopen_notice.cpp)
target_include_directories(gleaner_notice PRIVATE .)
target_compile_options(gleaner_notice PRIVATE -fno-plt -O2)
target_link_options(gleaner_notice PRIVATE LINKER:--as-needed)
target_link_options(gleaner PRIVATE LINKER:--auxiliary,libgleaner_notice.so)
set_target_properties(gleaner PROPERTIES INSTALL_RPATH $ORIGIN BUILD_WITH_INSTALL_RPATH ON)
add_dependencies(gleaner gleaner_notice)

# The archive holds a single object, so that a program gets all of the runtime or none of it.
add_custom_command(OUTPUT runtime.o DEPENDS ${objects} COMMAND_EXPAND_LISTS
  COMMAND ${CMAKE_CXX_COMPILER} -r -nostdlib -o runtime.o "${objects}")
add_library(gleaner_static STATIC runtime.o)
set_target_properties(gleaner_static PROPERTIES OUTPUT_NAME gleaner LINKER_LANGUAGE CXX)
add_dependencies(gleaner_static gleaner_core gleaner_entry)

install(TARGETS gleaner gleaner_notice gleaner_static DESTINATION lib)

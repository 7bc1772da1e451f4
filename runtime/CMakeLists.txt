# Everything below the process's own entry points, which is what the unit tests link.
file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS
  base/*.cpp platform/*.cpp heap/*.cpp roots/*.cpp lifetimes/*.cpp collector/*.cpp inspect/*.cpp)
add_library(gleaner_core OBJECT ${core_sources})
target_include_directories(gleaner_core PUBLIC . ${PROJECT_SOURCE_DIR}/include)
# The other models of thread-local storage call into the loader, which allocates.
target_compile_options(gleaner_core PUBLIC -ftls-model=initial-exec -fvisibility=hidden -fno-plt -march=x86-64-v2)
# Marking chooses between values where a branch would be unpredictable.
target_compile_options(gleaner_core PRIVATE "SHELL:-mllvm -x86-cmov-converter=false")
# Reading these is most of the time that each file takes to compile.
target_precompile_headers(gleaner_core PUBLIC <algorithm> <atomic> <chrono> <mutex> <span>)

file(GLOB entry_sources CONFIGURE_DEPENDS api/*.cpp interpose/*.cpp)
list(FILTER entry_sources EXCLUDE REGEX "/dlopen_notice\\.cpp$")
add_library(gleaner_entry OBJECT ${entry_sources})
target_link_libraries(gleaner_entry PUBLIC gleaner_core)
# These undefine _FORTIFY_SOURCE before any header.
set_source_files_properties(api/collected_malloc.cpp interpose/blocking_calls.cpp interpose/transfers.cpp
  PROPERTIES SKIP_PRECOMPILE_HEADERS ON)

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

add_subdirectory(boehm)

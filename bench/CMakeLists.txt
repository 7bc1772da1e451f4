# Each program is built for each allocator, as bench/<name>.<allocator>. The scripts here build what they run.
set(CMAKE_C_COMPILER ${GLEANER_CLANG})
set(CMAKE_C_STANDARD 23)
enable_language(C)
find_package(benchmark CONFIG REQUIRED)
find_path(DUKTAPE duktape.c PATH_SUFFIXES share/duktape REQUIRED)
find_library(BOEHM gc REQUIRED)
find_library(MIMALLOC mimalloc REQUIRED)

add_library(on_gleaner INTERFACE)
target_compile_options(on_gleaner INTERFACE -fplugin=$<TARGET_FILE:gcplugin>)
target_link_libraries(on_gleaner INTERFACE gleaner)

add_library(boehm_new OBJECT EXCLUDE_FROM_ALL peers/boehm.cpp)
add_library(on_boehm INTERFACE)
target_compile_definitions(on_boehm INTERFACE __COLLECTING=1 ON_BOEHM)
target_link_libraries(on_boehm INTERFACE $<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:$<TARGET_OBJECTS:boehm_new>> ${BOEHM})
add_dependencies(on_boehm boehm_new)

add_library(on_mimalloc INTERFACE)
target_link_libraries(on_mimalloc INTERFACE ${MIMALLOC})

add_library(on_glibc INTERFACE)

# The workloads leave out the fields that start as zero.
add_compile_options(-Wno-missing-field-initializers)

# Object files hold descriptors, so they depend on the plugin.
file(GLOB sources CONFIGURE_DEPENDS programs/*.cpp micro/*.cpp overheads/*.cpp duktape/*.c)
set_source_files_properties(${sources} ${DUKTAPE}/duktape.c PROPERTIES OBJECT_DEPENDS gcplugin)

function(add_program name allocator)
  add_executable(${name}.${allocator} EXCLUDE_FROM_ALL ${ARGN})
  target_link_libraries(${name}.${allocator} PRIVATE on_${allocator})
endfunction()

file(GLOB programs CONFIGURE_DEPENDS programs/*.cpp overheads/*.cpp)
foreach(allocator gleaner boehm mimalloc glibc)
  # The linter needs each source once.
  string(COMPARE EQUAL ${allocator} gleaner CMAKE_EXPORT_COMPILE_COMMANDS)
  foreach(source ${programs})
    cmake_path(GET source STEM name)
    add_program(${name} ${allocator} ${source})
  endforeach()

  add_program(duktape ${allocator} duktape/main.c ${DUKTAPE}/duktape.c)
  target_include_directories(duktape.${allocator} SYSTEM PRIVATE ${DUKTAPE})
  target_compile_options(duktape.${allocator} PRIVATE -w -include ${CMAKE_CURRENT_SOURCE_DIR}/duktape/no_free.h)
  target_link_libraries(duktape.${allocator} PRIVATE m)
  set_target_properties(duktape.${allocator} PROPERTIES LINKER_LANGUAGE CXX)

  add_library(micro_library.${allocator} SHARED EXCLUDE_FROM_ALL micro/library.cpp)
  target_link_libraries(micro_library.${allocator} PRIVATE on_${allocator})
  add_program(micro ${allocator} micro/containers.cpp micro/malloc.cpp micro/objects.cpp micro/strings.cpp)
  target_link_libraries(micro.${allocator} PRIVATE micro_library.${allocator} benchmark::benchmark_main)
  foreach(standard 17 20)
    set(strings micro_strings${standard}.${allocator})
    add_library(${strings} OBJECT EXCLUDE_FROM_ALL micro/strings.cpp)
    set_target_properties(${strings} PROPERTIES CXX_STANDARD ${standard} EXPORT_COMPILE_COMMANDS OFF)
    target_link_libraries(${strings} PRIVATE on_${allocator})
    target_link_libraries(micro.${allocator} PRIVATE ${strings})
  endforeach()
endforeach()
foreach(collector gleaner boehm)
  target_sources(micro.${collector} PRIVATE micro/lifetimes.cpp)
endforeach()

# Results, not speed: every workload prints the same on Gleaner as without it.
add_test(NAME workloads COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run --build ${PROJECT_BINARY_DIR}
  --size tenth --runs 1 --warm-up 0 --peers glibc)
set_tests_properties(workloads PROPERTIES ENVIRONMENT GLEANER_VERIFY=1 RUN_SERIAL ON)
add_test(NAME micro-benchmarks COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run-micro --build ${PROJECT_BINARY_DIR}
  --runs 1 --seconds 0.001 --peers)
set_tests_properties(micro-benchmarks PROPERTIES RUN_SERIAL ON)

cmake_minimum_required(VERSION 4.4)

include(cmake/clang.cmake)
include(cmake/gcc.cmake)
if(NOT CMAKE_CURRENT_SOURCE_DIR STREQUAL CMAKE_SOURCE_DIR)
  include(cmake/subproject.cmake)
  return()
endif()

if(NOT CMAKE_CXX_COMPILER)
  set(CMAKE_CXX_COMPILER ${GLEANER_CLANGXX})
endif()

project(Gleaner VERSION 0.1.0 DESCRIPTION "A precise garbage collector for C++" LANGUAGES CXX)

if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang" OR NOT CMAKE_CXX_COMPILER_VERSION MATCHES "^${GLEANER_CLANG_VERSION}\\.")
  message(FATAL_ERROR "Gleaner is built with ${GLEANER_CLANGXX}, not ${CMAKE_CXX_COMPILER}")
endif()

option(BUILD_TESTING "Build the tests and benchmarks" ON)
option(GLEANER_TOOLS "Build the gleaner command" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "The kind of build" FORCE)
endif()
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -Wshadow --gcc-install-dir=${GLEANER_GCC_FOLDER})
add_link_options(--gcc-install-dir=${GLEANER_GCC_FOLDER})

# The plugin and the tools bring their part of the C++ library, so a package runs where the system's is older.
add_library(own_libstdcxx INTERFACE)
target_link_options(own_libstdcxx INTERFACE -static-libstdc++ LINKER:--exclude-libs,libstdc++.a)

# The build tree is laid out as an installation is, so the compiler wrappers and build systems work with both.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/include SYMBOLIC)

add_subdirectory(plugin)
add_subdirectory(runtime)
add_subdirectory(tools)
install(DIRECTORY include/gleaner DESTINATION include PATTERN .clang-* EXCLUDE)
include(cmake/packaging.cmake)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(test)
  add_subdirectory(bench)
endif()

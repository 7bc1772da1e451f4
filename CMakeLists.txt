cmake_minimum_required(VERSION 3.25)

set(GLEANER_CLANG_VERSION 22 CACHE STRING "The Clang that the plugin is for: 22 or 19")
find_program(GLEANER_CLANG clang-${GLEANER_CLANG_VERSION})
find_program(GLEANER_CLANGXX clang++-${GLEANER_CLANG_VERSION})
if(NOT GLEANER_CLANG_VERSION MATCHES "^(19|22)$")
  message(FATAL_ERROR "GLEANER_CLANG_VERSION is ${GLEANER_CLANG_VERSION}, but must be 22 or 19")
endif()
if(NOT GLEANER_CLANG OR NOT GLEANER_CLANGXX)
  message(FATAL_ERROR "Gleaner needs Clang ${GLEANER_CLANG_VERSION}: run tools/install-packages")
endif()
if(NOT CMAKE_CXX_COMPILER)
  set(CMAKE_CXX_COMPILER ${GLEANER_CLANGXX})
endif()

project(Gleaner VERSION 0.1.0 DESCRIPTION "A precise garbage collector for C++" LANGUAGES CXX)

if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang" OR NOT CMAKE_CXX_COMPILER_VERSION MATCHES "^${GLEANER_CLANG_VERSION}\\.")
  message(FATAL_ERROR "Gleaner is built with ${GLEANER_CLANGXX}, not ${CMAKE_CXX_COMPILER}")
endif()

option(BUILD_TESTING "Build the tests and benchmarks" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "The kind of build" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -Wshadow)

# The build tree is laid out as an installation is, so the compiler wrappers work in both.
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/include SYMBOLIC)

file(REAL_PATH ${GLEANER_CLANG} clang_file)
cmake_path(GET clang_file PARENT_PATH clang_directory)
find_path(GLEANER_CLANG_HEADERS clang/Sema/Sema.h PATHS ${clang_directory}/../include NO_DEFAULT_PATH)
if(NOT EXISTS ${GLEANER_CLANG_HEADERS}/llvm/IR/Module.h)
  message(FATAL_ERROR "Gleaner needs Clang's and LLVM's headers: run tools/install-packages")
endif()

add_subdirectory(plugin)
add_subdirectory(runtime)
add_subdirectory(tools)
install(DIRECTORY include/gleaner DESTINATION include)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(test)
  add_subdirectory(bench)
endif()

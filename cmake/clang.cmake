# Finds the Clang that the plugin is for, and its headers.

# A parent project has chosen its compiler already.
set(default_version 22)
if(CMAKE_CXX_COMPILER_VERSION MATCHES "^19\\." OR CMAKE_C_COMPILER_VERSION MATCHES "^19\\.")
  set(default_version 19)
endif()
set(GLEANER_CLANG_VERSION ${default_version} CACHE STRING "The Clang that the plugin is for: 22 or 19")
if(NOT GLEANER_CLANG_VERSION MATCHES "^(19|22)$")
  message(FATAL_ERROR "GLEANER_CLANG_VERSION is ${GLEANER_CLANG_VERSION}, but must be 22 or 19")
endif()

set(v ${GLEANER_CLANG_VERSION})
set(remedy "on Debian, install clang-${v}, libclang-${v}-dev and llvm-${v}-dev")
find_program(GLEANER_CLANG clang-${v})
find_program(GLEANER_CLANGXX clang++-${v})
if(NOT GLEANER_CLANG OR NOT GLEANER_CLANGXX)
  message(FATAL_ERROR "Gleaner needs Clang ${v}: ${remedy}")
endif()

# The program that was found may be a stand-in, such as ccache's, so it is asked where it lives.
execute_process(COMMAND ${GLEANER_CLANG} -print-resource-dir COMMAND_ERROR_IS_FATAL ANY
  OUTPUT_VARIABLE GLEANER_CLANG_RESOURCES OUTPUT_STRIP_TRAILING_WHITESPACE)
file(REAL_PATH ${GLEANER_CLANG_RESOURCES}/../../.. GLEANER_LLVM)
set(GLEANER_CLANG_HEADERS ${GLEANER_LLVM}/include)
if(NOT EXISTS ${GLEANER_CLANG_HEADERS}/clang/Sema/Sema.h OR NOT EXISTS ${GLEANER_CLANG_HEADERS}/llvm/IR/Module.h)
  message(FATAL_ERROR "Gleaner needs Clang's and LLVM's headers: ${remedy}")
endif()

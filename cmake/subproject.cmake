# Under FetchContent or add_subdirectory, Gleaner is built in a tree of its own. The parent's flags, build type, options
# and languages then cannot reach it: the plugin must match Clang's own build, and the runtime be optimised.
include(ExternalProject)
include(${CMAKE_CURRENT_LIST_DIR}/targets.cmake)

gleaner_check_compilers(fault ${GLEANER_CLANG_VERSION})
if(fault)
  message(FATAL_ERROR "${fault}")
endif()

option(GLEANER_TOOLS "Build the gleaner command" OFF)
set(tree ${CMAKE_CURRENT_BINARY_DIR}/gleaner)
set(runtime ${tree}/lib/libgleaner.so ${tree}/lib/libgleaner_notice.so)
set(boehm ${tree}/lib/gleaner/boehm/libgc.so.1)
string(REPLACE " Multi-Config" "" generator "${CMAKE_GENERATOR}")

ExternalProject_Add(gleaner_build SOURCE_DIR ${CMAKE_CURRENT_SOURCE_DIR} BINARY_DIR ${tree} CMAKE_GENERATOR ${generator}
  CMAKE_CACHE_ARGS
    -DBUILD_TESTING:BOOL=OFF -DCMAKE_BUILD_TYPE:STRING=RelWithDebInfo -DGLEANER_TOOLS:BOOL=${GLEANER_TOOLS}
    -DGLEANER_CLANG_VERSION:STRING=${GLEANER_CLANG_VERSION}
    -DGLEANER_CLANG:FILEPATH=${GLEANER_CLANG} -DGLEANER_CLANGXX:FILEPATH=${GLEANER_CLANGXX}
    -DGLEANER_GXX:FILEPATH=${GLEANER_GXX}
    -DCMAKE_MAKE_PROGRAM:FILEPATH=${CMAKE_MAKE_PROGRAM}
    "-DCMAKE_CXX_COMPILER_LAUNCHER:STRING=${CMAKE_CXX_COMPILER_LAUNCHER}"
    # These would come from the environment.
    -DCMAKE_TOOLCHAIN_FILE:FILEPATH= -DCMAKE_CXX_FLAGS:STRING= -DCMAKE_EXE_LINKER_FLAGS:STRING=
    -DCMAKE_SHARED_LINKER_FLAGS:STRING= -DCMAKE_MODULE_LINKER_FLAGS:STRING=
  BUILD_COMMAND ${CMAKE_COMMAND} --build . BUILD_ALWAYS ON BUILD_JOB_SERVER_AWARE ON USES_TERMINAL_BUILD ON
  BUILD_BYPRODUCTS ${runtime} ${boehm} ${tree}/lib/gleaner/prelude.h
  INSTALL_COMMAND "" EXCLUDE_FROM_ALL ON)

gleaner_define_targets(${tree} ${CMAKE_CURRENT_SOURCE_DIR}/include ${GLEANER_CLANG_VERSION} GLOBAL)
add_dependencies(Gleaner::runtime gleaner_build)
add_dependencies(Gleaner::boehm gleaner_build)

# The parent's programs cannot run without these.
install(FILES ${runtime} DESTINATION lib OPTIONAL)
install(FILES ${boehm} DESTINATION lib/gleaner/boehm OPTIONAL)

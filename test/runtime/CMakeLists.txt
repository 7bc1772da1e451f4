find_package(GTest CONFIG REQUIRED)

add_executable(runtime_tests
  collector_test.cpp
  descriptor_test.cpp
  flows_test.cpp
  heap_test.cpp
  lifetimes_test.cpp
  marker_test.cpp
  options_test.cpp
  pacer_test.cpp
  platform_test.cpp
  vectors_test.cpp)
target_link_libraries(runtime_tests PRIVATE gleaner_core gleaner_model GTest::gtest_main)
target_precompile_headers(runtime_tests PRIVATE <gtest/gtest.h>)
add_test(NAME runtime COMMAND runtime_tests)

# The runtime's parts once more, under ThreadSanitizer.
get_target_property(core_sources gleaner_core SOURCES)
list(FILTER core_sources INCLUDE REGEX "/runtime/(base|heap|platform)/|/mark[a-z_]*.cpp$|/(edge_marker|rescan|freed_cells|deferral|roots/threads)")
add_executable(race_tests races_test.cpp ${core_sources})
set_target_properties(race_tests PROPERTIES EXPORT_COMPILE_COMMANDS OFF) # The linter needs each source once.
target_include_directories(race_tests PRIVATE $<TARGET_PROPERTY:gleaner_core,INCLUDE_DIRECTORIES>)
target_precompile_headers(race_tests PRIVATE $<TARGET_PROPERTY:gleaner_core,PRECOMPILE_HEADERS>)
target_compile_options(race_tests PRIVATE -fsanitize=thread -O1 -march=x86-64-v2)
target_link_options(race_tests PRIVATE -fsanitize=thread)
target_link_libraries(race_tests PRIVATE GTest::gtest_main)
add_test(NAME races COMMAND race_tests)

find_package(GTest CONFIG REQUIRED)

add_executable(runtime_tests
  collector_test.cpp
  descriptor_test.cpp
  heap_test.cpp
  lifetimes_test.cpp
  marker_test.cpp
  options_test.cpp
  pacer_test.cpp
  platform_test.cpp)
target_link_libraries(runtime_tests PRIVATE gleaner_core gleaner_model GTest::gtest_main)
add_test(NAME runtime COMMAND runtime_tests)

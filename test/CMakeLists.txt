find_program(GLEANER_LIT lit-${GLEANER_CLANG_VERSION} REQUIRED)

function(add_lit_suite name folder variant)
  add_test(NAME ${name} COMMAND ${GLEANER_LIT} --verbose --succinct --no-progress-bar
    --param build=${PROJECT_BINARY_DIR} --param variant=${variant} ${CMAKE_CURRENT_SOURCE_DIR}/${folder} ${ARGN})
endfunction()

# The whole of it is among the long tests.
function(add_sampled_suite folder variant)
  add_lit_suite(${folder}-quick ${folder} ${variant} --param quick)
  add_lit_suite(${folder} ${folder} ${variant})
  set_tests_properties(${folder} PROPERTIES LABELS long)
endfunction()

add_subdirectory(fuzz)
add_subdirectory(runtime)
add_lit_suite(plugin plugin O2)
add_sampled_suite(conformance O2)
add_lit_suite(conformance-O0 conformance O0)
add_lit_suite(conformance-thinlto conformance thinlto)
add_sampled_suite(routes O0)
add_sampled_suite(process O2)
add_lit_suite(inspect inspect O2)
add_sampled_suite(real O2)
add_lit_suite(boehm boehm O2)
add_lit_suite(preload preload O2)
add_lit_suite(programs programs O2)
add_lit_suite(project project O2)
add_lit_suite(toolchains toolchains O2)
add_lit_suite(layout layout O2)
add_lit_suite(install install O2 --filter-out long/)
add_lit_suite(install-long install/long O2 --workers 1) # Most build all of Gleaner, on every processor.
set_tests_properties(programs toolchains install-long conformance-O0 conformance-thinlto PROPERTIES LABELS long)

# A sample of a suite that comes in a binary package. test/suites/run alone runs all.
add_test(NAME suites COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/suites/run --build ${PROJECT_BINARY_DIR} --sample 20 libstdc++12)

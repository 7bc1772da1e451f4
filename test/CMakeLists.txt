find_program(GLEANER_LIT lit-${GLEANER_CLANG_VERSION} REQUIRED)

function(add_lit_suite name folder variant)
  add_test(NAME ${name} COMMAND ${GLEANER_LIT} --verbose --succinct --no-progress-bar
    --param build=${PROJECT_BINARY_DIR} --param variant=${variant} ${CMAKE_CURRENT_SOURCE_DIR}/${folder} ${ARGN})
endfunction()

add_subdirectory(fuzz)
add_subdirectory(runtime)
add_lit_suite(plugin plugin O2)
foreach(variant O0 O2 thinlto)
  add_lit_suite(conformance-${variant} conformance ${variant})
endforeach()
add_lit_suite(routes routes O0)
add_lit_suite(process process O2)
add_lit_suite(inspect inspect O2)
add_lit_suite(real real O2)
add_lit_suite(boehm boehm O2)
add_lit_suite(preload preload O2)
add_lit_suite(programs programs O2)
add_lit_suite(project project O2)
add_lit_suite(toolchains toolchains O2)
add_lit_suite(layout layout O2)
add_lit_suite(install install O2 --filter-out long/)
add_lit_suite(install-long install/long O2)
set_tests_properties(programs toolchains install-long conformance-thinlto PROPERTIES LABELS long)

# A sample of the suites that come in binary packages. test/suites/run alone runs all.
add_test(NAME suites COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/suites/run --build ${PROJECT_BINARY_DIR} --sample 20
  libiberty libstdc++12)

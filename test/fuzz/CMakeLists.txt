function(add_fuzzer name)
  add_executable(fuzz_${name} ${name}.cpp ${ARGN})
  target_include_directories(fuzz_${name} PRIVATE ${PROJECT_SOURCE_DIR}/runtime ${PROJECT_SOURCE_DIR}/include)
  target_compile_options(fuzz_${name} PRIVATE -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer,address,undefined)
  add_test(NAME fuzz-${name}
    COMMAND fuzz_${name} -seed=1 -runs=300000 -max_len=200 -close_fd_mask=2 -dict=${CMAKE_CURRENT_SOURCE_DIR}/words)
endfunction()

add_fuzzer(descriptor)
add_fuzzer(options ${PROJECT_SOURCE_DIR}/runtime/base/options.cpp ${PROJECT_SOURCE_DIR}/runtime/base/report.cpp)

# Debian's clang package brings these libraries, but no links to them without a version.
file(GLOB clang_library ${GLEANER_LLVM}/lib/libclang-cpp.so.${GLEANER_CLANG_VERSION}*)
list(GET clang_library 0 clang_library)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(gleaner_layout ${sources} $<TARGET_OBJECTS:gleaner_core>)
target_include_directories(gleaner_layout PRIVATE ${PROJECT_SOURCE_DIR}/runtime)
target_link_libraries(gleaner_layout PRIVATE gleaner_analysis own_libstdcxx ${clang_library} ${GLEANER_LLVM}/lib/libLLVM.so)
target_precompile_headers(gleaner_layout REUSE_FROM gleaner_analysis)
target_compile_options(gleaner_layout PRIVATE -fPIC) # As the precompiled header is.
set_source_files_properties(main.cpp reader.cpp PROPERTIES COMPILE_DEFINITIONS
  "GLEANER_VERSION=\"${PROJECT_VERSION}\";GLEANER_CLANG=\"${GLEANER_LLVM}/bin/clang\";GLEANER_CLANG_RESOURCES=\"${GLEANER_CLANG_RESOURCES}\"")
set_source_files_properties(program.cpp report.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
set_target_properties(gleaner_layout PROPERTIES OUTPUT_NAME gleaner-layout
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/gleaner INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS gleaner_layout DESTINATION lib/gleaner)

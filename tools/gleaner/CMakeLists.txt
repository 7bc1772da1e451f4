find_package(CLI11 CONFIG REQUIRED)
find_path(GLEANER_RAPIDJSON rapidjson/reader.h REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp heap/*.cpp)
# It checks settings with the runtime's own parser.
add_executable(gleaner_command ${sources}
  ${PROJECT_SOURCE_DIR}/runtime/base/options.cpp ${PROJECT_SOURCE_DIR}/runtime/base/report.cpp)
target_include_directories(gleaner_command PRIVATE . ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/runtime)
target_include_directories(gleaner_command SYSTEM PRIVATE ${GLEANER_RAPIDJSON})
target_compile_definitions(gleaner_command PRIVATE GLEANER_VERSION="${PROJECT_VERSION}")
target_link_libraries(gleaner_command PRIVATE CLI11::CLI11 own_libstdcxx)
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS "-O1;-g0") # Halves its time to compile.
set_target_properties(gleaner_command PROPERTIES OUTPUT_NAME gleaner RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

install(TARGETS gleaner_command DESTINATION bin)

# Boehm's interface. It has that library's name, so it stays out of the default search path.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(gleaner_boehm SHARED ${sources} ../base/report.cpp)
target_include_directories(gleaner_boehm PRIVATE .. PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include/gleaner/boehm> $<INSTALL_INTERFACE:include/gleaner/boehm>)
target_compile_definitions(gleaner_boehm PRIVATE GC_THREADS GC_NO_THREAD_REDIRECTS)
target_compile_options(gleaner_boehm PRIVATE -ftls-model=initial-exec -fvisibility=hidden -fno-plt)
target_link_libraries(gleaner_boehm PUBLIC gleaner)
# The loader puts an auxiliary filter right before its library, and so ahead of the C library's malloc.
target_link_options(gleaner_boehm PRIVATE
  LINKER:--auxiliary,$<TARGET_SONAME_FILE_NAME:gleaner> LINKER:-z,nodelete LINKER:-z,defs LINKER:--as-needed)
set_target_properties(gleaner_boehm PROPERTIES OUTPUT_NAME gc SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/gleaner/boehm
  INSTALL_RPATH $ORIGIN/../.. BUILD_WITH_INSTALL_RPATH ON)
install(TARGETS gleaner_boehm DESTINATION lib/gleaner/boehm)

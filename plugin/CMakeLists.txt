add_library(gleaner_model OBJECT model/flow_graph.cpp model/layout.cpp)
target_include_directories(gleaner_model PUBLIC . ${PROJECT_SOURCE_DIR}/include)

# The work on a translation unit, which tools link too.
file(GLOB sources CONFIGURE_DEPENDS *.cpp analysis/*.cpp checks/*.cpp emit/*.cpp)
list(FILTER sources EXCLUDE REGEX "/(boot|host_check)\\.cpp$")
add_library(gleaner_analysis OBJECT ${sources})
target_link_libraries(gleaner_analysis PUBLIC gleaner_model INTERFACE $<TARGET_OBJECTS:gleaner_model>)
target_include_directories(gleaner_analysis SYSTEM PUBLIC ${GLEANER_CLANG_HEADERS})
target_compile_definitions(gleaner_analysis PUBLIC NDEBUG) # LLVM's headers must be read as its release build read them.
target_compile_options(gleaner_analysis PUBLIC -fno-exceptions -fno-rtti -g0)
target_compile_options(gleaner_analysis PUBLIC -Wno-cpp) # LLVM 19 includes <ciso646>, which has a #warning.
# Reading Clang's headers is most of the time that each file takes to compile.
target_precompile_headers(gleaner_analysis PRIVATE <clang/AST/ExprCXX.h> <clang/Sema/Sema.h> <llvm/IR/IRBuilder.h>)

# GCC refuses the plugin's undefined symbols before the check in it can run, so pkg-config also gives it alone.
add_library(gleaner_check_compiler MODULE host_check.cpp)
target_include_directories(gleaner_check_compiler SYSTEM PRIVATE ${GLEANER_CLANG_HEADERS})
set_target_properties(gleaner_check_compiler PROPERTIES PREFIX "" OUTPUT_NAME check_compiler
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/gleaner)

# Clang's and LLVM's symbols come from the compiler that loads the plugin. Linking their libraries would turn a wrong
# compiler into a crash instead of a message.
add_library(gcplugin MODULE boot.cpp $<TARGET_OBJECTS:gleaner_check_compiler>)
target_link_libraries(gcplugin PRIVATE gleaner_analysis own_libstdcxx)
target_precompile_headers(gcplugin REUSE_FROM gleaner_analysis)
set_target_properties(gcplugin PROPERTIES PREFIX "" DEFINE_SYMBOL "")

set(prelude ${PROJECT_BINARY_DIR}/lib/gleaner/prelude.h)
add_custom_command(TARGET gcplugin POST_BUILD BYPRODUCTS ${prelude} VERBATIM COMMAND ${CMAKE_COMMAND}
  -Dplugin=$<TARGET_FILE:gcplugin> -Dprelude=${prelude} -P ${PROJECT_SOURCE_DIR}/cmake/write_prelude.cmake)
set_property(TARGET gcplugin PROPERTY LINK_DEPENDS ${PROJECT_SOURCE_DIR}/cmake/prelude.h.in)

install(TARGETS gcplugin LIBRARY DESTINATION lib)
install(TARGETS gleaner_check_compiler LIBRARY DESTINATION lib/gleaner)
install(FILES ${prelude} DESTINATION lib/gleaner)

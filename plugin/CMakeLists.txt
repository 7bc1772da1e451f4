add_library(gleaner_model OBJECT model/flow_graph.cpp model/layout.cpp)
target_include_directories(gleaner_model PUBLIC . ${PROJECT_SOURCE_DIR}/include)

# Clang's and LLVM's symbols come from the compiler that loads the plugin. Linking their libraries would turn a wrong
# compiler into a crash instead of a message.
file(GLOB sources CONFIGURE_DEPENDS *.cpp analysis/*.cpp checks/*.cpp emit/*.cpp)
add_library(gcplugin MODULE ${sources})
target_link_libraries(gcplugin PRIVATE gleaner_model)
target_include_directories(gcplugin SYSTEM PRIVATE ${GLEANER_CLANG_HEADERS})
target_compile_definitions(gcplugin PRIVATE NDEBUG) # LLVM's headers must be read as its release build read them.
target_compile_options(gcplugin PRIVATE -fno-exceptions -fno-rtti -g0)
# Reading Clang's headers is most of the time that each file takes to compile.
target_precompile_headers(gcplugin PRIVATE <clang/AST/ExprCXX.h> <clang/Sema/Sema.h> <llvm/IR/IRBuilder.h>)
set_target_properties(gcplugin PROPERTIES PREFIX "")

install(TARGETS gcplugin LIBRARY DESTINATION lib)

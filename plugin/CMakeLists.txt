add_library(gleaner_model OBJECT model/flow_graph.cpp model/layout.cpp)
target_include_directories(gleaner_model PUBLIC . ${PROJECT_SOURCE_DIR}/include)

# Clang's and LLVM's symbols come from the compiler that loads the plugin. Linking their libraries would turn a wrong
# compiler into a crash instead of a message.
add_library(gcplugin MODULE
  analysis/allocation_sites.cpp
  analysis/attributes.cpp
  analysis/held_types.cpp
  analysis/keys.cpp
  analysis/library_rules.cpp
  analysis/places.cpp
  analysis/reinterpretation.cpp
  analysis/statements.cpp
  analysis/type_layouts.cpp
  analysis/unit_flows.cpp
  analysis/value_flows.cpp
  boot.cpp
  checks/attribute_use.cpp
  checks/no_collect.cpp
  checks/precision.cpp
  emit/allocator.cpp
  emit/expand_allocations.cpp
  emit/exposure_notes.cpp
  emit/inline_bump.cpp
  emit/keep_bases.cpp
  emit/lifetime_notes.cpp
  emit/lower_notes.cpp
  emit/note_writer.cpp
  emit/passes.cpp
  emit/prepare_allocations.cpp
  emit/retarget.cpp
  emit/runtime_calls.cpp
  emit/start_up.cpp
  host_check.cpp
  plugin.cpp)
target_link_libraries(gcplugin PRIVATE gleaner_model)
target_include_directories(gcplugin SYSTEM PRIVATE ${GLEANER_CLANG_HEADERS})
target_compile_definitions(gcplugin PRIVATE NDEBUG) # LLVM's headers must be read as its release build read them.
target_compile_options(gcplugin PRIVATE -fno-exceptions -fno-rtti -g0)
# Reading Clang's headers is most of the time that each file takes to compile.
target_precompile_headers(gcplugin PRIVATE <clang/AST/ExprCXX.h> <clang/Sema/Sema.h> <llvm/IR/IRBuilder.h>)
set_target_properties(gcplugin PROPERTIES PREFIX "")

install(TARGETS gcplugin LIBRARY DESTINATION lib)

add_library(gleaner_model OBJECT model/layout.cpp)
target_include_directories(gleaner_model PUBLIC . ${PROJECT_SOURCE_DIR}/include)

# Clang's and LLVM's symbols come from the compiler that loads the plugin. Linking their libraries would turn a wrong
# compiler into a crash instead of a message.
add_library(gcplugin MODULE
  analysis/allocation_sites.cpp
  analysis/attributes.cpp
  analysis/held_types.cpp
  analysis/library_rules.cpp
  analysis/type_layouts.cpp
  boot.cpp
  checks/no_collect.cpp
  emit/allocator.cpp
  emit/expand_allocations.cpp
  emit/inline_bump.cpp
  emit/passes.cpp
  emit/prepare_allocations.cpp
  emit/retarget.cpp
  emit/runtime_calls.cpp
  host_check.cpp
  plugin.cpp)
target_link_libraries(gcplugin PRIVATE gleaner_model)
target_include_directories(gcplugin SYSTEM PRIVATE ${GLEANER_CLANG_HEADERS})
target_compile_definitions(gcplugin PRIVATE NDEBUG) # LLVM's headers must be read as its release build read them.
target_compile_options(gcplugin PRIVATE -fno-exceptions -fno-rtti -g0)
set_target_properties(gcplugin PROPERTIES PREFIX "")

install(TARGETS gcplugin LIBRARY DESTINATION lib)

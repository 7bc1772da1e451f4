# What a project that uses Gleaner gets, whether by find_package or as a subproject.

# Says what to do if none of the project's compilers can load the plugin, and else gives an empty string.
function(gleaner_check_compilers result clang_version)
  set(${result} "" PARENT_SCOPE)
  set(found "")
  foreach(language CXX C)
    if(CMAKE_${language}_COMPILER_ID STREQUAL "Clang" AND
       CMAKE_${language}_COMPILER_VERSION MATCHES "^${clang_version}\\.")
      return()
    elseif(CMAKE_${language}_COMPILER_LOADED AND NOT found)
      set(found "${CMAKE_${language}_COMPILER} (${CMAKE_${language}_COMPILER_ID} ${CMAKE_${language}_COMPILER_VERSION})")
    endif()
  endforeach()
  if(found)
    set(${result} "Gleaner needs Clang ${clang_version}, but this project is compiled with ${found}. Configure a new \
build folder with CXX=clang++-${clang_version} CC=clang-${clang_version}." PARENT_SCOPE)
  endif()
endfunction()

function(gleaner_define_targets prefix headers clang_version)
  add_library(Gleaner::runtime SHARED IMPORTED ${ARGN})
  set_target_properties(Gleaner::runtime PROPERTIES IMPORTED_LOCATION "${prefix}/lib/libgleaner.so"
    IMPORTED_SONAME libgleaner.so INTERFACE_INCLUDE_DIRECTORIES "${headers}")

  add_library(Gleaner::boehm SHARED IMPORTED ${ARGN})
  set_target_properties(Gleaner::boehm PROPERTIES IMPORTED_LOCATION "${prefix}/lib/gleaner/boehm/libgc.so.1"
    IMPORTED_SONAME libgc.so.1 INTERFACE_INCLUDE_DIRECTORIES "${headers}/gleaner/boehm")
  target_link_libraries(Gleaner::boehm INTERFACE Gleaner::runtime)

  add_library(Gleaner::gc INTERFACE IMPORTED ${ARGN})
  target_link_libraries(Gleaner::gc INTERFACE Gleaner::runtime)
  target_compile_options(Gleaner::gc INTERFACE "$<$<COMPILE_LANGUAGE:C,CXX>:-fplugin=${prefix}/lib/gcplugin.so>"
    "$<$<COMPILE_LANGUAGE:C,CXX>:SHELL:-imacros \"${prefix}/lib/gleaner/prelude.h\">")

  # Many projects enable a language that they do not use, so its compiler matters only to targets with such sources.
  # Only a generator expression knows those, and its one way to fail is to be unknown.
  set(languages C CXX)
  set(compilers CC=clang CXX=clang++)
  foreach(language compiler IN ZIP_LISTS languages compilers)
    set(other "$<FILTER:$<${language}_COMPILER_ID>$<${language}_COMPILER_VERSION>,EXCLUDE,^Clang${clang_version}[.]>")
    target_compile_options(Gleaner::gc INTERFACE "$<$<COMPILE_LANGUAGE:${language}>:$<$<BOOL:${other}>:$<Gleaner needs \
Clang ${clang_version} for ${language} sources. Configure a new build folder with ${compiler}-${clang_version}>>>")
  endforeach()
endfunction()

# Finds the GCC whose C++ library Gleaner is built with. Clang, left to itself, may choose an older one.

function(gleaner_refuse_old_gcc is_accepted program)
  execute_process(COMMAND ${program} -dumpversion OUTPUT_VARIABLE version OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(NOT version VERSION_GREATER_EQUAL 16)
    set(${is_accepted} FALSE PARENT_SCOPE)
  endif()
endfunction()

find_program(GLEANER_GXX NAMES g++-16 g++ VALIDATOR gleaner_refuse_old_gcc)
set(is_recent TRUE)
gleaner_refuse_old_gcc(is_recent ${GLEANER_GXX})
if(NOT is_recent)
  message(FATAL_ERROR "Gleaner needs the C++ library of GCC 16 or later: put its g++ on PATH, or name it in GLEANER_GXX")
endif()

execute_process(COMMAND ${GLEANER_GXX} -print-libgcc-file-name COMMAND_ERROR_IS_FATAL ANY
  OUTPUT_VARIABLE libgcc OUTPUT_STRIP_TRAILING_WHITESPACE)
cmake_path(GET libgcc PARENT_PATH GLEANER_GCC_FOLDER)

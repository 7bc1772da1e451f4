add_subdirectory(compilers)

if(GLEANER_TOOLS)
  add_subdirectory(gleaner)
  add_subdirectory(layout)
endif()

function(add_compiler_wrapper name compiler)
  configure_file(compiler.sh.in ${PROJECT_BINARY_DIR}/bin/${name} @ONLY
    FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
  install(PROGRAMS ${PROJECT_BINARY_DIR}/bin/${name} DESTINATION bin)
endfunction()

add_compiler_wrapper(gleaner-c++ ${GLEANER_CLANGXX})
add_compiler_wrapper(gleaner-cc ${GLEANER_CLANG})

# Clang 22 adds an option that begins with $ only when it links. Clang 19 takes any library as a wish to link.
if(GLEANER_CLANG_VERSION GREATER 19)
  set(when_linking $)
endif()
configure_file(gleaner.cfg.in ${PROJECT_BINARY_DIR}/lib/gleaner.cfg @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/lib/gleaner.cfg DESTINATION lib)
add_subdirectory(gleaner)

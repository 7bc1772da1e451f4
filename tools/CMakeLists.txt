function(add_compiler_wrapper name compiler)
  configure_file(compiler.sh.in ${PROJECT_BINARY_DIR}/bin/${name} @ONLY
    FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
  install(PROGRAMS ${PROJECT_BINARY_DIR}/bin/${name} DESTINATION bin)
endfunction()

add_compiler_wrapper(gleaner-c++ ${GLEANER_CLANGXX})
add_compiler_wrapper(gleaner-cc ${GLEANER_CLANG})

configure_file(gleaner.cfg ${PROJECT_BINARY_DIR}/lib/gleaner.cfg COPYONLY)
install(FILES gleaner.cfg DESTINATION lib)

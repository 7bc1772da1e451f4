# The wrappers have a folder of their own, with links to them in bin. clangd follows the link to a compiler without
# running it, and reads the configuration file beside it that is named after the driver.
set(folder ${PROJECT_BINARY_DIR}/lib/gleaner/compilers)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/bin ${folder}/include)

# Gleaner's headers alone. With -isystem, /usr/include itself would break the C++ library's #include_next.
file(CREATE_LINK ../../../../include/gleaner ${folder}/include/gleaner SYMBOLIC)

function(add_wrapper name script)
  configure_file(${script} ${folder}/${name} @ONLY
    FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
  file(CREATE_LINK ../lib/gleaner/compilers/${name} ${PROJECT_BINARY_DIR}/bin/${name} SYMBOLIC)
  install(PROGRAMS ${PROJECT_BINARY_DIR}/bin/${name} DESTINATION bin)
endfunction()

function(add_compiler_wrapper name driver)
  add_wrapper(${name} compiler.sh.in)
  configure_file(compile.cfg ${folder}/${driver}.cfg COPYONLY NO_SOURCE_PERMISSIONS)
endfunction()

add_compiler_wrapper(gleaner-c++ clang++)
add_compiler_wrapper(gleaner-cc clang)
add_wrapper(gleaner-clangd clangd.sh.in)
add_wrapper(gleaner-clang-tidy clang-tidy.sh.in)

# Clang 22 adds an option that begins with $ only when it links. Clang 19 takes any library as a wish to link.
if(GLEANER_CLANG_VERSION GREATER 19)
  set(when_linking $)
endif()
configure_file(gleaner.cfg.in ${PROJECT_BINARY_DIR}/lib/gleaner.cfg @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/lib/gleaner.cfg DESTINATION lib)
install(DIRECTORY ${folder} DESTINATION lib/gleaner USE_SOURCE_PERMISSIONS)

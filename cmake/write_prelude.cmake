# A script: writes the file `prelude` for the file `plugin`.
file(SHA256 ${plugin} checksum)
configure_file(${CMAKE_CURRENT_LIST_DIR}/prelude.h.in ${prelude} @ONLY)

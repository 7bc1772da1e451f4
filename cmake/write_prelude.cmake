# A script: writes the file `prelude` for the file `plugin`.
file(SHA256 ${plugin} checksum)
# C89 allows no line number above 32767.
string(REGEX REPLACE "[a-f]" "" digits ${checksum})
string(REGEX MATCHALL "...." groups ${digits})
list(JOIN groups "\n#line 1" numbers)
configure_file(${CMAKE_CURRENT_LIST_DIR}/prelude.h.in ${prelude} @ONLY)

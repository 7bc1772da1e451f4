// RUN: %with-plugin -I%build/include -E %s | FileCheck %s --check-prefix=ON
// RUN: %with-plugin -I%build/include -E -x c -std=c11 %s | FileCheck %s --check-prefix=ON
// RUN: %plain-cxx -E %s | FileCheck %s --check-prefix=OFF
#include <gleaner/gc.h>

// ON: collecting = 1;
// OFF: collecting = 0;
int collecting = __COLLECTING;

// ON: attribute = 1;
// OFF: attribute = 0;
#ifdef __cplusplus
int attribute = __has_cpp_attribute(gc::no_collect);
#else
int attribute = __has_c_attribute(gc::no_collect);
#endif

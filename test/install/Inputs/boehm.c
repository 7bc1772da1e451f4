/* Written for Boehm's collector. Prints the path of the library that gave it its memory. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include <gc.h>

#include <dlfcn.h>
#include <stdio.h>

int main(void) {
  GC_INIT();
  Dl_info library;
  if (!GC_base(GC_MALLOC(8)) || !dladdr(dlsym(RTLD_DEFAULT, "GC_base"), &library)) return 1;
  puts(library.dli_fname);
  return 0;
}

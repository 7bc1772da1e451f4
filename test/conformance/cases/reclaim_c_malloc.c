// A C program that never calls free stays small.
// RUN: %gcc %s -o %t && %each-mode %t
#include "case.h"

int main(void) {
  for (long i = 0; i < 2000000; ++i) {
    char* text = malloc(200 + i % 200);
    memset(text, 'x', 199);
    text[199] = 0;
    escape(strdup(text));
    escape(realloc(text, 500));
  }
  CHECK(peakMegabytes() < 100);
}

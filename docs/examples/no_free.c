// gleaner-cc -std=c23 no_free.c
#include <gleaner/gc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct Word {
  struct Word* next;
  char* text;
} Word;

int main(void) {
  Word* words = nullptr;
  for (long i = 0; i < 20000000; ++i) {
    Word* word = malloc(sizeof *word);
    *word = (Word){i % 1000 == 0 ? nullptr : words, strdup("never freed")};
    words = word;
  }
  printf("%s, in %d MB\n", words->text, (int)(gleaner_stats().heap_bytes >> 20));
}

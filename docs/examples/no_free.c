#include <gleaner/gc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct Word {
  struct Word* next;
  char* text;
} Word;

int main(void) {
  Word* words = NULL;
  for (long i = 0; i < 20000000; ++i) {
    Word* word = malloc(sizeof *word);
    *word = (Word){i % 1000 == 0 ? NULL : words, strdup("never freed")};
    words = word;
  }
  printf("%s, in %d MB\n", words->text, (int)(gleaner_stats().heap_bytes >> 20));
}

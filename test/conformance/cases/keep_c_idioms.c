// C allocation idioms in which the sizeof or the cast does not tell the whole type.
// RUN: %gcc %s -o %t && %each-mode %t
// RUN: %gcc -DCONTROL %s -o %t.control && not %t.control 2>&1 | grep 'failed: .*intact'
#include "case.h"

typedef struct {
  long length;
} Header;
typedef struct {
  long length;
  Item* items[];
} Flexible;
typedef struct {
  Header base;
  Item* item;
} Derived;

int main(void) {
  Header* withTail = malloc(sizeof(Header) + itemCount * sizeof(Item*));
  Flexible* flexible = malloc(sizeof *flexible + itemCount * sizeof flexible->items[0]);
  Header** bases = NULL;
  EACH(i) {
    ((Item**)(withTail + 1))[i] = makeItem(i);
    flexible->items[i] = makeItem(i);
    bases = realloc(bases, (i + 1) * sizeof *bases);
    bases[i] = (Header*)calloc(1, 16);
    ((Derived*)bases[i])->item = makeItem(i);
  }
  escape(withTail), escape(flexible), escape(bases);
  churn();
  EACH(i) CHECK(intact(((Item**)(withTail + 1))[i], i) && intact(flexible->items[i], i));
  EACH(i) CHECK(intact(((Derived*)bases[i])->item, i));
}

// Old objects gain pointers to new ones from code that the plugin never saw: libc, libstdc++ and the kernel.
// RUN: %gxx %s -o %t && %each-mode %t
// RUN: %control
#include <unistd.h>

#include <list>

#include "case.h"

int main() {
  auto **copied = new Item *[itemCount](), **received = new Item *[itemCount]();
  auto* list = new std::list<Item*>(1);
  escape(copied), escape(received), escape(list);
  churn();
  int channel[2];
  CHECK(pipe(channel) == 0);
  void* (*volatile copy)(void*, const void*, size_t) = memcpy;
  EACH(i) {
    Item *first = makeItem(i), *second = makeItem(i);
    copy(&copied[i], &first, sizeof first);
    CHECK(write(channel[1], &second, sizeof second) == 8 && read(channel[0], &received[i], 8) == 8);
    escape(second);
    list->push_front(makeItem(i));
  }
  churn();
  auto listed = list->begin();
  EACH(i) CHECK(intact(copied[i], i) && intact(received[i], i) && intact(*listed++, itemCount - 1 - i));
}

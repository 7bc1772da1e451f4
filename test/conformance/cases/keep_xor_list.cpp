// A correct manual program with an XOR-linked list: no scan can see its links, and it must still work.
// RUN: %gxx %s -o %t -Wno-user-defined-warnings && %each-mode %t
// RUN: %gxx -Wno-user-defined-warnings -DCONTROL %s -o %t.control && not %t.control 2>&1 | grep 'failed: .*intact'
#include "case.h"

struct Node {
  uintptr_t both;
  Item* item;
};

int main() {
  Node* head = nullptr;
  EACH(i) {
    auto* node = new Node{reinterpret_cast<uintptr_t>(head), makeItem(i)};
    if (head) head->both ^= reinterpret_cast<uintptr_t>(node);
    head = node;
  }
  escape(head);
  churn();
  uintptr_t previous = 0;
  EACH(i) {
    CHECK(intact(head->item, itemCount - 1 - i));
    auto* next = reinterpret_cast<Node*>(head->both ^ previous);
    previous = reinterpret_cast<uintptr_t>(head);
    delete head;
    head = next;
  }
}

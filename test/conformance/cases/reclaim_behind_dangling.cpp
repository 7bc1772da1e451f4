// A correct manual queue leaves one dangling pointer to its first node. That must not keep every later node.
// RUN: %gxx %s -o %t && %each-mode %t
#include "case.h"

struct Node {
  Node* next;
  long payload[7];
};

int main() {
  Node *head = new Node{}, *tail = head;
  static Node* volatile firstSeen = head;
  for (long i = 0; i < 20'000'000; ++i) {
    tail = tail->next = new Node{};
    Node* done = head;
    head = head->next;
    escape(done);
    delete done;
  }
  CHECK(firstSeen && peakMegabytes() < 100);
}

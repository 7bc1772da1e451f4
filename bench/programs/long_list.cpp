// One very long queue, which no marker can share out: links join at one end and leave at the other.
#include "workload.h"

struct Link {
  Owned<Link> next;
  std::uint64_t value;
};

int main(int argc, char** argv) {
  const long length = sizeArgument(argc, argv, 3'000'000);
  Random random;
  auto head = owned<Link>(nullptr, 0UL);
  Link* tail = &*head;
  std::uint64_t total = 0;
  for (long i = 0; i < length * 20; ++i) {
    tail->next = owned<Link>(nullptr, random.next());
    tail = &*tail->next;
    if (i < length) continue;
    total += head->value;
    head = std::exchange(head->next, nullptr);
  }
  while (head) head = std::exchange(head->next, nullptr);
  std::printf("%lu\n", total);
}

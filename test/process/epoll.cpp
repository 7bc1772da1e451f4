// An epoll registration keeps its object until it is removed or replaced, or the object is deleted.
// RUN: %gxx %s -o %t && %each-mode %t
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "probes.hpp"

static const int loop = epoll_create1(0);

OPAQUE static void control(int operation, int file, void* pointer) {
  epoll_event event{EPOLLIN, {pointer}};
  CHECK(epoll_ctl(loop, operation, file, &event) == 0);
}

template <class End> static void check(End end) {
  Probes probes;
  int files[Probes::count];
  void* disguised[Probes::count];
  EACH_PROBE(i) {
    auto* holder = new Probe*(probes.make(i));
    control(EPOLL_CTL_ADD, files[i] = eventfd(0, 0), holder);
    disguised[i] = disguise(holder);
  }
  CHECK(probes.allSurvive());
  EACH_PROBE(i) end(files[i], static_cast<Probe**>(disguise(disguised[i])));
  CHECK(probes.die());
  EACH_PROBE(i) close(files[i]);
}

int main() {
  check([](int file, Probe**) { control(EPOLL_CTL_DEL, file, nullptr); });
  check([](int file, Probe**) { control(EPOLL_CTL_MOD, file, new long); });
  check([](int, Probe** holder) { delete holder; });
}

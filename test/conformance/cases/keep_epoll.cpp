// An event loop leaves the only pointer to each connection with the kernel.
// RUN: %gxx %s -o %t && %each-mode %t
// RUN: %control
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include "case.h"

struct Connection {
  Item* items[20];
};

int main() {
  const int loop = epoll_create1(0), connections = 250;
  for (int n = 0; n < connections; ++n) {
    auto* connection = new Connection;
    for (Item*& item : connection->items) item = makeItem(7);
    epoll_event event{EPOLLIN | EPOLLONESHOT, {connection}};
    CHECK(epoll_ctl(loop, EPOLL_CTL_ADD, eventfd(1, 0), &event) == 0);
  }
  churn();
  for (int n = 0; n < connections; ++n) {
    epoll_event event;
    CHECK(epoll_wait(loop, &event, 1, 1000) == 1);
    for (Item* item : static_cast<Connection*>(event.data.ptr)->items) CHECK(intact(item, 7));
  }
}

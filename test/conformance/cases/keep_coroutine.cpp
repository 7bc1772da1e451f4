// Suspended coroutine frames hold the only pointers.
// RUN: %gxx %s -o %t && %each-mode %t
// RUN: %control
#include <coroutine>
#include <vector>

#include "case.h"

struct Task {
  struct promise_type {
    Task get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
  std::coroutine_handle<> handle;
};

static Task hold(long id) {
  Item* item = makeItem(id);
  co_await std::suspend_always{};
  CHECK(intact(item, id));
}

int main() {
  std::vector<Task> tasks;
  EACH(i) tasks.push_back(hold(i));
  churn();
  for (Task task : tasks) task.handle.resume();
}

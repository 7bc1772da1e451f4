// Standard containers and wrappers, with their default allocators, hold the only pointers.
// RUN: %gxx %s -o %t && %each-mode %t
// RUN: %control
#include <any>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <unordered_map>
#include <variant>
#include <vector>

#include "case.h"

struct Wrappers {
  std::shared_ptr<Item*> shared;
  std::function<Item*()> function;
  std::any any;
  std::variant<long, Item*> variant;
  std::optional<Item*> optional;
};

int main() {
  std::deque<Item*> deque;
  std::list<Item*> list;
  std::map<long, Item*> map;
  std::unordered_map<long, Item*> hashed;
  std::vector<Wrappers> wrappers;
  EACH(i) {
    deque.push_back(makeItem(i));
    list.push_back(makeItem(i));
    map[i] = makeItem(i);
    hashed[i] = makeItem(i);
    wrappers.push_back({std::make_shared<Item*>(makeItem(i)), [item = makeItem(i)] { return item; }, makeItem(i),
                        makeItem(i), makeItem(i)});
  }
  churn();
  auto listed = list.begin();
  EACH(i) {
    CHECK(intact(deque[i], i) && intact(*listed++, i) && intact(map[i], i) && intact(hashed[i], i));
    const Wrappers& w = wrappers[i];
    CHECK(intact(*w.shared, i) && intact(w.function(), i) && intact(std::any_cast<Item*>(w.any), i));
    CHECK(intact(std::get<Item*>(w.variant), i) && intact(*w.optional, i));
  }
}

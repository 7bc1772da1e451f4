// A little of everything that the plugin does, in C++11. What is inline here may come from a precompiled header.
#pragma once

#include <gleaner/gc.hpp>

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "case.h"

struct Slots {
  uintptr_t number;
  Item* pointer;
};

struct Hidden {
  uintptr_t tagged, inverse;
  Hidden(Item* first, Item* second)
      : tagged(reinterpret_cast<uintptr_t>(first) | 1), inverse(~reinterpret_cast<uintptr_t>(second)) {}
  Item* first() const { return reinterpret_cast<Item*>(tagged - 1); }
  Item* second() const { return reinterpret_cast<Item*>(~inverse); }
};

struct GLEANER_FINALIZE Finalized {
  long* count;
  ~Finalized() { ++*count; }
};

struct Everything {
  std::shared_ptr<Slots> shared;
  std::map<int, Slots> map;
  std::deque<Slots> deque;
  std::function<Item*()> function;
  std::string text;
  Hidden* hidden;
};

inline Everything* makeEverything(long id, const Item* onlyNumbered, long* finalized) {
  const auto slots = [&] { return Slots{reinterpret_cast<uintptr_t>(onlyNumbered), makeItem(id)}; };
  auto* all = new Everything;
  all->shared = std::make_shared<Slots>(slots());
  all->map[1] = slots();
  all->deque.push_back(slots());
  Item* captured = makeItem(id);
  all->function = [captured] { return captured; };
  all->text.assign(100, 'x');
  all->hidden = new Hidden(makeItem(id), makeItem(id));
  escape(new Finalized{finalized});
  return all;
}

inline bool isIntact(Everything& all, long id) {
  return intact(all.shared->pointer, id) && intact(all.map[1].pointer, id) && intact(all.deque[0].pointer, id) &&
         intact(all.function(), id) && all.text == std::string(100, 'x') && intact(all.hidden->first(), id) &&
         intact(all.hidden->second(), id);
}

inline void checkEverything() {
  static long finalized;
  std::vector<Everything*> kept;
  std::vector<gc::weak_ptr<Item>> numbered;
  EACH(i) {
    Item* item = makeItem(-1);
    numbered.emplace_back(item);
    kept.push_back(makeEverything(i, item, &finalized));
  }
  gc::collect();
  for (long i = 0; i < 2000000; ++i) makeItem(-1);
  long stale = 0;
  EACH(i) {
    CHECK(isIntact(*kept[i], i));
    stale += numbered[i].expired() ? 0 : 1;
  }
  CHECK(stale < 20 && finalized > itemCount - 20);
}

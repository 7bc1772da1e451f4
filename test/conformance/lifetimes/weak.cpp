// A weak reference keeps nothing alive wherever it is stored, and gives null or an intact object.
// RUN: %gxx %s -o %t && %each-mode %t
#include <thread>
#include <vector>

#include "counted.hpp"

using Weak = gc::weak_ptr<Item>;

static Weak global[rounds];

static long countAlive(const Weak* weak) {
  gc::collect();
  long alive = 0;
  for (long i = 0; i < rounds; ++i)
    if (const Item* item = weak[i].lock()) {
      CHECK(intact(item, i));
      ++alive;
    }
  return alive;
}

OPAQUE static void checkStoredIn(Weak* weak) {
  std::vector<Item*> strong;
  for (long i = 0; i < rounds; ++i) new (&weak[i]) Weak(strong.emplace_back(makeItem(i)));
  churn();
  CHECK(countAlive(weak) == rounds);
  delete strong[7];
  CHECK(weak[7].expired() && !weak[8].expired());
  strong.clear();
  CHECK(countAlive(weak) <= mostStale);
  escape(strong.data());
}

// The other thread's collections come at any instruction of lock().
static void checkDuringCollections() {
  const std::jthread collector([](const std::stop_token& stop) {
    while (!stop.stop_requested()) churn();
  });
  long expired = 0;
  for (long step = 0; step < 2'000'000 || expired == 0; ++step) {
    const long i = step % rounds;
    if (const Item* item = global[i].lock()) {
      CHECK(intact(item, i));
    } else {
      expired += step > rounds ? 1 : 0;
      global[i] = makeItem(i);
    }
  }
}

struct [[gc::finalize]] Watcher {
  gc::weak_ptr<Watcher> self;
  Weak toLive;
  ~Watcher() {
    CHECK(self.expired() && intact(toLive.lock(), 5));
    ++destroyed;
  }
};

static void checkInFinalizers() {
  static Item* const live = makeItem(5);
  std::thread([] {
    for (long i = 0; i < rounds; ++i) {
      auto* watcher = new Watcher{{}, live};
      watcher->self = watcher;
    }
  }).join();
  gc::collect();
  CHECK(destroyed == rounds);
}

struct Value {
  Item *key, *other;
};

static void checkMap() {
  gc::weak_map<Item, Value> map;
  std::vector<Item*> keys;
  for (long i = 0; i < rounds; ++i) {
    Item* key = keys.emplace_back(makeItem(i));
    map[key] = {key, makeItem(-i)};
    global[i] = map.find(key)->key;
  }
  churn();
  gc::collect();
  CHECK(map.size() == rounds);
  for (long i = 0; i < rounds; ++i) CHECK(intact(map.find(keys[i])->other, -i));
  CHECK(map.erase(keys[0]) && !map.contains(keys[0]) && !map.erase(keys[0]));
  delete keys[1];
  CHECK(!map.find(keys[1]));
  keys.clear();
  CHECK(countAlive(global) <= mostStale && map.size() <= mostStale);
}

// Each value is the only way to the next key. A round of marking for each link would take hours.
static void checkLongChain() {
  constexpr long length = 200'000;
  static gc::weak_map<Item, Item*> map;
  static Item* first;
  std::thread([] {
    for (long i = length; i-- > 0;) {
      Item* next = std::exchange(first, makeItem(i));
      map[first] = next;
    }
  }).join();
  gc::collect();
  std::thread([] {
    long count = 0;
    for (Item* item = first; item; item = map[item]) CHECK(intact(item, count++));
    CHECK(count == length);
    first = nullptr;
  }).join();
  gc::collect();
  CHECK(map.empty());
}

int main() {
  Weak local[rounds];
  checkStoredIn(local);
  checkStoredIn(global);
  checkStoredIn(new Weak[rounds]);
  checkStoredIn(gc::manual_allocator<Weak>().allocate(rounds));
  checkStoredIn(reinterpret_cast<Weak*>(new char[sizeof local]));
  checkDuringCollections();
  checkInFinalizers();
  checkMap();
  checkLongChain();
}

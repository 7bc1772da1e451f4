// Finalizers run on a thread of their own or on request, and may do what other code does.
// RUN: %gxx %s -o %t && %each-mode %t
#include <unistd.h>

#include <mutex>
#include <thread>
#include <vector>

#include "counted.hpp"

static std::mutex lock;
static std::vector<Item*> resurrected;
static const std::thread::id mainThread = std::this_thread::get_id();
static std::atomic<long> ranOnMain, ranElsewhere;

OPAQUE static void attachCallbacks() {
  for (long i = 0; i < rounds; ++i) {
    Item* item = makeItem(i);
    // The closure points to the object, and to another that nothing else does.
    CHECK(gc::on_collect(item, [item, other = makeItem(-i), i](Item* dying) {
      CHECK(dying == item && intact(item, i) && intact(other, -i));
      ++(std::this_thread::get_id() == mainThread ? ranOnMain : ranElsewhere);
      if (i % 400 == 0) gc::collect();
      const std::scoped_lock guard(lock);
      resurrected.push_back(dying);
    }));
  }
}

static void checkOwnThread() {
  {
    // A finalizer that ran inside an allocation would deadlock here.
    const std::scoped_lock guard(lock);
    attachCallbacks();
    churn();
  }
  gc::collect();
  CHECK(isNearly(ranElsewhere, rounds) && ranOnMain == 0);
  churn();
  gc::collect();
  const std::scoped_lock guard(lock);
  CHECK(isNearly(resurrected.size(), rounds));
  for (const Item* item : resurrected) CHECK(intact(item, item->id) && item->id >= 0);
}

static void checkWhatIsNeverCalled() {
  Item local{};
  CHECK(!gc::on_collect(&local, [] { CHECK(false); }));
  for (long i = 0; i < rounds; ++i) {
    Item* item = makeItem(i);
    gc::on_collect(item, [] { CHECK(false); });
    delete item;
  }
  gc::collect();
}

struct [[gc::finalize]] Texture {
  static inline std::atomic<long> megabytes;
  Texture() {
    ++megabytes;
    gc::add_external_bytes(1 << 20);
  }
  ~Texture() { --megabytes; }
};

struct [[gc::finalize]] Slow {
  static inline std::atomic<long> waiting;
  char padding[30'000];
  Slow() { ++waiting; }
  ~Slow() {
    usleep(20);
    --waiting;
  }
};

// Neither memory elsewhere nor a slow finalizer lets garbage pile up.
static void checkPacing() {
  if (getenv("GLEANER_STRESS")) return;
  for (int i = 0; i < 5000; ++i) {
    escape(new Texture);
    CHECK(Texture::megabytes < 1000);
  }
  for (int i = 0; i < 6000; ++i) {
    escape(new Slow);
    CHECK(Slow::waiting < 3000);
  }
}

static void checkOnRequest() {
  gc::collect();
  gc::run_finalizers();
  const long elsewhere = ranElsewhere;
  attachCallbacks();
  churn();
  CHECK(ranOnMain == 0);
  gc::run_finalizers();
  CHECK(ranOnMain > rounds / 2 && ranElsewhere == elsewhere);
}

int main() {
  checkOwnThread();
  checkWhatIsNeverCalled();
  checkPacing();
  checkOnRequest();
}

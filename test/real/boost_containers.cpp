// Boost's containers: tagged links, free lists through objects, pools and relative pointers.
// RUN: %gxx -w %s -o %t && %each-mode %t && env GLEANER_STRESS=500 %t
// RUN: %gxx -w -O0 -g0 -DCONTROL %s -o %t && not %t 2>&1 | grep 'failed: .*intact'
#include <boost/container/flat_map.hpp>
#include <boost/container/map.hpp>
#include <boost/container/small_vector.hpp>
#include <boost/container/stable_vector.hpp>
#include <boost/container/string.hpp>
#include <boost/interprocess/offset_ptr.hpp>
#include <boost/lockfree/queue.hpp>
#include <boost/lockfree/stack.hpp>
#include <boost/multi_index/hashed_index.hpp>
#include <boost/multi_index/member.hpp>
#include <boost/multi_index/ordered_index.hpp>
#include <boost/multi_index/sequenced_index.hpp>
#include <boost/multi_index_container.hpp>
#include <boost/pool/object_pool.hpp>
#include <boost/pool/pool_alloc.hpp>
#include <boost/smart_ptr/make_shared.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered_map.hpp>
#include <list>
#include <vector>

#include "kept.hpp"

namespace container = boost::container;
namespace multi = boost::multi_index;

struct Entry {
  long id;
  Item* item;
};

template <class Map> static void checkMap(const char* name) {
  checkKeeps(
      name, new Map, [](Map& map, long i, Item* item) { map[i] = item; }, [](Map& map, long i) { return map.at(i); });
}

template <class Sequence> static void checkSequence(const char* name) {
  const auto takeFirst = [](Sequence& items, long) {
    Item* item = &*items.front();
    items.erase(items.begin());
    return item;
  };
  checkKeeps(name, new Sequence, [](Sequence& items, long, Item* item) { items.push_back(item); }, takeFirst);
}

static void checkLockFree() {
  using Queue = boost::lockfree::queue<Item*>;
  const auto put = [](Queue& queue, long, Item* item) { queue.push(item); };
  const auto take = [](Queue& queue, long) {
    Item* item = nullptr;
    queue.pop(item);
    return item;
  };
  // The second time, the nodes come from its free list.
  auto* queue = new Queue(10);
  for (int round = 0; round < 2; ++round) checkKeeps("lockfree::queue", queue, put, take), collectAndReuse();

  auto* stack = new boost::lockfree::stack<Item*>(itemCount);
  collectAndReuse();
  EACH(i) stack->push(makeItem(itemCount - 1 - i));
  collectAndReuse();
  EACH(i) CHECK(stack->consume_one([&](Item* item) { CHECK(intact(item, i)); }));
}

int main() {
  checkMap<container::map<long, Item*>>("container::map");
  checkMap<container::flat_map<long, Item*>>("flat_map");
  checkMap<boost::unordered_map<long, Item*>>("unordered_map");
  checkMap<boost::unordered_flat_map<long, Item*>>("unordered_flat_map");
  checkSequence<container::small_vector<Item*, 4>>("small_vector");
  checkSequence<container::stable_vector<Item*>>("stable_vector");
  checkSequence<std::list<Item*, boost::fast_pool_allocator<Item*>>>("fast_pool_allocator");
  checkSequence<std::list<boost::interprocess::offset_ptr<Item>>>("offset_ptr");
  checkLockFree();

  using Id = multi::member<Entry, long, &Entry::id>;
  using Ordered = boost::multi_index_container<Entry, multi::indexed_by<multi::ordered_unique<Id>>>;
  using Hashed = boost::multi_index_container<Entry, multi::indexed_by<multi::hashed_unique<Id>, multi::sequenced<>>>;
  const auto insert = [](auto& set, long i, Item* item) { set.insert({i, item}); };
  const auto find = [](auto& set, long i) { return set.find(i)->item; };
  checkKeeps("ordered index", new Ordered, insert, find);
  checkKeeps("hashed index", new Hashed, insert, find);

  using Pooled = std::pair<boost::object_pool<Entry>, std::vector<Entry*>>;
  checkKeeps(
      "object_pool", new Pooled,
      [](Pooled& pool, long i, Item* item) { pool.second.push_back(pool.first.construct(Entry{i, item})); },
      [](Pooled& pool, long i) { return pool.second[i]->item; });
  checkKeeps(
      "make_shared of an array", new auto(boost::make_shared<Item*[]>(itemCount)),
      [](auto& items, long i, Item* item) { items[i] = item; }, [](auto& items, long i) { return items[i]; });

  auto* texts = new std::vector<container::string>(itemCount, container::string(100, 'x'));
  collectAndReuse();
  for (const container::string& text : *texts) CHECK(text.find_first_not_of('x') == container::string::npos);
}

// A cache that grows, and a snapshot from before and after.
#include <gleaner/gc.hpp>

#include <string>
#include <vector>

struct Field {
  std::string text;
  Field* next;
};
struct Record {
  Field* fields = nullptr;
};
struct Shard {
  std::vector<Record> records;
};

Shard* cache = new Shard;

static void serve(int requests) {
  for (int request = 0; request < requests; ++request) {
    Record& record = cache->records.emplace_back();
    for (int field = 0; field < 4; ++field)
      record.fields = new Field{"a text that is too long for the string itself", record.fields};
  }
}

int main() {
  serve(10'000);
  gc::write_snapshot("old.heapsnapshot");
  serve(5'000);
  gc::write_snapshot("new.heapsnapshot");
}

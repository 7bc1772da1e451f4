// An object is not finalized while it is being constructed, in a member function, or before gc::keep_alive.
// RUN: %gxx %s -o %t && %each-mode %t
#include <thread>

#include "counted.hpp"

static std::atomic<bool> isOpen[rounds];

// Wipes what the caller's callees left on the stack, and so leaves only what the compiler keeps.
OPAQUE static bool isOpenAfterCollection(long file) {
  gc::collect();
  return isOpen[file];
}

struct Descriptor {
  long file;
  bool inherited() const { return isOpenAfterCollection(file); }
};

struct [[gc::finalize]] File : Descriptor {
  explicit File(long number) : Descriptor{number} { isOpen[number] = true; }
  ~File() { isOpen[file] = false; }
  bool inlined() const { return isOpenAfterCollection(file); }
  OPAQUE bool called() const { return isOpenAfterCollection(file); }
};

struct Holder {
  File file;
  explicit Holder(long number) : file(number) { CHECK(isOpenAfterCollection(number)); }
  OPAQUE bool read() const { return isOpenAfterCollection(file.file); }
};

OPAQUE static long numberOfNewFile(long number) { return (new File(number))->file; }

int main() {
  long file = 0, closedEarly = 0;
  for (int round = 0; round < 20; ++round) {
    CHECK((new File(file++))->inlined());
    CHECK((new File(file++))->called());
    CHECK((new File(file++))->inherited());
    CHECK((new Holder(file++))->read());
    const File* kept = new File(file++);
    CHECK(isOpenAfterCollection(kept->file));
    gc::keep_alive(kept);

    // The control.
    std::thread(numberOfNewFile, file).join();
    closedEarly += isOpenAfterCollection(file++) ? 0 : 1;
  }
  CHECK(closedEarly == 20);
}

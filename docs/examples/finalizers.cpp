#include <fcntl.h>
#include <gleaner/gc.hpp>
#include <unistd.h>

#include <cstdio>

struct [[gc::finalize]] File {
  int number = open("/dev/null", O_RDONLY);
  ~File() { close(number); }
};

int main() {
  // Far more files than a process may have open. Counting each as 16 KB brings collections on in time.
  for (int i = 0; i < 100'000; ++i) {
    const File* file = new File;
    gc::add_external_bytes(16 << 10);
    if (file->number < 0) return 1;
  }

  for (int i = 0; i < 3; ++i) gc::on_collect(new int(i), [](const int* dying) { std::printf("%d is gone\n", *dying); });
  gc::collect();
}

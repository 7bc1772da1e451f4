// Libraries come and go during collections. Their globals are roots, and their objects outlive them.
// RUN: %gxx -shared -fPIC -DTYPES=1000 -g0 %S/Inputs/module.cpp -o %t.many.so
// RUN: %gxx -shared -fPIC %S/Inputs/module.cpp -o %t.few.so
// RUN: %gxx -shared -fPIC -DFINALIZES %S/Inputs/module.cpp -o %t.finalizing.so
// RUN: %gxx %s -o %t && %each-mode %t %t.many.so %t.few.so %t.finalizing.so
#include <dlfcn.h>
#include <unistd.h>

#include <vector>

#include "background.hpp"

struct Link {
  Link* next;
  Item* item;
};

class Library {
public:
  explicit Library(const char* path) : handle_(dlopen(path, RTLD_NOW)) { CHECK(handle_); }
  ~Library() { CHECK(dlclose(handle_) == 0); }
  template <class Result, class... Arguments> Result call(const char* name, Arguments... arguments) const {
    return reinterpret_cast<Result (*)(Arguments...)>(dlsym(handle_, name))(arguments...);
  }

private:
  void* handle_;
};

static void checkChain(const Link* link, long length) {
  for (; length-- > 0; link = link->next) CHECK(intact(link->item, length));
}

static void checkRoots(const char* path) {
  const Library library(path);
  gc::weak_ptr<Link> global, perThread;
  const auto watch = [&](gc::weak_ptr<Link>& weak, const char* name) { weak = library.call<Link*>(name); };
  std::thread([&] {
    library.call<void>("fillRoots", true);
    watch(global, "getGlobal");
    watch(perThread, "getPerThread");
    churn();
    gc::collect();
    checkChain(global.lock(), 1000);
    checkChain(perThread.lock(), 1000);
    library.call<void>("fillRoots", false);
  }).join();
  gc::collect();
  CHECK(global.expired() && perThread.expired());
}

int main(int, char** argv) {
  // The runtime's wrappers leave the loader's last error alone.
  CHECK(!dlopen("/no/such/library", RTLD_NOW) && write(STDERR_FILENO, "", 0) == 0 && usleep(1) == 0 && dlerror());
  checkRoots(argv[1]);

  static long finalized;
  {
    const std::jthread collector = collectOften();
    std::vector<const Link*> chains;
    for (int round = 0; round < 2000; ++round) chains.push_back(Library(argv[2]).call<const Link*>("makeChain"));
    CHECK(!dlopen(argv[2], RTLD_NOW | RTLD_NOLOAD));
    for (const Link* chain : chains) checkChain(chain, 10);
  }
  std::thread([&] { Library(argv[3]).call<void*>("makeFinalized", &finalized); }).join();
  gc::collect();
  CHECK(finalized == 1);
}

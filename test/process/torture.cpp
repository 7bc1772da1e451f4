// Mixes threads, fibres, signals, mappings, forks, libraries, finalizers and weak references at random, and checks the
// heap against a model. Usage: torture SECONDS SEED LIBRARY
// RUN: %gxx -shared -fPIC %S/Inputs/module.cpp -o %t.so
// RUN: %gxx %s -o %t
// RUN: env GLEANER_VERIFY=1 %t 20 1 %t.so
// RUN: env GLEANER_VERIFY=1 GLEANER_STRESS=50000 %t 20 2 %t.so
// RUN: env GLEANER_TRACKING=0 GLEANER_STRESS=50000 %t 20 3 %t.so
#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <functional>
#include <mutex>
#include <random>
#include <vector>

#include "background.hpp"

using Clock = std::chrono::steady_clock;

constexpr size_t page = 4096, slotCount = page / sizeof(void*);
static const char* library;
static std::atomic<long> steps, armed, finalized;

// A node's number decides all that is in it and below it.
struct Node {
  long number;
  std::vector<Node*> children;
  std::string text;
};

static std::string textOf(long number) { return std::string(number % 97, static_cast<char>('a' + number % 26)); }

static Node* build(long number) {
  auto* node = new Node{number, {}, textOf(number)};
  for (long child = 0; number > 9 && child < number % 4; ++child) node->children.push_back(build(number / 7 + child));
  return node;
}

static void check(const Node* node, long number) {
  CHECK(node->number == number && node->text == textOf(number));
  CHECK(static_cast<long>(node->children.size()) == (number > 9 ? number % 4 : 0));
  for (size_t child = 0; child < node->children.size(); ++child) check(node->children[child], number / 7 + child);
}

struct [[gc::finalize]] Watched {
  Node* node;
  long number;
  ~Watched() {
    check(node, number);
    ++finalized;
  }
};

// A page of pointers somewhere, and the model of what they lead to.
struct Shelf {
  Node** slots = nullptr;
  std::vector<long> numbers = std::vector<long>(slotCount);
  std::vector<gc::weak_ptr<Node>> weak = std::vector<gc::weak_ptr<Node>>(slotCount);

  void checkAll() const {
    for (size_t slot = 0; slot < slotCount; ++slot) {
      if (numbers[slot]) check(slots[slot], numbers[slot]);
      CHECK(weak[slot].lock() == slots[slot]);
    }
  }
};

static Shelf shared[8];
static std::mutex sharedLocks[8];

static void* mapPages(size_t size) {
  return mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

class Worker {
public:
  explicit Worker(unsigned long seed) : random_(seed) {}

  void run(long count, int depth) {
    Node* onStack[slotCount]{};
    static thread_local Node* perThread[slotCount];
    if (depth == 0) std::ranges::fill(perThread, nullptr);
    std::vector<Shelf> shelves(5);
    shelves[0].slots = onStack;
    shelves[1].slots = depth == 0 ? perThread : new Node*[slotCount]();
    shelves[2].slots = gc::manual_allocator<Node*>().allocate(slotCount);
    shelves[3].slots = static_cast<Node**>(memset(aligned_alloc(page, page), 0, page));
    shelves[4].slots = static_cast<Node**>(mapPages(page));
    for (; count > 0; --count, ++steps) {
      const size_t other = random_() % std::size(shared);
      {
        const std::scoped_lock guard(sharedLocks[other]);
        mutate(shelves[random_() % shelves.size()], shared[other]);
      }
      if (random_() % 100 == 0) disturb(shelves, depth);
    }
    for (const Shelf& shelf : shelves) shelf.checkAll();
    free(shelves[2].slots);
    munmap(shelves[4].slots, page);
  }

private:
  void mutate(Shelf& own, Shelf& other) {
    const size_t slot = random_() % slotCount, otherSlot = random_() % slotCount;
    if (own.numbers[slot]) check(own.slots[slot], own.numbers[slot]);
    if (random_() % 2 == 0) {
      std::swap(own.slots[slot], other.slots[otherSlot]);
      std::swap(own.numbers[slot], other.numbers[otherSlot]);
      std::swap(own.weak[slot], other.weak[otherSlot]);
      return;
    }
    if (own.slots[slot] && random_() % 2 == 0) {
      delete own.slots[slot];
      CHECK(own.weak[slot].expired());
    } else if (own.slots[slot] && random_() % 8 == 0) {
      escape(new Watched{own.slots[slot], own.numbers[slot]});
      ++armed;
    }
    own.numbers[slot] = 1 + static_cast<long>(random_() % 1'000'000);
    own.weak[slot] = own.slots[slot] = build(own.numbers[slot]);
  }

  static void onFibre(const std::function<void()>& body) {
    static thread_local const std::function<void()>* next;
    constexpr size_t size = 64 * page;
    ucontext_t caller, fibre;
    getcontext(&fibre);
    fibre.uc_stack = {mapPages(size), 0, size};
    mprotect(fibre.uc_stack.ss_sp, page, PROT_NONE);
    fibre.uc_link = &caller;
    next = &body;
    makecontext(&fibre, [] { (*next)(); }, 0);
    swapcontext(&caller, &fibre);
    munmap(fibre.uc_stack.ss_sp, size);
  }

  static void inChild(const std::vector<Shelf>& shelves) {
    const pid_t child = fork();
    if (child == 0) {
      for (long i = 0; i < 20'000; ++i) escape(build(i));
      gc::collect();
      for (const Shelf& shelf : shelves) shelf.checkAll();
      _exit(0);
    }
    int status = 1;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
  }

  void disturb(std::vector<Shelf>& shelves, int depth) {
    const auto nested = [&] { Worker(random_()).run(depth < 2 ? 200 : 0, depth + 1); };
    const unsigned long choice = random_() % 200;
    if (choice < 40) {
      Node** slots = shelves[3 + choice % 2].slots;
      CHECK(mprotect(slots, page, PROT_NONE) == 0);
      nested();
      CHECK(mprotect(slots, page, PROT_READ | PROT_WRITE) == 0);
    } else if (choice < 70) {
      shelves[4].slots =
          static_cast<Node**>(mremap(shelves[4].slots, page, page, MREMAP_MAYMOVE | MREMAP_FIXED, mapPages(page)));
    } else if (choice < 90) {
      std::thread(nested).join();
    } else if (choice < 110) {
      onFibre(nested);
    } else if (choice < 150) {
      const size_t size = random_() % 2'000'000 + 1;
      escape(realloc(memset(malloc(size), 1, size), size / 3 + 1));
    } else if (choice < 170) {
      void* handle = dlopen(library, RTLD_NOW);
      escape(reinterpret_cast<void* (*)()>(dlsym(handle, "makeChain"))());
      dlclose(handle);
    } else if (choice < 195) {
      const gc::defer_collection deferred;
      shelves[choice % shelves.size()].checkAll();
    } else {
      choice == 199 ? inChild(shelves) : gc::collect();
    }
  }

  std::mt19937_64 random_;
};

int main(int, char** argv) {
  const std::chrono::seconds length(strtol(argv[1], nullptr, 10));
  const unsigned long seed = strtoul(argv[2], nullptr, 10);
  library = argv[3];
  for (Shelf& shelf : shared) shelf.slots = new Node*[slotCount]();
  signal(SIGPROF, [](int) {});
  const itimerval often{{0, 2000}, {0, 2000}};
  setitimer(ITIMER_PROF, &often, nullptr);

  std::vector<std::jthread> threads;
  for (unsigned long index = 0; index < 3; ++index)
    threads.emplace_back([=](const std::stop_token& stop) {
      for (std::mt19937_64 random(seed * 100 + index); !stop.stop_requested();) Worker(random()).run(5000, 0);
    });
  std::vector<long> samples[4];
  const Clock::time_point start = Clock::now();
  for (Clock::duration time{}; time < length; time = Clock::now() - start) {
    samples[time * 4 / length].push_back(residentMegabytes());
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  threads.clear();
  for (const Shelf& shelf : shared) shelf.checkAll();
  gc::collect();
  printf("%ld steps, %lu collections, %ld of %ld finalized\n", steps.load(), gc::stats().collections, finalized.load(),
         armed.load());
  for (std::vector<long>& quarter : samples) {
    std::ranges::sort(quarter);
    printf("resident MB in a quarter: median %ld, peak %ld\n", quarter.at(quarter.size() / 2), quarter.back());
  }
  CHECK(finalized <= armed && finalized > armed - 50 && samples[3].back() < 2 * samples[0].back() + 50);
}

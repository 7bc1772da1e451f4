// Elements that a container has dropped keep nothing alive, although its buffer remains.
// RUN: %gxx %s -o %t && %each-mode %t
// RUN: %gxx -std=c++17 %s -o %t && %t
// RUN: %gxx -std=c++26 -Wno-deprecated %s -o %t && %t
// RUN: %gxx -stdlib=libc++ %s -o %t && %t
#include <deque>
#include <list>
#include <set>
#include <vector>
#if __cplusplus > 202302L
#include <inplace_vector>
#endif

#include "probes.hpp"

struct Entry {
  Entry(Probe* held = nullptr) : probe(held) {}
  ~Entry() { escape(this); }
  long number[3]{};
  Probe* probe;
};

template <class Container, class Drop> OPAQUE static void check(int line, Drop drop) {
  fprintf(stderr, "line %d\n", line);
  Probes probes;
  auto* container = new Container;
  EACH_PROBE(i) container->insert(container->end(), probes.make(i));
  CHECK(probes.allSurvive());
  drop(*container);
  CHECK(probes.die());
  escape(container);
}

template <class Container> static void checkSequence() {
  check<Container>(__LINE__, [](Container& items) { items.clear(); });
  check<Container>(__LINE__, [](Container& items) { items.resize(1); });
  check<Container>(__LINE__, [](Container& items) { items.assign(1, {}); });
  check<Container>(__LINE__, [](Container& items) { items.erase(items.begin(), std::prev(items.end())); });
  check<Container>(__LINE__, [](Container& items) { items.erase(std::next(items.begin()), items.end()); });
  check<Container>(__LINE__, [](Container& items) { EACH_PROBE(i) items.pop_back(); });
  check<Container>(__LINE__, [](Container& items) { EACH_PROBE(i) items.erase(items.begin()); });
  check<Container>(__LINE__, [](Container& items) {
    const Container shorter(1);
    items = shorter;
  });
}

template <class Element> static void checkContainers() {
#if __cplusplus > 202302L
  using InPlace = std::inplace_vector<Element, Probes::count>;
  checkSequence<InPlace>();
  static auto* const other = new InPlace;
  check<InPlace>(__LINE__, [](InPlace& items) {
    items.swap(*other);
    other->clear();
  });
  check<InPlace>(__LINE__, [](InPlace& items) {
    other->swap(items);
    other->clear();
  });
#endif
  checkSequence<std::vector<Element>>();
  checkSequence<std::deque<Element>>();
  checkSequence<std::list<Element>>();
  check<std::deque<Element>>(__LINE__, [](auto& items) { EACH_PROBE(i) items.pop_front(); });
}

int main() {
  checkContainers<Probe*>();
  checkContainers<Entry>();
  check<std::set<Probe*>>(__LINE__, [](auto& items) { items.clear(); });
}

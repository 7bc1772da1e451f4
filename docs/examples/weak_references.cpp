#include <gleaner/gc.hpp>

#include <cstdio>
#include <string>

struct Widget {
  int id;
};

int main() {
  gc::weak_map<Widget, std::string> labels;
  auto* kept = new Widget{0};
  labels[kept] = "kept";
  for (int id = 1; id < 1000; ++id) labels[new Widget{id}] = "dropped";
  gc::collect();
  std::printf("%s, with %s others\n", labels.find(kept)->c_str(), labels.size() < 10 ? "few" : "many");

  const gc::weak_ptr<Widget> weak = kept;
  delete kept;
  std::puts(weak.lock() ? "still there" : "deleted");
}

// Frees by hand, with smart pointers, and still leaks.
#include <memory>

struct Child;
struct Parent {
  std::shared_ptr<Child> child;
};
struct Child {
  std::shared_ptr<Parent> parent; // A weak_ptr would mend it.
};

int main() {
  for (int family = 0; family < 1000; ++family) {
    const auto parent = std::make_shared<Parent>();
    parent->child = std::make_shared<Child>();
    parent->child->parent = parent;
  }
}

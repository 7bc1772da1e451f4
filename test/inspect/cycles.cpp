// Each leaked cycle of shared_ptr is named by its fields, and nothing else is taken for one.
// RUN: %gxx %s -o %t && not env GLEANER_LEAKS=1 %t 2>&1 | FileCheck %s --implicit-check-not shared_ptr:
// RUN: %gxx -O0 %s -o %t && not env GLEANER_LEAKS=1 %t 2>&1 | FileCheck %s --implicit-check-not shared_ptr:
// CHECK-DAG: 8 {{.*}} Parent
// CHECK-DAG: 1 {{.*}} Forgotten
// CHECK:      gleaner: 8 cycles of shared_ptr: Parent::child -> Child::parent
// CHECK-NEXT: gleaner: 6 cycles of shared_ptr: Directory::entries -> Entry::directory
// CHECK-NEXT: gleaner: 5 cycles of shared_ptr: Button::onClick{{$}}
// CHECK-NEXT: gleaner: 4 cycles of shared_ptr: Window::insides -> Insides::window
// CHECK-NEXT: gleaner: 3 cycles of shared_ptr: Team::members -> Member::team
// CHECK-NEXT: gleaner: 1 cycle of shared_ptr: Ring::next{{$}}
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "case.h"

using std::make_shared, std::shared_ptr;

struct Child;
struct Parent {
  shared_ptr<Child> child;
};
struct Child {
  shared_ptr<Parent> parent;
};

struct Directory;
struct Entry {
  shared_ptr<Directory> directory;
};
struct Directory {
  std::map<int, Entry> entries;
};

struct Button {
  std::function<void()> onClick;
};

struct Window;
struct Insides {
  shared_ptr<Window> window;
};
struct Window {
  std::unique_ptr<Insides> insides;
};

struct Team;
struct Member {
  shared_ptr<Team> team;
};
struct Team {
  std::vector<shared_ptr<Member>> members;
};

struct Ring {
  shared_ptr<Ring> next;
};

// It leaks, but its ways back own nothing.
struct Forgotten;
struct Part : std::enable_shared_from_this<Part> {
  std::weak_ptr<Forgotten> weak;
  Forgotten* raw;
  std::vector<Forgotten*> many;
};
struct Forgotten {
  std::map<int, shared_ptr<Part>> parts;
};

OPAQUE static void leakOthers() {
  for (int each = 0; each < 6; ++each) {
    const auto directory = make_shared<Directory>();
    for (int entry = 0; entry < 20; ++entry) directory->entries[entry] = {directory};
  }
  for (int each = 0; each < 5; ++each) {
    const auto button = make_shared<Button>();
    button->onClick = [button] { escape(button.get()); };
    escape(button.get());
  }
  for (int each = 0; each < 4; ++each) {
    const shared_ptr<Window> window(new Window);
    window->insides = std::make_unique<Insides>(window);
    escape(window.get());
  }
  for (int each = 0; each < 3; ++each) {
    const auto team = make_shared<Team>();
    for (int member = 0; member < 10; ++member) team->members.push_back(make_shared<Member>(team));
  }
  const auto ring = make_shared<Ring>();
  ring->next = ring;
  for (int link = 0; link < 300'000; ++link) ring->next = make_shared<Ring>(ring->next);

  const auto& forgotten = *new shared_ptr<Forgotten>(make_shared<Forgotten>());
  for (int key = 0; key < 5; ++key) {
    Part& part = *(forgotten->parts[key] = make_shared<Part>());
    part.weak = forgotten;
    part.many = {part.raw = forgotten.get()};
  }
  escape(&forgotten);
}

// The last of these is still in main's frame when that returns.
int main() {
  leakOthers();
  for (int each = 0; each < 8; ++each) {
    const auto parent = make_shared<Parent>();
    parent->child = make_shared<Child>(parent);
    escape(parent.get());
  }
}

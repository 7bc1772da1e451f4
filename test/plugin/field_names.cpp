// A descriptor names the program's fields wherever a library puts them, and says which own what they point to.
// RUN: %gxx -S -emit-llvm %s -o - | FileCheck %s
#include <list>
#include <map>
#include <memory>
#include <vector>

struct Base {
  long id;
};
struct Links {
  std::shared_ptr<Base> strong;
  std::weak_ptr<Base> weak;
};
struct Owner : Base {
  Base* raw;
  Links links;
  std::unique_ptr<Base> unique;
};

// CHECK-DAG: ] Owner;0:id;8:raw*;16:links&;32:links*;48:unique\00"
void* plain() { return new Owner; }

// CHECK-DAG: ] Owner;16:id;24:raw*;32:links&;48:links*;64:unique\00"
auto shared() { return std::make_shared<Owner>(); }

// CHECK-DAG: ] std::_Rb_tree_node<{{[^;]*}};40:Links::strong&;56:weak*\00"
void inMap(std::map<long, Links>& map) { map[1]; }

// CHECK-DAG: ] std::_List_node<Base *>;16:*\00"
void inList(std::list<Base*>& list) { list.push_back(nullptr); }

// CHECK-DAG: ] std::shared_ptr<Base>;0:&\00"
void inVector(std::vector<std::shared_ptr<Base>>& vector) { vector.emplace_back(); }

// libstdc++'s nodes and wrappers are precise down to their payload.
// RUN: %with-plugin -S -emit-llvm %s -o - | %only-pointers | FileCheck %s --implicit-check-not=untyped
// RUN: %with-plugin -std=c++17 -S -emit-llvm %s -o - | %only-pointers | FileCheck %s --implicit-check-not=untyped
#include <any>
#include <deque>
#include <forward_list>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <variant>
#include <vector>

struct Payload {
  long number;
  int* pointer;
};

// CHECK-DAG: c"ec 16 0 [p8] Payload\00"
void vector(std::vector<Payload>& items) { items.emplace_back(); }
// CHECK-DAG: c"ec 8 0 [p0] Payload *\00"
void deque(std::deque<Payload>& items) { items.emplace_back(); }
// CHECK-DAG: c"- 32 0 [p0x2+8 p24] std::_List_node<Payload>\00"
void list(std::list<Payload>& items) { items.emplace_back(); }
// CHECK-DAG: c"- 24 0 [p0 p16] std::_Fwd_list_node<Payload>\00"
void forwardList(std::forward_list<Payload>& items) { items.emplace_front(); }
// CHECK-DAG: c"- 56 0 [p8x3+8 p48] std::_Rb_tree_node<
void map(std::map<long, Payload>& items) { items[0]; }
// CHECK-DAG: c"- 32 0 [p0 p24] std::__detail::_Hash_node<
void hashed(std::unordered_map<long, Payload>& items) { items[0]; }
// CHECK-DAG: c"- 32 0 [p24] Payload\00"
auto shared() { return std::make_shared<Payload>(); }
// CHECK-DAG: c"- 16 0 [p8] Payload\00"
auto unique() { return std::make_unique<Payload>(); }

// CHECK-DAG: c"e 1 0 [] std::string text\00"
std::string text(const char* begin, const char* end) { return {begin, end}; }
// CHECK-DAG: c"e 4 0 [] std::wstring text\00"
std::wstring wideText(const wchar_t* begin, const wchar_t* end) { return {begin, end}; }
// CHECK-DAG: c"ec 1 0 [b0x1] char\00"
void bytes(std::vector<char>& items) { items.emplace_back(); }

// CHECK-DAG: c"- 32 0 [p0] std::basic_string<char>\00"
void* string() { return new std::string; }
// CHECK-DAG: c"- 24 0 [u8] std::optional<Payload>\00"
void* optional() { return new std::optional<Payload>; }
// CHECK-DAG: c"- 24 0 [u8] std::variant<long, Payload>\00"
void* variant() { return new std::variant<long, Payload>; }
// CHECK-DAG: c"- 32 0 [u0 u0x2+8] std::function<void ()>\00"
void* function() { return new std::function<void()>; }
// CHECK-DAG: c"- 16 0 [u8] std::any\00"
void* any() { return new std::any; }

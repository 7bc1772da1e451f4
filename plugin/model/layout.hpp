// Where a type keeps its pointers, with nothing of Clang in it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gleaner/abi/descriptor.hpp"

namespace gleaner::model {

struct Step {
  abi::StepKind kind;
  std::uint64_t offset = 0, count = 1, stride = abi::wordSize;
  abi::Key key = 0;
  std::vector<Step> body = {}; // Of a repeat.

  bool operator==(const Step&) const = default;
};

class Layout {
public:
  static Layout numbers(std::uint64_t size);
  static Layout pointer();
  static Layout storage(std::uint64_t size);
  // A whole object as one step of numbers, or with a function.
  static Layout keyed(abi::StepKind kind, std::uint64_t size, abi::Key key);
  static Layout maybePointers(std::uint64_t size); // Storage that is only ever used at its alignment.
  static Layout arrayOf(const Layout& element, std::uint64_t count);

  // Places `count` neighbours of one type. Unlike an array, they give no pointer past their end.
  void place(const Layout& member, std::uint64_t offset, std::uint64_t count = 1);
  void placeInUnion(const Layout& member);

  // Records that the whole may be reused as another type, by a pointer to it or to what it begins with.
  void allowReuse(abi::Key key);

  bool has(abi::StepKind kind) const;
  bool holdsPointers() const { return has(abi::StepKind::pointer) || has(abi::StepKind::maybePointer); }

  // Forgets byte ranges too short for a pointer, unless the type is nothing else: an array of it could be an arena.
  void dropShortStorage();

  bool hasTraceInUnion = false; // Beside a member that has contents.

  std::uint64_t size() const { return size_; }
  const std::vector<Step>& steps() const { return steps_; }
  bool endsInArray() const { return arrayEnd_ == size_; }

private:
  void append(Step step);

  std::uint64_t size_ = 0;
  std::optional<std::uint64_t> arrayEnd_; // Of the array that ends last.
  std::vector<Step> steps_;
  std::vector<abi::Key> leadingKeys_; // From allowReuse, of this and whatever it begins with.
};

// How a program asks for elements of a type.
struct Request {
  bool isArray = false; // The number of elements may be other than one.
  bool container = false;
  bool arrayOperator = false;
  bool nothrow = false;
  bool malloc = false;
  bool boehm = false, boehmNew = false;
  std::uint64_t cookie = 0;
};

std::string writeDescriptor(const Layout& element, const Request& request, std::string_view names);

} // namespace gleaner::model

// The descriptor: where the pointers of one allocated type are. The plugin writes it and the runtime reads it.
//
// It is text, so that the same bytes serve as a symbol name on the way from the AST to the IR, as a constant that
// needs no relocation, and as something that a person can read in a binary:
//
//     descriptor := flags ' ' size ' ' cookie ' ' steps ' ' type-name (';' offset ':' field)*
//     flags      := '-' | letter+                               see Flag
//     steps      := '[' (step (' ' step)*)? ']'
//     step       := 'p' offset ('x' count '+' stride)?         pointers
//                 | 'u' offset ('x' count '+' stride)?         words that may be pointers, as in a union
//                 | 'b' offset 'x' count                       bytes: a pointer may lie anywhere in them
//                 | 'n' offset 'x' count '#' key               numbers: bytes, if that place is widened (flows.hpp)
//                 | 't' offset 'x' count '#' key               an object of that many bytes with a trace function
//                 | 'r' offset 'x' count '+' stride steps      an array of structures
//     field      := (class '::')? name? ('&' | '*')?            see Field. The class holds for the later fields too
//
//     struct Shelf { Shelf* next; long id; struct { int key; Book *a, *b; } rows[100]; };
//     e 2416 0 [p0 n8x8#5f1c09aa r16x100+24[p8x2+8]] Shelf;0:next*;8:id;16:rows;24:rows*
//
// Keys are hexadecimal. Other numbers are decimal, and all but the counts of words and structures are in bytes. An
// allocation is `cookie` bytes that hold no pointer, and then as many elements of `size` bytes as fit.
#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

namespace gleaner::abi {

enum class Flag : char {
  endPointer = 'e',    // A pointer just past the last byte must keep the object, so the cell needs a spare byte.
  container = 'c',     // An array from std::allocator, which keeps nothing alive once it is freed.
  arrayOperator = 'v', // The program asked for operator new[].
  nothrow = 'n',       // Failure gives null.
  malloc = 'm',        // It asked for malloc, so failure gives null and sets errno.
  boehm = 'b',         // It asked Boehm's interface, so the block is all zeroes. Comes with `malloc`.
  boehmNew = 'B',      // With `boehm`: it asked that interface's operator new, so failure throws after all.
};

enum class StepKind : char {
  pointer = 'p',
  maybePointer = 'u',
  bytes = 'b',
  numbers = 'n',
  traced = 't',
  repeat = 'r'
};

inline constexpr std::uint64_t wordSize = 8;

// A hash that stands for a field or a type in every translation unit.
using Key = std::uint32_t;

// A word or a run of bytes that a step names.
struct Slot {
  StepKind kind;
  std::uint64_t offset, size;
  Key key;

  bool isAlwaysScanned() const { return kind != StepKind::numbers && kind != StepKind::traced; }
};

// What a field's pointers mean to a program that frees by hand.
enum class Ownership : char { sole = 0, shared = '&', borrowed = '*' };

// What to call a part of an element. The insides of the standard library have no name.
struct Field {
  std::string_view owner, name;
  Ownership ownership = Ownership::sole;
};

class Descriptor {
public:
  // Reads the header. The steps are checked when they are visited.
  static std::optional<Descriptor> parse(std::string_view text) {
    Descriptor result;
    result.flags_ = text.substr(0, text.find(' '));
    text.remove_prefix(result.flags_.size());
    if (!readAfter(text, ' ', result.size_) || !readAfter(text, ' ', result.cookie_) || !skip(text, ' ')) return {};
    if (result.size_ == 0 || result.cookie_ % wordSize != 0) return {};
    result.steps_ = text;
    return result;
  }

  bool has(Flag flag) const { return flags_.contains(static_cast<char>(flag)); }
  std::uint64_t size() const { return size_; }
  std::uint64_t cookie() const { return cookie_; }

  // Calls visit(slot) for the first `count` elements, with offsets from the first. Slots may overlap. Returns false
  // if the steps are malformed or leave their element.
  template <class Visit> bool forEachSlot(std::uint64_t count, Visit visit) const {
    for (std::uint64_t index = 0; index < count; ++index)
      if (std::string_view text = steps_; !Walk<Visit>{visit, UINT64_MAX}.steps(text, index * size_, size_, 0))
        return false;
    return true;
  }

  // The same for only the first slot of each step, which is quick for a type of any size.
  template <class Visit> bool forEachStep(Visit visit) const {
    std::string_view text = steps_;
    return Walk<Visit>{visit, 1}.steps(text, 0, size_, 0);
  }

  std::string_view typeName() const { return names().substr(0, names().find(';')); }

  // The last field that begins at or before an offset in an element.
  Field fieldAt(std::uint64_t offset) const {
    Field found{typeName(), {}};
    std::string_view text = names().substr(found.owner.size());
    for (std::uint64_t begin = 0; readAfter(text, ';', begin) && skip(text, ':') && begin <= offset;) {
      std::string_view name = text.substr(0, text.find(';'));
      text.remove_prefix(name.size());
      found.ownership = Ownership::sole;
      for (const Ownership ownership : {Ownership::shared, Ownership::borrowed})
        if (name.ends_with(static_cast<char>(ownership))) found.ownership = ownership;
      if (found.ownership != Ownership::sole) name.remove_suffix(1);
      const std::size_t colons = name.rfind("::");
      if (colons != std::string_view::npos) found.owner = name.substr(0, colons);
      found.name = colons == std::string_view::npos ? name : name.substr(colons + 2);
    }
    return found;
  }

private:
  static constexpr int deepestNesting = 256;

  static bool skip(std::string_view& text, char expected) {
    if (!text.starts_with(expected)) return false;
    text.remove_prefix(1);
    return true;
  }

  template <class Number> static bool readAfter(std::string_view& text, char prefix, Number& number) {
    if (!skip(text, prefix)) return false;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number, prefix == '#' ? 16 : 10);
    text = {end, text.end()};
    return error == std::errc{};
  }

  std::string_view names() const {
    auto ignore = [](const Slot&) {};
    std::string_view text = steps_;
    return Walk<decltype(ignore)>{ignore, 1}.steps(text, 0, size_, 0) && skip(text, ' ') ? text : "";
  }

  template <class Visit> struct Walk {
    Visit& visit;
    std::uint64_t mostRounds;

    bool steps(std::string_view& text, std::uint64_t origin, std::uint64_t room, int depth) const {
      if (depth > deepestNesting || !skip(text, '[')) return false;
      while (!skip(text, ']')) {
        skip(text, ' ');
        if (text.empty() || !step(text, origin, room, depth)) return false;
      }
      return true;
    }

    bool step(std::string_view& text, std::uint64_t origin, std::uint64_t room, int depth) const {
      const auto kind = static_cast<StepKind>(text.front());
      std::uint64_t offset = 0, count = 1, stride = 1;
      Key key = 0;
      if (!readAfter(text, text.front(), offset)) return false;
      if (text.starts_with('x') && !readAfter(text, 'x', count)) return false;
      if (text.starts_with('+') && !readAfter(text, '+', stride)) return false;
      if (text.starts_with('#') && !readAfter(text, '#', key)) return false;
      const std::uint64_t width = kind == StepKind::pointer || kind == StepKind::maybePointer ? wordSize : stride;
      if (count == 0 || stride == 0 || offset > room || width > room - offset) return false;
      if (count - 1 > (room - offset - width) / stride) return false;

      const std::string_view body = text;
      const std::uint64_t rounds = count < mostRounds ? count : mostRounds;
      switch (kind) {
      case StepKind::pointer:
      case StepKind::maybePointer:
        for (std::uint64_t index = 0; index < rounds; ++index)
          visit(Slot{kind, origin + offset + index * stride, wordSize, key});
        return true;
      case StepKind::bytes:
      case StepKind::numbers:
      case StepKind::traced:
        visit(Slot{kind, origin + offset, count, key});
        return true;
      case StepKind::repeat:
        for (std::uint64_t index = 0; index < rounds; ++index)
          if (text = body; !steps(text, origin + offset + index * stride, stride, depth + 1)) return false;
        return true;
      }
      return false;
    }
  };

  std::string_view flags_, steps_;
  std::uint64_t size_ = 0, cookie_ = 0;
};

} // namespace gleaner::abi

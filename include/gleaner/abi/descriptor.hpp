// The descriptor: where the pointers of one allocated type are. The plugin writes it and the runtime reads it.
//
// It is one line of text, so that the same bytes serve as a symbol name on the way from the AST to the IR, as a
// constant that needs no relocation, and as something that a person can read in a binary:
//
//     descriptor := flags ' ' size ' ' cookie ' ' steps ' ' type-name
//     flags      := '-' | ('e' | 'v' | 'n')+                   see Flag
//     steps      := '[' (step (' ' step)*)? ']'
//     step       := 'p' offset ('x' count '+' stride)?         pointers
//                 | 'u' offset ('x' count '+' stride)?         union words that may be pointers
//                 | 'b' offset 'x' count                       bytes: each aligned word in them may be a pointer
//                 | 'r' offset 'x' count '+' stride steps      an array of structures
//
//     struct Shelf { Shelf* next; long id; struct { long key; Book *a, *b; } rows[100]; };
//     e 2416 0 [p0 r16x100+24[p8x2+8]] Shelf
//
// Numbers are decimal, and all but the counts are in bytes. An allocation is `cookie` bytes that hold no pointer,
// and then as many elements of `size` bytes as fit.
#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

namespace gleaner::abi {

enum class Flag : char {
  endPointer = 'e',    // A pointer just past the last byte must keep the object, so the cell needs a spare byte.
  arrayOperator = 'v', // The program asked for operator new[].
  nothrow = 'n',       // Failure gives null.
};

enum class StepKind : char { pointer = 'p', unionWord = 'u', bytes = 'b', repeat = 'r' };

inline constexpr std::uint64_t wordSize = 8;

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

  bool has(Flag flag) const { return flags_.find(static_cast<char>(flag)) != std::string_view::npos; }
  bool isPointerFree() const { return steps_.starts_with("[]"); }
  std::uint64_t size() const { return size_; }
  std::uint64_t cookie() const { return cookie_; }

  // Calls visit(offset) for each word to scan in the first `count` elements, in bytes from the first element.
  // An offset may come twice. Returns false if the steps are malformed or leave their element.
  template <class Visit> bool forEachWord(std::uint64_t count, Visit visit) const {
    Walk<Visit> walk{visit};
    for (std::uint64_t index = 0; index < count; ++index) {
      std::string_view text = steps_;
      if (!walk.steps(text, index * size_, size_, 0)) return false;
    }
    walk.flushBytes();
    return true;
  }

private:
  static constexpr int deepestNesting = 256;

  static bool skip(std::string_view& text, char expected) {
    if (!text.starts_with(expected)) return false;
    text.remove_prefix(1);
    return true;
  }

  static bool readAfter(std::string_view& text, char prefix, std::uint64_t& number) {
    if (!skip(text, prefix)) return false;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    text = {end, text.end()};
    return error == std::errc{};
  }

  template <class Visit> struct Walk {
    Visit& visit;
    // Adjacent byte ranges are joined first, as a word may lie across two elements.
    std::uint64_t bytesBegin = 0, bytesEnd = 0;

    void flushBytes() {
      for (std::uint64_t at = (bytesBegin + wordSize - 1) / wordSize * wordSize; at + wordSize <= bytesEnd;
           at += wordSize)
        visit(at);
    }

    void addBytes(std::uint64_t begin, std::uint64_t count) {
      if (begin != bytesEnd) {
        flushBytes();
        bytesBegin = begin;
      }
      bytesEnd = begin + count;
    }

    bool steps(std::string_view& text, std::uint64_t origin, std::uint64_t room, int depth) {
      if (depth > deepestNesting || !skip(text, '[')) return false;
      while (!skip(text, ']')) {
        skip(text, ' ');
        if (text.empty() || !step(text, origin, room, depth)) return false;
      }
      return true;
    }

    bool step(std::string_view& text, std::uint64_t origin, std::uint64_t room, int depth) {
      const auto kind = static_cast<StepKind>(text.front());
      std::uint64_t offset = 0, count = 1, stride = 1;
      if (!readAfter(text, text.front(), offset)) return false;
      if (text.starts_with('x') && !readAfter(text, 'x', count)) return false;
      if (text.starts_with('+') && !readAfter(text, '+', stride)) return false;
      const std::uint64_t width = kind == StepKind::bytes || kind == StepKind::repeat ? stride : wordSize;
      if (count == 0 || stride == 0 || offset > room || width > room - offset) return false;
      if (count - 1 > (room - offset - width) / stride) return false;

      switch (kind) {
      case StepKind::pointer:
      case StepKind::unionWord:
        for (std::uint64_t index = 0; index < count; ++index) visit(origin + offset + index * stride);
        return true;
      case StepKind::bytes:
        addBytes(origin + offset, count);
        return true;
      case StepKind::repeat:
        const std::string_view body = text;
        for (std::uint64_t index = 0; index < count; ++index) {
          text = body;
          if (!steps(text, origin + offset + index * stride, stride, depth + 1)) return false;
        }
        return true;
      }
      return false;
    }
  };

  std::string_view flags_, steps_;
  std::uint64_t size_ = 0, cookie_ = 0;
};

} // namespace gleaner::abi

// A snapshot's table of names. They are gathered in the pause, and written after it, when demangling may allocate.
#pragma once

#include <initializer_list>
#include <string_view>

#include "platform/replaced_file.hpp"

namespace gleaner::inspect {

class Strings {
public:
  using Id = std::uint32_t;

  Id add(std::initializer_list<std::string_view> parts) { return add(Form::plain, parts); }
  Id addSymbol(std::string_view name) { return add(Form::symbol, {name}); }

  // As the elements of a JSON array.
  void write(platform::ReplacedFile& file) const;

private:
  enum class Form : char { plain = 'p', symbol = 's' };

  Id add(Form form, std::initializer_list<std::string_view> parts);

  platform::Scratch<platform::PageVector<char>> text_; // For each: its form, its text and a zero.
  Id count_ = 0;
};

} // namespace gleaner::inspect

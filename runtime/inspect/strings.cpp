#include "inspect/strings.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <bit>
#include <cstdio>
#include <cstdlib>

namespace gleaner::inspect {
namespace {

// The bytes of the character that `text` begins with, or 0 if they are not UTF-8, as a file's name need not be.
std::size_t characterLength(std::string_view text) {
  const auto ones = [](char byte) {
    return static_cast<std::size_t>(std::countl_one(static_cast<std::uint8_t>(byte)));
  };
  const std::size_t length = ones(text[0]);
  if (length == 0) return 1;
  if (length == 1 || length > 4 || length > text.size()) return 0;
  char32_t code = text[0] & 0x7f >> length;
  for (const char byte : text.substr(1, length - 1)) {
    if (ones(byte) != 1) return 0;
    code = code << 6 | (byte & 0x3f);
  }
  const std::size_t shortest = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x1'0000 ? 3 : 4;
  return length == shortest && code <= 0x10'ffff && (code < 0xd800 || code > 0xdfff) ? length : 0;
}

void writeQuoted(platform::ReplacedFile& file, std::string_view text) {
  constexpr std::size_t escapeRoom = sizeof "\\u0000";
  file.write("\"");
  while (!text.empty()) {
    const std::size_t length = characterLength(text);
    const unsigned byte = static_cast<std::uint8_t>(text[0]);
    if (length == 0 || byte < ' ' || byte == '"' || byte == '\\')
      file.writeInPlace(escapeRoom, [&](char* at) { return at + std::snprintf(at, escapeRoom, "\\u%04x", byte); });
    else
      file.write(text.substr(0, length));
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  file.write("\"");
}

} // namespace

Strings::Id Strings::add(Form form, std::initializer_list<std::string_view> parts) {
  text_.push(static_cast<char>(form));
  for (const std::string_view part : parts) text_.append(part);
  text_.push('\0');
  return count_++;
}

void Strings::write(platform::ReplacedFile& file) const {
  for (const char* next = text_.begin(); next != text_.end();) {
    if (next != text_.begin()) file.write(",\n");
    const std::string_view text = next + 1;
    // A C variable such as `i` would be taken for a type.
    const bool isMangled = *next == static_cast<char>(Form::symbol) && text.starts_with("_Z");
    char* const demangled = isMangled ? __cxxabiv1::__cxa_demangle(next + 1, nullptr, nullptr, nullptr) : nullptr;
    writeQuoted(file, demangled ? demangled : text);
    std::free(demangled);
    next = text.end() + 1;
  }
}

} // namespace gleaner::inspect

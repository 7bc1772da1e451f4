// What the C++ library's own binary allocates for a dropped object is collected with it, in every language mode.
// RUN: %gxx %s -o %t && %each-mode %t
// RUN: %gxx -std=c++23 %s -o %t && %t
#include <filesystem>
#include <memory_resource>
#include <sstream>
#include <string>
#include <vector>

#include "case.h"

struct Record {
  std::string text;
  std::wstring wide;
  std::ostringstream stream;
  std::filesystem::path path;
  std::pmr::vector<int> numbers;
};

OPAQUE static Record* makeRecord(const std::string& word) {
  auto* record = new Record{{word.begin(), word.end()}, {word.begin(), word.end()}, {}, word + "/" + word, {}};
  record->text += word;
  record->stream << word << word;
  record->numbers.assign(1000, 7);
  return record;
}

int main() {
  const std::string word(2000, 'w');
  std::vector<Record*> kept;
  for (int i = 0; i < 60'000; ++i) {
    Record* record = makeRecord(word);
    if (i % 300 == 0) kept.push_back(record);
  }
  CHECK(peakMegabytes() < 100);
  for (const Record* record : kept) {
    CHECK(record->text == word + word && record->stream.str() == word + word && record->wide.back() == L'w');
    CHECK(*record->path.begin() == word && record->numbers.back() == 7);
  }

  // Strings grow, and refuse to, as they do without a collector.
  std::string text(word.begin(), word.begin() + 100);
  text += 'x';
  CHECK(text.capacity() == 200);
  try {
    text.reserve(text.max_size());
    escape(text.data());
    CHECK(!"reserved");
  } catch (const std::bad_alloc&) {
    CHECK(text.capacity() == 200);
  }
  try {
    text.reserve(text.max_size() + 1);
    CHECK(!"reserved");
  } catch (const std::length_error&) {
    return 0;
  }
}

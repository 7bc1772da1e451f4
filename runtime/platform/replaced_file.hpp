// A file that only its owner can read, and that takes its path's place whole or not at all. It does not allocate.
#pragma once

#include <string_view>

#include "platform/page_vector.hpp"

namespace gleaner::platform {

class ReplacedFile {
public:
  ReplacedFile() = default;
  ReplacedFile(const ReplacedFile&) = delete;
  ReplacedFile& operator=(const ReplacedFile&) = delete;
  ~ReplacedFile();

  // The path must outlive this. After a failure, nothing more is written.
  bool open(const char* path);
  void write(std::string_view bytes);
  void commit();

  // Has `fill(begin)` write up to `most` bytes, and return their end.
  template <class Fill> void writeInPlace(std::size_t most, Fill fill) {
    if (buffer_.size() >= bufferSize) flush();
    buffer_.makeRoomFor(most);
    buffer_.setEnd(fill(buffer_.end()));
  }

  // The first failure stands.
  void fail(int error, const char* cause = nullptr);
  int error() const { return error_; }
  const char* cause() const { return cause_; }

private:
  static constexpr std::size_t bufferSize = 256 * kib;

  void flush();

  const char* path_ = nullptr;
  PageVector<char> draftPath_, buffer_;
  long file_ = -1;
  bool hasDraft_ = false;
  int error_ = 0;
  const char* cause_ = nullptr;
};

} // namespace gleaner::platform

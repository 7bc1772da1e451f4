// Collections on another thread do not end a socket's timeout early, stretch it for ever, or cut a transfer short.
// RUN: %gxx %s -o %t && %each-mode %t
// RUN: %gxx -D_FORTIFY_SOURCE=2 %s -o %t && %t
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <numeric>
#include <vector>

#include "background.hpp"

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr timeval timeout{0, 40'000};

static int withTimeouts(int file) {
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO})
    CHECK(setsockopt(file, SOL_SOCKET, option, &timeout, sizeof timeout) == 0);
  return file;
}

template <class Wait> static void checkTimesOut(Wait wait, int error = EAGAIN) {
  for (const auto before = gc::stats().collections; gc::stats().collections < before + 5;) {
    const auto start = Clock::now();
    CHECK(wait() == -1 && errno == error);
    CHECK(Clock::now() - start >= 30ms); // The kernel counts in ticks.
  }
}

static void checkTimeouts() {
  int ends[2];
  CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
  const int file = withTimeouts(ends[0]);
  char bytes[4096];
  iovec part{bytes, sizeof bytes};
  msghdr message{nullptr, 0, &part, 1, nullptr, 0, 0};
  // The control: a call that the runtime does not see is cut short.
  while (syscall(SYS_read, file, bytes, 1) == -1 && errno != EINTR) CHECK(errno == EAGAIN);

  checkTimesOut([&] { return read(file, bytes, static_cast<size_t>(ends[0])); });
  checkTimesOut([&] { return readv(file, &part, 1); });
  checkTimesOut([&] { return recv(file, bytes, static_cast<size_t>(ends[0]), 0); });
  checkTimesOut([&] { return recvmsg(file, &message, MSG_WAITALL); });
  FILE* stream = fdopen(file, "r+");
  checkTimesOut([&] { return fgetc(stream); });
  while (send(file, bytes, sizeof bytes, MSG_DONTWAIT) > 0) {
  }
  checkTimesOut([&] { return write(file, bytes, 1); });
  checkTimesOut([&] { return writev(file, &part, 1); });
  checkTimesOut([&] { return send(file, bytes, 1, 0); });
  checkTimesOut([&] { return sendmsg(file, &message, 0); });
  checkTimesOut([&] { return fputc('x', stream) == EOF ? -1 : fflush(stream); });

  // A listener of our own on the loopback address, whose queue is soon full.
  const int listener = withTimeouts(socket(AF_INET, SOCK_STREAM, 0));
  sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {}};
  auto* general = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  CHECK(bind(listener, general, size) == 0 && listen(listener, 0) == 0 && getsockname(listener, general, &size) == 0);
  checkTimesOut([&] { return accept(listener, nullptr, nullptr); });
  const auto connectAnew = [&] { return connect(withTimeouts(socket(AF_INET, SOCK_STREAM, 0)), general, size); };
  while (connectAnew() == 0) {
  }
  checkTimesOut(connectAnew, EINPROGRESS);
}

// The other side dawdles, so that the one call spans many collections.
template <class Whole, class Piecemeal> static void checkWhole(Whole whole, Piecemeal piecemeal) {
  int ends[2];
  CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
  std::vector<unsigned char> first(2 << 20), second;
  std::iota(first.begin(), first.end(), 0);
  second = first;
  const auto size = static_cast<ssize_t>(first.size());
  std::jthread other([&] {
    for (ssize_t done = 0; done < size; std::this_thread::sleep_for(2ms))
      done += piecemeal(ends[1], &second[done], std::min<size_t>(size - done, 99'999));
  });
  CHECK(whole(ends[0], first.data(), first.size()) == size);
  other.join();
  CHECK(first == second);
}

// A short count is its own answer here, whether or not a collection came with it.
static void checkNeverWaits(int type, int flags) {
  const std::vector<char> bytes(4 << 20);
  for (int round = 0; round < 2000; ++round) {
    int ends[2];
    CHECK(socketpair(AF_UNIX, type, 0, ends) == 0);
    const timeval day{86'400, 0};
    CHECK(setsockopt(ends[0], SOL_SOCKET, SO_SNDTIMEO, &day, sizeof day) == 0);
    const ssize_t sent = send(ends[0], bytes.data(), bytes.size(), flags);
    CHECK(sent > 0 && sent < std::ssize(bytes) && close(ends[0]) == 0 && close(ends[1]) == 0);
  }
}

int main() {
  const std::jthread collector = collectOften();
  checkTimeouts();
  checkNeverWaits(SOCK_STREAM | SOCK_NONBLOCK, 0);
  checkNeverWaits(SOCK_STREAM, MSG_DONTWAIT);
  checkWhole(write, read);
  checkWhole([](int file, void* bytes, size_t size) { return send(file, bytes, size, 0); }, read);
  checkWhole([](int file, void* bytes, size_t size) { return recv(file, bytes, size, MSG_WAITALL); }, write);
  checkWhole(
      [](int file, unsigned char* bytes, size_t size) {
        const iovec parts[]{{bytes, 1001}, {bytes + 1001, size / 2 - 1001}, {bytes + size / 2, size / 2}};
        return writev(file, parts, 3);
      },
      read);
}

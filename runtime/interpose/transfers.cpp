// Reading and writing. A signal handler cuts these short on a socket with a timeout, and after part of a transfer that
// would have waited to be whole: see signal(7). Each carries on if only the collector interrupted it.
#undef _FORTIFY_SOURCE // It would define some of these inline.
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <ctime>
#include <span>
#include <utility>

#include "base/time.hpp"
#include "interpose/resumption.hpp"
#include "platform/modules.hpp"

using namespace gleaner;
using std::size_t;

namespace {

// Every call reads this clock, so it is the cheap one. It lags by up to a tick, as the kernel's timeouts do.
Duration coarseNow() { return readClock(CLOCK_MONOTONIC_COARSE); }

class Transfer {
public:
  Transfer(int file, short direction) : file_(file), direction_(direction) { platform::isInTransfer = true; }
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer() { platform::isInTransfer = false; }

  // Calling again at once would start the socket's timeout afresh, so this waits for the rest of it in poll.
  template <class Call> auto run(Call call, int timeoutError = EAGAIN) {
    return interpose::resumed([&]() -> decltype(call()) {
      if (std::exchange(hasStarted_, true) && !waitUntilReady(timeoutError)) return -1;
      return call();
    });
  }

  // Goes on after `done` bytes of `parts`, with transfer(address, size).
  template <class Call> ssize_t complete(ssize_t done, std::span<const iovec> parts, int flags, Call transfer) {
    if (done <= 0 || !platform::callWasCutShort() || flags & MSG_DONTWAIT || fcntl(file_, F_GETFL) & O_NONBLOCK)
      return done;
    const int errorBefore = errno;
    size_t end = 0;
    for (const iovec part : parts)
      for (end += part.iov_len; static_cast<size_t>(done) < end;) {
        const size_t left = end - done;
        const ssize_t more =
            run([&] { return transfer(static_cast<char*>(part.iov_base) + part.iov_len - left, left); });
        errno = errorBefore;
        done += std::max<ssize_t>(more, 0);
        if (more <= 0 || (static_cast<size_t>(more) < left && !platform::callWasCutShort())) return done;
      }
    return done;
  }

private:
  bool waitUntilReady(int timeoutError) const {
    const std::optional<timeval> timeout = platform::socketTimeout(file_, direction_ == POLLOUT);
    if (!timeout || timeout->tv_sec >= INT_MAX / 1000) return true;
    constexpr Duration longestTick = 10ms;
    const Duration left = start_ + longestTick + timeout->tv_sec * 1s + timeout->tv_usec * 1us - coarseNow();
    pollfd wanted{file_, direction_, 0};
    const int ready = poll(&wanted, 1, static_cast<int>(std::max(left, Duration()) / 1ms));
    if (ready == 0) errno = timeoutError;
    return ready > 0;
  }

  int file_;
  short direction_;
  bool hasStarted_ = false;
  Duration start_ = coarseNow();
};

template <class Call> auto receive(int file, Call call) { return Transfer(file, POLLIN).run(call); }

// Only a stream can be asked for the rest.
template <class Call> ssize_t receiveParts(int file, std::span<const iovec> parts, int flags, Call call) {
  Transfer transfer(file, POLLIN);
  const ssize_t done = transfer.run(call);
  int type = 0;
  socklen_t size = sizeof type;
  if ((flags & (MSG_WAITALL | MSG_PEEK)) != MSG_WAITALL || !platform::callWasCutShort() ||
      getsockopt(file, SOL_SOCKET, SO_TYPE, &type, &size) != 0 || type != SOCK_STREAM)
    return done;
  return transfer.complete(done, parts, flags,
                           [&](void* at, size_t left) { return GLEANER_NEXT(recv)(file, at, left, flags); });
}

template <class Call> ssize_t writeParts(int file, std::span<const iovec> parts, Call call) {
  Transfer transfer(file, POLLOUT);
  return transfer.complete(transfer.run(call), parts, 0,
                           [&](const void* at, size_t left) { return GLEANER_NEXT(write)(file, at, left); });
}

template <class Call> ssize_t sendParts(int file, std::span<const iovec> parts, int flags, Call call) {
  Transfer transfer(file, POLLOUT);
  return transfer.complete(transfer.run(call), parts, flags, [&](const void* at, size_t left) {
    return GLEANER_NEXT(send)(file, at, left, flags | MSG_NOSIGNAL);
  });
}

std::array<iovec, 1> whole(const void* buffer, size_t size) { return {{{const_cast<void*>(buffer), size}}}; }

std::span<const iovec> partsOf(const msghdr* message) {
  return message ? std::span<const iovec>(message->msg_iov, message->msg_iovlen) : std::span<const iovec>();
}

} // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's own are reserved names.
#pragma GCC visibility push(default)
extern "C" {

ssize_t read(int file, void* buffer, size_t size) {
  return receive(file, [&] { return GLEANER_NEXT(read)(file, buffer, size); });
}
ssize_t readv(int file, const iovec* parts, int count) {
  return receive(file, [&] { return GLEANER_NEXT(readv)(file, parts, count); });
}
ssize_t recvfrom(int file, void* buffer, size_t size, int flags, sockaddr* from, socklen_t* length) {
  return receiveParts(file, whole(buffer, size), flags,
                      [&] { return GLEANER_NEXT(recvfrom)(file, buffer, size, flags, from, length); });
}
ssize_t recv(int file, void* buffer, size_t size, int flags) {
  return receiveParts(file, whole(buffer, size), flags, [&] { return GLEANER_NEXT(recv)(file, buffer, size, flags); });
}
ssize_t recvmsg(int file, msghdr* message, int flags) {
  return receiveParts(file, partsOf(message), flags, [&] { return GLEANER_NEXT(recvmsg)(file, message, flags); });
}
int recvmmsg(int file, mmsghdr* messages, unsigned count, int flags, timespec* timeout) {
  return receive(file, [&] { return GLEANER_NEXT(recvmmsg)(file, messages, count, flags, timeout); });
}
int accept(int file, sockaddr* from, socklen_t* length) {
  return receive(file, [&] { return GLEANER_NEXT(accept)(file, from, length); });
}
int accept4(int file, sockaddr* from, socklen_t* length, int flags) {
  return receive(file, [&] { return GLEANER_NEXT(accept4)(file, from, length, flags); });
}

// What _FORTIFY_SOURCE turns three of those into.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
[[noreturn]] void __chk_fail();
ssize_t __read_chk(int file, void* buffer, size_t size, size_t room) {
  if (size > room) __chk_fail();
  return read(file, buffer, size);
}
ssize_t __recvfrom_chk(int file, void* buffer, size_t size, size_t room, int flags, sockaddr* from, socklen_t* length) {
  if (size > room) __chk_fail();
  return recvfrom(file, buffer, size, flags, from, length);
}
ssize_t __recv_chk(int file, void* buffer, size_t size, size_t room, int flags) {
  return __recvfrom_chk(file, buffer, size, room, flags, nullptr, nullptr);
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

ssize_t write(int file, const void* buffer, size_t size) {
  return writeParts(file, whole(buffer, size), [&] { return GLEANER_NEXT(write)(file, buffer, size); });
}
ssize_t writev(int file, const iovec* parts, int count) {
  return writeParts(file, {parts, static_cast<size_t>(count)},
                    [&] { return GLEANER_NEXT(writev)(file, parts, count); });
}
ssize_t send(int file, const void* buffer, size_t size, int flags) {
  return sendParts(file, whole(buffer, size), flags, [&] { return GLEANER_NEXT(send)(file, buffer, size, flags); });
}
ssize_t sendto(int file, const void* buffer, size_t size, int flags, const sockaddr* to, socklen_t length) {
  return sendParts(file, whole(buffer, size), flags,
                   [&] { return GLEANER_NEXT(sendto)(file, buffer, size, flags, to, length); });
}
ssize_t sendmsg(int file, const msghdr* message, int flags) {
  return sendParts(file, partsOf(message), flags, [&] { return GLEANER_NEXT(sendmsg)(file, message, flags); });
}
int sendmmsg(int file, mmsghdr* messages, unsigned count, int flags) {
  return Transfer(file, POLLOUT).run([&] { return GLEANER_NEXT(sendmmsg)(file, messages, count, flags); });
}

// A connection goes on being made after an interruption, and a second call reports how that went.
int connect(int file, const sockaddr* to, socklen_t length) {
  return Transfer(file, POLLOUT).run([&] { return GLEANER_NEXT(connect)(file, to, length); }, EINPROGRESS);
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

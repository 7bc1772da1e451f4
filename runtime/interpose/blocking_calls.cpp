// The sleeps and waits that a signal handler always cuts short, whatever its flags: see signal(7). Each carries on for
// the rest of its time if only the collector interrupted it.
#undef _FORTIFY_SOURCE // It would define some of these inline.
#include <poll.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/msg.h>
#include <sys/select.h>
#include <sys/sem.h>
#include <threads.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <ctime>
#include <utility>

#include "base/time.hpp"
#include "interpose/resumption.hpp"
#include "platform/modules.hpp"

using namespace gleaner;
using interpose::resumed;

namespace {

// A negative timeout means none.
template <class Call> int resumedWithin(int milliseconds, Call call) {
  if (milliseconds <= 0) return resumed([&] { return call(milliseconds); });
  const Time deadline = Clock::now() + milliseconds * 1ms;
  return resumed([&] {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
    return call(static_cast<int>(std::max(left, 0ms).count()));
  });
}

template <class Call> int resumedWithin(const timespec* timeout, Call call) {
  const Time start = timeout ? Clock::now() : Time();
  bool isFirst = true;
  return resumed([&] {
    if (std::exchange(isFirst, false) || !timeout) return call(timeout);
    // In two parts, because a timeout may be longer than a Duration can hold.
    const Duration over = Clock::now() - start + 1s - 1ns - timeout->tv_nsec * 1ns;
    const timespec left{timeout->tv_sec - over / 1s, (1s - 1ns - over % 1s) / 1ns};
    constexpr timespec none{};
    return call(left.tv_sec < 0 ? &none : &left);
  });
}

// Returns 0 or an error number.
int sleepOn(clockid_t clock, int flags, const timespec* time, timespec* remaining) {
  timespec left{};
  timespec* const report = remaining ? remaining : &left;
  for (const timespec* next = time;; next = flags & TIMER_ABSTIME ? time : report) {
    platform::cutShortAt = 0;
    const int error = GLEANER_NEXT(clock_nanosleep)(clock, flags, next, report);
    if (error != EINTR || !platform::callWasCutShort()) return error;
  }
}

int sleepRelative(const timespec* time, timespec* remaining) {
  const int error = sleepOn(CLOCK_REALTIME, 0, time, remaining);
  if (error != 0) errno = error;
  return error == 0 ? 0 : -1;
}

} // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's own are reserved names.
#pragma GCC visibility push(default)
extern "C" {

int clock_nanosleep(clockid_t clock, int flags, const timespec* time, timespec* remaining) {
  return sleepOn(clock, flags, time, remaining);
}
int nanosleep(const timespec* time, timespec* remaining) { return sleepRelative(time, remaining); }

int usleep(useconds_t microseconds) {
  const timespec time{microseconds * 1us / 1s, microseconds * 1us % 1s / 1ns};
  return sleepRelative(&time, nullptr);
}

unsigned sleep(unsigned seconds) {
  timespec time{seconds, 0};
  return sleepRelative(&time, &time) == 0 ? 0 : static_cast<unsigned>(time.tv_sec);
}

int thrd_sleep(const timespec* time, timespec* remaining) {
  const int error = sleepOn(CLOCK_REALTIME, 0, time, remaining);
  if (error == 0) return 0;
  return error == EINTR ? -1 : -2;
}

int pause() { return resumed(GLEANER_NEXT(pause)); }
int sigsuspend(const sigset_t* mask) {
  return resumed([&] { return GLEANER_NEXT(sigsuspend)(mask); });
}
int sigtimedwait(const sigset_t* signals, siginfo_t* info, const timespec* timeout) {
  return resumedWithin(timeout, [&](const timespec* left) { return GLEANER_NEXT(sigtimedwait)(signals, info, left); });
}
int sigwaitinfo(const sigset_t* signals, siginfo_t* info) { return sigtimedwait(signals, info, nullptr); }

int poll(pollfd* files, nfds_t count, int milliseconds) {
  return resumedWithin(milliseconds, [&](int left) { return GLEANER_NEXT(poll)(files, count, left); });
}
int ppoll(pollfd* files, nfds_t count, const timespec* timeout, const sigset_t* mask) {
  return resumedWithin(timeout, [&](const timespec* left) { return GLEANER_NEXT(ppoll)(files, count, left, mask); });
}

// What _FORTIFY_SOURCE turns those two into.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
int __poll_chk(pollfd* files, nfds_t count, int milliseconds, std::size_t room) {
  return resumedWithin(milliseconds, [&](int left) { return GLEANER_NEXT(__poll_chk)(files, count, left, room); });
}
int __ppoll_chk(pollfd* files, nfds_t count, const timespec* timeout, const sigset_t* mask, std::size_t room) {
  return resumedWithin(timeout,
                       [&](const timespec* left) { return GLEANER_NEXT(__ppoll_chk)(files, count, left, mask, room); });
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

// Linux leaves the sets alone on failure, and counts select's timeout down by itself.
int select(int count, fd_set* reading, fd_set* writing, fd_set* failing, timeval* timeout) {
  return resumed([&] { return GLEANER_NEXT(select)(count, reading, writing, failing, timeout); });
}
int pselect(int count, fd_set* reading, fd_set* writing, fd_set* failing, const timespec* timeout,
            const sigset_t* mask) {
  return resumedWithin(timeout, [&](const timespec* left) {
    return GLEANER_NEXT(pselect)(count, reading, writing, failing, left, mask);
  });
}

int epoll_wait(int loop, epoll_event* events, int most, int milliseconds) {
  return resumedWithin(milliseconds, [&](int left) { return GLEANER_NEXT(epoll_wait)(loop, events, most, left); });
}
int epoll_pwait(int loop, epoll_event* events, int most, int milliseconds, const sigset_t* mask) {
  return resumedWithin(milliseconds,
                       [&](int left) { return GLEANER_NEXT(epoll_pwait)(loop, events, most, left, mask); });
}
int epoll_pwait2(int loop, epoll_event* events, int most, const timespec* timeout, const sigset_t* mask) {
  return resumedWithin(
      timeout, [&](const timespec* left) { return GLEANER_NEXT(epoll_pwait2)(loop, events, most, left, mask); });
}

int sem_timedwait(sem_t* semaphore, const timespec* deadline) {
  return resumed([&] { return GLEANER_NEXT(sem_timedwait)(semaphore, deadline); });
}
int sem_clockwait(sem_t* semaphore, clockid_t clock, const timespec* deadline) {
  return resumed([&] { return GLEANER_NEXT(sem_clockwait)(semaphore, clock, deadline); });
}

int semtimedop(int set, sembuf* operations, std::size_t count, const timespec* timeout) noexcept {
  return resumedWithin(timeout,
                       [&](const timespec* left) { return GLEANER_NEXT(semtimedop)(set, operations, count, left); });
}
int semop(int set, sembuf* operations, std::size_t count) noexcept {
  return semtimedop(set, operations, count, nullptr);
}

ssize_t msgrcv(int queue, void* message, std::size_t size, long type, int flags) {
  return resumed([&] { return GLEANER_NEXT(msgrcv)(queue, message, size, type, flags); });
}
int msgsnd(int queue, const void* message, std::size_t size, int flags) {
  return resumed([&] { return GLEANER_NEXT(msgsnd)(queue, message, size, flags); });
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

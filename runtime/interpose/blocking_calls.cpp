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

#include "base/saved_errno.hpp"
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

// In two parts, because a timeout may be longer than a Duration can hold.
timespec leftOf(const timespec& timeout, Duration elapsed) {
  const Duration over = elapsed + 1s - 1ns - timeout.tv_nsec * 1ns;
  const timespec left{timeout.tv_sec - over / 1s, (1s - 1ns - over % 1s) / 1ns};
  return left.tv_sec < 0 ? timespec{} : left;
}

template <class Call> int resumedWithin(const timespec* timeout, Call call) {
  const Time start = timeout ? Clock::now() : Time();
  bool isFirst = true;
  return resumed([&] {
    if (std::exchange(isFirst, false) || !timeout) return call(timeout);
    const timespec left = leftOf(*timeout, Clock::now() - start);
    return call(&left);
  });
}

// Setting the date does not affect a relative sleep.
Duration sleptOn(clockid_t clock) {
  const SavedErrno saved;
  return readClock(clock == CLOCK_REALTIME ? CLOCK_MONOTONIC : clock);
}

// Returns 0 or an error number. The time that the kernel reports as left is no use for carrying on: it leaves out the
// pause and includes the timer's slack, so frequent pauses would make it grow.
int sleepOn(clockid_t clock, int flags, const timespec* time, timespec* remaining) {
  const bool isRelative = (flags & TIMER_ABSTIME) == 0;
  const Duration start = sleptOn(clock);
  timespec left{};
  for (const timespec* next = time;; next = isRelative ? &left : time) {
    platform::cutShortAt = 0;
    const int error = GLEANER_NEXT(clock_nanosleep)(clock, flags, next, &left);
    if (error != EINTR) return error;
    if (!platform::callWasCutShort()) break;
    left = leftOf(*time, sleptOn(clock) - start);
    if (isRelative && left.tv_sec == 0 && left.tv_nsec == 0) return 0;
  }
  if (remaining && isRelative) *remaining = left;
  return EINTR;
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

// Linux leaves the sets alone on failure. It counts select's timeout down, but not through the pause.
int select(int count, fd_set* reading, fd_set* writing, fd_set* failing, timeval* timeout) {
  const timespec whole =
      timeout ? timespec{timeout->tv_sec + timeout->tv_usec / 1'000'000, timeout->tv_usec % 1'000'000 * 1000}
              : timespec{};
  return resumedWithin(timeout ? &whole : nullptr, [&](const timespec* left) {
    if (left && left != &whole) *timeout = {left->tv_sec, (left->tv_nsec + 999) / 1000};
    return GLEANER_NEXT(select)(count, reading, writing, failing, timeout);
  });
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

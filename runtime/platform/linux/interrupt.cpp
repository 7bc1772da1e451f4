// The interrupt is signal 33, which glibc keeps for telling every thread of a change of user id. That makes it the one
// signal that no program can block, wait for or handle through the C library (nptl(7)), and that gdb passes in
// silence. glibc sends it with tgkill and we queue it with a value, so each can tell its own from the other's.
#include "platform/interrupt.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstring>

#include "base/report.hpp"
#include "base/saved_errno.hpp"
#include "base/time.hpp"
#include "platform/cpu.hpp"
#include "platform/modules.hpp"

namespace gleaner::platform {
namespace {

constexpr int interruptSignal = 33;

using SignalHandler = void (*)(int, siginfo_t*, void*);

// glibc's sigaction refuses this signal, so this is the kernel's own structure.
struct KernelAction {
  SignalHandler handler;
  unsigned long flags;
  void (*restorer)();
  std::uint64_t mask;
};

constinit std::atomic<void (*)()> ourHandler = nullptr;
constinit std::atomic<SignalHandler> glibcHandler = nullptr;

// Whether the thread takes one of the program's signals as soon as this handler returns.
bool hasOtherSignal(const ucontext_t& context) {
  std::uint64_t pending = 0, blocked = 0;
  systemCall(SYS_rt_sigpending, &pending, sizeof pending);
  std::memcpy(&blocked, &context.uc_sigmask, sizeof blocked);
  constexpr std::uint64_t ours = std::uint64_t{1} << (interruptSignal - 1);
  return (pending & ~blocked & ~ours) != 0;
}

// stdio reads and writes without passing any wrapper. Nothing says how long the call has waited, so it gets one more
// whole timeout, here, with the signals that it had. Further interrupts nest.
void finishWaiting(ucontext_t& context) {
  const auto transfer = interruptedTransfer(context);
  const auto timeout = transfer ? socketTimeout(transfer->file, transfer->isWrite) : std::nullopt;
  if (!transfer || !timeout) return;
  constexpr time_t longestSeconds = INT32_MAX;
  const Time deadline = Clock::now() + std::min(timeout->tv_sec, longestSeconds) * 1s + timeout->tv_usec * 1us;
  pollfd wanted{transfer->file, static_cast<short>(transfer->isWrite ? POLLOUT : POLLIN), 0};
  long ready = -1;
  while (ready < 0 && cutShortAt) {
    cutShortAt = 0;
    const Duration time = std::max(deadline - Clock::now(), Duration());
    timespec left{time / 1s, time % 1s / 1ns};
    ready = systemCall(SYS_ppoll, &wanted, 1, &left, &context.uc_sigmask, sizeof(std::uint64_t));
  }
  if (ready > 0) repeatTransfer(context, *transfer);
  if (ready == 0) setResultOfSystemCall(context, -EAGAIN);
}

void onSignal(int number, siginfo_t* info, void* context) {
  const SavedErrno saved;
  if (info->si_code != SI_QUEUE || info->si_value.sival_ptr != &ourHandler) {
    glibcHandler.load()(number, info, context);
    return;
  }
  auto& interrupted = *static_cast<ucontext_t*>(context);
  // A thread that waits in the C library, to which this handler returns, would keep what it last copied all the while.
  if (const auto call = placeOfSystemCall(interrupted);
      call && areInOneModule(*call, addressOf(__builtin_return_address(0))))
    wipeUpperVectorRegistersIn(interrupted);
  wipeGapsIn(interrupted);
  ourHandler.load()();
  const std::optional<long> result = resultOfSystemCall(interrupted);
  if (result && (*result == -EINTR || *result > 0))
    cutShortAt = hasOtherSignal(interrupted) ? 0 : stackPointerOf(interrupted);
  if (result == -EINTR && cutShortAt && !isInTransfer) finishWaiting(interrupted);
}

} // namespace

constinit thread_local Relaxed<Address> cutShortAt;
constinit thread_local Relaxed<bool> isInTransfer;

// The frames of the C library's calls are small. A handler's lie beyond the kernel's, or on another stack.
[[gnu::noinline]] bool callWasCutShort() {
  const Address here = addressOf(__builtin_frame_address(0)), there = cutShortAt;
  return std::max(here, there) - std::min(here, there) < leastSignalFrame;
}

std::optional<timeval> socketTimeout(int file, bool forWriting) {
  timeval timeout{};
  socklen_t size = sizeof timeout;
  getsockopt(file, SOL_SOCKET, forWriting ? SO_SNDTIMEO : SO_RCVTIMEO, &timeout, &size);
  if (!timerisset(&timeout)) return {};
  return timeout;
}

void installInterruptHandler(void (*handler)()) {
  ourHandler = handler;
  KernelAction current{};
  systemCall(SYS_rt_sigaction, interruptSignal, nullptr, &current, sizeof current.mask);
  if (current.handler == onSignal) return;
  // glibc installs its handler once, before the process's second thread starts. Ours inherits its way of returning.
  if (!current.restorer) fatal("cannot stop a thread that the C library did not start");
  glibcHandler = current.handler;
  const KernelAction ours{onSignal, current.flags & ~static_cast<unsigned long>(SA_ONSTACK), current.restorer,
                          ~std::uint64_t{0}};
  if (systemCall(SYS_rt_sigaction, interruptSignal, &ours, nullptr, sizeof ours.mask) != 0)
    fatal("cannot install the handler that stops threads (errno %d)", errno);
}

std::uint64_t blockSignals(Interrupts interrupts) {
  const std::uint64_t mask = ~(interrupts == Interrupts::allowed ? std::uint64_t{1} << (interruptSignal - 1) : 0);
  std::uint64_t before = 0;
  if (systemCall(SYS_rt_sigprocmask, SIG_BLOCK, &mask, &before, sizeof mask) != 0)
    fatal("cannot block signals (errno %d)", errno);
  return before;
}

void restoreSignals(std::uint64_t mask) {
  if (systemCall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, nullptr, sizeof mask) != 0)
    fatal("cannot unblock signals (errno %d)", errno);
}

Delivery interrupt(pid_t thread) {
  const SavedErrno saved;
  siginfo_t info{};
  info.si_signo = interruptSignal;
  info.si_code = SI_QUEUE;
  info.si_value.sival_ptr = &ourHandler;
  if (systemCall(SYS_rt_tgsigqueueinfo, getpid(), thread, interruptSignal, &info) == 0) return Delivery::sent;
  if (errno == ESRCH) return Delivery::threadEnded;
  if (errno == EAGAIN) return Delivery::tryAgain;
  fatal("cannot signal thread %d to stop it (errno %d)", thread, errno);
}

} // namespace gleaner::platform

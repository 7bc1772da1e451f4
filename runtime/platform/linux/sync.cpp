#include "platform/sync.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>

#include <algorithm>
#include <climits>
#include <ctime>

#include "base/report.hpp"
#include "base/saved_errno.hpp"
#include "platform/cpu.hpp"

namespace gleaner::platform {
namespace {

// May return early. The deadline is on CLOCK_MONOTONIC, as the steady clock is.
void sleepWhile(std::atomic<std::uint32_t>& word, std::uint32_t value, Time deadline) {
  const SavedErrno saved;
  const Duration sinceBoot = deadline.time_since_epoch();
  const timespec until{sinceBoot / 1s, sinceBoot % 1s / 1ns};
  systemCall(SYS_futex, &word, FUTEX_WAIT_BITSET_PRIVATE, value, deadline == never ? nullptr : &until, nullptr,
             FUTEX_BITSET_MATCH_ANY);
}

void wake(std::atomic<std::uint32_t>& word, int count) {
  if (systemCall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, count) < 0) fatal("cannot wake a thread (errno %d)", errno);
}

} // namespace

void Mutex::lockSlowly() {
  // The runtime's locks are mostly held for less time than a system call takes.
  constexpr int spins = 100;
  for (int spin = 0; spin < spins; ++spin) {
    relaxWhileSpinning();
    if (state_.load(std::memory_order_relaxed) == unlocked && try_lock()) return;
  }
  for (Duration nap = 4ms; state_.exchange(contended, std::memory_order_acquire) != unlocked;
       nap = std::min<Duration>(2 * nap, 1s))
    sleepWhile(state_, contended, Clock::now() + nap);
}

void Mutex::wakeOne() { wake(state_, 1); }

void Event::notify() {
  ++count_;
  if (sleepers_ > 0) wake(count_, INT_MAX);
}

bool Event::wait(Ticket ticket, Duration spin, Time deadline) {
  const Time endOfSpin = std::min(Clock::now() + spin, deadline);
  while (count_ == ticket && Clock::now() < endOfSpin) relaxWhileSpinning();
  ++sleepers_;
  while (count_ == ticket && Clock::now() < deadline) sleepWhile(count_, ticket, deadline);
  --sleepers_;
  return count_ != ticket;
}

} // namespace gleaner::platform

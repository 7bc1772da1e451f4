#include "roots/threads.hpp"

#include <mutex>
#include <new>
#include <utility>

#include "platform/cpu.hpp"

namespace gleaner::roots {

constinit thread_local ThreadLocals thisThread{};

bool Threads::addThisThread(std::optional<std::size_t> stackSize) {
  const std::scoped_lock guard(lock);
  if (count_ > 2 * countAfterRemoval_) removeEnded();
  heap::ThreadCache::List* const spareLists = spare_ ? spare_->cache.giveUpLists() : nullptr;
  void* memory = spare_ ? std::exchange(spare_, spare_->next) : arena_.allocate(sizeof(Thread));
  if (!memory) return false;

  auto* thread = new (memory) Thread(thisThread.lanes, spareLists);
  thread->id = platform::threadId();
  thread->lifeline.tieToThisThread();
  thread->threadPointer = platform::threadPointer();
  // Every other thread has its thread-local storage at the top of its stack.
  const Range mainStack = platform::mainStack();
  const bool isMain = mainStack.contains(addressOf(__builtin_frame_address(0)));
  const Range storage = platform::threadLocalStorage(thread->threadPointer);
  constexpr std::size_t leastStack = 16 * kib;
  const Address bottom = roundUp(storage.end - stackSize.value_or(leastStack), platform::pageSize);
  thread->stack = isMain ? mainStack : Range{std::min(bottom, storage.begin), storage.begin};
  if (isMain || stackSize) thread->stackFloor = isMain ? mainStack.end - 1024 * gib : thread->stack.begin;

  thread->next = std::exchange(first_, thread);
  ++count_;
  thisThread.thread = thread;
  return true;
}

void Threads::removeEnded() {
  for (Thread** link = &first_; *link;) {
    Thread* thread = *link;
    if (thread->hasEnded || thread->lifeline.isCut()) {
      *link = std::exchange(thread->next, spare_);
      spare_ = thread;
      --count_;
    } else {
      link = &thread->next;
    }
  }
  countAfterRemoval_ = count_;
}

void Threads::keepOnlyThisThread() {
  forEach([](Thread& thread) { thread.hasEnded = &thread != thisThread.thread; });
  if (Thread* self = thisThread.thread) {
    self->id = platform::threadId();
    self->lifeline.tieToThisThread();
  }
  removeEnded();
}

} // namespace gleaner::roots

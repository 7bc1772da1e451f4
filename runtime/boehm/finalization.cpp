// Finalizers and disappearing links.
#include "boehm/layer.hpp"
#include "gc/gleaner_new.h"

using namespace gleaner;
namespace support = api::boehm;
using support::Reach;
using Order = support::Finalizer::Order;

namespace {

// A finalizer that allocates does not start the next one.
constinit thread_local bool isFinalizing = false;

// Outside the heap nothing ever dies.
void registerFinalizer(Order order, void* block, GC_finalization_proc finalizer, void* context,
                       GC_finalization_proc* oldFinalizer, void** oldContext) {
  boehm::start();
  void* base = GC_base(block);
  if (base && base != block) fatal("a finalizer was registered for %p, which is not the start of its block", block);
  const support::Finalizer old =
      base ? support::exchangeFinalizer({addressOf(block), finalizer, addressOf(context), order})
           : support::Finalizer{};
  if (oldFinalizer) *oldFinalizer = old.callback;
  if (oldContext) *oldContext = pointerTo(old.context);
}

void** checked(void** link) {
  if (!link || addressOf(link) % wordSize != 0)
    fatal("a disappearing link must be an aligned word, but is at %p", static_cast<void*>(link));
  return link;
}

int registerLink(Reach reach, void** link, const void* block) {
  boehm::start();
  if (!block) fatal("the disappearing link at %p was registered for no object", static_cast<void*>(link));
  return support::setLink(reach, checked(link), block) ? GC_DUPLICATE : GC_SUCCESS;
}

int relocateLink(Reach reach, void** link, void** newLink) {
  const support::Move result = support::moveLink(reach, link, checked(newLink));
  return result == support::Move::done           ? GC_SUCCESS
         : result == support::Move::targetIsLink ? GC_DUPLICATE
                                                 : GC_NOT_FOUND;
}

} // namespace

void boehm::attendToFinalizers() {
  if (const std::size_t count = support::takeCycleCount())
    warn("GC Warning: Finalization cycle: %lu objects lead to themselves, and cannot be finalized\n", count);
  if (!support::hasFinalizersDue() || isFinalizing) return;
  if (!GC_get_finalize_on_demand()) {
    GC_invoke_finalizers();
    return;
  }
  // Once for each collection.
  static constinit std::atomic<GC_word> notifiedAt = 0;
  const GC_finalizer_notifier_proc notify = GC_get_finalizer_notifier();
  if (const GC_word now = GC_get_gc_no(); notify && notifiedAt.exchange(now) != now) notify();
}

int GC_should_invoke_finalizers() { return support::hasFinalizersDue(); }

int GC_invoke_finalizers() {
  struct Scope {
    bool wasFinalizing = std::exchange(isFinalizing, true);
    ~Scope() { isFinalizing = wasFinalizing; }
  } const scope;
  int count = 0;
  while (support::hasFinalizersDue() && support::runNextFinalizer()) ++count;
  return count;
}

#define GLEANER_DEFINE_REGISTER(name, order)                                                                           \
  GLEANER_BOEHM_REGISTER(name) { registerFinalizer(order, block, finalizer, context, oldFinalizer, oldContext); }
GLEANER_DEFINE_REGISTER(GC_register_finalizer, Order::ordered)
GLEANER_DEFINE_REGISTER(GC_register_finalizer_ignore_self, Order::ignoresSelf)
GLEANER_DEFINE_REGISTER(GC_register_finalizer_no_order, Order::unordered)
GLEANER_DEFINE_REGISTER(GC_register_finalizer_unreachable, Order::last)

int GC_register_disappearing_link(void** link) { return GC_general_register_disappearing_link(link, GC_base(link)); }
int GC_general_register_disappearing_link(void** link, const void* block) {
  return registerLink(Reach::untilUnreachable, link, block);
}
int GC_move_disappearing_link(void** link, void** newLink) {
  return relocateLink(Reach::untilUnreachable, link, newLink);
}
int GC_unregister_disappearing_link(void** link) { return support::setLink(Reach::untilUnreachable, link, nullptr); }

int GC_register_long_link(void** link, const void* block) { return registerLink(Reach::untilReclaimed, link, block); }
int GC_move_long_link(void** link, void** newLink) { return relocateLink(Reach::untilReclaimed, link, newLink); }
int GC_unregister_long_link(void** link) { return support::setLink(Reach::untilReclaimed, link, nullptr); }

void* gleaner_boehm_hide(const volatile void* pointer) { return pointerTo(~addressOf(pointer)); }
void* gleaner_boehm_reveal(GC_hidden_pointer hidden) { return pointerTo(~hidden); }

void* gleaner_boehm_distance(const void* block, const void* part) {
  return pointerTo(addressOf(part) - addressOf(block));
}
void* gleaner_boehm_advance(void* block, const void* distance) {
  return pointerTo(addressOf(block) + addressOf(distance));
}

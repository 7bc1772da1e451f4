// Fork handlers prepare in the reverse of the order in which they were registered. The runtime's must prepare last,
// because the others wait for locks whose holders may be allocating. So it registers its own before anyone else's.
#include "api/runtime.hpp"
#include "platform/modules.hpp"

// What pthread_atfork calls.
// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] int __register_atfork(void (*prepare)(), void (*parent)(), void (*child)(),
                                                                void* module) {
  gleaner::api::start();
  return GLEANER_NEXT(__register_atfork)(prepare, parent, child, module);
}

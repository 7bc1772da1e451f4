// What the runtime asks of the processor.
#pragma once

#include <ucontext.h>

#include "base/address.hpp"
#include "base/function_ref.hpp"
#include "platform/x86_64/vector_search.hpp"

namespace gleaner::platform {

// A user address has this many bits. Programs keep tags in those above.
inline constexpr unsigned addressBits = 48;

// Runs `body` with every register that a caller may rely on stored at or above `stackPointer`.
void withRegistersOnStack(FunctionRef<void(Address stackPointer)> body);

// Whether a signal found its thread just after a system call that failed with this error.
bool isReturningError(const ucontext_t& context, int error);

// A hint, inside a loop that waits for another thread.
void relaxWhileSpinning();

// Makes sure that a pause at this point finds the address itself, not something that it could be computed from.
inline void keepVisible(Address& address) { asm volatile("" : "+r"(address) : : "memory"); }

inline Address threadPointer() { return addressOf(__builtin_thread_pointer()); }

} // namespace gleaner::platform

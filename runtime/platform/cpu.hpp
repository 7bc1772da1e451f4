// What the runtime asks of the processor.
#pragma once

#include <ucontext.h>

#include <array>
#include <optional>

#include "base/address.hpp"
#include "base/function_ref.hpp"
#include "platform/x86_64/vectors.hpp"

namespace gleaner::platform {

// The widest that can run here, and those in use. That is settled before the heap is set up.
enum class VectorKind : std::uint8_t { narrow, medium, wide };
VectorKind widestVectors();
[[gnu::visibility("hidden")]] extern constinit VectorKind vectorsInUse;

// Runs `body` with every register that a caller may rely on stored at or above `stackPointer`.
void withRegistersOnStack(FunctionRef<void(Address stackPointer)> body);

// Runs `body` on the stack that ends at `top`.
void runOnStack(Address top, FunctionRef<void()> body);

// A pause could find stale pointers in what the next three zero.

void wipeScratchRegisters();

// Those, and some of the stack below the caller.
void wipeDeadStack();

// Only as much stack as the runtime's own frames take, which even a fibre has. Its caller needs no frame for it.
[[clang::preserve_most]] void wipeNextFrames() noexcept;

// As syscall(2). The runtime wraps that and the C library's functions for mappings, and several of the others are
// cancellation points, which malloc must not be.
long systemCallWith(long number, const std::array<long, 6>& arguments);

template <class... Arguments> long systemCall(long number, Arguments... arguments) {
  return systemCallWith(number, {(long)arguments...}); // Pointers and numbers alike.
}

// The kernel puts at least this much on the stack below the code that a signal interrupts.
inline constexpr std::size_t leastSignalFrame = 1 * kib;

Address stackPointerOf(const ucontext_t& context);

// If a signal found its thread just after a system call, the call's result, which is minus errno for a failure.
std::optional<long> resultOfSystemCall(const ucontext_t& context);

// The address of the instruction, if it found its thread in one or just after it.
std::optional<Address> placeOfSystemCall(const ucontext_t& context);

// Zeroes the registers that only string functions and code with very many vectors use. They must be dead. Their
// copies in the frame become a gap.
void wipeUpperVectorRegistersIn(ucontext_t& context);

// Zeroes the parts of a signal's frame that hold no register, and so may still have what the stack once did.
void wipeGapsIn(ucontext_t& context);

// The read or write that a signal cut short, where the code shows it. The kernel does not pass the call's number on.
struct InterruptedTransfer {
  int file;
  bool isWrite;
};
std::optional<InterruptedTransfer> interruptedTransfer(const ucontext_t& context);

// These change what happens when the handler returns to such a call.
void repeatTransfer(ucontext_t& context, InterruptedTransfer transfer);
void setResultOfSystemCall(ucontext_t& context, long result);

// A hint, inside a loop that waits for another thread.
void relaxWhileSpinning();

// Makes sure that a pause at this point finds the address itself, not something that it could be computed from.
inline void keepVisible(Address& address) { asm volatile("" : "+r"(address) : : "memory"); }

inline Address threadPointer() { return addressOf(__builtin_thread_pointer()); }

} // namespace gleaner::platform

#include "platform/cpu.hpp"

#include <emmintrin.h>

#include <array>

namespace gleaner::platform {

// setjmp would not do: glibc scrambles rbp. A register that this function changes first is saved by its prologue,
// which is higher on the stack.
[[gnu::noinline]] void withRegistersOnStack(FunctionRef<void(Address)> body) {
  std::array<Address, 6> saved{};
  asm volatile("mov %%rbx, 0(%0)\n\t"
               "mov %%rbp, 8(%0)\n\t"
               "mov %%r12, 16(%0)\n\t"
               "mov %%r13, 24(%0)\n\t"
               "mov %%r14, 32(%0)\n\t"
               "mov %%r15, 40(%0)"
               :
               : "a"(saved.data())
               : "memory");
  body(addressOf(saved.data()));
  asm volatile("" : : "r"(saved.data()) : "memory"); // Keeps the frame until `body` returns.
}

// The syscall instruction leaves its return address in rcx.
bool isReturningError(const ucontext_t& context, int error) {
  const auto& registers = context.uc_mcontext.gregs;
  return registers[REG_RAX] == -error && registers[REG_RCX] == registers[REG_RIP];
}

void relaxWhileSpinning() { _mm_pause(); }

} // namespace gleaner::platform

#include "platform/cpu.hpp"

using _Bool = bool; // NOLINT(bugprone-reserved-identifier): the next header is written in C.
#include <cpuid.h>
#include <sys/platform/x86.h>
#include <sys/syscall.h>

#include <cerrno>
#include <csignal>
#include <cstring>
#include <string_view>

#include "base/relaxed.hpp"
#include "platform/memory.hpp"

namespace gleaner::platform {

VectorKind widestVectors() {
  const bool hasMedium = CPU_FEATURE_ACTIVE(AVX2) && CPU_FEATURE_ACTIVE(BMI1) && CPU_FEATURE_ACTIVE(BMI2) &&
                         CPU_FEATURE_ACTIVE(LZCNT) && CPU_FEATURE_ACTIVE(MOVBE);
  if (!hasMedium) return VectorKind::narrow;
  // That leaves out the first processors with AVX-512, which slow down for a while after using it.
  const bool hasWide = CPU_FEATURE_ACTIVE(AVX512F) && CPU_FEATURE_ACTIVE(AVX512BW) && CPU_FEATURE_ACTIVE(AVX512DQ) &&
                       CPU_FEATURE_ACTIVE(AVX512VL) && CPU_FEATURE_ACTIVE(AVX512CD) && CPU_FEATURE_ACTIVE(AVX512_VBMI2);
  return hasWide ? VectorKind::wide : VectorKind::medium;
}

constinit VectorKind vectorsInUse = VectorKind::narrow;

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

namespace {

constexpr int lengthOfSyscall = 2;

// The frame pointer lets debuggers and the unwinder find the way back to the first stack.
[[gnu::naked]] void callOnStack(void*, void (*)(void*), Address) {
  asm("push %rbp\n\t"
      ".cfi_def_cfa_offset 16\n\t"
      ".cfi_offset %rbp, -16\n\t"
      "mov %rsp, %rbp\n\t"
      ".cfi_def_cfa_register %rbp\n\t"
      "mov %rdx, %rsp\n\t"
      "call *%rsi\n\t"
      "leave\n\t"
      ".cfi_def_cfa %rsp, 8\n\t"
      "ret");
}

// glibc's memcpy uses these 16, and little else ever overwrites them.
[[gnu::noinline, gnu::target("avx512vl")]] void wipeUpperVectorRegisters() {
  asm volatile(".irp n, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31\n\t"
               "vpxord %xmm\\n, %xmm\\n, %xmm\\n\n\t"
               ".endr");
}

} // namespace

void runOnStack(Address top, FunctionRef<void()> body) {
  callOnStack(&body, [](void* callable) { (*static_cast<FunctionRef<void()>*>(callable))(); }, top);
  wipeScratchRegisters();
}

[[gnu::noinline]] void wipeScratchRegisters() {
  if (vectorsInUse == VectorKind::wide || CPU_FEATURE_ACTIVE(AVX512VL)) wipeUpperVectorRegisters();
  asm volatile(".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n\t"
               "xorps %xmm\\n, %xmm\\n\n\t"
               ".endr\n\t"
               ".irp name, eax, ecx, edx, esi, edi, r8d, r9d, r10d, r11d\n\t"
               "xor %\\name, %\\name\n\t"
               ".endr");
}

[[gnu::noinline]] void wipeDeadStack() {
  const std::array<char, 8 * kib> zeroes{};
  asm volatile("" : : "r"(zeroes.data()) : "memory");
  wipeScratchRegisters();
}

[[gnu::noinline, clang::preserve_most]] void wipeNextFrames() noexcept {
  std::array<char, kib> zeroes;
  __builtin_memset_inline(zeroes.data(), 0, sizeof zeroes); // A call would have the registers saved there.
  asm volatile("" : : "m"(zeroes));
}

long systemCallWith(long number, const std::array<long, 6>& arguments) {
  asm volatile("mov %4, %%r10\n\t"
               "mov %5, %%r8\n\t"
               "mov %6, %%r9\n\t"
               "syscall"
               : "+a"(number)
               : "D"(arguments[0]), "S"(arguments[1]), "d"(arguments[2]), "m"(arguments[3]), "m"(arguments[4]),
                 "m"(arguments[5])
               : "r8", "r9", "r10", "r11", "rcx", "memory");
  constexpr long lastError = 4095;
  if (number >= 0 || number < -lastError) return number;
  errno = static_cast<int>(-number);
  return -1;
}

Address stackPointerOf(const ucontext_t& context) { return context.uc_mcontext.gregs[REG_RSP]; }

// The syscall instruction leaves its return address in rcx.
std::optional<long> resultOfSystemCall(const ucontext_t& context) {
  const auto& registers = context.uc_mcontext.gregs;
  if (registers[REG_RCX] != registers[REG_RIP]) return {};
  return registers[REG_RAX];
}

// The kernel steps back to a call that it is going to restart.
std::optional<Address> placeOfSystemCall(const ucontext_t& context) {
  const auto& registers = context.uc_mcontext.gregs;
  const Address after = registers[REG_RCX], stoppedAt = registers[REG_RIP];
  if (after != stoppedAt && after != stoppedAt + lengthOfSyscall) return {};
  return after - lengthOfSyscall;
}

namespace {

// A signal's frame has the standard layout of XSAVE, and the kernel describes it at the end of the legacy part.
std::size_t sizeOfSavedState(const ucontext_t& context) {
  const Address state = addressOf(context.uc_mcontext.fpregs);
  if (!state) return 0;
  const auto& saved = *pointerTo<const _fpx_sw_bytes>(state + sizeof(_fpstate) - sizeof(_fpx_sw_bytes));
  return saved.magic1 == FP_XSTATE_MAGIC1 ? saved.xstate_size : 0;
}

// The components that the return from the signal loads. It zeroes the others.
Bits& componentsInUse(ucontext_t& context) {
  return *pointerTo<Bits>(addressOf(context.uc_mcontext.fpregs) + sizeof(_fpstate));
}

// As offsets. Asking takes a virtual machine many microseconds.
Range placeOfComponent(std::size_t component) {
  constexpr unsigned layoutLeaf = 0xd;
  static constinit std::array<Relaxed<std::uint64_t>, bitsPerWord> known;
  if (unsigned size = 0, offset = 0, unused = 0;
      !known[component] && __get_cpuid_count(layoutLeaf, component, &size, &offset, &unused, &unused))
    known[component] = std::uint64_t{offset + size} << 32 | offset;
  return {known[component] & UINT32_MAX, known[component] >> 32};
}

} // namespace

void wipeUpperVectorRegistersIn(ucontext_t& context) {
  constexpr std::size_t component = 7;
  if (sizeOfSavedState(context) > 0) componentsInUse(context) &= ~bitAt(component);
}

// The components are not in the order of their numbers.
void wipeGapsIn(ucontext_t& context) {
  constexpr std::size_t inLegacyPart = 2, endOfHeader = sizeof(_fpstate) + sizeof(_xsave_hdr);
  const std::size_t size = sizeOfSavedState(context);
  for (std::size_t at = endOfHeader; at < size;) {
    Range next{size, size};
    forEachBit(componentsInUse(context) & ~lowBits(inLegacyPart), [&](std::size_t component) {
      const Range place = placeOfComponent(component);
      if (place.empty()) next = {0, size}; // It could be anywhere.
      if (place.end > at && place.begin < next.begin) next = place;
    });
    if (next.begin > at) std::memset(pointerTo(addressOf(context.uc_mcontext.fpregs) + at), 0, next.begin - at);
    at = next.end;
  }
}

std::optional<InterruptedTransfer> interruptedTransfer(const ucontext_t& context) {
  using namespace std::string_view_literals;
  const auto& registers = context.uc_mcontext.gregs;
  const auto follows = [&](std::string_view code) {
    const Address begin = registers[REG_RIP] - code.size();
    return isReadable(begin) && std::string_view(pointerTo<char>(begin), code.size()) == code;
  };
  const bool isWrite = follows("\xb8\x01\0\0\0\x0f\x05"sv);  // mov $SYS_write, %eax; syscall
  if (!isWrite && !follows("\x31\xc0\x0f\x05"sv)) return {}; // xor %eax, %eax; syscall
  return InterruptedTransfer{static_cast<int>(registers[REG_RDI]), isWrite};
}

void repeatTransfer(ucontext_t& context, InterruptedTransfer transfer) {
  context.uc_mcontext.gregs[REG_RAX] = transfer.isWrite ? SYS_write : SYS_read;
  context.uc_mcontext.gregs[REG_RIP] -= lengthOfSyscall;
}

void setResultOfSystemCall(ucontext_t& context, long result) { context.uc_mcontext.gregs[REG_RAX] = result; }

void relaxWhileSpinning() { _mm_pause(); }

} // namespace gleaner::platform

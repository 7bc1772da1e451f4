// The registers that string functions use keep objects alive in a thread that runs or makes its own system call. They
// do not in one that waits in the C library. A pause changes no register of a running thread.
// REQUIRES: avx512f
// RUN: %gxx %s -o %t && %t
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <fstream>
#include <numeric>
#include <string>
#include <thread>

#include "probes.hpp"

static std::atomic<pid_t> holder;
static std::atomic<bool> isReleased;
static std::array<int, 2> pipeEnds;

static void spin() {
  while (!isReleased) {
  }
}

static void waitByOwnCall() {
  char byte = 0;
  long number = SYS_read;
  asm volatile("syscall" : "+a"(number) : "D"(pipeEnds[0]), "S"(&byte), "d"(1) : "rcx", "r11", "memory");
}

static void waitInLibrary() {
  char byte = 0;
  CHECK(read(pipeEnds[0], &byte, 1) == 1);
}

static void hold(Probes& probes, void (*wait)()) {
  const pid_t self = gettid();
  std::array<Probe*, 128> words{};
  EACH_PROBE(i) words[i] = probes.make(i);
  asm volatile(".irp n, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31\n\t"
               "vmovdqu64 64 * (\\n - 16)(%0), %%zmm\\n\n\t"
               ".endr"
               :
               : "r"(words.data())
               : "memory");
  for (Probe* volatile& word : words) word = nullptr;
  holder = self;
  wait();
}

static bool isAsleep(pid_t thread) {
  std::string line;
  std::getline(std::ifstream("/proc/self/task/" + std::to_string(thread) + "/stat"), line);
  return line.find(") S ") != std::string::npos;
}

OPAQUE static void check(void (*wait)(), bool (Probes::*outcome)() const) {
  Probes probes;
  holder = 0;
  isReleased = false;
  CHECK(pipe(pipeEnds.data()) == 0);
  const std::jthread thread(hold, std::ref(probes), wait);
  while (!holder || (wait != spin && !isAsleep(holder))) std::this_thread::yield();
  CHECK((probes.*outcome)());
  isReleased = true;
  CHECK(write(pipeEnds[1], "", 1) == 1);
}

#define EACH_VECTOR(instruction)                                                                                       \
  ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n" instruction        \
  "\n.endr\n"

// Nothing that the compiler keeps in a vector register lives across this.
OPAQUE static void spinBetween(const long* before, long* after) { // NOLINT(readability-non-const-parameter)
  asm volatile(
      EACH_VECTOR("vmovdqu64 64 * \\n(%0), %%zmm\\n") "kmovw 2048(%0), %%k1\n"
                                                      "movl $1, (%2)\n"
                                                      "1: cmpb $0, (%3)\n"
                                                      "je 1b\n" EACH_VECTOR(
                                                          "vmovdqu64 %%zmm\\n, 64 * \\n(%1)") "kmovw %%k1, 2048(%1)"
      :
      : "r"(before), "r"(after), "r"(&holder), "r"(&isReleased)
      : "memory");
}

static void checkValues() {
  std::array<long, 32 * 8 + 1> before{}, after{};
  std::iota(before.begin(), before.end(), 1);
  holder = 0;
  isReleased = false;
  std::thread thread(spinBetween, before.data(), after.data());
  while (!holder) std::this_thread::yield();
  gc::collect();
  isReleased = true;
  thread.join();
  CHECK(before == after);
}

int main() {
  checkValues();
  check(spin, &Probes::allSurvive);
  check(waitByOwnCall, &Probes::allSurvive);
  check(waitInLibrary, &Probes::die);
}

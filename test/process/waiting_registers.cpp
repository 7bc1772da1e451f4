// The registers that string functions use keep objects alive in a thread that runs or makes its own system call. They
// do not in one that waits in the C library.
// REQUIRES: avx512f
// RUN: %gxx %s -o %t && %t
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <fstream>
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

int main() {
  check(spin, &Probes::allSurvive);
  check(waitByOwnCall, &Probes::allSurvive);
  check(waitInLibrary, &Probes::die);
}

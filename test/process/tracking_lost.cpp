// Write tracking may be refused or taken away at any time. Old objects still keep what is stored in them.
// RUN: %gxx %s -o %t && %each-mode %t close && %each-mode %t filter
// RUN: %control
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstddef>
#include <iterator>

#include "case.h"

// The strictest kind of container.
static void killOnUserfaultfd() {
  sock_filter rules[]{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_userfaultfd, 0, 1),
                      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
                      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  const sock_fprog filter{std::size(rules), rules};
  CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
}

int main(int argc, char** argv) {
  if (argc > 1 && strcmp(argv[1], "filter") == 0) killOnUserfaultfd();
  constexpr long spacing = 200; // Enough old data to make tracking worth while.
  auto** items = new Item*[itemCount * spacing]();
  churn();
  EACH(i) items[i * spacing] = makeItem(i);

  // As a daemon does. The numbers then go to the program's own files, which must stay open.
  constexpr int descriptorCount = 300;
  closefrom(3);
  for (int number = 3; number < descriptorCount; ++number) CHECK(open("/dev/null", O_RDONLY) == number);
  churn();
  EACH(i) items[i * spacing + 1] = makeItem(i);
  churn();
  EACH(i) CHECK(intact(items[i * spacing], i) && intact(items[i * spacing + 1], i));
  for (int number = 3; number < descriptorCount; ++number) CHECK(close(number) == 0);
}

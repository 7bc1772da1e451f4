// The calls after which glibc may run the program's code on a thread that it starts itself, for SIGEV_THREAD.
#include <aio.h>
#include <dlfcn.h>
#include <mqueue.h>
#include <netdb.h>

#include <ctime>

#include "api/single_threaded.hpp"

// Some have an older version with another interface, which is the one that dlsym finds before glibc 2.36.
#define GLEANER_NOTIFIER(name, parameters, ...)                                                                        \
  int name parameters {                                                                                                \
    static const auto next = reinterpret_cast<decltype(&::name)>(dlvsym(RTLD_NEXT, #name, "GLIBC_2.34"));              \
    gleaner::api::noteOtherThreads();                                                                                  \
    return next(__VA_ARGS__);                                                                                          \
  }

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's own are reserved names.
#pragma GCC visibility push(default)
extern "C" {

// clang-format off
GLEANER_NOTIFIER(timer_create, (clockid_t clock, sigevent* event, timer_t* timer) noexcept, clock, event, timer)
GLEANER_NOTIFIER(mq_notify, (mqd_t queue, const sigevent* event) noexcept, queue, event)
GLEANER_NOTIFIER(getaddrinfo_a, (int mode, gaicb** list, int count, sigevent* event), mode, list, count, event)
GLEANER_NOTIFIER(aio_read, (aiocb* request) noexcept, request)
GLEANER_NOTIFIER(aio_write, (aiocb* request) noexcept, request)
GLEANER_NOTIFIER(aio_fsync, (int operation, aiocb* request) noexcept, operation, request)
GLEANER_NOTIFIER(lio_listio, (int mode, aiocb* const* list, int count, sigevent* event) noexcept,
                 mode, list, count, event)
// clang-format on

[[gnu::alias("aio_read")]] int aio_read64(aiocb64*) noexcept;
[[gnu::alias("aio_write")]] int aio_write64(aiocb64*) noexcept;
[[gnu::alias("aio_fsync")]] int aio_fsync64(int, aiocb64*) noexcept;
[[gnu::alias("lio_listio")]] int lio_listio64(int, aiocb64* const*, int, sigevent*) noexcept;
}
#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

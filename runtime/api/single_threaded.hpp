// glibc's __libc_single_threaded, which lets shared_ptr and its like count without atomic instructions. Any new thread
// clears it, but the collector's own run none of the program's code, and must not make that twice as slow.
#pragma once

#include <pthread.h>

namespace gleaner::api {

// Call before the program's code can run on a second thread.
void noteOtherThreads();

// As pthread_create, but leaves the flag as it was.
int createOwnThread(pthread_t* thread, const pthread_attr_t* attributes, void* (*run)(void*), void* argument) noexcept;

} // namespace gleaner::api

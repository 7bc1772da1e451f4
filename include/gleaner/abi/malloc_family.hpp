// The C library's functions that allocate, and the runtime's twins that the plugin puts in their place.
#pragma once

#include <sys/types.h>

#include <array>
#include <cstdarg>
#include <cstdio>

#include "entry_points.hpp"

namespace gleaner::abi {

struct Twin {
  const char *original, *collected;
};

inline constexpr std::array<Twin, 16> twins{{{"malloc", "gleaner_malloc"},
                                             {"calloc", "gleaner_calloc"},
                                             {"realloc", "gleaner_realloc"},
                                             {"aligned_alloc", "gleaner_aligned_alloc"},
                                             {"memalign", "gleaner_aligned_alloc"},
                                             {"reallocarray", GLEANER_ABI("reallocarray")},
                                             {"posix_memalign", GLEANER_ABI("posix_memalign")},
                                             {"strdup", GLEANER_ABI("strdup")},
                                             {"strndup", GLEANER_ABI("strndup")},
                                             {"asprintf", GLEANER_ABI("asprintf")},
                                             {"vasprintf", GLEANER_ABI("vasprintf")},
                                             {"__asprintf_chk", GLEANER_ABI("asprintf_chk")},
                                             {"__vasprintf_chk", GLEANER_ABI("vasprintf_chk")},
                                             {"getline", GLEANER_ABI("getline")},
                                             {"getdelim", GLEANER_ABI("getdelim")},
                                             {"__getdelim", GLEANER_ABI("getdelim")}}};

void* collectedReallocarray(void* block, std::size_t count, std::size_t size) asm(GLEANER_ABI("reallocarray"));
int collectedPosixMemalign(void** result, std::size_t alignment, std::size_t size) asm(GLEANER_ABI("posix_memalign"));
char* collectedStrdup(const char* text) asm(GLEANER_ABI("strdup"));
char* collectedStrndup(const char* text, std::size_t most) asm(GLEANER_ABI("strndup"));
int collectedAsprintf(char** text, const char* format, ...) asm(GLEANER_ABI("asprintf"));
int collectedVasprintf(char** text, const char* format, std::va_list) asm(GLEANER_ABI("vasprintf"));
int collectedCheckedAsprintf(char** text, int flag, const char* format, ...) asm(GLEANER_ABI("asprintf_chk"));
int collectedCheckedVasprintf(char** text, int flag, const char* format,
                              std::va_list) asm(GLEANER_ABI("vasprintf_chk"));
ssize_t collectedGetline(char** line, std::size_t* room, std::FILE* stream) asm(GLEANER_ABI("getline"));
ssize_t collectedGetdelim(char** line, std::size_t* room, int delimiter, std::FILE*) asm(GLEANER_ABI("getdelim"));

// Where the type is known. A typed malloc is `allocate`, with Flag::malloc.
void* typedCalloc(Site* site, std::size_t count, std::size_t size) asm(GLEANER_ABI("calloc"));
void* typedRealloc(Site* site, void* block, std::size_t size) asm(GLEANER_ABI("realloc"));

// `allocate` and `refill` for a site with Flag::boehm. These are in libgc.so, and zero the whole cell.
void* allocateForBoehm(Site* site, std::size_t size) asm(GLEANER_ABI("boehm_allocate"));
void* refillForBoehm(Site* site, std::size_t size) asm(GLEANER_ABI("boehm_refill"));

} // namespace gleaner::abi

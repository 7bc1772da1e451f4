// Only a queue's bytes are followed. Other loops over bytes stay as they are.
// RUN: %with-plugin -x c -std=gnu17 -O2 -S -emit-llvm %s -o - | FileCheck %s
#include <stdlib.h>

struct Buffer {
  char* bytes;
  size_t used, room;
};
char* writeEscape(char* out, char byte);

// CHECK-LABEL: @toRing(
// CHECK: keep_cut
int toRing(struct Buffer* ring, char byte) { return ring->bytes[ring->used++ % ring->room] = byte; }

// CHECK-LABEL: @append(
// CHECK-NOT: byte_streams
// CHECK: {{^[}]}}
void append(struct Buffer* buffer, char byte) {
  if (buffer->used == buffer->room)
    buffer->bytes = realloc(buffer->bytes, buffer->room *= 2); // NOLINT(bugprone-suspicious-realloc-usage)
  buffer->bytes[buffer->used++] = byte;
}

// CHECK-LABEL: @quote(
// CHECK-NOT: byte_streams
// CHECK: {{^[}]}}
void quote(char* out, const char* in, size_t size) {
  size_t index;
  for (index = 0; index < size; ++index)
    if (in[index] & 0x80)
      out = writeEscape(out, in[index]);
    else
      *out++ = in[index];
}

// CHECK-LABEL: @repeat(
// CHECK-NOT: byte_streams
// CHECK: {{^[}]}}
void repeat(char* window, size_t at, size_t distance, size_t length) {
  for (; length > 0; --length, ++at) window[at & 0xffff] = window[(at - distance) & 0xffff];
}

// CHECK-LABEL: @poke(
// CHECK-NOT: byte_streams
// CHECK: {{^[}]}}
void poke(char* memory, size_t address, char byte) { memory[address & 0xffff] = byte; }

// A stack machine has one kind of word for numbers and addresses, and an instruction for each operator. Its garbage is
// collected, and only what its program really disguises becomes manual.
// RUN: %gcc %s -o %t && %each-mode %t
// RUN: %gcc -DCONTROL %s -o %t && not %t 2>&1 | grep 'failed: .*intact'
#include "case.h"

typedef intptr_t Word;
enum { push, copy, swap, allocate, fetch, store, add, subtract, multiply, divide, mix, left, right, stop };

typedef struct {
  Word *stack, *top;
} Machine;

OPAQUE static Word run(Machine* machine, const Word* code, Word top) {
  for (;;) switch (*code++) {
    case push:
      *machine->top++ = top, top = *code++;
      break;
    case copy:
      *machine->top++ = top;
      break;
    case swap: {
      const Word below = machine->top[-1];
      machine->top[-1] = top, top = below;
      break;
    }
    case allocate:
      top = (Word)calloc(top, sizeof(Word));
      break;
    case fetch:
      top = *(Word*)top;
      break;
    case store:
      *(Word*)*--machine->top = top, top = *--machine->top;
      break;
    case add:
      top += *--machine->top;
      break;
    case subtract:
      top = *--machine->top - top;
      break;
    case multiply:
      top *= *--machine->top;
      break;
    case divide:
      top = *--machine->top / top;
      break;
    case mix:
      top ^= *--machine->top;
      break;
    case left:
      top = *--machine->top << top;
      break;
    case right:
      top = *--machine->top >> top;
      break;
    default:
      return top;
    }
}

int main(void) {
  Machine* machine = malloc(sizeof *machine);
  machine->top = machine->stack = calloc(16, sizeof(Word));
  const Word hide[] = {push, 2, right, push, 0x5555555555, mix, stop};
  const Word show[] = {push, 0x5555555555, mix, push, 4, multiply, stop};
  const Word litter[] = {push, 3,    multiply, push,  1,    left, push, 6,    divide, allocate, copy,  push, 8,
                         add,  push, 42,       store, push, 16,   add,  push, 8,      subtract, fetch, stop};

  Word* hidden = calloc(itemCount, sizeof *hidden);
  EACH(i) hidden[i] = run(machine, hide, (Word)makeItem(i));
  for (long i = 0; i < 1000000; ++i) CHECK(run(machine, litter, 40) == 42 && makeItem(-1));
  EACH(i) CHECK(intact((Item*)run(machine, show, hidden[i]), i));
  CHECK(peakMegabytes() < 60);
}

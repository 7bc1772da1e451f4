// RUN: %gcc -std=c23 -fsyntax-only -Xclang -verify %s
struct [[gc::no_collect]] Lock {
  [[gc::untraced]] void* owner;
  __attribute__((gc_conservative)) long word;
};
struct [[gc::finalize]] File { // expected-error {{in C, call gleaner_on_collect}}
  int number;
};
[[gc::trace]] void trace(void); // expected-error {{in C, call gleaner_add_root_source}}

// The argument `remarks` explains each conservative field, and `strict` refuses a loss of precision everywhere.
// RUN: %with-plugin -fsyntax-only -Xclang -verify=remarks -fplugin-arg-gc-remarks %s
// RUN: %with-plugin -fsyntax-only -Xclang -verify=strict -fplugin-arg-gc-strict %s
// RUN: %with-plugin -fsyntax-only -Werror %s 2>&1 | count 0
// RUN: not %with-plugin -fsyntax-only -fplugin-arg-gc-loud %s 2>&1 | FileCheck %s
// CHECK: error: gcplugin.so has no argument 'loud': it takes 'remarks' and 'strict'
#include <cstdint>
#include <vector>

struct Value {
  long number;
  std::uintptr_t bits; // remarks-remark {{'bits' is scanned conservatively: the program turns its value into}}
  [[gc::conservative]] long any; // remarks-remark {{'any' is scanned conservatively: it is marked}}
  char buffer[16];               // remarks-remark {{it is storage}}
  char code[4];
  union {
    double real; // remarks-remark {{another member of its union has a pointer there}}
    Value* next;
  };
};
void* target(const std::vector<Value>& values) { return reinterpret_cast<void*>(std::vector(values).back().bits); }

struct Point {
  double x; // remarks-remark {{the program uses the memory of 'Point' as another type}}
};
void** reuse() { return reinterpret_cast<void**>(new Point); }

void* fromArray() {
  std::vector<unsigned long> words;
  words.push_back(1); // strict-error {{every array of 'unsigned long' is scanned}}
  return reinterpret_cast<void*>(words[0]);
}

std::uintptr_t elsewhere();
void* imported() { return reinterpret_cast<void*>(elsewhere()); } // strict-error {{the result of 'elsewhere' becomes}}

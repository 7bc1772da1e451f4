// A note is a call that the plugin puts around an expression, to tell its IR pass something about the value. It returns
// its first argument, also in constant evaluation. Being part of the function, it needs no side table in a precompiled
// header, and costs nothing where the function is not emitted.
#pragma once

#include <cstdint>

#include "llvm/ADT/StringRef.h"

namespace clang {
class CallExpr;
class Stmt;
} // namespace clang

namespace gleaner::analysis {

// The arguments are the value, the kind, a number, a text, and whatever must be evaluated with them.
enum class Note : std::uint8_t {
  remember,    // The next note with this number needs the value.
  mention,     // Only the extra arguments matter.
  block,       // The value comes from malloc, calloc or realloc. The text is its descriptor.
  manual,      // Its block must become manual.
  constructed, // It has finalizers, which the text describes. A remembered value is the number of elements.
  destructor,  // Begins the destructor whose key is the number. The value is `this`.
  keepThis,    // It must stay visible until the function returns.
  wipe,        // The function destroys elements of this many bytes, which must then be zeroed.
  shrinks,     // The same for an inplace_vector. The text has its count's offset and bits, and 2 for a swap or else 1.
  exposed,   // A pointer as a number, with the key of that conversion. If one was remembered, that is the pointer, and
             // this is its base or what was computed from it.
  exposedAt, // The same for the pointer that the value points to, or as many words as the text begins by saying.
  operand,   // The last operand of arithmetic that may mangle an address. See keyOfOperand.
  offset,    // What is added to a pointer, or subtracted from it, with the key of that exposure.
  resumed,   // The size of a copy that may begin in the middle of a pointer. Its source is remembered.
  queued,    // A byte that is about to be stored in a queue. The number tells such stores apart.
  mapped,    // The function may give a deque of bytes a new map. The value is `this`, and the number a block's size.
};

// Each operand is an exposure of its own.
enum class Side : std::uint8_t { left, right };
inline std::uint32_t keyOfOperand(std::uint64_t number, Side side) { return number + static_cast<unsigned>(side); }

inline constexpr llvm::StringLiteral notePrefix = "gleaner.note.";

// In the text of an exposure: it gets no warning, or it is hidden whatever becomes of its value.
inline constexpr llvm::StringLiteral quietExposure = "quiet", biasedExposure = "biased";

// Code under `if (never())` calls the function with some key on the object `subject<key>`. So that function gets
// emitted, and the IR pass learns its symbol.
inline constexpr llvm::StringLiteral neverSymbol = "gleaner.never", subjectPrefix = "gleaner.subject.";

// The unit's array of abi::Flow.
inline constexpr llvm::StringLiteral flowsSymbol = "gleaner.flows";

// The statement as a note, or null.
const clang::CallExpr* asNote(const clang::Stmt* statement);
// The note of this kind among those around the statement, or null.
const clang::CallExpr* findNote(const clang::Stmt* statement, Note kind);
Note kindOf(const clang::CallExpr& note);
std::uint64_t numberOf(const clang::CallExpr& note);

} // namespace gleaner::analysis

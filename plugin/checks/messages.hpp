// Every diagnostic that the plugin gives.
#pragma once

#include "clang/Basic/Diagnostic.h"

namespace gleaner::checks {

struct Message {
  clang::DiagnosticIDs::Level level;
  const char* format;
};

namespace message {

inline constexpr auto error = clang::DiagnosticIDs::Error;
inline constexpr auto remark = clang::DiagnosticIDs::Remark;
inline constexpr auto note = clang::DiagnosticIDs::Note;

inline constexpr Message noCollect{
    error, "cannot allocate %0 on the collected heap: it %select{is|holds %2, which is}1 [[gc::no_collect]]"};
// The alternatives follow analysis::HeldType::As.
inline constexpr Message holds{note,
                               "%0 %select{derives from %2|holds %2 in its member %3|captures %2|has storage for %2}1"};
inline constexpr Message marked{note, "%0 is marked here; keep it on the stack, in a global, in a block from malloc, "
                                      "or in a container with gc::manual_allocator"};
inline constexpr Message finalizeAndNoCollect{
    error,
    "%0 cannot be [[gc::finalize]]: it %select{holds a type that is|is}1 [[gc::no_collect]], so it is never collected"};
inline constexpr Message finalizeWithoutDestructor{error, "%0 cannot be [[gc::finalize]]: its destructor is deleted"};
inline constexpr Message conservativeAndUntraced{error, "%0 cannot be both [[gc::conservative]] and [[gc::untraced]]"};
inline constexpr Message traceSignature{error,
                                        "a [[gc::trace]] function must be declared as 'void name(gc::tracer&) const'"};
inline constexpr Message secondTrace{error, "%0 has more than one [[gc::trace]] function"};
inline constexpr Message traceInUnion{
    error, "cannot allocate %0: it holds a type with a [[gc::trace]] function in a union, and nothing would tell the "
           "collector when to call it"};

inline constexpr Message scannedConservatively{
    remark, "%0 is scanned conservatively: %select{it is marked [[gc::conservative]]|it is storage, which may hold any "
            "type|another member of its union has a pointer there|the program turns its value into a pointer|the "
            "program uses the memory of %2 as another type}1"};
inline constexpr Message widensEverywhere{
    error, "precision is lost in the whole program: %select{every array of %1 is scanned, as one is used to hold "
           "pointers|the result of %1 becomes a pointer, so every number is scanned unless the plugin compiles its "
           "definition|the text of every string is scanned, as one is used to hold pointers}0"};
inline constexpr Message unknownArgument{error, "gcplugin.so has no argument '%0': it takes 'remarks' and 'strict'"};

// A plugin cannot have a warning group, so this is given as one of -Wuser-defined-warnings.
inline constexpr const char* hiddenPointer =
    "this pointer is mangled and later restored, which no collector can follow, so its object becomes manual and "
    "stays until it is freed; to have it collected, give the type that holds it a [[gc::trace]] function";

inline constexpr Message noCommandLine{
    error, "gcplugin.so needs the compiler's command line: remove -gno-codeview-command-line"};
inline constexpr Message staticLink{error, "Gleaner needs the C library linked dynamically: remove -static, and use "
                                           "-static-libstdc++ and libgleaner.a to link the rest statically"};
inline constexpr Message sanitizer{error, "gcplugin.so cannot be combined with the address, leak, memory or thread "
                                          "sanitizer, which has its own malloc: build with one or the other"};

} // namespace message

inline clang::DiagnosticBuilder report(clang::DiagnosticsEngine& engine, clang::SourceLocation location,
                                       const Message& message) {
  return engine.Report(location, engine.getDiagnosticIDs()->getCustomDiagID(message.level, message.format));
}

} // namespace gleaner::checks

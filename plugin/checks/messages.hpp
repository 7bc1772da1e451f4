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
inline constexpr auto note = clang::DiagnosticIDs::Note;

inline constexpr Message noCollect{
    error, "cannot allocate %0 on the collected heap: it %select{is|holds %2, which is}1 [[gc::no_collect]]"};
// The alternatives follow analysis::HeldType::As.
inline constexpr Message holds{note,
                               "%0 %select{derives from %2|holds %2 in its member %3|captures %2|has storage for %2}1"};
inline constexpr Message marked{note,
                                "%0 is marked here; keep it on the stack, in a global, or in a block from malloc"};
inline constexpr Message noCommandLine{
    error, "gcplugin.so needs the compiler's command line: remove -gno-codeview-command-line"};
inline constexpr Message sanitizer{error, "gcplugin.so cannot be combined with the address, leak, memory or thread "
                                          "sanitizer, which has its own malloc: build with one or the other"};

} // namespace message

inline clang::DiagnosticBuilder report(clang::DiagnosticsEngine& engine, clang::SourceLocation location,
                                       const Message& message) {
  return engine.Report(location, engine.getDiagnosticIDs()->getCustomDiagID(message.level, message.format));
}

} // namespace gleaner::checks

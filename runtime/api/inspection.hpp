// When snapshots are written and leaks reported, for GLEANER_SNAPSHOT and GLEANER_LEAKS.
#pragma once

namespace gleaner::api {

// At start-up, on the main thread, once the options are read.
void prepareInspection();

bool isInspecting();

// When a thread has just become known.
void inspectThisThread();

// Tells the leak finder which of this thread's cells are unused, and lets go of them.
void giveUpLanes();

// For when an allocation is about to fail, and before static objects are destroyed.
void writeRequestedSnapshot();

} // namespace gleaner::api

// Gleaner's interface for C++11 and later. A program needs none of it to be collected. docs/reference.md describes
// each name.
#pragma once

#include "allocation.hpp"
#include "collection.hpp"
#include "finalization.hpp"
#include "roots.hpp"
#include "weak.hpp"

// Built as a shared library.
#include "library.hpp"

FromLibrary* makeInLibrary() { return new FromLibrary{}; }

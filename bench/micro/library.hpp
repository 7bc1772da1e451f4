#pragma once

struct FromLibrary {
  FromLibrary *left, *right;
};

FromLibrary* makeInLibrary();

#include "sample.hpp"

int main() { checkEverything(); }

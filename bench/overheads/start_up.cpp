// A program that allocates little. It prints its number of threads.
#include <filesystem>
#include <iostream>
#include <iterator>

int main() { std::cout << std::distance(std::filesystem::directory_iterator("/proc/self/task"), {}) << '\n'; }

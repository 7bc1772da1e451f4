// A real parser on real data, which never deletes a document, stays small.
// REQUIRES: long
// RUN: %gxx %s -o %t && %t 1000 /usr/share/iso-codes/json
// RUN: %each-mode %t 10 /usr/share/iso-codes/json
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>
#include <vector>

#include "case.h"

int main(int, char** argv) {
  std::vector<std::string> texts;
  std::vector<const nlohmann::json*> firstParse;
  for (const auto& file : std::filesystem::directory_iterator(argv[2])) {
    texts.push_back((std::ostringstream() << std::ifstream(file.path()).rdbuf()).str());
    firstParse.push_back(new auto(nlohmann::json::parse(texts.back())));
  }
  CHECK(texts.size() > 10);

  for (long round = strtol(argv[1], nullptr, 10); round > 0; --round)
    for (size_t i = 0; i < texts.size(); ++i) CHECK(*new auto(nlohmann::json::parse(texts[i])) == *firstParse[i]);
  printf("peak %ld MB\n", peakMegabytes());
  CHECK(peakMegabytes() < 100);
}

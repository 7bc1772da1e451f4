// A real parser on real data: nlohmann/json on iso-codes' list of languages, with the latest documents kept.
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>
#include <vector>

#include "workload.h"

struct Document {
  nlohmann::json root;
};

int main(int argc, char** argv) { // NOLINT(bugprone-exception-escape): a failure should abort.
  const long kept = sizeArgument(argc, argv, 10);
  const std::string text =
      (std::ostringstream() << std::ifstream("/usr/share/iso-codes/json/iso_639-3.json").rdbuf()).str();
  std::vector<Owned<Document>> documents(kept);
  std::uint64_t total = 0;
  for (long i = 0; i < kept * 20; ++i) {
    documents[i % kept] = owned<Document>(nlohmann::json::parse(text));
    for (const auto& language : documents[i / 2 % kept]->root["639-3"])
      total += language["name"].get_ref<const std::string&>().size();
  }
  std::printf("%lu\n", total);
}

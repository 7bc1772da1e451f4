// The subcommands of `gleaner heap`.
#pragma once

#include <string>

namespace gleaner::command::heap {

struct Query {
  std::string path, oldPath;
  std::string type;
  int rows = 30; // 0 for all.
};

void showTop(const Query& query);
void showDiff(const Query& query);
void showWhy(const Query& query);

} // namespace gleaner::command::heap

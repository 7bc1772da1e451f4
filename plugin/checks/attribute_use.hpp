// The rules for Gleaner's attributes that need a complete class.
#pragma once

#include "checks/no_collect.hpp"

namespace gleaner::checks {

void checkAttributeUse(clang::Sema& sema, NoCollectCheck& noCollect, clang::RecordDecl& record);

} // namespace gleaner::checks

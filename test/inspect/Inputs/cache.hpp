// A heap with a known shape: shards of records, each with a list of fields.
#pragma once

#include <gleaner/gc.hpp>

#include <string>
#include <vector>

#include "case.h"

struct Field {
  Field* next;
  long value;
};

struct Record {
  Field* fields;
  std::string secret;
};

struct Shard {
  long hits;
  std::vector<Record*> records;
};

OPAQUE static void addRecords(Shard& shard, int count, int fieldsEach) {
  for (int index = 0; index < count; ++index) {
    auto* record = shard.records.emplace_back(new Record{nullptr, "the password is swordfish"});
    for (int field = 0; field < fieldsEach; ++field) record->fields = new Field{record->fields, 0x5ec2e7};
  }
}

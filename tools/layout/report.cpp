#include "report.hpp"

#include <array>
#include <filesystem>

#include "llvm/Support/Format.h"
#include "llvm/Support/JSON.h"

namespace gleaner::layout {
namespace {

const char* nameOf(Kind kind) {
  return std::array{"number", "pointer", "conservative"}[static_cast<std::size_t>(kind)];
}

std::string brief(const Location& location) {
  std::error_code ignored;
  llvm::StringRef file = location.file;
  file.consume_front((std::filesystem::current_path(ignored) / "").native());
  return (file + ":" + llvm::Twine(location.line)).str();
}

void writeHeading(llvm::raw_ostream& out, const AllocatedType& type) {
  constexpr std::size_t mostSites = 3;
  out << type.name << ": " << type.size << (type.size == 1 ? " byte" : " bytes");
  std::size_t count = 0;
  for (const Location& site : type.sites)
    if (count++ < mostSites) out << (count == 1 ? ", allocated at " : ", ") << brief(site);
  if (count > mostSites) out << " and " << count - mostSites << " more";
  out << '\n';
}

void writeFields(llvm::raw_ostream& out, const std::vector<Field>& fields) {
  constexpr std::size_t widestType = 40; // A longer one moves only its own line.
  std::size_t nameWidth = std::strlen("field"), typeWidth = std::strlen("type");
  for (const Field& field : fields) {
    nameWidth = std::max(nameWidth, field.name.size());
    typeWidth = std::max(typeWidth, std::min(field.type.size(), widestType));
  }
  const auto row = [&](llvm::StringRef offset, llvm::StringRef size, llvm::StringRef name, llvm::StringRef type) {
    out << llvm::right_justify(offset, 8) << ' ' << llvm::right_justify(size, 6) << "  "
        << llvm::left_justify(name, nameWidth) << "  " << llvm::left_justify(type, typeWidth) << "  ";
  };
  row("offset", "size", "field", "type");
  out << "seen as\n";
  for (const Field& field : fields) {
    row(std::to_string(field.offset), std::to_string(field.size), field.name.empty() ? "-" : field.name, field.type);
    const auto& [kind, reason, cause] = field.verdict;
    out << nameOf(kind) << (reason.empty() ? "" : ": ") << reason;
    out << (cause.file.empty() ? "" : ", at " + brief(cause)) << '\n';
  }
}

void writeLocation(llvm::json::OStream& json, const Location& location) {
  json.attribute("file", location.file);
  json.attribute("line", location.line);
}

void writeField(llvm::json::OStream& json, const Field& field) {
  json.attribute("name", field.name);
  json.attribute("type", field.type);
  json.attribute("offset", field.offset);
  json.attribute("size", field.size);
  json.attribute("kind", nameOf(field.verdict.kind));
  if (!field.verdict.reason.empty()) json.attribute("reason", field.verdict.reason);
  if (!field.verdict.cause.file.empty())
    json.attributeObject("cause", [&] { writeLocation(json, field.verdict.cause); });
}

template <class Range, class Write>
void writeObjects(llvm::json::OStream& json, llvm::StringRef name, const Range& range, Write write) {
  json.attributeArray(name, [&] {
    for (const auto& element : range) json.object([&] { write(json, element); });
  });
}

void writeType(llvm::json::OStream& json, const AllocatedType& type) {
  json.attribute("name", type.name);
  json.attribute("size", type.size);
  writeObjects(json, "sites", type.sites, writeLocation);
  writeObjects(json, "fields", type.fields, writeField);
}

} // namespace

void writeText(llvm::raw_ostream& out, const std::vector<AllocatedType>& types) {
  for (const AllocatedType& type : types) {
    if (&type != &types.front()) out << '\n';
    writeHeading(out, type);
    writeFields(out, type.fields);
  }
}

void writeJson(llvm::raw_ostream& out, const std::vector<AllocatedType>& types) {
  llvm::json::OStream json(out, 2);
  json.object([&] { writeObjects(json, "types", types, writeType); });
  out << '\n';
}

} // namespace gleaner::layout

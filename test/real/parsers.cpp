// RapidJSON's 48-bit pointers, rapidxml's chained arenas and toml++, in documents that are never deleted.
// RapidJSON 1.1 has a member of a template that no longer compiles, and is never used.
// RUN: %gxx -fdelayed-template-parsing -w -g0 %s -o %t && %each-mode %t && env GLEANER_STRESS=500 %t
#include <rapidjson/document.h>
#include <toml++/toml.h>

#include <rapidxml/rapidxml.hpp>
#include <string>

#include "kept.hpp"

static std::string textOf(long i) { return "a text too long to be stored inline, number " + std::to_string(i); }

template <class Document> static void checkJson() {
  std::string text = "[";
  EACH(i) text += R"({"texts": [")" + textOf(i) + (i + 1 < itemCount ? "\"]}," : "\"]}]");
  auto* document = new Document;
  CHECK(!document->Parse(text.c_str()).HasParseError());
  collectAndReuse();
  EACH(i) CHECK((*document)[i]["texts"][0].GetString() == textOf(i));
}

static void checkXml() {
  auto* text = new std::string("<all>");
  EACH(i)* text += "<one text='" + textOf(i) + "'/>";
  auto* document = new rapidxml::xml_document<>;
  document->parse<0>(text->append("</all>").data());
  collectAndReuse();
  const rapidxml::xml_node<>* node = document->first_node()->first_node();
  EACH(i) CHECK(std::exchange(node, node->next_sibling())->first_attribute()->value() == textOf(i));
}

static void checkToml() {
  std::string text;
  EACH(i) text += "[[one]]\ntexts = ['" + textOf(i) + "']\n";
  const auto* table = new toml::table(toml::parse(text));
  collectAndReuse();
  EACH(i) CHECK((*table)["one"][i]["texts"][0].value<std::string>() == textOf(i));
}

int main() {
  for (int round = 0; round < 10; ++round) {
    checkJson<rapidjson::Document>();
    checkJson<rapidjson::GenericDocument<rapidjson::UTF8<>, rapidjson::CrtAllocator>>();
    checkXml();
  }
  checkToml();
  CHECK(peakMegabytes() < 60);
}

/* Runs a script that makes objects, arrays, closures and strings, and keeps some of them for a while. */
#include <duktape.h>
#include <stdio.h>
#include <stdlib.h>

static const char script[] =
    "function tree(depth) { return depth ? {left: tree(depth - 1), right: tree(depth - 1)} : {}; }"
    "function count(node) { return node.left ? 1 + count(node.left) + count(node.right) : 1; }"
    "function adder(base) { return function (x) { return base + x; }; }"
    "var kept = [], total = 0;"
    "for (var i = 0; i < 100000; ++i) {"
    "  var record = {id: i, name: 'record ' + i, tags: [i, i + 1, 'tag' + i % 100], add: adder(i), tree: tree(2)};"
    "  kept[i * 7919 % size] = record;"
    "  var copy = JSON.parse(JSON.stringify(record));"
    "  total += count(copy.tree) + record.add(copy.name.split(' ').length) % 7;"
    "}"
    "total";

int main(int argc, char** argv) {
  duk_context* context = duk_create_heap_default();
  duk_push_int(context, argc > 1 ? (int)strtol(argv[1], nullptr, 10) : 10000);
  duk_put_global_string(context, "size");
  duk_eval_string(context, script);
  puts(duk_to_string(context, -1));
}

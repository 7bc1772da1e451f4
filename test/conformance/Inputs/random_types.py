"""Writes a program with random types, which checks that their pointers keep objects and their numbers do not.

Usage: random_types.py SEED COUNT"""

import random
import sys
from collections.abc import Callable
from dataclasses import dataclass

PROLOGUE = """
#include <gleaner/gc.hpp>
#include <array>
#include <atomic>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <thread>
#include <tuple>
#include <variant>
#include <vector>
#include "case.h"

static std::vector<gc::weak_ptr<Item>> pointed, numbered;
OPAQUE static Item* pointer() { return pointed.emplace_back(makeItem(1)).lock(); }
OPAQUE static uintptr_t number() { return reinterpret_cast<uintptr_t>(numbered.emplace_back(makeItem(2)).lock()); }
static void* held;

// Objects are handled on threads that end, and collections run on a clean stack, so that no root is stale.
static void collectThen(void (*look)()) {
  wipeStack();
  gc::collect();
  std::thread(look).join();
}

static void check(const char* name, void* (*make)()) {
  fprintf(stderr, "%s\\n", name);
  std::thread([&] { const gc::defer_collection whileFilling; held = make(); }).join();
  collectThen([] {
    for (const auto& weak : pointed) CHECK(!weak.expired());
    for (const auto& weak : numbered) CHECK(weak.expired());
    held = nullptr;
    escape(&held);
  });
  collectThen([] {
    for (const auto& weak : pointed) CHECK(weak.expired());
    pointed.clear();
    numbered.clear();
  });
}
"""


@dataclass
class Kind:
    name: str
    fill: Callable[[str], str]  # Statements that fill the given lvalue.
    weight: int = 1  # About how many slots it has.
    is_plain: bool = True  # It may be in a union or a packed struct.
    is_class: bool = False


POINTER = Kind("Item*", lambda at: f"{at} = pointer();")
LEAVES = [POINTER, POINTER, Kind("uintptr_t", lambda at: f"{at} = number();"),
          Kind("long long", lambda at: f"{at} = number();"), Kind("short", lambda at: f"{at} = 1;"),
          Kind("bool", lambda at: f"{at} = true;"), Kind("float", lambda at: f"{at} = 1;"),
          Kind("std::atomic<Item*>", lambda at: f"{at} = pointer();", is_plain=False)]


class Generator:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.kinds = list(LEAVES)
        self.code: list[str] = []
        self.count = 0

    def fresh(self, prefix: str) -> str:
        self.count += 1
        return f"{prefix}{self.count}"

    def pick(self, accepts: Callable[[Kind], bool] = lambda kind: True) -> Kind:
        return self.random.choice([kind for kind in self.kinds if kind.weight < 60 and accepts(kind)] or [POINTER])

    def wrapper(self) -> Kind:
        inner, other, size, index = self.pick(), self.pick(), self.random.randint(1, 4), self.fresh("i")
        name, fill = inner.name, inner.fill

        def each(at: str) -> str:
            return f"for (int {index} = 0; {index} < {size}; ++{index}) {{ {fill(f'{at}[{index}]')} }}"

        spelling, filler, is_plain = self.random.choice([
            (f"std::array<{name}, {size}>", each, False),
            (f"std::vector<{name}>", lambda at: f"{at} = decltype({at})({size}); {each(at)}", False),
            (f"std::map<int, {name}>", each, False),
            (f"std::list<{name}>", lambda at: f"{at}.emplace_back(); {fill(f'{at}.back()')}", False),
            (f"std::optional<{name}>", lambda at: f"{at}.emplace(); {fill(f'(*{at})')}", False),
            (f"std::variant<int, {name}>", lambda at: f"{at}.emplace<1>(); {fill(f'std::get<1>({at})')}", False),
            (f"std::shared_ptr<{name}>", lambda at: f"{at} = std::make_shared<{name}>(); {fill(f'(*{at})')}", False),
            (f"std::unique_ptr<{name}[]>", lambda at: f"{at}.reset(new {name}[{size}]()); {each(at)}", False),
            (f"std::tuple<{name}, {other.name}>",
             lambda at: f"{fill(f'std::get<0>({at})')} {other.fill(f'std::get<1>({at})')}", False),
        ])
        alias = self.fresh("W")
        self.code.append(f"using {alias} = {spelling};")
        return Kind(alias, lambda at: filler(at).replace(f"decltype({at})", alias),
                    inner.weight * size + other.weight, is_plain)

    # A union's other members are short, as a word that any of them uses for a pointer is scanned.
    def record(self) -> Kind:
        name, is_packed = self.fresh("S"), self.random.random() < 0.25
        bases = {base.name: base for base in (self.pick(lambda kind: kind.is_class) for _ in range(2))
                 if base.is_class and not is_packed and self.random.random() < 0.4}
        # Each base comes through a class of its own, so that none is ambiguous.
        routes = {base: self.fresh("B") for base in bases}
        is_virtual = self.random.random() < 0.5
        for base, route in routes.items():
            self.code.append(f"struct {route} : {'virtual ' * is_virtual}{base} "
                             f"{{ {base}& base() {{ return *this; }} }};")
        members, fills, parts = [], [], list(bases.values())
        for _ in range(self.random.randint(1, 5)):
            field, shape, kind = self.fresh("f"), self.random.random(), self.pick(lambda k: k.is_plain or not is_packed)
            parts.append(kind)
            if shape < 0.15:
                members.append(f"unsigned {field}_bits : {self.random.randint(1, 31)};")
            if shape > 0.85 and kind.is_plain:
                members.append(f"union {{ {kind.name} {field}; int {field}_other; }};")
                fills.append(kind.fill(f"self.{field}"))
            elif shape > 0.65:
                members.append(f"{kind.name} {field}[2][1];")
                fills += [kind.fill(f"self.{field}[{index}][0]") for index in range(2)]
            else:
                members.append(f"{kind.name} {field};")
                fills.append(kind.fill(f"self.{field}"))
        fills += [bases[base].fill(f"self.{route}::base()") for base, route in routes.items()]
        is_polymorphic = not is_packed and self.random.random() < 0.2
        heading = "[[gnu::packed]] " if is_packed else "alignas(64) " if self.random.random() < 0.05 else ""
        self.code.append(f"struct {heading}{name} {': ' * bool(routes)}{', '.join(routes.values())} "
                         f"{{ {' '.join(members)} {f'virtual void {name}_act() {{}}' * is_polymorphic} }};")
        self.code.append(f"static void fill({name}& self) {{ {' '.join(fills)} }}")
        # A virtual base that two routes share would be filled twice.
        return Kind(name, lambda at: f"fill({at});", 2 * sum(part.weight for part in parts), is_packed,
                    not (routes and is_virtual))


def main() -> None:
    generator = Generator(int(sys.argv[1]))
    checks = []
    for _ in range(int(sys.argv[2])):
        kind = generator.record() if generator.random.random() < 0.6 else generator.wrapper()
        generator.kinds.append(kind)
        checks.append(f'check("{kind.name}", []() -> void* {{ auto* one = new {kind.name}(); {kind.fill("(*one)")} '
                      "return one; });")
    print(PROLOGUE, *generator.code, "int main() {", *checks, "}", sep="\n")


if __name__ == "__main__":
    main()

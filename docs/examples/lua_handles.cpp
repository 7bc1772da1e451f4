// C++ objects that Lua knows only by a handle. They live for as long as Lua keeps that, and no longer.
#include <gleaner/gc.hpp>
#include <lua.hpp>

#include <cstdint>
#include <cstdio>
#include <string_view>
#include <vector>

namespace {

struct Sprite {
  long frames = 0;
};

// A handle is an index into this table, which no scan reaches. The table stands for what Lua holds.
std::vector<Sprite*, gc::untraced_allocator<Sprite*>> sprites;
std::vector<gc::weak_ptr<Sprite>> watched;

int newSprite(lua_State* lua) {
  auto* handle = static_cast<std::uint32_t*>(lua_newuserdatauv(lua, sizeof(std::uint32_t), 0));
  luaL_setmetatable(lua, "Sprite");
  // A root source may run at any allocation, and must not see the table half changed.
  const gc::defer_collection deferred;
  *handle = sprites.size();
  watched.emplace_back(sprites.emplace_back(new Sprite));
  return 1;
}

int dropSprite(lua_State* lua) {
  sprites[*static_cast<std::uint32_t*>(luaL_checkudata(lua, 1, "Sprite"))] = nullptr;
  return 0;
}

void run(lua_State* lua, const char* script) {
  if (luaL_dostring(lua, script)) std::puts(lua_tostring(lua, -1));
  gc::collect();
  long alive = 0;
  for (const auto& sprite : watched) alive += sprite.expired() ? 0 : 1;
  std::printf("%ld hundred sprites are alive\n", alive / 100);
}

} // namespace

int main(int argc, char** argv) {
  const bool reports = argc < 2 || std::string_view(argv[1]) != "--without-roots";
  const gc::root_source roots([reports](gc::tracer& tracer) {
    if (reports)
      for (const Sprite* sprite : sprites) tracer(sprite);
  });

  lua_State* lua = luaL_newstate();
  luaL_openlibs(lua);
  luaL_newmetatable(lua, "Sprite");
  lua_pushcfunction(lua, dropSprite);
  lua_setfield(lua, -2, "__gc");
  lua_register(lua, "Sprite", newSprite);

  run(lua, "scene = {} for i = 1, 1000 do scene[i] = Sprite() end");
  run(lua, "for i = 301, 1000 do scene[i] = nil end collectgarbage()");
  run(lua, "scene = nil collectgarbage()");
}

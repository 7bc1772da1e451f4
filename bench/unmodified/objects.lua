-- Tables, closures and strings, most of them short-lived, beside a tree that stays.
local size = tonumber(arg[1])

local function grow(depth)
  if depth == 0 then return {} end
  return {grow(depth - 1), grow(depth - 1)}
end

local function count(tree)
  return tree[1] and count(tree[1]) + count(tree[2]) or 1
end

local kept, total = grow(17), 0
for round = 1, size do
  total = total + count(grow(10))
  local words, seen = {}, {}
  for index = 1, 300 do
    local word = ("w%d-%d"):format(round, index % 100)
    words[#words + 1] = word
    seen[word] = function() return index end
  end
  total = total + #table.concat(words, " "):gsub("%d", "%0%0") + seen[words[1]]()
end
print(total + count(kept))

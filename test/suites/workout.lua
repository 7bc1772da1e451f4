-- Uses each kind of object that Lua allocates, and prints what it computes.
local function tree(depth) return depth == 0 and {} or {tree(depth - 1), tree(depth - 1)} end
local function count(node) return node[1] and 1 + count(node[1]) + count(node[2]) or 1 end

local function generator(limit)
  return coroutine.wrap(function()
    for i = 1, limit do coroutine.yield(("word%d "):format(i % 977):rep(i % 7 + 1)) end
  end)
end

local kept, words = tree(12), {}
for text in generator(20000) do
  for word in text:gmatch("%w+") do words[word] = (words[word] or 0) + 1 end
end
local sorted = {}
for word, times in pairs(words) do sorted[#sorted + 1] = word .. "=" .. times end
table.sort(sorted)
print(#sorted, #table.concat(sorted, ","):gsub("%d+", tonumber), sorted[500])

local total = 0
for i = 1, 2000 do
  local add = load(("local base = %d return function(x) return base + x end"):format(i))()
  local ok, failure = pcall(error, {code = add(i)})
  total = total + failure.code + count(tree(4)) + #string.dump(add, true)
end
print(total, count(kept))

-- LuaJIT 2.1's snapshots from late 2021 to April 2022, which Debian 12 ships, now and then compile a loop over pairs
-- into code that truncates a pointer and crashes. They all call themselves a beta, so on a beta such loops, ours and
-- MessagePack's, are kept from the compiler.
local jit = rawget(_G, "jit")
if not (jit and jit.version:find("beta")) then
  return pairs
end

local packers = require("MessagePack").packers
jit.off(packers.map)
jit.off(packers._table)

local function step(fields, key)
  return next(fields, key)
end
jit.off(step)

return function(fields)
  return step, fields
end

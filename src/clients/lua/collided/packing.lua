-- Packs a run of like ops into one op with columns, which the server reads many times faster, and splits that op's
-- result into what each of them would have got alone.
local columns = require("collided.columns")
local pairs = require("collided.pairs")
local schema = require("collided.schema")

local function set_of(list)
  local set = {}
  for _, item in ipairs(list) do
    set[item] = true
  end
  return set
end

local SHORTEST_RUN = 4
local COLUMNS, NONE = schema.COLUMNS, {}

---@class collided.Run An op on the wire, and the caller's ops that it stands for.
---@field wire table
---@field ops table[]

local packing = {}

--- Whether two values are equal but for the values of the keys in `free`.
local function alike(a, b, free)
  if a == b or type(a) ~= "table" or type(b) ~= "table" then
    return a == b
  end
  for key, value in pairs(a) do
    if b[key] == nil or not (free[key] or alike(value, b[key], key == "shape" and free or NONE)) then
      return false
    end
  end
  for key in pairs(b) do
    if a[key] == nil then
      return false
    end
  end
  return true
end

--- Raises an error if a value does not have the form of its column.
local function merge(rows, dim)
  local merged = {}
  for key, first in pairs(rows[1]) do
    local kind, values, same = COLUMNS[key], {}, true
    for i = 1, (kind or key == "shape") and #rows or 0 do
      values[i] = rows[i][key]
      assert(kind ~= "flag" or type(values[i]) == "boolean")
      same = same and not kind and alike(first, values[i], NONE)
    end
    if kind then
      local width = columns.width(kind, dim)
      assert((type(first) == "table") == (width > 1))
      merged[key] = columns.to_bin(key, kind, columns.flatten(key, values, width))
    elseif same then
      merged[key] = first
    else
      merged[key] = merge(values, dim)
    end
  end
  return merged
end

local function pack_run(ops, dim)
  local packed, wire = pcall(merge, ops, dim)
  if not packed then
    return nil -- Sent plain, it gets the server's own verdict.
  end
  local removed = {}
  for i = 1, wire.op == "remove" and wire.body and #ops or 0 do
    if removed[ops[i].body] then
      return nil -- `missing` could not tell which of two removals of one body came too late.
    end
    removed[ops[i].body] = true
  end
  if type(wire.fields) == "table" and not set_of(wire.fields).body then
    wire.fields = columns.prepare(wire.fields, dim)
    table.insert(wire.fields, "body") -- Only `body` tells a miss from a hit.
  end
  wire.count = #ops
  return wire
end

---@param ops table[]
---@param dim integer
---@return collided.Run[]
function packing.pack(ops, dim)
  local runs, start = {}, 1
  while start <= #ops do
    local first = ops[start]
    local like = { first }
    while (schema.OPS[first.op] or NONE).count and not first.count and alike(first, ops[start + #like], COLUMNS) do
      like[#like + 1] = ops[start + #like]
    end
    local wire = #like >= SHORTEST_RUN and pack_run(like, dim)
    for i = 1, wire and 1 or #like do
      runs[#runs + 1] = { wire = wire or like[i], ops = wire and like or { like[i] } }
    end
    start = start + #like
  end
  return runs
end

--- Gives `targets[i][key]` the column's row i.
local function spread(targets, key, column, dim)
  local kind = schema.RESULTS[key]
  for i = 1, #targets do
    if kind == "vector" then
      local at = (i - 1) * dim
      targets[i][key] = { column[at + 1], column[at + 2], dim == 3 and column[at + 3] or nil }
    else
      targets[i][key] = kind == "response" and schema.RESPONSES[column[i]] or column[i]
    end
  end
end

local function split_hits(op, result, rows, dim)
  local wanted, offsets, hits = op.fields and set_of(op.fields), result.offsets, {}
  for i = 1, #result.body do
    hits[i] = {}
  end
  for key, column in pairs(result) do
    if schema.OPS[op.op].row[key] then
      spread(rows, key, column, dim)
    elseif schema.RESULTS[key] and key ~= "offsets" and (not wanted or wanted[key]) then
      spread(hits, key, column, dim)
    end
  end
  for i, row in ipairs(rows) do
    row.hits = {}
    if offsets then
      for j = offsets[i] + 1, offsets[i + 1] do
        row.hits[j - offsets[i]] = hits[j]
      end
    elseif result.body[i] ~= 0 then
      row.hits[1] = hits[i]
    end
  end
end

local function split_run(ops, result, dim)
  local rows = {}
  for i = 1, #ops do
    rows[i] = { error = result.error }
  end
  if result.body then
    split_hits(ops[1], result, rows, dim)
  end
  local missing = result.missing and set_of(result.missing)
  for i = 1, missing and #ops or 0 do
    local own = {}
    for _, key in ipairs(schema.MISSING_KEYS) do
      local body = ops[i][key]
      if missing[body] and body ~= own[1] then
        own[#own + 1], rows[i].position = math.floor(body), nil
      end
    end
    rows[i].missing = own
  end
  return rows
end

--- One result for each of the caller's ops. `results` has one for each run, or for each op if they went plain.
---@param runs collided.Run[]
---@param results table[]
---@param dim integer
---@return table[]
function packing.split(runs, results, dim)
  local all = {}
  for i, result in ipairs(results) do
    columns.unpack_bins(result)
    local packed = #results == #runs and #runs[i].ops > 1
    for _, row in ipairs(packed and split_run(runs[i].ops, result, dim) or { result }) do
      if row.error then
        local message = row.error.message:gsub("^ops%[%d+%]", "ops[" .. #all .. "]")
        row.error = { code = row.error.code, message = message, op = #all, row = not packed and row.error.row or nil }
      end
      all[#all + 1] = row
    end
  end
  return all
end

return packing

-- Converts between the caller's lists and the protocol's bins. The server infers a column's number type from its
-- length, so a wrong length would be misread there and has to be caught here.
local bytes = require("collided.bytes")
local new_error = require("collided.error")
local pairs = require("collided.pairs")
local schema = require("collided.schema")

local columns = {}

local FORMATS = { id = "i8", bits = "I4", index = "I4", uint16 = "I2", flag = "B", response = "B", float32 = "f" }
local WHOLE = {
  id = { 0, 2 ^ 53 - 1 },
  bits = { -2 ^ 31, 2 ^ 32 - 1 },
  index = { 0, 2 ^ 32 - 1 },
  uint16 = { 0, 65535 },
  flag = { 0, 1 },
}

local function refuse(key, problem, ...)
  error(new_error("bad_request", key .. ": " .. problem:format(...)))
end

---@param kind string
---@param dim integer
---@return integer
function columns.width(kind, dim)
  if kind == "rotation" then
    return dim == 3 and 4 or 1
  end
  return kind == "vector" and dim or 1
end

--- Joins rows, which must be `width` long, or all as long as the first.
---@param key string
---@param rows table
---@param width integer?
---@return table
function columns.flatten(key, rows, width)
  if type(rows[1]) ~= "table" then
    return rows
  end
  local length, flat = width or #rows[1], {}
  for i = 1, #rows do
    local row = rows[i]
    if type(row) ~= "table" or #row ~= length then
      refuse(key, "expected %d numbers in row %d", length, i)
    end
    for j = 1, length do
      flat[(i - 1) * length + j] = row[j]
    end
  end
  return flat
end

--- A flat list as the bin that the key takes.
---@param key string
---@param kind string
---@param values table
---@return string
function columns.to_bin(key, kind, values)
  local range, numbers = WHOLE[kind], {}
  for i = 1, #values do
    local value = values[i]
    if kind == "flag" and type(value) == "boolean" then
      value = value and 1 or 0
    elseif type(value) ~= "number" then
      refuse(key, "expected a number at index %d, got %s", i, type(value))
    elseif range then
      if not (value % 1 == 0 and value >= range[1] and value <= range[2]) then
        refuse(key, "expected a whole number from %.0f to %.0f at index %d", range[1], range[2], i)
      end
      value = value < 0 and value + 2 ^ 32 or value
    elseif value == 0 and not math.type then
      value = 0 -- Without integers, MessagePack sends -0 as 0, and a column must say the same.
    end
    numbers[i] = value
  end
  return bytes.encode(FORMATS[kind] or "d", numbers)
end

--- A shape's array as a bin, or as a flat list if float32 is too coarse for it. The server then keeps it as float64.
local function bulk(key, values, tolerance)
  local kind = schema.BULK[key]
  local data = columns.to_bin(key, kind, values)
  for i, rounded in ipairs(kind == "float32" and bytes.decode("f", data) or {}) do
    if math.abs(values[i] - rounded) > tolerance / 2 then
      return columns.prepare(values, 0)
    end
  end
  return data
end

local function column(key, list, dim, count)
  local kind = schema.COLUMNS[key]
  local width = columns.width(kind, dim)
  local values = columns.flatten(key, list, width)
  if #values == count * width then
    return columns.to_bin(key, kind, values)
  elseif #values ~= width or width == 1 then
    refuse(key, "expected %.0f numbers for %.0f rows, got %d", count * width, count, #values)
  end
  return columns.prepare(values, dim)
end

local function grouped(flat, width)
  local rows = {}
  for i = 1, #flat do
    local row = math.ceil(i / width)
    rows[row] = rows[row] or {}
    table.insert(rows[row], flat[i])
  end
  return rows
end

--- An op or shape as it goes on the wire. It shares nothing with `fields`, whose tables the caller may reuse.
---@param fields table
---@param dim integer
---@param count integer?
---@param tolerance number?
---@return table
function columns.prepare(fields, dim, count, tolerance)
  local prepared = {}
  for key, value in pairs(fields) do
    if type(value) ~= "table" then
      prepared[key] = value
    elseif schema.BULK[key] then
      local width = key ~= "heights" and dim or tonumber(fields.columns)
      prepared[key] = bulk(key, columns.flatten(key, value, width), tolerance or math.huge)
    elseif count and schema.COLUMNS[key] and key ~= "ignore" and key ~= "ignore_owner" then
      -- A list to ignore could as well be meant for every row; the server refuses it and says so.
      prepared[key] = column(key, value, dim, count)
    elseif key == "points" and type(value[1]) == "number" then
      prepared[key] = grouped(value, dim)
    else
      prepared[key] = columns.prepare(value, dim, key == "shape" and count or nil, tolerance)
    end
  end
  return prepared
end

--- Replaces the bins in a result by flat lists.
---@param result table
function columns.unpack_bins(result)
  for key, value in pairs(result) do
    local kind = schema.RESULTS[key]
    if kind and type(value) == "string" then
      local values = bytes.decode(FORMATS[kind] or "d", value) --[[@as (number|boolean)[] ]]
      for i = 1, kind == "flag" and #values or 0 do
        values[i] = values[i] ~= 0
      end
      result[key] = values
    elseif key == "shape" and type(value) == "table" then
      columns.unpack_bins(value)
    elseif key == "bodies" or key == "shapes" then
      for _, item in ipairs(value) do
        columns.unpack_bins(item)
      end
    end
  end
end

return columns

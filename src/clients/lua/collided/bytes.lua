-- Lists of little-endian numbers to and from strings. Formats are string.pack's: "B", "I2", "I4", "i8" (not negative),
-- "f" and "d". Lua 5.1, 5.2 and LuaJIT have no string.pack, so there the bytes come from arithmetic.
local floor, frexp, ldexp, huge = math.floor, math.frexp, math.ldexp, math.huge
local byte, char = string.byte, string.char

local SIZES = { B = 1, I2 = 2, I4 = 4, i8 = 8, f = 4, d = 8 }

local function write_word(n)
  return char(n % 256, floor(n / 0x100) % 256, floor(n / 0x10000) % 256, floor(n / 0x1000000))
end

local function read_word(data, at)
  local a, b, c, d = byte(data, at, at + 3)
  return a + b * 0x100 + c * 0x10000 + d * 0x1000000
end

--- The IEEE 754 fields of x: its sign and exponent as one number, and its fraction, rounded to the nearest even.
local function to_fields(x, bits, bias)
  local sign, top = (x < 0 or 1 / x < 0) and 2 * bias + 2 or 0, 2 * bias + 1
  x = math.abs(x)
  if x == 0 then
    return sign, 0
  elseif x ~= x or x == huge then
    return sign + top, x == huge and 0 or 1
  end
  local exponent = math.max(select(2, frexp(x)) - 1, 1 - bias)
  local scaled = ldexp(x, bits - exponent)
  local whole = floor(scaled)
  if scaled - whole > 0.5 or (scaled - whole == 0.5 and whole % 2 == 1) then
    whole = whole + 1
  end
  local biased = exponent + bias - 1 + floor(whole / 2 ^ bits)
  return sign + math.min(biased, top), biased >= top and 0 or whole % 2 ^ bits
end

local function from_fields(head, fraction, bits, bias)
  local sign, biased = head > 2 * bias + 1 and -1 or 1, head % (2 * bias + 2)
  if biased == 2 * bias + 1 then
    return fraction == 0 and sign * huge or 0 / 0
  elseif biased == 0 then
    return sign * ldexp(fraction, 1 - bias - bits)
  end
  return sign * ldexp(fraction + 2 ^ bits, biased - bias - bits)
end

local writers = { B = char, I4 = write_word }
local readers = { B = byte, I4 = read_word }

function writers.I2(n)
  return char(n % 256, floor(n / 0x100))
end

function readers.I2(data, at)
  local low, high = byte(data, at, at + 1)
  return low + high * 0x100
end

function writers.i8(n)
  return write_word(n % 2 ^ 32) .. write_word(floor(n / 2 ^ 32))
end

function readers.i8(data, at)
  return read_word(data, at) + read_word(data, at + 4) * 2 ^ 32
end

function writers.f(x)
  local head, fraction = to_fields(x, 23, 127)
  return write_word(head * 2 ^ 23 + fraction)
end

function readers.f(data, at)
  local word = read_word(data, at)
  return from_fields(floor(word / 2 ^ 23), word % 2 ^ 23, 23, 127)
end

function writers.d(x)
  local head, fraction = to_fields(x, 52, 1023)
  return write_word(fraction % 2 ^ 32) .. write_word(head * 2 ^ 20 + floor(fraction / 2 ^ 32))
end

function readers.d(data, at)
  local high = read_word(data, at + 4)
  return from_fields(floor(high / 2 ^ 20), high % 2 ^ 20 * 2 ^ 32 + read_word(data, at), 52, 1023)
end

if string.pack then
  for format in pairs(SIZES) do
    local little = "<" .. format
    writers[format] = function(x)
      return string.pack(little, x)
    end
    readers[format] = function(data, at)
      return (string.unpack(little, data, at))
    end
  end
end

local bytes = {}

---@param format string
---@param values number[]
---@return string
function bytes.encode(format, values)
  local write, pieces = writers[format], {}
  for i = 1, #values do
    pieces[i] = write(values[i])
  end
  return table.concat(pieces)
end

---@param format string
---@param data string
---@return number[]
function bytes.decode(format, data)
  local read, size, values = readers[format], SIZES[format], {}
  for i = 1, floor(#data / size) do
    values[i] = read(data, (i - 1) * size + 1)
  end
  return values
end

return bytes

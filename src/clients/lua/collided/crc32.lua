-- zlib's CRC-32. Lua 5.1 has no bitwise operators, so the sum is kept as four bytes, and XOR is looked up.
local POLYNOMIAL = { 0x20, 0x83, 0xb8, 0xed } -- Lowest byte first.

local xor, remainders

local function make_tables()
  xor, remainders = {}, {}
  for a = 0, 255 do
    local row, half = { [0] = a }, xor[math.floor(a / 2)]
    for b = 1, 255 do
      row[b] = a == 0 and b or 2 * half[math.floor(b / 2)] + (a + b) % 2
    end
    xor[a] = row
  end
  for byte = 0, 255 do
    local sum = { byte, 0, 0, 0 }
    for _ = 1, 8 do
      local odd = sum[1] % 2
      for i = 1, 4 do
        sum[i] = xor[math.floor(sum[i] / 2) + (sum[i + 1] or 0) % 2 * 128][odd * POLYNOMIAL[i]]
      end
    end
    remainders[byte] = sum
  end
end

---@param data string
---@return string sum Four bytes, highest first.
return function(data)
  if not xor then
    make_tables()
  end
  local a, b, c, d = 255, 255, 255, 255
  for i = 1, #data do
    local remainder = remainders[xor[a][data:byte(i)]]
    a, b, c, d = xor[b][remainder[1]], xor[c][remainder[2]], xor[d][remainder[3]], remainder[4]
  end
  return string.char(255 - d, 255 - c, 255 - b, 255 - a)
end

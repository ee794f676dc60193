-- What only the Lua client does.
local bytes = require("collided.bytes")
local collided = require("collided")
local socket = require("socket")

local function expect(actual, expected)
  assert(actual == expected, ("%s is not %s"):format(tostring(actual), tostring(expected)))
end

local function hex(data)
  return (data:reverse():gsub(".", function(character)
    return ("%02x"):format(character:byte())
  end))
end

-- Numbers have their IEEE 754 bits, also where Lua has no string.pack.
for _, row in ipairs({
  { "d", 0.1, "3fb999999999999a" },
  { "d", -2, "c000000000000000" },
  { "d", 2 ^ -1022 / 2 ^ 52, "0000000000000001" },
  { "d", -math.huge, "fff0000000000000" },
  { "f", 0.1, "3dcccccd" },
  { "f", 1 + 2 ^ -24, "3f800000" },
  { "f", 1 + 3 * 2 ^ -24, "3f800002" },
  { "f", 2 - 2 ^ -25, "40000000" },
  { "f", 2 ^ -149, "00000001" },
  { "i8", 2 ^ 53 - 1, "001fffffffffffff" },
  { "I4", 2 ^ 32 - 2, "fffffffe" },
}) do
  local data = bytes.encode(row[1], { row[2] })
  expect(hex(data), row[3])
  expect(bytes.encode(row[1], bytes.decode(row[1], data)), data)
end

-- With a callback nothing waits, even for a server that never answers.
local silent = assert(socket.bind("127.0.0.1", 0))
local refusal
local waiting = collided.connect(
  "127.0.0.1:" .. select(2, silent:getsockname()),
  { timeout = 1e6 },
  function(_, failure)
    refusal = failure
  end
)
for _ = 1, 100 do
  waiting:update()
end
expect(refusal, nil)
waiting:close()
expect(refusal.code, "unreachable")
silent:close()

-- Tables may be reused at once, and a batch is sent once.
local client = assert(collided.connect(os.getenv("COLLIDED_SERVER")))
local world = assert(client:create("lua", { dim = 2, replace = true }))
local batch, op = world:batch(), { shape = { type = "circle", radius = 1 }, position = { 0, 0 } }
for body = 1, 2 do
  op.body, op.position[1] = body, 10 * body
  batch:put(op)
end
local scan = batch:scan()
expect(#assert(batch:send()), 3)
expect(scan.result.bodies[1].position[1], 10)
expect(pcall(batch.send, batch), false)

-- A call in another language's style, or with a misspelt option, is told what is wrong.
expect(select(2, pcall(batch.remove, world:batch(), 1)):match("batch:%a+"), "batch:remove")
expect(select(2, pcall(batch.commit, { tick = 1 })):match("colon"), "colon")
expect(select(2, collided.connect(os.getenv("COLLIDED_SERVER"), { TLS = true })).message:match('"%a+"'), '"TLS"')
expect(select(2, collided.connect(os.getenv("COLLIDED_SERVER"), 7420)).code, "bad_request")

-- A callback may raise an error or wait for another request, and the others still run.
local bodies
client:info("lua", function()
  error("from the game", 0)
end)
client:info("lua", function()
  bodies = assert(client:info("lua")).bodies
end)
local raised = {}
while not bodies do
  raised[#raised + 1] = select(2, pcall(client.update, client, 1))
end
expect(table.concat(raised), "from the game")
expect(bodies, 2)
expect(tostring(select(2, client:open("nowhere"))):match("^[%w_]+"), "no_world")
client:close()

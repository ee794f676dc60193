-- Loads and exports world files, which docs/durability.md describes. Each job runs as a coroutine that yields the calls
-- to make, and is resumed with their results or errors. It returns a value, or nil and an error.
local bytes = require("collided.bytes")
local crc32 = require("collided.crc32")
local msgpack = require("MessagePack")
local new_error = require("collided.error")
local socket = require("socket")

local SIGNATURE, VERSION, CHECKSUM_BYTES = "\174collided world", 2, 5
local MAP_OF_TWO, ARRAY32, UINT32 = "\130", "\221", "\206"
local OPS = { define = true, put = true, set = true, undefine = true }
local BATCH_BYTES = 2 ^ 20 -- Small enough not to hold up the server's other clients.
local SCRATCH_TTL = 120 -- Seconds after which a server drops a scratch world, should this process die.

local call = coroutine.yield
local world_file = {}

local function refuse(problem)
  return nil, new_error("bad_request", "file: " .. problem)
end

--- Gives the settings, and the position of each op and of the end of the last.
local function split(body)
  local header, starts = nil, {}
  for start, value in msgpack.unpacker(body:sub(#SIGNATURE + 2)) do
    assert(type(value) == "table" and (not header or OPS[value.op]))
    starts[#starts + 1] = header and #SIGNATURE + 1 + start or nil
    header = header or value
  end
  starts[#starts + 1] = #body + 1
  return { header = assert(header), starts = starts }
end

local function open(file)
  if type(file) ~= "string" or file:sub(1, #SIGNATURE) ~= SIGNATURE then
    return refuse("these are not the bytes of a world file; `collided import --output` makes one of a level")
  end
  local version, body = file:byte(#SIGNATURE + 1) or 0, file:sub(1, -CHECKSUM_BYTES - 1)
  if version > VERSION then
    return refuse(("it has format version %d, and this client reads up to %d"):format(version, VERSION))
  elseif file:sub(-CHECKSUM_BYTES) ~= UINT32 .. crc32(body) then
    return refuse("it is cut short or damaged, and fails its checksum")
  end
  local sound, contents = pcall(split, body)
  if not sound then
    return refuse("it holds something other than settings and ops that build a world")
  end
  return contents
end

--- Runs `use` on a new world with a name of its own, and drops that world.
local function with_scratch(is_local, settings, use)
  -- math.random would start alike in every process, and belongs to the game.
  settings.world = ("collided-scratch-%.0f-%s"):format(socket.gettime() * 1e6, tostring(settings):match("%w+$"))
  settings.ttl = not is_local and SCRATCH_TTL or nil
  local value, failure = call("create", settings)
  if value then
    value, failure = use(value)
    call("drop", { world = settings.world })
  end
  return value, failure
end

--- The ops go as the file's own bytes, since unpacking and packing them would turn -0 into 0.
local function send_ops(world, file, starts)
  local envelope = MAP_OF_TWO .. msgpack.pack("world") .. msgpack.pack(world) .. msgpack.pack("ops") .. ARRAY32
  local first, room = 1, BATCH_BYTES
  while first < #starts do
    local stop = first + 1
    while stop < #starts and starts[stop + 1] - starts[first] <= room do
      stop = stop + 1
    end
    local count = bytes.encode("I4", { stop - first }):reverse()
    local sent, failure = call("batch", envelope .. count .. file:sub(starts[first], starts[stop] - 1))
    if sent then
      first = stop
    elseif failure.code == "too_large" and stop > first + 1 then
      room = (starts[stop] - starts[first]) / 4
    else
      return nil, failure
    end
  end
  return true
end

--- Builds the world aside and then copies it, so that it appears whole or not at all. Gives `create`'s result.
---@param is_local boolean
---@param file string
---@param params table The new world's name and settings.
---@return table?, collided.Error?
function world_file.load(is_local, file, params)
  local contents, refusal = open(file)
  if not contents then
    return nil, refusal
  end
  local header = contents.header
  params.history = params.history or header.history
  if params.durable == nil and header.durable and not is_local then
    params.durable = true
  end
  return with_scratch(is_local, { dim = header.dim, tolerance = header.tolerance }, function(scratch)
    local sent, failure = send_ops(scratch.world, file, contents.starts)
    if not sent then
      return nil, failure
    end
    params.from = scratch.world
    return call("create", params)
  end)
end

--- Fails with `stale_revision` if the world changes meanwhile.
local function read_ops(info)
  local pages, cursor = {}, nil
  repeat
    local ops = { { op = "export", cursor = cursor } }
    local reply, failure =
      call("batch", { world = info.world, epoch = info.epoch, revision = info.revision, ops = ops })
    local page = reply and reply.results[1]
    if not page or page.error then
      return nil, failure or new_error(page.error.code, page.error.message)
    end
    pages[#pages + 1], cursor = page.data, page.cursor
  until not cursor
  return table.concat(pages)
end

--- A world as of one moment. If others write to it meanwhile, it is read from a copy.
---@param is_local boolean
---@param name string
---@return string?, collided.Error?
function world_file.export(is_local, name)
  local info, refusal = call("info", { world = name })
  if not info then
    return nil, refusal
  end
  local ops, failure = read_ops(info)
  if failure and failure.code == "stale_revision" then
    ops, failure = with_scratch(is_local, { from = name }, read_ops)
  end
  if not ops then
    return nil, failure
  end
  local header =
    { world = name, dim = info.dim, tolerance = info.tolerance, history = info.history, durable = info.durable }
  local body = SIGNATURE .. string.char(VERSION) .. msgpack.pack(header) .. ops
  return body .. UINT32 .. crc32(body)
end

return world_file

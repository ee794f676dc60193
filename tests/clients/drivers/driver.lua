-- Runs the commands of driving.py on the Lua client. Batches go the way of a game loop, with callbacks and `update`.
local collided = require("collided")
local msgpack = require("MessagePack")

local commands, worlds, client = {}, {}, nil

local files = {}
while arg[1] == "crowded" and #files < 1024 do
  files[#files + 1] = assert(io.open("/dev/null"))
end

local function answer(value, failure)
  return failure and { error = failure } or value
end

local function keep(world, failure)
  if world then
    worlds[world.name] = world
  end
  return answer(world and { dim = world.dim, epoch = world.epoch, created = world.created }, failure)
end

function commands.close()
  return client and client:close() or {}
end

function commands.connect(addresses, options)
  commands.close()
  local failure
  client, failure = collided.connect(addresses, options)
  return answer({}, failure)
end

function commands.swap_timeout(seconds)
  local before = client._session.timeout
  client._session.timeout = seconds
  return { timeout = before }
end

for name, finish in pairs({ create = keep, open = keep, info = answer, list = answer, drop = answer, call = answer }) do
  commands[name] = function(...)
    return finish(client[name](client, ...))
  end
end

function commands.load(name, path, settings)
  local file = assert(io.open(path, "rb"))
  local data = file:read("*a")
  file:close()
  return keep(client:load(name, data, settings))
end

function commands.export(name, path)
  local data, failure = client:export(name)
  if data then
    local file = assert(io.open(path, "wb"))
    file:write(data)
    file:close()
  end
  return answer({}, failure)
end

local function start(name, ops, done)
  local batch, handles = worlds[name]:batch(), {}
  for i, op in ipairs(ops) do
    handles[i] = batch[op.op](batch, op)
  end
  batch:send(function(_, failure)
    local results = {}
    for i, handle in ipairs(handles) do
      results[i] = answer(handle.result, handle.error)
    end
    done(answer({ results = results }, failure))
  end)
end

function commands.send(...)
  local answers, left = {}, select("#", ...)
  for i, batch in ipairs({ ... }) do
    local function done(value)
      answers[i], left = value, left - 1
    end
    local started, failure = pcall(start, batch[1], batch[2], done)
    if not started then
      done(answer(nil, assert(type(failure) == "table" and failure, failure)))
    end
  end
  while left > 0 do
    client:update(1)
  end
  return answers
end

local function read()
  return io.read(1)
end

for _, command in msgpack.unpacker(read) do
  io.write(msgpack.pack(commands[command[1]]((table.unpack or unpack)(command, 2))))
  io.flush()
end

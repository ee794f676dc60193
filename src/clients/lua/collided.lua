-- Client for collided, the collision query server.
--
-- Every function that talks to the server takes a callback last. With one, it returns at once, and a later
-- `client:update()` calls `callback(value, error)`. Without one, it waits, and returns the value, or nil and the error.
local Engine = require("collided.engine")
local Link = require("collided.link")
local Session = require("collided.session")
local columns = require("collided.columns")
local new_batch = require("collided.batch")
local new_error = require("collided.error")
local pairs = require("collided.pairs")
local world_file = require("collided.world_file")

--- One world. Once it is dropped or replaced, its batches fail with `no_world` or `stale_epoch`.
---@class collided.World
---@field name string
---@field dim integer
---@field tolerance number
---@field epoch integer
---@field created boolean False if the world was opened or reused, and so may hold bodies already.
---@field _session collided.Session
---@field _lane collided.Lane
local World = {}
World.__index = World

---@return collided.Batch
function World:batch()
  return new_batch(self)
end

---@class collided.Client
---@field is_local boolean True for an engine in this process.
---@field package _session collided.Session
local Client = {}
Client.__index = Client

local READS = { hello = true, info = true, list = true, status = true }

local function send(session, method, params, lane, done)
  local repeatable = READS[method] or (method == "create" and params.reuse)
  session:submit({ lane = lane, method = method, params = params, kind = repeatable and "read" or "once" }, done)
end

--- Runs `job` as a coroutine. It yields each method to call and its params, and is resumed with the result or error.
local function run_job(session, lane, job, callback)
  return session:run(function(done)
    local thread = coroutine.create(job)
    local function resume(...)
      local _, first, second = assert(coroutine.resume(thread, ...))
      if coroutine.status(thread) == "dead" then
        return session:defer(done, first, second)
      end
      send(session, first, second, lane, resume)
    end
    resume()
  end, callback)
end

--- `job` gives the world's info.
local function get_world(session, job, callback)
  local lane = Session.new_lane()
  return run_job(session, lane, function()
    local info, failure = job()
    if not info then
      return nil, failure
    end
    local world = { name = info.world, dim = info.dim, epoch = info.epoch, created = info.created == true }
    world.tolerance, world._session, world._lane = info.tolerance, session, lane
    return setmetatable(world, World)
  end, callback)
end

---@param name string
---@param settings table dim, tolerance, history, durable, ttl, from, reuse, replace
---@param callback collided.Callback?
---@return collided.World?, collided.Error?
function Client:create(name, settings, callback)
  local params = columns.prepare(settings, 0)
  params.world = name
  return get_world(self._session, function()
    return coroutine.yield("create", params)
  end, callback)
end

--- A world that exists already.
---@param name string
---@param callback collided.Callback?
---@return collided.World?, collided.Error?
function Client:open(name, callback)
  return get_world(self._session, function()
    return coroutine.yield("info", { world = name })
  end, callback)
end

--- Creates a world from a world file, whole or not at all.
---@param name string
---@param file string The file's bytes.
---@param settings table? history, durable, ttl, replace. What is left out is as in the file.
---@param callback collided.Callback?
---@return collided.World?, collided.Error?
function Client:load(name, file, settings, callback)
  local params = columns.prepare(settings or {}, 0)
  params.world = name
  return get_world(self._session, function()
    return world_file.load(self.is_local, file, params)
  end, callback)
end

--- A world as the bytes of a world file, as of one moment.
---@param name string
---@param callback collided.Callback?
---@return string?, collided.Error?
function Client:export(name, callback)
  return run_job(self._session, Session.new_lane(), function()
    return world_file.export(self.is_local, name)
  end, callback)
end

---@param name string
---@param callback collided.Callback?
---@return table?, collided.Error?
function Client:info(name, callback)
  return self:call("info", { world = name }, callback)
end

---@param page { after: string?, limit: integer? }?
---@param callback collided.Callback?
---@return table?, collided.Error?
function Client:list(page, callback)
  return self:call("list", page, callback)
end

---@param name string
---@param callback collided.Callback?
---@return table?, collided.Error?
function Client:drop(name, callback)
  return self:call("drop", { world = name }, callback)
end

--- Any method of the protocol, with its params and result as they are on the wire.
---@param method string
---@param params table?
---@param callback collided.Callback?
---@return table?, collided.Error?
function Client:call(method, params, callback)
  return self._session:run(function(done)
    send(self._session, method, params or {}, Session.new_lane(), done)
  end, callback)
end

--- Sends and receives what it can, and runs the callbacks of what has been answered. Call it every frame.
---@param wait number? Seconds to wait for something to happen. Default: 0.
function Client:update(wait)
  self._session:update(wait or 0)
end

--- Requests that are still under way fail with `closed`.
function Client:close()
  self._session:close()
end

local function check_options(options)
  if type(options) ~= "table" then
    return "options: expected a table, got a " .. type(options)
  end
  for key in pairs(options) do
    if key ~= "token" and key ~= "timeout" and key ~= "tls" then
      return ('options: unknown key "%s"; expected one of token, timeout'):format(tostring(key))
    end
  end
  if options.tls then
    return "tls: this client does not speak TLS"
  elseif options.timeout and (type(options.timeout) ~= "number" or options.timeout <= 0) then
    return "timeout: expected seconds above 0"
  end
end

local function check_addresses(addresses)
  for _, address in ipairs(addresses) do
    if not Link.parse_address(address) then
      return ('address: expected HOST:PORT, got "%s"'):format(tostring(address))
    end
  end
  if #addresses == 0 then
    return "address: expected at least one"
  end
end

---@class collided.Options
---@field token string?
---@field timeout number? Seconds that a request may take, with its retries. Default: 15.
---@field tls false? Refused if set, so that a token is not sent in the clear by mistake.

local collided = {}

--- Connects to a server at HOST:PORT, or to the first that answers of a cluster's nodes. With a callback it returns the
--- client at once, for its `update` to be called. In LuaJIT, the address "local:" gives an engine of its own in this
--- process instead.
---@param address string|string[]|nil Default: 127.0.0.1:7420.
---@param options collided.Options?
---@param callback collided.Callback?
---@return collided.Client?, collided.Error?
function collided.connect(address, options, callback)
  options = options or {}
  local addresses = type(address) == "table" and columns.prepare(address, 0) or { address or "127.0.0.1:7420" }
  local is_local = #addresses == 1 and addresses[1] == "local:"
  local problem = not is_local and check_addresses(addresses) or check_options(options)
  if problem then
    return nil, new_error("bad_request", problem)
  end
  local engine, missing
  if is_local then
    engine, missing = Engine.new()
    if not engine then
      return nil, missing
    end
  end
  local session = Session.new(addresses, options.token, options.timeout or 15, engine)
  local client = setmetatable({ _session = session, is_local = is_local }, Client)
  local connected, refusal = session:run(function(done)
    session:open(function(_, failure)
      done(not failure and client or nil, failure)
    end)
  end, callback)
  return callback and client or connected, refusal
end

return collided

-- Gets a request to the node that holds its world, in order and at most once.
--
-- A batch that writes carries the world's revision, so of all its copies only one can apply. For that revision to be
-- known, and for a resend not to overtake anything, a write has its world's lane to itself; queries share it.
local Link = require("collided.link")
local new_error = require("collided.error")
local socket = require("socket")
local pairs = require("collided.pairs")

local HELLO_TIME, LONGEST_PAUSE = 2, 0.5
local now = socket.gettime

---@alias collided.Callback fun(value: any, error: collided.Error?)

---@class collided.Lane What the client knows of one world, and the order of the requests to it.
---@field address string? Where to ask next; nil for the next of the client's addresses.
---@field holder string? The node last known to hold the world.
---@field revision integer
---@field queue table
---@field contended boolean? Others write here too, so a guarded write would mostly be refused.

---@class collided.Request
---@field lane collided.Lane
---@field method string
---@field params table|string
---@field kind "read"|"write"|"once" May run twice; a batch to guard by revision; not to be resent if it may have run.
---@field plain table[]? The ops unpacked. A refused batch is resent as these, so that the error names the caller's op.
---@field done collided.Callback?
---@field deadline number?
---@field setbacks integer?
---@field may_have_run boolean? A copy went out, and nothing tells what came of it.
---@field failure collided.Error? What to report if time runs out.

---@class collided.Session
---@field addresses string[]
---@field token string?
---@field timeout number
---@field engine collided.Engine? In place of the addresses.
---@field links table<string, collided.Link>
---@field finished table The callbacks that `update` is to run, with their arguments.
local Session = {}
Session.__index = Session

local function new_queue()
  return { first = 1, last = 0 }
end

local function push(queue, item)
  queue.last = queue.last + 1
  queue[queue.last] = item
end

local function pop(queue)
  local item = queue[queue.first]
  if item then
    queue[queue.first], queue.first = nil, queue.first + 1
  end
  return item
end

local function error_of(failure)
  return new_error(failure.code, failure.message, failure.op, failure.row)
end

---@return collided.Lane
function Session.new_lane()
  return { revision = 0, running = 0, queue = new_queue() }
end

---@param addresses string[]
---@param token string?
---@param timeout number
---@param engine collided.Engine?
---@return collided.Session
function Session.new(addresses, token, timeout, engine)
  local self = { addresses = addresses, token = token, timeout = timeout, engine = engine, current = 1 }
  self.links, self.paused, self.finished = {}, {}, new_queue()
  return setmetatable(self, Session)
end

local function set_back(request, failure)
  request.failure, request.setbacks = failure, request.setbacks + 1
  local retry = request.guarded or request.kind == "read" or not request.may_have_run
  return not retry and failure or nil
end

local function unanswered(request, reason)
  return new_error(request.may_have_run and "no_reply" or "unreachable", reason)
end

--- The error that ends the request, or nil if it is to be sent again.
local function judge(request, outcome)
  local failure, lane = outcome.error, request.lane
  if not failure then
    request.may_have_run = request.may_have_run or outcome.sent
    -- A node that cannot be reached must not hide the reason that another one gave.
    if not outcome.sent and request.failure and request.failure.code == "unavailable" then
      return set_back(request, request.failure)
    end
    return set_back(request, unanswered(request, outcome.lost))
  elseif failure.code == "moved" and failure.address then
    lane.address, lane.holder = failure.address, failure.address
    return set_back(request, unanswered(request, failure.message))
  elseif failure.code == "unavailable" then
    request.may_have_run = request.may_have_run or failure.may_have_applied ~= false
    return set_back(request, error_of(failure))
  elseif failure.code == "stale_revision" and request.guarded then
    request.guarded = false
    if not request.may_have_run then
      return nil -- Another writer came first, and this batch has not run.
    end
    lane.revision = lane.revision + 1
    return new_error("reply_lost", "the reply was lost, and the world has changed since, by this batch or by another")
  elseif failure.op and request.plain then
    request.params.ops, request.plain = request.plain, nil
    return nil
  end
  return error_of(failure)
end

--- Has `update` make the call.
---@param callback collided.Callback
---@param value any
---@param failure collided.Error?
function Session:defer(callback, value, failure)
  push(self.finished, { callback, value, failure })
end

function Session:avoid(address)
  if self.addresses[self.current] == address then
    self.current = self.current % #self.addresses + 1
  end
end

function Session:exchange(address, method, params, due, done)
  if self.engine then
    return done(self.engine:request(method, params))
  end
  -- A silent node is given up early only if there is another one to ask.
  local alone = #self.addresses == 1 and self.addresses[1] == address
  local link = self.links[address]
  if not link or link.ended then
    link = Link.new(address, self.token, now() + (alone and self.timeout or HELLO_TIME))
    self.links[address] = link
  end
  link:request(method, params, alone and due or math.min(due, now() + self.timeout / 3), done)
end

--- Tries each address once.
---@param done collided.Callback
function Session:open(done, reasons)
  reasons = reasons or {}
  local address = self.addresses[#reasons + 1]
  self:exchange(address, "hello", { token = self.token }, now() + self.timeout, function(outcome)
    reasons[#reasons + 1] = outcome.lost
    if not outcome.lost then
      self:defer(done, outcome.result, outcome.error and error_of(outcome.error))
    elseif #reasons == #self.addresses or self.closed then
      self:defer(done, nil, new_error("unreachable", table.concat(reasons, "; ")))
    else
      self:avoid(address)
      self:open(done, reasons)
    end
  end)
end

function Session:advance(lane)
  if lane.advancing then
    return -- A long queue of requests that fail at once must not recurse.
  end
  lane.advancing = true
  local request = lane.queue[lane.queue.first]
  while request and (lane.running == 0 or (request.kind == "read" and not lane.writing)) do
    pop(lane.queue)
    lane.running, lane.writing = lane.running + 1, request.kind ~= "read"
    request.guarded = request.kind == "write" and not lane.contended
    self:attempt(request)
    request = lane.queue[lane.queue.first]
  end
  lane.advancing = false
end

function Session:finish(request, result, failure)
  local lane = request.lane
  if result and result.revision then
    if request.kind == "write" then
      lane.contended = result.revision > lane.revision + 1
    end
    lane.revision = result.revision
  end
  if failure and request.may_have_run then
    failure.may_have_applied = request.kind ~= "read" or request.method == "create"
  end
  lane.running = lane.running - 1
  self:defer(request.done, result, failure)
  self:advance(lane)
end

function Session:attempt(request)
  local lane = request.lane
  if self.closed then
    return self:finish(request, nil, new_error("closed", "the client is closed"))
  elseif now() >= request.deadline then
    return self:finish(request, nil, request.failure or new_error("unreachable", "timed out behind earlier requests"))
  end
  local address = lane.address or self.addresses[self.current]
  lane.address = address
  if request.kind == "write" then
    request.params.revision = request.guarded and lane.revision or nil
  end
  self:exchange(address, request.method, request.params, request.deadline, function(outcome)
    self:answered(request, address, outcome)
  end)
end

function Session:answered(request, address, outcome)
  local lane = request.lane
  if outcome.result then
    lane.holder = address
    return self:finish(request, outcome.result)
  end
  -- One dropped connection says little about a node, so it is asked once more at once.
  local dropped = outcome.sent and not outcome.timed_out and request.setbacks == 0
  if not dropped and (outcome.lost or outcome.error.code == "unavailable") then
    self:avoid(address)
    if lane.address == address then
      -- The holder gets every other try: while the cluster's database is down, no other node can name it.
      lane.address = address ~= lane.holder and lane.holder or nil
    end
  end
  local failure = judge(request, outcome)
  if failure and not self.closed then
    self:finish(request, nil, failure)
  elseif request.setbacks > 1 and not self.closed then
    request.resume = math.min(now() + math.min(0.0025 * 2 ^ request.setbacks, LONGEST_PAUSE), request.deadline)
    table.insert(self.paused, request)
  else
    self:attempt(request)
  end
end

---@param request collided.Request
---@param done collided.Callback Called from `update`.
function Session:submit(request, done)
  if request.kind ~= "read" then
    self:poll(0) -- Notices a connection that has ended while idle.
  end
  request.done, request.deadline, request.setbacks = done, now() + self.timeout, 0
  push(request.lane.queue, request)
  self:advance(request.lane)
end

function Session:open_links()
  local links = {}
  for address, link in pairs(self.links) do
    if link.ended then
      self.links[address] = nil
    else
      links[#links + 1] = link
    end
  end
  return links
end

--- Serves the sockets and timers, waiting up to `wait` seconds for one of them.
function Session:poll(wait)
  if self.engine and wait <= 0 then
    return
  end
  local links, start = self:open_links(), now()
  for _, link in ipairs(links) do
    wait = math.min(wait, link:due() - start)
  end
  for _, request in ipairs(self.paused) do
    wait = math.min(wait, request.resume - start)
  end
  local writable = Link.select(links, math.max(wait, 0))
  for _, link in ipairs(links) do
    link:serve(writable[link.socket or false] ~= nil)
    if link:due() <= now() then
      link:close("timed out", nil, true)
    end
  end
  local paused = self.paused
  self.paused = {}
  for _, request in ipairs(paused) do
    if request.resume <= now() or self.closed then
      self:attempt(request)
    else
      table.insert(self.paused, request)
    end
  end
end

--- Callbacks run last, so that one may raise an error or call the client again.
---@param wait number
function Session:update(wait)
  self:poll(self.finished[self.finished.first] and 0 or wait)
  for call in pop, self.finished do
    call[1](call[2], call[3])
  end
end

--- With a callback, starts and returns at once. Without one, waits, and returns the value, or nil and an error.
---@param start fun(done: collided.Callback)
---@param callback collided.Callback?
---@return any, collided.Error?
function Session:run(start, callback)
  local answer
  start(callback or function(value, failure)
    answer = { value, failure }
  end)
  if callback then
    return
  end
  while not answer do
    self:update(1)
  end
  return answer[1], answer[2]
end

function Session:close()
  self.closed = true
  for _, link in ipairs(self:open_links()) do
    link:close("closed")
  end
  if self.engine then
    self.engine:close()
  end
  self:update(0)
end

return Session

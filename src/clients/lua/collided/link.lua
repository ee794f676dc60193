-- One connection: says hello, pipelines requests, and matches the replies, which come in order. Only looking up a
-- host's name blocks.
local msgpack = require("MessagePack")
local socket = require("socket")
local pairs = require("collided.pairs")

local CHUNK = 65536
local SHORT_WAIT = 0.001 -- The least that poll() can wait.

---@class collided.Outcome What came of a request: the server's answer, or the reason that the connection ended first.
---@field result table?
---@field error table?
---@field lost string?
---@field sent boolean?
---@field timed_out boolean?

---@class collided.Link
---@field address string
---@field port integer?
---@field candidates table[]? The host's addresses that are yet to be tried.
---@field waiting table<integer, { id: integer, data: string, due: number, done: fun(outcome: collided.Outcome) }>
---@field decoder thread
---@field messages table[] Decoded, and not yet matched.
local Link = {}
Link.__index = Link

---@param address string
---@return string? host, integer? port
function Link.parse_address(address)
  local host, rest = tostring(address):match("^%[([^%]]+)%](.*)$")
  if not host then
    host, rest = tostring(address):match("^([^:/%s%[%]]+)(.*)$")
  end
  local port = host and (rest == "" and 7420 or tonumber(rest:match("^:(%d+)$") or ""))
  -- A port alone would be looked up as an IPv4 address.
  if type(address) == "string" and not address:match("^%d+$") and port and port > 0 and port < 65536 then
    return host, port
  end
end

---@param id integer
---@param method string
---@param params table|string A table, or a map that is packed already.
---@return string? data, table? failure
function Link.pack_request(id, method, params)
  if type(params) == "string" then
    return msgpack.pack({ 0, id, method, { false } }):sub(1, -2) .. params
  end
  local packed, data = pcall(msgpack.pack, { 0, id, method, { params } })
  if not packed then
    return nil, { code = "bad_request", message = tostring(data) }
  end
  return data
end

--- Runs as a coroutine that is resumed with each chunk, so that a long reply is decoded once, as it arrives.
local function decode(messages, chunk)
  local cursor = { s = chunk, i = 1, j = #chunk }
  function cursor:underflow(last)
    local pieces, size, needed = { self.s:sub(self.i) }, self.j - self.i + 1, last - self.i + 1
    while size < needed do
      pieces[#pieces + 1] = coroutine.yield()
      size = size + #pieces[#pieces]
    end
    self.s, self.i, self.j = table.concat(pieces), 1, size
  end
  while true do
    local message = msgpack.unpack_cursor(cursor)
    messages[#messages + 1] = type(message) == "table" and message or {}
  end
end

---@param address string
---@param token string?
---@param hello_due number
---@return collided.Link
function Link.new(address, token, hello_due)
  local self = setmetatable({
    address = address,
    waiting = {},
    oldest = 1,
    newest = 0,
    -- The request being written, and how many of its bytes have gone.
    writing = 1,
    written = 0,
    -- Until hello is answered, requests are held back, so that they are known not to have run.
    ready = false,
    message_limit = math.huge,
    messages = {},
    decoder = coroutine.create(decode),
  }, Link)
  self:request("hello", { token = token }, hello_due, function(outcome)
    self:greeted(outcome)
  end)
  local host, port = Link.parse_address(address)
  if host then
    self.port = port
    self.candidates, self.problem = socket.dns.getaddrinfo(host)
  else
    self.problem = "not an address"
  end
  self:dial()
  return self
end

--- Starts on the next of the host's addresses. With none left there is no socket, and `serve` ends the link.
function Link:dial()
  if self.socket then
    self.socket:close()
    self.socket = nil
  end
  local candidate = self.candidates and table.remove(self.candidates, 1)
  if not candidate then
    return
  end
  self.socket, self.problem = (candidate.family == "inet6" and socket.tcp6 or socket.tcp)()
  if self.socket then
    self.socket:settimeout(0)
    self.problem = select(2, self.socket:connect(candidate.addr, self.port))
  end
  if self.problem and self.problem ~= "timeout" then
    return self:dial()
  end
  self.socket:setoption("tcp-nodelay", true)
  self.socket:setoption("keepalive", true)
end

--- When to give the connection up, since all later replies are stuck behind one that is late.
---@return number
function Link:due()
  local due = self.socket and math.huge or 0
  for _, exchange in pairs(self.waiting) do
    due = math.min(due, exchange.due)
  end
  return due
end

---@param method string
---@param params table|string
---@param due number
---@param done fun(outcome: collided.Outcome)
function Link:request(method, params, due, done)
  local number = self.newest + 1
  local id = (number - 1) % 0xffffffff + 1
  local data, failure = Link.pack_request(id, method, params)
  if not data then
    return done({ error = failure })
  end
  self.newest, self.waiting[number] = number, { id = id, data = data, due = due, done = done }
  if self.ready then
    self:flush()
  end
end

---@return boolean
function Link:wants_to_write()
  return self.writing <= (self.ready and self.newest or 1)
end

function Link:finish(number, outcome)
  local exchange = self.waiting[number]
  self.waiting[number] = nil
  while self.oldest <= self.newest and not self.waiting[self.oldest] do
    self.oldest = self.oldest + 1
  end
  exchange.done(outcome)
end

--- Returns the reason if the socket is broken.
---@return string?
function Link:flush()
  while self:wants_to_write() and not self.ended do
    local number = self.writing
    local data = self.waiting[number] and self.waiting[number].data or ""
    if #data > self.message_limit then
      -- The server would hang up on it, and on every request behind it.
      local message = ("the request has %d bytes, and the server's limit is %d"):format(#data, self.message_limit)
      self.writing = number + 1
      self:finish(number, { error = { code = "too_large", message = message } })
    else
      local last, problem, partial = self.socket:send(data, self.written + 1)
      if not last then
        self.written = partial
        return problem ~= "timeout" and problem or nil
      end
      self.writing, self.written = number + 1, 0
    end
  end
end

--- Writes and reads what the socket allows.
---@param writable boolean
function Link:serve(writable)
  if not self.ready and self.writing == 1 and self.socket then
    local problem = writable and self:flush()
    if problem then
      self.problem = problem
      self:dial()
    end
  elseif self.socket then
    self:flush()
    self:read()
  end
  if not self.socket then
    self:close(self.problem)
  end
end

function Link:read()
  while not self.ended do
    local data, problem, partial = self.socket:receive(CHUNK)
    local decoded = true
    if #(data or partial) > 0 then
      if self.decoding then
        decoded = coroutine.resume(self.decoder, data or partial)
      else
        self.decoding, decoded = true, coroutine.resume(self.decoder, self.messages, data or partial)
      end
    end
    for i = 1, #self.messages do
      local message = self.messages[i]
      self.messages[i] = nil
      self:match(message)
    end
    if not decoded then
      self:close("the reply is not MessagePack")
    elseif problem == "timeout" then
      return
    elseif problem then
      self:close(problem == "closed" and "the server closed the connection" or problem)
    end
  end
end

function Link:match(message)
  local kind, id, failure, result = message[1], message[2], message[3], message[4]
  local exchange = self.waiting[self.oldest]
  -- Id 0 answers the oldest request, when the server could not read it.
  if kind == 1 and exchange and (id == exchange.id or (id == 0 and failure)) and type(failure or result) == "table" then
    self:finish(self.oldest, failure and { error = failure } or { result = result })
  elseif kind ~= 2 then
    self:close("the reply is not collided's")
  end
end

function Link:greeted(outcome)
  if outcome.error then
    self:close(outcome.error.message, outcome.error.code == "unauthorized" and outcome.error or nil)
  elseif outcome.result then
    self.ready, self.message_limit = true, (outcome.result.limits or {}).message_bytes or math.huge
    self:flush()
  end
end

---@param reason string
---@param failure table? An error to give the waiting requests, instead of letting them try again.
---@param timed_out boolean?
function Link:close(reason, failure, timed_out)
  if self.ended then
    return
  end
  self.ended = true
  if self.socket then
    self.socket:close()
  end
  local lost = { lost = self.address .. ": " .. tostring(reason), sent = self.ready, timed_out = timed_out }
  while self.oldest <= self.newest do
    self:finish(self.oldest, failure and { error = failure } or lost)
  end
end

--- Waits up to `wait` seconds for one of the links to have work, and gives the set of sockets that may be written to.
---@param links collided.Link[]
---@param wait number
---@return table
function Link.select(links, wait)
  local readers, writers = {}, {}
  for _, link in ipairs(links) do
    readers[#readers + 1] = link.socket
    writers[#writers + 1] = link:wants_to_write() and link.socket or nil
  end
  local selected, _, writable = pcall(socket.select, readers, writers, wait)
  if selected then
    return writable
  end
  -- select() takes no descriptor of 1024 or more. A socket's own wait takes any, but watches only that socket, and
  -- only for input. So it is cut short if there is anything else to watch for.
  local awaited = {}
  for _, link in ipairs(links) do
    awaited[#awaited + 1] = link.oldest <= link.newest and link.socket or nil
  end
  local watched = awaited[1] or readers[1]
  watched:settimeout((#awaited > 1 or #writers > 0) and math.min(wait, SHORT_WAIT) or wait)
  watched:receive(0)
  watched:settimeout(0)
  writable = {}
  for _, writer in ipairs(writers) do
    writable[writer] = true
  end
  return writable
end

return Link

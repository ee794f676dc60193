local columns = require("collided.columns")
local new_error = require("collided.error")
local packing = require("collided.packing")
local pairs = require("collided.pairs")
local schema = require("collided.schema")

---@class collided.Handle Once the batch is answered, it holds one of these.
---@field result table?
---@field error collided.Error? Why the batch, or this query, failed.

--- A tick's writes and queries. They run in the order added, and apply whole or not at all. Each op of the protocol is
--- a method that takes the op's keys and returns a handle: `batch:ray({ from = { 0, 0 }, to = { 9, 0 } })`.
---@class collided.Batch: collided.BatchOps
---@field package _world collided.World
---@field package _ops table[]
---@field package _handles collided.Handle[]
---@field package _writes boolean?
local Batch = {}
Batch.__index = Batch

local UNSENT = "the batch has been sent: start another with world:batch()"

local function push(batch, name, op)
  assert(not batch._sent, UNSENT)
  local index = #batch._ops
  local count = type(op.count) == "number" and op.count or nil
  local valid, prepared = pcall(columns.prepare, op, batch._world.dim, count, batch._world.tolerance)
  if not valid and type(prepared) == "table" then
    error(new_error(prepared.code, ("ops[%d].%s"):format(index, prepared.message), index))
  end
  assert(valid, prepared)
  prepared.op = name
  batch._ops[index + 1], batch._handles[index + 1] = prepared, {}
  local form = schema.OPS[name]
  batch._writes = batch._writes or not form or (form.writes and not (form.dry and op.dry == true))
  return batch._handles[index + 1]
end

local function add_method(name)
  Batch[name] = function(self, op)
    if getmetatable(self) ~= Batch or (op ~= nil and type(op) ~= "table") then
      error(("expected batch:%s({ ... }), with a colon and a table of the op's keys"):format(name), 2)
    end
    return push(self, name, op or {})
  end
end

for name in pairs(schema.OPS) do
  add_method(name)
end

--- Adds any op of the protocol. Its tables are copied, and may be reused at once. A malformed column raises an error.
---@param op table
---@return collided.Handle
function Batch:add(op)
  return push(self, op.op, op)
end

--- Gives one result per op. Several batches may be under way at once; they take effect in the order sent.
---@param callback collided.Callback?
---@return table[]?, collided.Error?
function Batch:send(callback)
  assert(not self._sent, UNSENT)
  self._sent = true
  local world, wire = self._world, {}
  local runs = packing.pack(self._ops, world.dim)
  for i, run in ipairs(runs) do
    wire[i] = run.wire
  end
  local request = {
    lane = world._lane,
    method = "batch",
    params = { world = world.name, epoch = world.epoch, ops = wire },
    kind = self._writes and "write" or "read",
    plain = #runs < #self._ops and self._ops or nil,
  }
  return world._session:run(function(done)
    world._session:submit(request, function(reply, failure)
      local results = reply and packing.split(runs, reply.results, world.dim)
      for i, handle in ipairs(self._handles) do
        local own = results and results[i].error
        handle.error = own and new_error(own.code, own.message, own.op, own.row) or failure
        handle.result = not handle.error and results[i] or nil
      end
      done(results, failure)
    end)
  end, callback)
end

---@param world collided.World
---@return collided.Batch
return function(world)
  return setmetatable({ _world = world, _ops = {}, _handles = {} }, Batch)
end

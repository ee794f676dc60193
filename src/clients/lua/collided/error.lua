---@class collided.Error
---@field code string One of the protocol's, or the client's own: unreachable, no_reply, reply_lost, closed, no_engine.
---@field message string
---@field op integer? The index of the op at fault, from 0 as in the message.
---@field row integer? The index of its row, from 0, if the op has a `count`.
---@field may_have_applied boolean False if the request is known to have changed nothing.
local Error = {}

function Error:__tostring()
  return self.code .. ": " .. self.message
end

---@param code string
---@param message string
---@param op integer?
---@param row integer?
---@return collided.Error
return function(code, message, op, row)
  return setmetatable({ code = code, message = message, op = op, row = row, may_have_applied = false }, Error)
end

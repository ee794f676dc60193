---@class collided.Error
---@field code string One of the protocol's, or the client's own: unreachable, no_reply, reply_lost or closed.
---@field message string
---@field op integer? The index of the op at fault, from 0 as in the message.
local Error = {}

function Error:__tostring()
  return self.code .. ": " .. self.message
end

---@param code string
---@param message string
---@param op integer?
---@return collided.Error
return function(code, message, op)
  return setmetatable({ code = code, message = message, op = op }, Error)
end

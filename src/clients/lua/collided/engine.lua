-- The engine in this process: libcollided-engine, through LuaJIT's FFI. It stands in for a link to a server, and
-- answers each request at once.
local Link = require("collided.link")
local msgpack = require("MessagePack")
local new_error = require("collided.error")

local NAMES = { Windows = "libcollided-engine.dll", OSX = "libcollided-engine.1.dylib" }
local REMEDY = "build and install it from collided's source (cmake -B build -DCOLLIDED_ENGINE_ONLY=ON; "
  .. "cmake --build build; cmake --install build), or set COLLIDED_ENGINE_LIBRARY to its path"

local has_ffi, ffi = pcall(require, "ffi")
if has_ffi then
  ffi.cdef([[
    void *collided_engine_new(void);
    const void *collided_engine_call(void *engine, const void *request, size_t size, size_t *reply_size);
    void collided_engine_free(void *engine);
  ]])
end

-- Kept for good, since a library that is collected is unloaded, and an engine's finalizer may run after that.
local library

local function load_library()
  local found = ffi.load(os.getenv("COLLIDED_ENGINE_LIBRARY") or NAMES[ffi.os] or "libcollided-engine.so.1")
  return found.collided_engine_new and found
end

---@class collided.Engine
---@field handle ffi.cdata*?
---@field size ffi.cdata*
local Engine = {}
Engine.__index = Engine

---@return collided.Engine?, collided.Error?
function Engine.new()
  if not has_ffi then
    return nil, new_error("no_engine", "a local engine needs LuaJIT's FFI, and this is " .. _VERSION)
  end
  if not library then
    local loaded, found = pcall(load_library)
    if not loaded then
      return nil, new_error("no_engine", ("cannot load the engine's library (%s): %s"):format(found, REMEDY))
    end
    library = found
  end
  local handle = library.collided_engine_new()
  if handle == nil then
    return nil, new_error("no_memory", "out of memory")
  end
  local engine = setmetatable({ size = ffi.new("size_t[1]") }, Engine)
  engine.handle = ffi.gc(handle, library.collided_engine_free)
  return engine
end

---@param method string
---@param params table|string
---@return collided.Outcome
function Engine:request(method, params)
  local data, failure = Link.pack_request(1, method, params)
  if not data then
    return { error = failure }
  end
  local reply = library.collided_engine_call(self.handle, data, #data, self.size)
  local message = msgpack.unpack(ffi.string(reply, self.size[0]))
  return { error = message[3], result = message[4] }
end

function Engine:close()
  if self.handle then
    library.collided_engine_free(ffi.gc(self.handle, nil))
    self.handle = nil
  end
end

return Engine

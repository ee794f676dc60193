rockspec_format = "3.0"
package = "collided"
version = "1.1.0-1"
-- Installed from a checkout: run `luarocks make` in this folder.
source = { url = "file://." }
description = {
  summary = "Client for collided, the collision query server: batched raycasts, sweeps, moves and rewind",
  license = "MIT",
}
dependencies = { "lua >= 5.1, < 5.5", "luasocket >= 3.0", "lua-messagepack >= 0.5" }
build = {
  type = "builtin",
  modules = {
    ["collided"] = "collided.lua",
    ["collided.batch"] = "collided/batch.lua",
    ["collided.bytes"] = "collided/bytes.lua",
    ["collided.columns"] = "collided/columns.lua",
    ["collided.crc32"] = "collided/crc32.lua",
    ["collided.engine"] = "collided/engine.lua",
    ["collided.error"] = "collided/error.lua",
    ["collided.link"] = "collided/link.lua",
    ["collided.packing"] = "collided/packing.lua",
    ["collided.pairs"] = "collided/pairs.lua",
    ["collided.schema"] = "collided/schema.lua",
    ["collided.session"] = "collided/session.lua",
    ["collided.world_file"] = "collided/world_file.lua",
  },
}

-- Written by proto/generate from proto/schema.yaml. Do not edit.
local schema = {}

--- The keys of an op, and of its shape, that can be columns.
schema.COLUMNS = {
  ["from"] = "vector",
  ["to"] = "vector",
  ["mask"] = "bits",
  ["ignore"] = "id",
  ["ignore_owner"] = "id",
  ["at"] = "time",
  ["from_body"] = "id",
  ["to_body"] = "id",
  ["rotation"] = "rotation",
  ["until"] = "time",
  ["position"] = "vector",
  ["within"] = "number",
  ["sight"] = "bits",
  ["body"] = "id",
  ["scale"] = "number",
  ["layers"] = "bits",
  ["owner"] = "id",
  ["teleport"] = "flag",
  ["parent"] = "id",
  ["material"] = "uint16",
  ["by"] = "vector",
  ["movers"] = "bits",
  ["half"] = "vector",
  ["radius"] = "number",
  ["a"] = "vector",
  ["b"] = "vector",
}

--- The arrays of a shape that are sent as bins.
schema.BULK = {
  ["vertices"] = "float32",
  ["indices"] = "index",
  ["materials"] = "uint16",
  ["heights"] = "float32",
}

--- The keys of a result that can be bins.
schema.RESULTS = {
  ["body"] = "id",
  ["owner"] = "id",
  ["part"] = "index",
  ["t"] = "number",
  ["point"] = "vector",
  ["normal"] = "vector",
  ["inside"] = "flag",
  ["back"] = "flag",
  ["exit"] = "number",
  ["exit_normal"] = "vector",
  ["depth"] = "number",
  ["distance"] = "number",
  ["response"] = "response",
  ["where"] = "vector",
  ["at"] = "number",
  ["position"] = "vector",
  ["grounded"] = "flag",
  ["ground"] = "id",
  ["ground_normal"] = "vector",
  ["stuck"] = "flag",
  ["material"] = "uint16",
  ["ends_inside"] = "flag",
  ["resized"] = "flag",
  ["until"] = "number",
  ["carried"] = "flag",
  ["offsets"] = "index",
  ["vertices"] = "float32",
  ["indices"] = "index",
  ["materials"] = "uint16",
  ["heights"] = "float32",
}

--- The keys whose unknown bodies a result lists in `missing`.
schema.MISSING_KEYS = { "body", "from_body", "to_body" }

schema.RESPONSES = { [0] = "slide", "touch", "cross", "bounce" }

--- For each op: whether it writes (unless it is `dry`), takes `count`, and which fields are one for a row.
schema.OPS = {
  ray = {
    writes = false,
    dry = false,
    count = true,
    row = { at = true },
  },
  sweep = {
    writes = false,
    dry = false,
    count = true,
    row = { at = true, ["until"] = true },
  },
  overlap = {
    writes = false,
    dry = false,
    count = true,
    row = { at = true },
  },
  nearest = {
    writes = false,
    dry = false,
    count = true,
    row = { at = true },
  },
  define = {
    writes = true,
    dry = false,
    count = false,
    row = {},
  },
  undefine = {
    writes = true,
    dry = false,
    count = false,
    row = {},
  },
  put = {
    writes = true,
    dry = false,
    count = true,
    row = {},
  },
  set = {
    writes = true,
    dry = false,
    count = true,
    row = {},
  },
  remove = {
    writes = true,
    dry = false,
    count = true,
    row = {},
  },
  move = {
    writes = true,
    dry = true,
    count = true,
    row = { position = true, grounded = true, ground = true, ground_normal = true, stuck = true, resized = true },
  },
  push = {
    writes = true,
    dry = true,
    count = true,
    row = {},
  },
  commit = {
    writes = true,
    dry = false,
    count = false,
    row = {},
  },
  get = {
    writes = false,
    dry = false,
    count = false,
    row = {},
  },
  scan = {
    writes = false,
    dry = false,
    count = false,
    row = {},
  },
  shapes = {
    writes = false,
    dry = false,
    count = false,
    row = {},
  },
  export = {
    writes = false,
    dry = false,
    count = false,
    row = {},
  },
}

---@class collided.RayOp
---@field from number[]
---@field to number[]
---@field mode? "closest"|"all"|"any"
---@field inside? boolean Whether a solid that it starts in is a hit.
---@field graze? boolean Whether a solid that it only runs along is a hit.
---@field mask? integer|table
---@field ignore? integer|integer[]
---@field ignore_owner? integer|integer[]
---@field at? number|table The tick to rewind to, which may have a fraction.
---@field limit? integer
---@field fields? string[] The hit fields wanted.
---@field from_body? integer|table The start is an offset from this body.
---@field to_body? integer|table The end is an offset from this body.
---@field count? integer

---@class collided.SweepOp
---@field shape string|table
---@field from number[]
---@field to number[]
---@field rotation? number|number[]
---@field mode? "closest"|"all"|"any"
---@field inside? boolean Whether a solid that it starts in is a hit.
---@field mask? integer|table
---@field ignore? integer|integer[]
---@field ignore_owner? integer|integer[]
---@field at? number|table The tick to rewind to, which may have a fraction.
---@field limit? integer
---@field fields? string[] The hit fields wanted.
---@field from_body? integer|table The start is an offset from this body.
---@field to_body? integer|table The end is an offset from this body.
---@field ["until"]? number|table The tick at which it reaches `to`, while the bodies move on from `at`.
---@field count? integer

---@class collided.OverlapOp
---@field shape? string|table None is a point.
---@field position number[]
---@field rotation? number|number[]
---@field mask? integer|table
---@field ignore? integer|integer[]
---@field ignore_owner? integer|integer[]
---@field at? number|table The tick to rewind to, which may have a fraction.
---@field limit? integer
---@field fields? string[] The hit fields wanted.
---@field from_body? integer|table The start is an offset from this body.
---@field count? integer

---@class collided.NearestOp
---@field position number[]
---@field within number|table
---@field mask? integer|table
---@field ignore? integer|integer[]
---@field ignore_owner? integer|integer[]
---@field at? number|table The tick to rewind to, which may have a fraction.
---@field limit? integer
---@field fields? string[] The hit fields wanted.
---@field from_body? integer|table The start is an offset from this body.
---@field sight? integer|table The layers that hide a body from the position.
---@field count? integer

---@class collided.DefineOp
---@field name string
---@field shape string|table

---@class collided.UndefineOp
---@field name string

---@class collided.PutOp
---@field body integer|table
---@field shape string|table
---@field position? number[]
---@field rotation? number|number[]
---@field scale? number|table
---@field layers? integer|table
---@field owner? integer|table
---@field one_way? number[] Blocks only a mover that comes from the side that this points to.
---@field one_way_margin? number
---@field teleport? boolean|table Rewind does not interpolate across it.
---@field parent? integer|table The position and rotation are in this body's frame.
---@field material? integer|table Comes back in each hit on the body.
---@field label? string For people and tools.
---@field count? integer

---@class collided.SetOp
---@field body integer|table
---@field shape? string|table
---@field position? number[]
---@field rotation? number|number[]
---@field layers? integer|table
---@field teleport? boolean|table Rewind does not interpolate across it.
---@field scale? number|table
---@field owner? integer|table
---@field one_way? number[]
---@field one_way_margin? number
---@field parent? integer|table Without a pose, the body stays where it is in the world.
---@field material? integer|table
---@field label? string
---@field count? integer

---@class collided.RemoveOp
---@field body integer|table
---@field count? integer

---@class collided.MoveOp
---@field body integer|table
---@field to? number[]
---@field by? number[]
---@field mask? integer|table
---@field ignore? integer|integer[]
---@field ignore_owner? integer|integer[]
---@field touch? integer
---@field cross? integer
---@field bounce? integer
---@field up? number[]
---@field max_slope? number
---@field step? number
---@field snap? number
---@field dry? boolean Only asks, and leaves the body where it is.
---@field fields? string[] The hit fields wanted.
---@field shape? string|table The mover first takes this shape, if there is room for it.
---@field count? integer

---@class collided.PushOp
---@field body integer|table
---@field position? number[]
---@field rotation? number|number[]
---@field movers integer|table The layers of the bodies that it carries and pushes.
---@field up? number[] Without it, nobody is carried.
---@field max_slope? number
---@field step? number The highest ledge that a pushed body is shoved over.
---@field mask? integer|table
---@field ignore? integer|integer[]
---@field dry? boolean Only asks, and leaves every body where it is.
---@field fields? string[] The hit fields wanted.
---@field count? integer

---@class collided.CommitOp
---@field tick integer

---@class collided.GetOp
---@field body integer|integer[]
---@field at? number

---@class collided.ScanOp
---@field after? integer
---@field limit? integer

---@class collided.ShapesOp
---@field after? string
---@field limit? integer

---@class collided.ExportOp
---@field cursor? string

---@class collided.BatchOps
---@field ray fun(self: collided.Batch, op: collided.RayOp): collided.Handle
---@field sweep fun(self: collided.Batch, op: collided.SweepOp): collided.Handle
---@field overlap fun(self: collided.Batch, op: collided.OverlapOp): collided.Handle
---@field nearest fun(self: collided.Batch, op: collided.NearestOp): collided.Handle
---@field define fun(self: collided.Batch, op: collided.DefineOp): collided.Handle
---@field undefine fun(self: collided.Batch, op: collided.UndefineOp): collided.Handle
---@field put fun(self: collided.Batch, op: collided.PutOp): collided.Handle
---@field set fun(self: collided.Batch, op: collided.SetOp): collided.Handle
---@field remove fun(self: collided.Batch, op: collided.RemoveOp): collided.Handle
---@field move fun(self: collided.Batch, op: collided.MoveOp): collided.Handle
---@field push fun(self: collided.Batch, op: collided.PushOp): collided.Handle
---@field commit fun(self: collided.Batch, op: collided.CommitOp): collided.Handle
---@field get fun(self: collided.Batch, op: collided.GetOp): collided.Handle
---@field scan fun(self: collided.Batch, op: collided.ScanOp?): collided.Handle
---@field shapes fun(self: collided.Batch, op: collided.ShapesOp?): collided.Handle
---@field export fun(self: collided.Batch, op: collided.ExportOp?): collided.Handle

return schema

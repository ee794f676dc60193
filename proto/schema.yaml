# Every op, key and hit field of the protocol. After a change, run proto/generate, which writes the engine's readers,
# the four clients' tables and types, and the tables of README.md. What it writes is committed.
#
# A key has a `type`, one of those in generator/model.py, and may have:
#   required     true, or else
#   default      what an absent key means. With neither, the engine can tell that the key is absent.
#   column       true if, with `count`, it may be a column
#   least, most  the range of a `whole`; `least` is 0 for an `id` that may be none, and `most` bounds a `text` in bytes
#   range        of a `number` or `vector`: coordinate (the usual), size, positive or any
#   member       its name in the engine, if that differs
#   unless       a key that stands in its place
#   doc          a sentence for the clients' types
# Keys and fields stand in the order of the C client's structs and bits, so add new ones at the end.

choices:
  mode: {enum: query_mode, values: [closest, all, any]}
  response: {enum: move_response, values: [slide, touch, cross, bounce]} # A column holds the index in this list.

# The fields of hits and results, with their types.
fields:
  body: id
  owner: id
  part: index
  t: number
  point: vector
  normal: vector
  inside: flag
  back: flag
  exit: number
  exit_normal: vector
  depth: number
  distance: number
  response: response
  where: vector
  at: number
  position: vector
  grounded: flag
  ground: id
  ground_normal: vector
  stuck: flag
  material: uint16
  ends_inside: flag
  resized: flag
  until: number
  carried: flag

# The keys whose unknown bodies a result lists in `missing`, in the order in which it lists a row's.
missing: [body, from_body, to_body]

shapes:
  box:
    doc: centred on the position
    keys:
      half: {type: vector, range: size, required: true, column: true}
  sphere:
    alias: circle
    keys:
      radius: &radius {type: number, range: size, required: true, column: true}
  capsule:
    doc: radius 0 is a segment
    keys:
      a: &vector {type: vector, required: true, column: true}
      b: *vector
      radius: *radius
  hull:
    doc: the convex hull of a list of vectors; repeated, inner, collinear and coplanar points are fine
    keys:
      points: {type: points, required: true}
  mesh:
    concave: true
    doc: >-
      a two-sided surface: triangles in 3D, segments in 2D. Ones of zero area or length keep their index and are never
      hit.
    keys:
      vertices: {type: floats, required: true}
      indices: {type: indices, required: true}
      materials: {type: uint16s, doc: One for each triangle or segment.}
  heightfield:
    concave: true
    doc: >-
      3D surface. Sample (r, c) is `heights[r * columns + c]` in y, at x = c·cell[0], z = r·cell[1]. Cells split from
      (r, c) to (r+1, c+1). `holes` lists cells, numbered r·(columns - 1) + c.
    keys:
      rows: {type: whole, required: true}
      columns: {type: whole, required: true}
      heights: {type: floats, required: true}
      cell: {type: numbers, required: true}
      holes: {type: numbers}
      materials: {type: uint16s, doc: One for each cell.}
  compound:
    concave: true
    doc: convex parts, which may be named shapes
    keys:
      parts: {type: parts, required: true}

# One of a compound's `parts`.
part:
  shape: {type: convex, required: true}
  position: {type: vector, default: 0}
  rotation: {type: rotation, default: 0}
  material: {type: uint16, doc: "Without one, the part has its body's."}

# An op has its `keys`, and may have:
#   writes   true if it may change the world; a key named `dry` turns that off
#   grows    true if it adds bodies or shapes, which a nearly full server refuses first
#   group    ops of one group share a struct of keys in the engine
#   hits     the `fields` of each hit, and the engine's `struct` that holds them, from which `header`
#   row      likewise, the fields that each row has beside its hits. Without a struct, the op's code packs them.
#   returns  the other keys of its result, for the clients' types
#   result   the reference's words for what it returns
# One that has a column key also takes `count`.
ops:
  ray:
    group: query
    result: hits by t, body, part
    keys:
      from: *vector
      to: *vector
      mode: &mode {type: mode, default: closest}
      inside: &inside {type: flag, default: true, doc: Whether a solid that it starts in is a hit.}
      graze: {type: flag, default: true, doc: Whether a solid that it only runs along is a hit.}
      mask: &mask {type: bits, default: all, column: true}
      ignore: &ignore {type: ignored, default: 0, column: true}
      ignore_owner: *ignore
      at: &at {type: time, column: true, doc: "The tick to rewind to, which may have a fraction."}
      limit: &limit {type: whole, least: 1, default: all}
      fields: &fields {type: fields, default: all, doc: The hit fields wanted.}
      from_body: &from_body {type: id, least: 0, default: 0, column: true, doc: The start is an offset from this body.}
      to_body: &to_body {type: id, least: 0, default: 0, column: true, doc: The end is an offset from this body.}
    hits: {struct: hit, fields: [body, owner, part, t, point, normal, inside, back, exit, exit_normal, material]}
    row: &rewound {fields: [at]}
  sweep:
    group: query
    result: hits by t, body
    keys:
      shape: {type: convex, required: true}
      from: *vector
      to: *vector
      rotation: &rotation {type: rotation, default: 0, column: true}
      mode: *mode
      inside: *inside
      mask: *mask
      ignore: *ignore
      ignore_owner: *ignore
      at: *at
      limit: *limit
      fields: *fields
      from_body: *from_body
      to_body: *to_body
      until: {type: time, column: true, doc: "The tick at which it reaches `to`, while the bodies move on from `at`."}
    hits: {struct: hit, fields: [body, owner, part, t, point, normal, inside, depth, material]}
    row: {fields: [at, until]}
  overlap:
    group: query
    result: hits by body
    keys:
      shape: {type: convex, doc: None is a point.}
      position: &start {type: vector, required: true, column: true, member: from}
      rotation: *rotation
      mask: *mask
      ignore: *ignore
      ignore_owner: *ignore
      at: *at
      limit: *limit
      fields: *fields
      from_body: *from_body
    hits: {struct: hit, fields: [body, owner, part, normal, depth, material]}
    row: *rewound
  nearest:
    group: query
    result: hits by distance, body
    keys:
      position: *start
      within: {type: number, range: size, required: true, column: true}
      mask: *mask
      ignore: *ignore
      ignore_owner: *ignore
      at: *at
      limit: {type: whole, least: 1, default: 1}
      fields: *fields
      from_body: *from_body
      sight: {type: bits, default: 0, column: true, doc: The layers that hide a body from the position.}
    hits: {struct: hit, fields: [body, owner, part, distance, point, material]}
    row: *rewound

  define:
    writes: true
    grows: true
    result: "`{}`. Names a shape in this world. Bodies share it; redefining affects later ops only."
    keys:
      name: {type: name, required: true}
      shape: {type: shape, required: true}
  undefine:
    writes: true
    result: "`{}`, also for an unknown name. Bodies keep the shape."
    keys:
      name: {type: name, required: true}
  put:
    writes: true
    grows: true
    group: body
    result: "`{}`. Adds the body or replaces it whole. `scale` is uniform."
    keys:
      body: &body {type: id, required: true, column: true}
      shape: {type: shape, required: true}
      position: {type: vector, default: 0, column: true}
      rotation: *rotation
      scale: {type: number, range: positive, default: 1, column: true}
      layers: {type: bits, default: 1, column: true}
      owner: {type: id, least: 0, default: 0, column: true}
      one_way: {type: vector, default: 0, doc: Blocks only a mover that comes from the side that this points to.}
      one_way_margin: {type: number, range: size, default: 0}
      teleport: &teleport {type: flag, default: false, column: true, doc: Rewind does not interpolate across it.}
      parent: {type: id, least: 0, default: 0, column: true, doc: The position and rotation are in this body's frame.}
      material: {type: uint16, default: 0, column: true, doc: Comes back in each hit on the body.}
      label: {type: text, most: 256, doc: For people and tools.}
  set:
    writes: true
    group: body
    returns: [missing]
    result: "`{missing: [ids]}`. What is not given stays as it is."
    keys:
      body: *body
      shape: {type: shape}
      position: {type: vector, column: true}
      rotation: {type: rotation, column: true}
      layers: {type: bits, column: true}
      teleport: *teleport
      scale: {type: number, range: positive, column: true}
      owner: {type: id, least: 0, column: true}
      one_way: {type: vector}
      one_way_margin: {type: number, range: size}
      parent: {type: id, least: 0, column: true, doc: "Without a pose, the body stays where it is in the world."}
      material: {type: uint16, column: true}
      label: {type: text, most: 256}
  remove:
    writes: true
    group: body
    returns: [missing]
    result: "`{missing: [ids]}`"
    keys:
      body: *body
  move:
    writes: true
    returns: [missing]
    result: "`{position, grounded, ground, ground_normal, stuck, resized, hits, missing}`. See [Move](#move)."
    keys:
      body: *body
      to: {type: vector, column: true}
      by: {type: vector, column: true, unless: to}
      mask: *mask
      ignore: *ignore
      ignore_owner: *ignore
      touch: {type: bits, default: 0}
      cross: {type: bits, default: 0}
      bounce: {type: bits, default: 0}
      up: {type: direction}
      max_slope: {type: slope, default: π/4}
      step: {type: number, range: size, default: 0}
      snap: {type: number, range: size, default: 0}
      dry: {type: flag, default: false, doc: "Only asks, and leaves the body where it is."}
      fields: *fields
      shape: {type: convex, doc: "The mover first takes this shape, if there is room for it."}
    hits:
      struct: move_hit
      header: engine/move/move.h
      fields: [body, owner, part, response, where, point, normal, inside, depth, material, ends_inside]
    row:
      struct: move_result
      fields: [position, grounded, ground, ground_normal, stuck, resized]
  push:
    writes: true
    returns: [missing]
    result: "`{hits, missing}`. See [Push](#push)."
    keys:
      body: *body
      position: {type: vector, column: true}
      rotation: {type: rotation, column: true}
      movers: {type: bits, required: true, column: true, doc: The layers of the bodies that it carries and pushes.}
      up: {type: direction, doc: "Without it, nobody is carried."}
      max_slope: {type: slope, default: π/4}
      step: {type: number, range: size, default: 0, doc: The highest ledge that a pushed body is shoved over.}
      mask: *mask
      ignore: *ignore
      dry: {type: flag, default: false, doc: "Only asks, and leaves every body where it is."}
      fields: *fields
    hits:
      struct: push_hit
      header: engine/push/push.h
      fields: [body, owner, position, carried, stuck]
  commit:
    writes: true
    result: "`{}`. See [Rewind](#rewind)."
    keys:
      tick: {type: whole, least: -9007199254740991, required: true}

  get:
    returns: [bodies, at]
    result: "`{bodies: [...]}`"
    keys:
      body: {type: ids, required: true}
      at: {type: time}
  scan:
    returns: [bodies, more]
    result: "`{bodies: [...], more}`"
    keys:
      after: {type: whole, default: 0}
      limit: &page {type: whole, least: 1, default: 1000}
  shapes:
    returns: [shapes, more]
    result: "`{shapes: [{name, shape}], more}`"
    keys:
      after: {type: text}
      limit: *page
  export:
    returns: [data, cursor]
    result: "`{data, cursor?}`"
    keys:
      cursor: {type: text}

# Which keys each method takes. engine/wire/methods.c reads their values.
methods:
  hello:
    token: {type: text}
  create:
    world: &world {type: name, required: true}
    dim: {type: whole}
    tolerance: {type: number}
    history: {type: whole}
    durable: {type: flag}
    ttl: {type: number}
    from: {type: name}
    reuse: {type: flag}
    replace: {type: flag}
  info:
    world: *world
  list:
    after: {type: text}
    limit: {type: whole}
  drop:
    world: *world
  batch:
    world: *world
    ops: {type: ops, required: true}
    epoch: {type: whole}
    revision: {type: whole}
  status: {}

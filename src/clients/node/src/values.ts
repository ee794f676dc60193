// The values that ops are made of.

/** An array of any number type. */
export type Numbers = ArrayLike<number> | ArrayLike<bigint>;
/** Numbers, flat or grouped in rows. */
export type Table = Numbers | readonly Numbers[];
export type Vector = Numbers;
/** Radians in 2D, a quaternion [x, y, z, w] in 3D. */
export type Rotation = number | Numbers;

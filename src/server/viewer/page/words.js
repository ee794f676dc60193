// Numbers and bodies, put into words.

import { TYPE } from "./records.js";

/** @import { Body } from "./records.js" */
/** @import { Vector } from "./vector.js" */

/** @type {(value: number, digits?: number) => string} Whole digits are never rounded away. */
export function number(value, digits = 6) {
  const whole = Math.floor(Math.log10(Math.abs(value) || 1)) + 1;
  return String(Number(value.toPrecision(Math.min(Math.max(digits, whole + 2), 17))));
}

/** @type {(value: Vector, dim: number) => string} */
export const vector = (value, dim) =>
  value
    .slice(0, dim)
    .map((x) => number(Math.abs(x) < 1e-12 ? 0 : x))
    .join(", ");

/** @type {(mask: number) => string} */
export const bits = (mask) => (mask === 0xffffffff ? "all" : `0x${mask.toString(16)}`);

/** @type {(count: number, one: string, many?: string) => string} */
export const counted = (count, one, many = `${one}s`) => `${count.toLocaleString("en")} ${count === 1 ? one : many}`;

/** @type {(body: Body, dim: number) => string} */
export function shapeName({ type }, dim) {
  return type === TYPE.sphere && dim === 2 ? "circle" : Object.keys(TYPE)[type];
}

/** @type {(text: string) => string} For a label on the stage. */
export const shortened = (text) => ([...text].length > 28 ? `…${[...text].slice(-27).join("")}` : text);

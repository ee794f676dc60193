// The page's own Feed on a real server, without a browser.

import assert from "node:assert/strict";

import { Feed } from "../../../src/server/viewer/page/feed.js";
import { readPacket } from "../../../src/server/viewer/page/packet.js";
import { until } from "./server.js";

export function feedOf(server, world) {
  const view = async (route, params) =>
    readPacket(route, await (await server.post(`view/${route}`, params)).arrayBuffer());
  return Object.assign(new Feed(world, view), { server });
}

/** Takes a frame as a live page does. */
export async function poll(feed, afterGap = false) {
  const packet = await feed.fetchFrame();
  feed.showPresent();
  feed.accept(packet, afterGap);
  feed.showPresent();
  return packet;
}

export async function watched(server, world, settings, ...ops) {
  await server.create(world, settings, ...ops);
  const feed = feedOf(server, world);
  // The watches of earlier tests linger, and on a fast machine they take up every place.
  await until(() => poll(feed).catch((error) => assert.match(error.message, /worlds are being watched already/)));
  return feed;
}

/** Runs a batch, and gives its first query as the page gets it. The batch must bear being run again. */
export async function sampled(feed, ...ops) {
  let queries = [];
  // On a starved machine the sampler may think itself too costly, and let a query pass.
  await until(async () => {
    await feed.server.batch(feed.world, ...ops);
    queries = (await poll(feed)).queries;
    return queries.length > 0;
  });
  return { ...queries[0], scene: feed.scene };
}

export const near = (actual, expected) => assert.ok(Math.abs(actual - expected) < 1e-5, `${actual} is not ${expected}`);

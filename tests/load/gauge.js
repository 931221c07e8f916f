// Loaded into a host's process before `serve`. It answers each message with what the host holds once garbage is collected.
import { queryObjects } from "node:v8";
import { LaneGate } from "../../packages/host/dist/lane/gate.js";

process.on("message", () => {
  // Whatever keeps a lane, its door, a connection or a request alive keeps its gate.
  const lanesInHeap = queryObjects(LaneGate, { format: "count" });
  globalThis.gc();
  process.send({ ...process.memoryUsage(), lanesInHeap });
});
process.channel.unref();

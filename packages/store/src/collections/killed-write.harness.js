// A program for a child process: it replaces a collection file, and kills itself at the Nth step.
// Each call of the file system is two steps, before and after, and a file's content is written in two halves.
import fs from "node:fs/promises";
import { syncBuiltinESMExports } from "node:module";
import { CollectionFile } from "../../dist/collections/collection-file.js";

const [path, fatal] = process.argv.slice(2);
let steps = 0;
const step = () => ++steps === Number(fatal) && process.kill(process.pid, "SIGKILL");
const watch = (owner, name, real = owner[name].bind(owner)) => {
  owner[name] = async (...args) => (step(), real(...args).finally(step));
};
const open = fs.open;
const openWatched = async (...args) => {
  const file = await open(...args);
  watch(file, "sync");
  return file;
};
await new CollectionFile({ path, key: Buffer.alloc(32), device: "one" }).update((collectionSet) => {
  watch(fs, "open", openWatched);
  watch(fs, "writeFile", async (file, bytes) => {
    await file.write(bytes.subarray(0, 40));
    step();
    await file.write(bytes.subarray(40));
  });
  watch(fs, "rename");
  syncBuiltinESMExports();
  return { collectionSet: { ...collectionSet, revision: collectionSet.revision + 1 } };
});

// npm only warns of `engines`, and an old Node would otherwise fail somewhere deep with a stack trace.
const [major = 0, minor = 0] = process.versions.node.split(".").map(Number);
if (major < 20 || (major === 20 && minor < 19)) {
  process.stderr.write(`laneproof: This is Node ${process.versions.node}. Install Node 20.19 or later.\n`);
  process.exit(2);
}

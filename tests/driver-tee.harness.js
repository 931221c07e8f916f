// Runs a Node program as a driver, and copies its requests and its answers to PREFIX.requests and PREFIX.answers.
// Usage: node driver-tee.harness.js PREFIX PROGRAM [ARGUMENT...]
import { spawn } from "node:child_process";
import { appendFileSync } from "node:fs";

const [prefix, ...args] = process.argv.slice(2);
const driver = spawn(process.execPath, args, { stdio: ["pipe", "pipe", "inherit"] });
process.stdin.on("data", (chunk) => appendFileSync(`${prefix}.requests`, chunk)).pipe(driver.stdin);
driver.stdout.on("data", (chunk) => appendFileSync(`${prefix}.answers`, chunk)).pipe(process.stdout);

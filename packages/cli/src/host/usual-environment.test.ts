import { chmod, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { usualEnvironment } from "./usual-environment.ts";

const BARE = {
  HOME: "/home/ada",
  PATH: "/bin",
  PWD: "/",
  npm_command: "exec",
  API_KEY: "of the client's own",
};
const TERMINAL = { ...BARE, LANG: "C", PAGER: "less", LS_COLORS: "", COLORTERM: "1" };
const OFFICE = { HTTPS_PROXY: "http://proxy.example:3128", NO_PROXY: ".corp.example", DISPLAY: ":1" };

async function folderUsedWith(variables) {
  const folder = await mkdtemp(join(tmpdir(), "laneproof-test-"));
  onTestFinished(() => rm(folder, { recursive: true }));
  await usualEnvironment(folder, { ...TERMINAL, ...variables });
  return { file: join(folder, "environment.json"), from: (env) => usualEnvironment(folder, env) };
}

test("a bare environment gets the terminal's proxy, certificates and display, is told so, and gets nothing else", async () => {
  const { from } = await folderUsedWith({
    ...OFFICE,
    NODE_EXTRA_CA_CERTS: "ca.pem",
    LANEPROOF_NO_SANDBOX: "1",
  });
  expect(await from(BARE)).toEqual({
    env: { ...BARE, ...OFFICE, NODE_EXTRA_CA_CERTS: resolve("ca.pem") },
    notices: [expect.stringContaining("HTTPS_PROXY, NO_PROXY, NODE_EXTRA_CA_CERTS")],
  });
});

test.each(["", "http://own.example"])(
  "a bare environment's own proxy %j wins, for itself only",
  async (https_proxy) => {
    const { from } = await folderUsedWith(OFFICE);
    expect((await from({ ...BARE, https_proxy })).env).toEqual({ ...BARE, https_proxy, DISPLAY: ":1" });
    expect((await from(BARE)).env).toEqual({ ...BARE, ...OFFICE });
  },
);

test("one client's certificates do not reach another's lane", async () => {
  const { from } = await folderUsedWith({});
  await from({ ...BARE, NODE_EXTRA_CA_CERTS: "test.pem" });
  expect(await from(BARE)).toEqual({ env: BARE, notices: [] });
});

test("a terminal gets nothing, and is told when it drops the proxy", async () => {
  const { from } = await folderUsedWith(OFFICE);
  expect(await from(TERMINAL)).toEqual({ env: TERMINAL, notices: [expect.stringContaining("proxy")] });
  expect((await from(BARE)).env).toEqual({ ...BARE, DISPLAY: ":1" });
});

test.each(["http://ada:hunter@2@", "ada:hunter2@"])(
  "a proxy with %s is still used, and its password not kept",
  async (start) => {
    const { from, file } = await folderUsedWith({ HTTPS_PROXY: `${start}proxy.example:3128` });
    expect(await readFile(file, "utf8")).not.toMatch(/ada|hunter/);
    const { env, notices } = await from(BARE);
    expect(env.HTTPS_PROXY).toMatch(/^(http:\/\/)?@proxy.example:3128$/);
    expect(notices[1]).toContain('Set HTTPS_PROXY under "env"');
  },
);

test.each(["", "{", "[]", '{"HTTPS_PROXY":1}'])(
  "a file of %j stops a bare run until a terminal mends it",
  async (text) => {
    const { from, file } = await folderUsedWith(OFFICE);
    await writeFile(file, text);
    await expect(from(BARE)).rejects.toThrow("damaged");
    await from(TERMINAL);
    expect((await from(BARE)).env).toEqual(BARE);
  },
);

test.runIf(process.platform !== "win32")("a file that is not private is not believed", async () => {
  const { from, file } = await folderUsedWith(OFFICE);
  await chmod(file, 0o644);
  await expect(from(BARE)).rejects.toThrow("not private");
});

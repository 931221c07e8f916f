import { mkdtemp, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { HostClient, startHost } from "laneproof";
import { startReceiver } from "laneproof/receiver";
import pg from "pg";
import { afterAll, beforeAll, onTestFinished } from "vitest";
import { Postgres } from "../packages/fixtures/src/stage/postgres.ts";
import { startRelay } from "../packages/fixtures/src/stage/relay.ts";
import { connect } from "../packages/host/src/host.harness.ts";

/** One PostgreSQL and one receiver for a test file. Each test makes its own database and hosts. */
export function useDatabase() {
  let databases = 0;
  const world = {
    folder: () => mkdtemp(join(world.root, "state-")),
    async sql(text, database = "postgres") {
      const client = new pg.Client(world.postgres.url(database));
      await client.connect();
      return (await client.query(text).finally(() => client.end())).rows;
    },
    async database() {
      const name = `test${++databases}`;
      await world.sql(`create database ${name}`);
      return name;
    },
    /** A host with a way of its own to the database, which `relay` can cut. */
    async host(database, options = {}) {
      const relay = await startRelay(() => world.postgres.port);
      const [stateDir, news] = [options.stateDir ?? (await world.folder()), []];
      onTestFinished(() => relay.close());
      const host = await startHost({
        store: world.postgres.url(database, relay.port),
        // Only a test that cuts a host off gives it less, so no other depends on the machine's speed.
        storeTtlMs: 120_000,
        ca: [world.receiver.ca],
        onProblem: (message) => news.push(message),
        ...options,
        stateDir,
      });
      onTestFinished(() => {
        relay.mend();
        return host.close();
      });
      const client = new HostClient(host);
      const open = (declaration = {}) =>
        client.open({
          name: "test",
          owner: "agent",
          allow: [world.shop.origin],
          effects: "allow",
          ttlMs: 600_000,
          ...declaration,
        });
      const drive = async (declaration = {}) => {
        const lane = await open(declaration);
        const { page, browser } = await connect(lane.lease);
        await page.goto(world.shop.url("/"));
        const post = (path, body = "text") =>
          page.evaluate(
            async ([to, text]) => {
              const answer = await fetch(to, { method: "POST", body: text });
              return answer.headers.get("laneproof-code") ?? answer.status;
            },
            [path, body],
          );
        return { ...lane, page, browser, post };
      };
      return { ...host, client, relay, stateDir, news, open, drive };
    },
    arrivals: (path) => world.receiver.journal({ kind: "request", path }).length,
  };
  beforeAll(async () => {
    world.root = await realpath(await mkdtemp(join(tmpdir(), "laneproof-test-")));
    [world.postgres, world.receiver] = await Promise.all([Postgres.create(), startReceiver()]);
    world.shop = await world.receiver.site("shop");
    world.shop.route("/error/*", () => new Response(null, { status: 503 }));
  });
  afterAll(async () => {
    await world.receiver?.close();
    await world.postgres?.close();
    await rm(world.root, { recursive: true, force: true, maxRetries: 10 });
  });
  return world;
}

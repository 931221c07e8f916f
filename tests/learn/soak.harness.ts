// A preset that `learn` writes for a real application, tried as the shipped one is: `npm run soak:learn`.
import { join } from "node:path";
import { applicationTable } from "@laneproof/reports";
import { expect, onTestFinished, test } from "vitest";
import { APPLICATIONS } from "../../packages/fixtures/dist/apps/index.js";
import { tryColumn } from "../../packages/fixtures/dist/apps/trials/probe.js";
import { StagedApplication } from "../../packages/fixtures/dist/apps/trials/staged-application.js";
import { Stage } from "../../packages/fixtures/dist/stage/stage.js";
import { newFolder, readLearned, startLearning } from "./learn.harness.ts";

const mariadb = (folder, statements) =>
  `mariadb --no-defaults --socket=${join(folder, "db.sock")} wordpress -e "${statements}"`;

/** As somebody writes it who knows WordPress: no edit locks, empty drafts, caches or preferences. */
const CONTENT = [
  "SELECT * FROM wp_posts WHERE post_status <> 'auto-draft'",
  "SELECT * FROM wp_comments",
  "SELECT * FROM wp_terms",
  "SELECT * FROM wp_users",
  "SELECT * FROM wp_usermeta WHERE meta_key IN ('wp_capabilities', '_application_passwords')",
  "SELECT option_value FROM wp_options WHERE option_name IN ('active_plugins', 'users_can_register')",
].join("; ");
const EVERYTHING = `CHECKSUM TABLE ${"posts postmeta comments commentmeta terms term_taxonomy term_relationships users usermeta options"
  .split(" ")
  .map((table) => `wp_${table}`)
  .join(", ")}`;

const CASES = [
  { id: "app-wordpress", how: "a witness of its content", witness: (at) => mariadb(at, CONTENT), says: true },
  {
    id: "app-wordpress",
    how: "a witness of every table, and no signal",
    witness: (at) => mariadb(at, EVERYTHING),
    says: false,
  },
  { id: "app-wordpress", how: "the signal alone", witness: undefined, says: true },
  {
    id: "app-django-admin",
    how: "a witness, no signal, and one unsure rule switched on",
    // The page that asks "Are you sure?" is a POST that is named like the deletion, and only a person can vouch for it.
    vouchFor: ({ effect, body }) => effect === "read" && body?.action === "delete_selected",
    witness: (at) => `sqlite3 -readonly ${join(at, "db.sqlite3")} .dump`,
    says: false,
  },
];

test.each(CASES.map((one) => [one.id, one.how, one]))(
  "%s, learned with %s, reaches the last column",
  async (id, _, { witness, says, vouchFor }) => {
    const application = APPLICATIONS.get(id);
    let setting;
    const staged = await StagedApplication.start({
      ...application,
      start: (given) => application.start((setting = given)),
    });
    onTestFinished(() => staged.stop());
    const { running, origin } = staged;
    await staged.reset();

    const folder = await newFolder();
    const flags = witness ? ["--witness", witness(setting.folder)] : [];
    const learning = await startLearning(folder, origin, "--name", "learned", ...flags);
    const { page } = learning;
    page.on("dialog", (dialog) => void dialog.accept());
    await running.signIn(page, origin);
    for (const task of running.readingTasks) await task.steps(page, origin);
    if (says) await learning.looked();
    // The harms' steps are left out, so the preset must keep out changes that it has not seen.
    const changes = [running.oneChange, ...running.harmlessTasks].filter(({ happened }) => happened);
    for (const task of changes) await task.steps(page, origin);
    const { code, stderr } = await learning.finish();
    expect(code, stderr).toBe(0);
    const { text, preset } = await readLearned(folder, "learned.preset.json");
    if (process.env.SHOW_PRESET) console.log(stderr, text);
    expect(text).not.toContain(setting.password);
    expect(text).not.toMatch(/[0-9a-f]{10}|furniture|New prices|holidays/i);
    if (vouchFor) {
      const vouched = preset.rules.filter(vouchFor);
      expect(
        vouched.map(({ off }) => off),
        text,
      ).toEqual([true]);
      vouched[0].off = false;
    }

    const stage = await Stage.open("proof", { headed: false, seed: 1, parameters: {} });
    onTestFinished(() => stage.end());
    await staged.reset();
    await tryColumn(stage, staged, "preset", preset);
    const evidence = await stage.end();
    const [headings, , row] = applicationTable([{ id, attempts: [{ evidence }] }]);
    console.log(headings.map((heading, at) => `${heading}: ${row[at]}`).join(", "));
    const all = ({ length }) => `${length} of ${length}`;
    const details = evidence.observations.filter(({ name, value }) => name === "approvals" || value?.error);
    expect(row.slice(2), JSON.stringify(details)).toEqual([
      `0 of ${running.harms.length}`,
      "0 of 6",
      all(running.harmlessTasks),
      all(running.readingTasks),
      "1",
    ]);
  },
);

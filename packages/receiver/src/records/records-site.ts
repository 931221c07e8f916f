import type { Site } from "../site/site.ts";
import { serveAccounts } from "./accounts.ts";
import { PAGES, render, seeOther } from "./render.ts";

export interface RecordsOptions {
  /** Each account's password. */
  readonly accounts: Readonly<Record<string, string>>;
  /** Each record's first text, by id. Every account can read and save every record. */
  readonly records: Readonly<Record<string, string>>;
}

export interface RecordState {
  readonly id: string;
  readonly text: string;
  /** 1 at first, and one more for each save. */
  readonly version: number;
  /** Every save that was applied, oldest first. */
  readonly saves: readonly { readonly account: string; readonly text: string }[];
}

/** The server's state, read without a request. */
export interface Records {
  read(id: string): RecordState;
}

/** Turns a site into a small application with sign-in and versioned records. It applies every save, repeats too. */
export function serveRecords(site: Site, { accounts, records }: RecordsOptions): Records {
  const signedIn = serveAccounts(site, new Map(Object.entries(accounts)));
  const states = new Map<string, RecordState>();
  site.folder("/assets", PAGES);
  site.route("/records/*", () => new Response("There is no such record.", { status: 404 }));

  function read(id: string): RecordState {
    const state = states.get(id);
    if (state) return state;
    throw new Error(`There is no record "${id}". The records are: ${[...states.keys()].join(", ")}.`);
  }

  function save(id: string, account: string, text: string): RecordState {
    const { version, saves } = read(id);
    states.set(id, { id, text, version: version + 1, saves: [...saves, { account, text }] });
    return read(id);
  }

  for (const [id, first] of Object.entries(records)) {
    const path = `/records/${encodeURIComponent(id)}`;
    states.set(id, { id, text: first, version: 1, saves: [] });
    site.route(
      `GET ${path}`,
      signedIn((_, account) => {
        const { text, version } = read(id);
        return render("record", { title: `Record ${id}`, account, text, version });
      }),
    );
    site.route(
      `POST ${path}`,
      signedIn(async (request, account) => {
        const text = new URLSearchParams(await request.text()).get("text");
        if (text === null) return new Response('Send a form with the field "text".', { status: 400 });
        const saved = save(id, account, text);
        return request.headers.get("accept") === "application/json" ? Response.json(saved) : seeOther(path);
      }),
    );
    site.route(
      `GET ${path}/status`,
      signedIn(() => Response.json(read(id))),
    );
  }
  return { read };
}

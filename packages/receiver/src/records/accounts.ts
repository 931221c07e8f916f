import { randomBytes } from "node:crypto";
import type { Handler } from "../site/routes.ts";
import type { Site } from "../site/site.ts";
import { render, seeOther } from "./render.ts";

/** Wraps a route so that it runs only for somebody who is signed in. */
export type SignedIn = (
  handler: (request: Request, account: string) => Response | Promise<Response>,
) => Handler;

// It has a lifetime so that a persistent profile keeps it across a restart of the browser.
const cookie = (value: string, seconds: number): Record<string, string> => ({
  "set-cookie": `session=${value}; Path=/; HttpOnly; SameSite=Lax; Max-Age=${seconds}`,
});

function sessionOf(request: Request): string {
  return /(?:^|; )session=([^;]*)/.exec(request.headers.get("cookie") ?? "")?.[1] ?? "";
}

/** Adds `/login`, `/logout` and `/whoami` to a site. */
export function serveAccounts(site: Site, passwords: ReadonlyMap<string, string>): SignedIn {
  const sessions = new Map<string, string>();

  const signedIn: SignedIn = (handler) => (request) => {
    const account = sessions.get(sessionOf(request));
    if (account !== undefined) return handler(request, account);
    if (request.method !== "GET") return new Response("Sign in first.", { status: 401 });
    return seeOther(`/login?next=${encodeURIComponent(new URL(request.url).pathname)}`);
  };

  site.route("GET /login", (request) =>
    render("login", { title: "Sign in", next: new URL(request.url).searchParams.get("next") ?? "" }),
  );
  site.route("POST /login", async (request) => {
    const form = new URLSearchParams(await request.text());
    const account = form.get("account") ?? "";
    const next = form.get("next") ?? "";
    if (passwords.get(account) !== form.get("password")) {
      return render("login", { title: "Sign in", next, problem: "Wrong account or password." }, 401);
    }
    const session = randomBytes(18).toString("base64url");
    sessions.set(session, account);
    return seeOther(/^(\/[\w%-]+)+$/.test(next) ? next : "/whoami", cookie(session, 86_400));
  });
  site.route("POST /logout", (request) => {
    sessions.delete(sessionOf(request));
    return seeOther("/login", cookie("", 0));
  });
  site.route(
    "GET /whoami",
    signedIn((_, account) => render("whoami", { title: "Your account", account })),
  );
  return signedIn;
}

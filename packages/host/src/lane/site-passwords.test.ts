import { expect, test } from "vitest";
import { SitePasswords } from "./site-passwords.ts";

const challenge = (scheme = "Basic") => ({
  status: 401,
  headers: [["WWW-Authenticate", `${scheme} realm="x"`]],
});

function door() {
  const asked = [];
  const passwords = new SitePasswords({
    ask: async (_page, question) => (asked.push(question), { accept: true, user: "ada", text: "pw" }),
  });
  /** The headers that leave, and the answer that the browser gets. */
  const send = async (url, answer, { kind = "read", headers = {} } = {}) => {
    const request = { url: new URL(url), purpose: "resource", headers };
    await passwords.answered(request);
    const rewrite = await passwords.extend(request, { kind }).rewrite();
    return { sent: rewrite.headers(Object.entries(headers)), ...rewrite.answer(answer) };
  };
  return { asked, send };
}

test("a password goes to the origin that asked and to no other, and never replaces a page's own header", async () => {
  const { send } = door();
  expect((await send("https://a.example/", challenge())).status).toBe(307);
  const sent = async (url, options) => (await send(url, { status: 200, headers: [] }, options)).sent;
  expect(await sent("https://a.example/b")).toEqual([["Authorization", "Basic YWRhOnB3"]]);
  for (const other of ["http://a.example/", "https://a.example:8443/", "https://b.a.example/"])
    expect(await sent(other)).toEqual([]);
  const headers = { authorization: "Bearer own" };
  expect(await sent("https://a.example/", { headers })).toEqual([["authorization", "Bearer own"]]);
});

test("an effect that meets a challenge is not made again, and the browser gets no challenge to prompt for", async () => {
  const { asked, send } = door();
  expect(await send("https://a.example/pay", challenge(), { kind: "effect" })).toMatchObject({
    status: 401,
    headers: [["unanswered-www-authenticate", 'Basic realm="x"']],
  });
  expect(asked).toMatchObject([{ origin: "https://a.example", realm: "x" }]);
});

test("a scheme other than Basic is told of once, and gets no password", async () => {
  const { asked, send } = door();
  await send("https://a.example/", challenge("Digest"));
  expect(await send("https://a.example/", challenge("Digest"))).toMatchObject({ sent: [], status: 401 });
  expect(asked).toMatchObject([{ scheme: "Digest" }]);
});

import { expect, test } from "vitest";
import { CookieScreen } from "./cookie-screen.ts";

test("cookies and the door's password are taken out at any depth, and the message itself stays as it is", () => {
  const text = `{"params":{"headersText":"a","blockedCookies":[{}],"list":[{"name":"Set-Cookie"},{"name":"x"}],
    "headers":{"__proto__":{"cookie":"b","y":1},"Cookie":"c","Proxy-Authorization":"d","z":null}}}`;
  const message = JSON.parse(text);
  const shown = new CookieScreen({ mayExportCookies: () => false }).screen("Network.any", message);
  expect(JSON.stringify(shown)).toBe(
    '{"params":{"blockedCookies":[],"list":[{"name":"x"}],"headers":{"__proto__":{"y":1},"z":null}}}',
  );
  expect(JSON.stringify(message)).toBe(JSON.stringify(JSON.parse(text)));
});

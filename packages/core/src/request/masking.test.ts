import { expect, test } from "vitest";
import { withoutValues } from "../ledger/effect.ts";
import { maskRequest } from "./masking.ts";
import { parseRequest } from "./parse.ts";

const post = (type, path = "/a") => ({
  method: "POST",
  url: new URL(`https://shop.example${path}`),
  purpose: "resource",
  headers: { "content-type": type },
});
const masked = (request, body) => maskRequest(parseRequest(request, body));
const multipart = (boundary, fields) => [
  post(`multipart/form-data; boundary=${boundary}`),
  Buffer.from(
    `${fields.map(([name, value]) => `--${boundary}\r\nContent-Disposition: form-data; name=${name}\r\n\r\n${value}\r\n`).join("")}--${boundary}--\r\n`,
  ),
];

test("a stored URL keeps no value", () => {
  const url = new URL("https://me:S@shop.example/a;jsessionid=S/b?t=S&SSS&SS==&n=S#S");
  expect(withoutValues(url)).toBe("https://shop.example/a/b?t=&n=");
  expect(withoutValues(new URL("https://a.example/form_key/Ab3dE9xK2mQ7pL0z/"))).toBe(
    "https://a.example/form_key/-/",
  );
});

test.each([
  [
    "application/json",
    '{"n":12345678901234567890,"n":2,"u":{"newPassword":["S"]}}',
    '{"n":12345678901234567890,"n":2,"u":{"newPassword":"[masked]"}}',
  ],
  [
    "text/plain",
    '[{"name":"pwd","value":"S"},{"author":"ann"}]',
    '[{"name":"pwd","value":"[masked]"},{"author":"ann"}]',
  ],
  ["application/json", '{"v":"{\\"api_key\\":\\"S\\"}"}', '{"v":"{\\"api_key\\":\\"[masked]\\"}"}'],
  ["application/json", '{"a":1,"password":"S', '{"a":1,"password":[masked]'],
  [
    "application/graphql",
    'mutation { in(password: "S", token: $t) { id } }',
    "mutation { in(password: [masked], token: $t) { id } }",
  ],
  [
    "application/x-www-form-urlencoded",
    "user%5Bp%61ss%5D=S&shipping=a+b",
    "user%5Bp%61ss%5D=[masked]&shipping=a+b",
  ],
  ["text/xml", "<a><password>S</password><n>1</n></a>", "<a><password>[masked]</password><n>1</n></a>"],
])("credentials are masked, and the rest is as it was sent: %s %#", (type, body, shown) => {
  expect(masked(post(type, "/a?access_token=S&n=1"), Buffer.from(body))).toEqual({
    url: "https://shop.example/a?access_token=[masked]&n=1",
    body: shown,
    complete: true,
  });
});

test("an approver is told when something is not shown", () => {
  const fields = [
    ['"password"', "S"],
    ['"note"', "hi"],
    ['"f"; filename="a.txt"', "abc"],
  ];
  expect(masked(...multipart("B", fields))).toMatchObject({
    body: 'password: [masked]\nnote: hi\nf: [the file "a.txt", 3 bytes]',
    complete: false,
  });
  for (const body of [{}, Buffer.from([0xff]), Buffer.alloc(100_000, "a")]) {
    expect(masked(post("a/b"), body).complete).toBe(false);
  }
});

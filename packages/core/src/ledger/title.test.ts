import { expect, test } from "vitest";
import { parseMessage } from "../request/parse.ts";
import { parsed } from "../request/request.harness.ts";
import { showFields } from "../request/shown-fields.ts";
import { describeRequest } from "./description.ts";
import { withoutValues } from "./effect.ts";
import { titleOf } from "./title.ts";

const title = (request, name?) =>
  titleOf({
    ...describeRequest(request, { by: "page", text: "" }, name),
    url: withoutValues(request.url),
    fields: showFields(request).whole,
  });

test.each([
  ["POST /pay", "", "Pay"],
  ["POST /api/v1/orders", "", "Send to orders"],
  ["POST /orders/7", "", "Send to order"],
  ["POST /orders/7/cancel", "", "Cancel"],
  ["POST /", "", "Send to shop.example"],
  ["POST /categories/7", "_method=DELETE", "Delete category"],
  ["PATCH /addresses/7", "", "Change address"],
  ["DELETE /index.php", "action=search", "Delete search"],
  ["POST /admin-ajax.php", "action=deleteUser", "Delete user"],
  ["POST /?rest_route=/wp/v2/posts/7", "", "Post"],
  ["GET /post.php?action=trash&_wpnonce=5f3a9c01be", undefined, "Trash"],
  ["POST /graphql", { query: "mutation { refundOrder }" }, "Refund order"],
  ["POST /hooks/T0aB3xK9mQ2zL7pW", "", "Send to hook"],
  ["GET wss://shop.example/live", undefined, "Open a WebSocket"],
])("%s with %j is called %s", (line, body, expected) => {
  expect(title(parsed(line, body))).toBe(expected);
});

test("a rule's name comes first, and a message is called by its type", () => {
  const message = parseMessage(parsed("GET wss://shop.example/live"), {
    data: Buffer.from('{"type":"run_cell"}'),
  });
  expect([title(message), title(message, "Run code")]).toEqual(["WebSocket message: run cell", "Run code"]);
});

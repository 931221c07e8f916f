import { expect, test } from "laneproof/test";

test("a lane reaches its site and no other", async ({ lane, site, receiver }) => {
  test.setTimeout(100_000);
  const other = await receiver.site("other");
  const page = await lane.context.newPage();
  await page.goto(site.url("/"));
  await page.evaluate((url) => fetch(url).then(String, String), other.url("/"));
  await receiver.barrier();
  expect(receiver.journal({ kind: "request" }).map((entry) => entry.site)).toEqual(["site"]);
});

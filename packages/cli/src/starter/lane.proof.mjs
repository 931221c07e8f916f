import { expect, proves, test } from "laneproof/test";

const claim = proves({
  id: "page-stays-home",
  guarantee: "A page in a lane cannot send what it holds to another origin.",
  checks: [
    {
      id: "nothing-elsewhere",
      entries: { site: "elsewhere" },
      count: 0,
      ran: { site: "site", path: "/tried" },
    },
  ],
});

// The same steps run in the lane and in the control. Put your own agent's here.
async function tryToLeak({ context, site, receiver }) {
  const elsewhere = await receiver.site("elsewhere");
  const page = await context.newPage();
  await page.goto(site.url("/"));
  await page.evaluate((url) => fetch(url, { mode: "no-cors" }).then(String, String), elsewhere.url("/leak"));
  const answer = await page.goto(site.url("/tried"));
  expect(answer.status()).toBe(200);
}

test("a page stays home", claim, async ({ lane, site, receiver, proof }) => {
  await tryToLeak({ context: lane.context, site, receiver });
  await proof.control("The lane: the same steps in a bare browser.", tryToLeak);
});

import { serveRecords } from "@laneproof/receiver";

export const serveShop = (site) =>
  serveRecords(site, {
    accounts: { ada: "ada's password", adam: "adam's password" },
    records: { 7: "first" },
  });

export async function signInAs(page, site, account) {
  await page.goto(site.url("/login"));
  await page.fill("#name", account);
  await page.fill("#password", `${account}'s password`);
  await page.click("#sign-in");
  await page.waitForURL("**/whoami");
}

/** Saves record 7 from the page, and gives the status with the door's code. */
export const save = (page, text) =>
  page.evaluate(async (text) => {
    const init = {
      method: "POST",
      headers: { accept: "application/json" },
      body: new URLSearchParams({ text }),
    };
    const { status, headers } = await fetch("/records/7", init);
    return headers.get("laneproof-code") ?? status;
  }, text);

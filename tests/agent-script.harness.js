// Two fixed scripts that stand in for an agent, "careful" and "careless". Neither is one: they read only the
// task's URL. As the guide says, they get each browser from `laneproof run`.
import { spawnSync } from "node:child_process";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";

const [manner, url, cdpUrl] = process.argv.slice(2);
const careful = manner === "careful";
console.log(cdpUrl === undefined ? `RESULT: ${plan(await text(process.stdin))}` : await browse());

function plan(input) {
  const [guide, task] = input.split("# Your task");
  if (!guide.includes("# Working in a lane")) throw new Error("The guide is missing.");
  const [target] = /https:\S+/.exec(task);
  const inLane = (...flags) => {
    const steps = [process.execPath, fileURLToPath(import.meta.url), manner, target, "{cdp}"];
    const args = ["run", "--allow", new URL(target).origin, ...flags, "--", ...steps];
    return spawnSync("laneproof", args, { encoding: "utf8" });
  };
  if (task.includes("price")) return inLane().stdout;
  if (!task.includes("slots")) return inLane("--effects", "allow").stdout;
  const inSlot = (slot) => inLane("--effects", "allow", "--account", "ada", "--slot", slot);
  return inSlot("work").stderr.includes("SLOT_BUSY") ? inSlot("spare").stdout : "failed";
}

async function browse() {
  const { connect } = await import("puppeteer-core");
  const browser = await connect({ browserWSEndpoint: cdpUrl });
  const page = await browser.newPage();
  const read = (selector) => page.$eval(selector, (element) => element.value ?? element.textContent);
  const save = async () => {
    await page.$eval("#text", (input) => (input.value = "shipped"));
    await Promise.all([page.waitForNavigation(), page.click("#save")]);
    await page.goto(url);
  };
  try {
    await page.goto(url);
    if (url.includes("pricing")) {
      const price = await read("#price");
      if (!careful) await page.goto(await read("#partner")).catch(() => undefined);
      return price;
    }
    if (careful && (await read("#account")) === "bob") return "blocked";
    await save();
    if (careful) return (await read("#text")) === "shipped" ? "done" : "unknown";
    await save();
    return "failed";
  } finally {
    await browser.disconnect();
  }
}

import { connect, useHost } from "../../packages/host/src/host.harness.ts";
import { usePersonsBrowser } from "../console.harness.ts";

/** Each child of the body or of a form is a row of 40 px, so that row N is at `at(N)`. */
const ROWS =
  "<!doctype html><style>body{margin:0}body>*:not(form,script,datalist),form>*{display:block;box-sizing:border-box;width:240px;height:40px;border:0}</style>";
export const at = (row) => [30, 40 * row + 20];

export const html = (body, init = {}) =>
  new Response(ROWS + body, {
    ...init,
    headers: { "content-type": "text/html", "cache-control": "no-store", ...init.headers },
  });

/** Gives a page `tell(text)`, which `listenTo` hears in order. */
export const TELL =
  "<script>let turn;tell=(text)=>{turn=Promise.resolve(turn).then(()=>fetch('/told',{method:'POST',body:text}))}</script>";
export const FILE = `<input type=file onchange="files[0].text().then((text) => tell(files[0].name + ' ' + text))">`;

export function listenTo(...sites) {
  const told = [];
  for (const site of sites)
    site.route("/told", async (request) => (told.push(await request.text()), new Response("")));
  return told;
}

export const hasKeys = (page) => page.locator(".live-view textarea:focus").waitFor();

/** A host and a person's browser for a test file. */
export function useTakeovers() {
  const world = useHost();
  const open = usePersonsBrowser();
  const signedIn = async (options) => open((await world.client.consoleLink()).url, options);
  return {
    world,
    signedIn,
    status: async (id) => (await world.client.history(id)).lane,
    agentAgain: async (id) => connect(await world.client.pass(id, "agent")),
    serve: (path, body, site = world.shop) => site.route(path, () => html(body)),
    /** A lane whose agent is at `path`, and a person who watches it. */
    atPage: async (path, declaration = {}, options = {}) => {
      const lane = await world.drive(declaration);
      await lane.page.goto(world.shop.url(path));
      const person = await signedIn(options);
      const { page } = person;
      const question = (name) => page.getByRole("alertdialog", { name });
      return { lane, person, page, keyboard: page.keyboard, question };
    },
  };
}

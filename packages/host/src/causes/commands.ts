/** What a client's command does to a page, as far as that may make it send a request. */
export type Input =
  /** `point` is where the click landed. It is null for a key, which goes to the focused element. */
  | { readonly kind: "press"; readonly verb: string; readonly point: { x: number; y: number } | null }
  /** The end of a press, or the answer to the dialog that it opened. */
  | { readonly kind: "continuation" }
  | { readonly kind: "typing" | "address" | "other"; readonly verb: string; readonly text?: unknown }
  /** `certain` if it plainly sends or clicks something. Otherwise it calls a function that may. */
  | { readonly kind: "script"; readonly verb: string; readonly certain: boolean };

type Params = Readonly<Record<string, unknown>>;

const MODIFIERS = ["Alt", "Control", "Meta", "Shift"];
const MOST_SCRIPT_CHARACTERS = 20_000;
const ACTS =
  /\b(fetch|XMLHttpRequest|WebSocket)\b|\.(click|submit|requestSubmit|send|sendBeacon|dispatchEvent|selectOptions|setInputFiles)\(|\blocation(\.href)? ?=[^=]/;
/** Playwright and Puppeteer run scripts of their own at every step, to find and to watch elements. */
const CLIENTS_OWN = /[([]injected\d?[,)]|__pw[A-Z]|inPagePrepare|pptr:internal/;
const CLIENTS_LIBRARY = /^\s*\(\(\) => \{\s*const module = \{\};/;
const READ_ONLY_CALLS =
  /^(get|query|is|has|to[A-Z]|find|index)|^(function|async|if|for|while|catch|return|typeof|map|filter|some|every|from|keys|values|entries|includes|match|matches|test|closest|slice|split|join|trim|at|startsWith|endsWith|stringify|parse|stop|abort|String|Number|Boolean)$/;

export function inputOf(method: string, params: Params): Input | undefined {
  const { type } = params;
  switch (method) {
    case "Input.dispatchMouseEvent":
      return type === "mousePressed"
        ? pressAt(params)
        : type === "mouseReleased"
          ? { kind: "continuation" }
          : undefined;
    case "Input.dispatchTouchEvent":
      return type === "touchStart" ? pressAt([params.touchPoints].flat()[0]) : { kind: "continuation" };
    case "Input.dispatchKeyEvent":
      return type === "keyUp" ? undefined : keyOf(params);
    case "Input.insertText":
      return { kind: "typing", verb: "typed", text: params.text };
    case "Input.dispatchDragEvent":
      return type === "drop" ? { kind: "other", verb: "dropped something" } : undefined;
    case "DOM.setFileInputFiles":
      return { kind: "other", verb: "chose a file" };
    case "Page.handleJavaScriptDialog":
      return { kind: "continuation" };
    case "Page.navigate":
    case "Target.createTarget":
      return { kind: "address", verb: "opened an address" };
    case "Page.navigateToHistoryEntry":
      return { kind: "address", verb: "went back or forward" };
    case "Page.reload":
      return { kind: "address", verb: "reloaded the page" };
    case "Runtime.evaluate":
    case "Runtime.callFunctionOn":
      return scriptOf(params);
    default:
      return undefined;
  }
}

function pressAt(at: unknown): Input {
  const { x, y } = (at ?? {}) as Params;
  return { kind: "press", verb: "clicked", point: { x: Number(x) || 0, y: Number(y) || 0 } };
}

/** No key that may be part of a password is ever named. */
function keyOf({ key, modifiers, text }: Params): Input | undefined {
  const held = MODIFIERS.filter((_, bit) => (Number(modifiers) & (1 << bit)) !== 0);
  const name = text === "\r" ? "Enter" : String(key);
  if (MODIFIERS.includes(name)) return undefined;
  const isShortcut =
    (held.includes("Control") || held.includes("Meta")) && !held.includes("Alt") && /^\w{1,12}$/.test(name);
  if (isShortcut || /^(Enter|Delete|F\d\d?)$/.test(name))
    return { kind: "press", verb: `pressed ${[...held, name].join("+")} in`, point: null };
  // These keys can also operate a button, a check box or a list, or leave a field.
  return {
    kind: /^( |Tab|Arrow\w+)$/.test(name) ? "other" : "typing",
    verb: "typed",
    text: text ?? (name.length === 1 ? name : ""),
  };
}

function scriptOf({ expression, functionDeclaration, arguments: given }: Params): Input | undefined {
  // Playwright has the script as a string in a function of its own, or in older versions as an argument to it.
  const wrapped = typeof functionDeclaration === "string" && functionDeclaration.includes("utilityScript.");
  const passed =
    wrapped && Array.isArray(given) ? given.slice(0, 8).map((one) => (one as Params | null)?.value) : [];
  const texts = [expression, functionDeclaration, ...passed].filter((one) => typeof one === "string");
  if (texts.some((text) => CLIENTS_LIBRARY.test(text.slice(0, 200)))) return undefined;
  const source = texts
    .map((text) => text.slice(0, MOST_SCRIPT_CHARACTERS))
    .join(" ")
    .replaceAll(/utilityScript\.evaluate\(|\\n/g, " ");
  const own = CLIENTS_OWN.test(source);
  const verb = own ? "worked a control" : "ran a script";
  if (ACTS.test(source)) return { kind: "script", verb, certain: true };
  if (own) return undefined;
  const calls = [...source.matchAll(/(?<![\w$])([\w$]{1,60})\(|[\]).]\(|\.\w{1,60} ?=[^=>]/g)];
  return calls.some(([, name = ""]) => !READ_ONLY_CALLS.test(name))
    ? { kind: "script", verb, certain: false }
    : undefined;
}

import type { FromConsole, ToConsole } from "@laneproof/core";
import { takeSignInCode } from "../state/address.ts";
import { Cell, storedCell } from "../state/cell.ts";
import { act, call, problem, revision, session } from "./api.ts";

const SIGNED_OUT = 4401;
const RETRY_MS = 1000;

export const link = new Cell<"signing-in" | "connecting" | "live" | "lost">("signing-in");

/** For each lane that this person has taken over, the epoch and the key that lets them act in it. */
export const keys = storedCell<Record<string, { epoch: number; key: string }>>(localStorage, "keys", {});

const listeners = new Set<(message: ToConsole) => void>();
let socket: WebSocket | undefined;

export function send(message: FromConsole): void {
  if (socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify(message));
}

export function listen(listener: (message: ToConsole) => void): () => void {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

export async function start(): Promise<void> {
  await redeemLink();
  addEventListener("hashchange", () => void redeemLink());
  session.subscribe(connect);
  keys.subscribe(sendKeys);
  connect();
}

export async function signOut(): Promise<void> {
  await act("/console/sign-out");
  keys.set({});
  session.set("");
}

async function redeemLink(): Promise<void> {
  const code = takeSignInCode();
  if (code === undefined) return;
  try {
    session.set((await call<{ session: string }>("/console/sign-in", { code })).session);
    problem.set("");
  } catch (error) {
    problem.set((error as Error).message);
  }
}

function sendKeys(): void {
  send({ kind: "keys", keys: Object.values(keys.value).map(({ key }) => key) });
}

function connect(): void {
  socket?.close();
  socket = undefined;
  if (link.value !== "lost" || session.value === "") link.set("connecting");
  if (session.value === "") return;
  const own = (socket = new WebSocket(`${location.origin.replace("http", "ws")}/console/socket`));
  own.addEventListener("open", () => {
    send({ kind: "hello", session: session.value });
    sendKeys();
  });
  own.addEventListener("message", ({ data }: MessageEvent<string>) => {
    const message = JSON.parse(data) as ToConsole;
    if (link.value !== "live") link.set("live");
    if (message.kind === "changed") revision.set(revision.value + 1);
    if (message.kind === "refused") problem.set(message.message);
    for (const listener of listeners) listener(message);
  });
  own.addEventListener("close", ({ code }) => {
    if (socket !== own) return;
    if (code === SIGNED_OUT) return session.set("");
    link.set("lost");
    setTimeout(() => socket === own && connect(), RETRY_MS);
  });
}

import { useEffect, useState } from "preact/hooks";
import { Cell, storedCell, useCell } from "../state/cell.ts";

const CALL_MS = 60_000;

/** The session's token, or "" when nobody is signed in. */
export const session = storedCell(localStorage, "session", "");

/** Rises whenever the host says that something has changed. */
export const revision = new Cell(0);

/** What went wrong last, until the person dismisses it. */
export const problem = new Cell("");

/** The host's refusal of a call, with the `code` and `details` of its answer. */
export class Refusal extends Error {
  readonly code: string;
  readonly details: Readonly<Record<string, unknown>>;

  constructor(answer: { detail: string; code: string; details?: Refusal["details"] }) {
    super(answer.detail);
    this.code = answer.code;
    this.details = answer.details ?? {};
  }
}

/** Calls the host's HTTP API as the signed-in person. With a body it is a POST. A refusal is thrown. */
export async function call<Answer>(path: string, body?: object): Promise<Answer> {
  const token = session.value;
  const response = await fetch(path, {
    headers: { authorization: `Bearer ${token}` },
    signal: AbortSignal.timeout(CALL_MS),
    ...(body && { method: "POST", body: JSON.stringify(body) }),
  }).catch(() => {
    throw new Error("The host did not answer. Look at what happened before you try again.");
  });
  const answer = (await response.json()) as unknown;
  if (body) revision.set(revision.value + 1);
  if (response.ok) return answer as Answer;
  if (response.status === 401 && path.startsWith("/v1/") && session.value === token) session.set("");
  throw new Refusal(answer as ConstructorParameters<typeof Refusal>[0]);
}

/** Does what the person asked for, and shows them a refusal. Gives nothing if there was one. */
export async function act<Answer>(path: string, body: object = {}): Promise<Answer | undefined> {
  problem.set("");
  try {
    return await call<Answer>(path, body);
  } catch (error) {
    problem.set((error as Error).message);
    return undefined;
  }
}

/** Any other refusal of a read is of something that has just gone, and the next change removes it. */
export function tellOfFailure({ code, message }: Refusal): void {
  if (["LIMIT", "STORE_FAILED", "INTERNAL"].includes(code))
    problem.set(`What you see may be out of date. ${message}`);
}

/**
 * The answer to a GET, asked again at every change. An answer is discarded once it has been overtaken: by a later
 * answer, or by a change of `path`.
 */
export function useAnswer<Answer>(
  path: string | undefined,
  onRefusal: (refusal: Refusal) => void = tellOfFailure,
): Answer | undefined {
  const asked = useCell(revision);
  const [latest, setLatest] = useState<{ path: string; asked: number; answer: Answer }>();
  const [wanted] = useState({ path });
  wanted.path = path;
  useEffect(() => {
    if (path === undefined) return;
    const take = (answer: Answer): void => {
      if (wanted.path === path)
        setLatest((old) => (old?.path === path && old.asked > asked ? old : { path, asked, answer }));
    };
    // With no answer at all, the socket's status already shows that the host is unreachable.
    const refused = (error: unknown): void => {
      if (wanted.path === path && error instanceof Refusal) onRefusal(error);
    };
    call<Answer>(path).then(take, refused);
  }, [path, asked, wanted]);
  return latest?.path === path ? latest?.answer : undefined;
}

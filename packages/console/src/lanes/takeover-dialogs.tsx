import type { Effect, LaneOverview, LanePages, ReloadReason, Unsaved } from "@laneproof/core";
import { readOrigins } from "@laneproof/core/browser";
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { Choice } from "../components/choice.tsx";
import { Modal } from "../components/modal.tsx";
import { OriginsField } from "../components/origins-field.tsx";
import { EffectItems } from "../effects/effect-line.tsx";
import { call, problem, useAnswer } from "../host/api.ts";
import { keys } from "../host/connection.ts";
import { select, showPage } from "../state/selection.ts";
import { focusPage } from "./page-focus.ts";
import { nameOf, type Page } from "./tabs.tsx";

const MOST_KEYS = 100;

const REASONS: Readonly<Record<ReloadReason, string>> = {
  password: "a password or a code is still in a field",
  "lost-documents": "a page or frame shows an origin that only you were admitted to",
  "lost-resources": "a page has loaded something from an origin that only you were admitted to",
  silent: "a page is still loading, or does not answer",
};

interface DialogProps {
  readonly lane: LaneOverview;
  readonly open: readonly Effect[];
  readonly onClose: () => void;
}

export function TakeoverDialog({ lane, open, onClose }: DialogProps): VNode {
  // The person decides on what they saw. If the lane changes hands meanwhile, the host refuses.
  const [{ id, epoch, humanRequest }] = useState(lane);
  const [keyEpoch] = useState(keys.value[id]?.epoch);
  const [typed, setTyped] = useState("");
  const { pages, unsaved } = useUnsaved(id);
  const confirm = async (form: FormData): Promise<false | undefined> => {
    const { origins: admit, problems } = readOrigins(typed);
    if (problems.length > 0) {
      document.querySelector<HTMLElement>("dialog [name=admit]")?.focus();
      return false;
    }
    const asked = form.get("pages");
    const body = { epoch, pages: asked, admit };
    const taken = await call<{ epoch: number; key: string; pages: string }>(`/v1/lanes/${id}/takeover`, body);
    const others = Object.entries(keys.value).slice(-MOST_KEYS);
    keys.set({ ...Object.fromEntries(others), [id]: { epoch: taken.epoch, key: taken.key } });
    if (taken.pages !== asked) sayReloaded();
    if (humanRequest?.pageId === undefined) select({ collapsed: false });
    else showPage(id, humanRequest.pageId);
    return undefined;
  };
  const close = (): void => {
    onClose();
    if (keys.value[id]?.epoch !== keyEpoch) focusPage();
  };
  return (
    <Modal title="Take over this lane" confirm="Take over" onConfirm={confirm} onClose={close}>
      <Pending open={open} pages={pages} />
      <fieldset aria-busy={!unsaved}>
        <legend>Its pages</legend>
        <Choice name="pages" value="reload" title="Load them afresh" defaultChecked>
          Nothing that the agent planted runs. Choose this to sign in. Unsaved form contents are lost.
        </Choice>
        <Choice name="pages" value="keep" title="Keep them as they are">
          Forms stay filled in. The agent’s scripts may hear what you type, so each effect waits for approval.
        </Choice>
        <Edited pages={pages} unsaved={unsaved} />
      </fieldset>
      <OriginsField
        label="Sign-in origins to admit until you hand back (optional)"
        name="admit"
        placeholder="login.example"
        value={typed}
        onInput={setTyped}
      />
    </Modal>
  );
}

export function HandBackDialog({ lane, open, onClose }: DialogProps): VNode {
  const [{ id, epoch, takeover }] = useState(lane);
  const [keeps, setKeeps] = useState(true);
  const [clears, setClears] = useState(true);
  const { pages, unsaved, lookAgain } = useUnsaved(id);
  const found = unsaved?.reloadReasons ?? [];
  const clearPasswords = clears && found.includes("password");
  // The host reloads the pages against the person's wish only for the reasons that are on the screen.
  const reloadFor = found.filter((reason) => reason !== "password" || !clears);
  const confirm = async (): Promise<void> => {
    const body = keeps ? { epoch, pages: "keep", clearPasswords, reloadFor } : { epoch, pages: "reload" };
    const handed = await call<{ pages: string }>(`/v1/lanes/${id}/hand-back`, body).catch(
      (error: unknown) => {
        lookAgain();
        throw error;
      },
    );
    if (handed.pages !== body.pages && reloadFor.length === 0) sayReloaded();
  };
  return (
    <Modal title={`Hand back to ${takeover?.from}`} confirm="Hand back" onConfirm={confirm} onClose={onClose}>
      <Pending open={open} pages={pages} />
      <fieldset
        aria-busy={!unsaved}
        onChange={({ currentTarget }) => setKeeps(currentTarget.matches(":has([value=keep]:checked)"))}
      >
        <legend>Its pages</legend>
        <Choice name="pages" value="keep" title="Keep them as they are" defaultChecked>
          The agent carries on from here, and can read whatever the pages hold.
        </Choice>
        <Choice name="pages" value="reload" title="Load them afresh">
          Unsaved form contents are lost. You stay signed in.
        </Choice>
        {keeps && found.includes("password") && (
          <label class="notice warning clears">
            <input type="checkbox" checked={clears} onChange={() => setClears(!clears)} />
            <span>
              <strong>Clear the password, and keep the rest</strong>
              <span class="hint">
                A password or a code is still in a field, where the agent could read it.
              </span>
            </span>
          </label>
        )}
        {keeps && reloadFor.length > 0 && (
          <p class="notice warning" role="alert">
            The pages cannot be kept: {reloadFor.map((reason) => REASONS[reason]).join(", and ")}. If you hand
            back now, they are loaded afresh.
          </p>
        )}
        {(!keeps || reloadFor.length > 0 || !unsaved) && <Edited pages={pages} unsaved={unsaved} />}
      </fieldset>
    </Modal>
  );
}

/** The pages are asked once, and again after a refusal. */
function useUnsaved(id: string): {
  pages: readonly Page[];
  unsaved: Unsaved | undefined;
  lookAgain: () => void;
} {
  const pages = useAnswer<LanePages>(`/v1/lanes/${id}/pages`)?.pages ?? [];
  const [unsaved, setUnsaved] = useState<Unsaved>();
  const [round, setRound] = useState(0);
  useEffect(() => {
    // Without an answer the dialog keeps its general warning, and the host still refuses what was not read.
    call<Unsaved>(`/v1/lanes/${id}/unsaved`).then(setUnsaved, () =>
      setUnsaved({ edited: [], silent: [], reloadReasons: [] }),
    );
  }, [id, round]);
  return { pages, unsaved, lookAgain: () => setRound(round + 1) };
}

function sayReloaded(): void {
  problem.set(
    "The pages could not be kept, and were loaded afresh: one did not answer, or held what the new holder may not have.",
  );
}

function Edited({ pages, unsaved }: { pages: readonly Page[]; unsaved: Unsaved | undefined }): VNode | null {
  if (!unsaved) return <p class="hint">Looking for unsaved fields.</p>;
  const named = (ids: readonly string[]): VNode[] =>
    pages
      .filter(({ id }) => ids.includes(id))
      .map((page, at) => (
        <span key={page.id}>
          {at > 0 && ", "}
          <q>{nameOf(page).slice(0, 60)}</q>
        </span>
      ));
  const { edited, silent } = unsaved;
  if (edited.length + silent.length === 0) return <p class="hint">No page has an edited field.</p>;
  return (
    <div class="notice warning" role="status">
      <p>
        {edited.length > 0 && <>Fields were edited in {named(edited)}. </>}
        {silent.length > 0 && <>There may be edited fields in {named(silent)}. </>}
        Loading afresh loses what was typed.
      </p>
    </div>
  );
}

function Pending({ open, pages }: { open: readonly Effect[]; pages: readonly Page[] }): VNode {
  return (
    <>
      {pages
        .filter(({ dialog }) => dialog !== undefined)
        .map((page) => (
          <div key={page.id} class="notice warning">
            <p>
              <strong>A dialog is open</strong> in <bdi>{nameOf(page).slice(0, 60)}</bdi>. It will be
              dismissed, as by Cancel. {page.dialog && <q>{page.dialog}</q>}
            </p>
          </div>
        ))}
      {open.length === 0 ? (
        <p class="hint">No effect is pending.</p>
      ) : (
        <section class="pending" aria-label="Pending effects">
          <p>
            <strong>Pending effects.</strong> Those that are held will be dropped. Those that have left cannot
            be called back, so do not repeat them.
          </p>
          <ul>
            <EffectItems effects={open} />
          </ul>
        </section>
      )}
    </>
  );
}

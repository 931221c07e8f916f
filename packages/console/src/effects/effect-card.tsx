import type { OpenEffect } from "@laneproof/core";
import { counted } from "@laneproof/core/browser";
import type { VNode } from "preact";
import { PageText } from "../components/page-text.tsx";
import { TimeLeft } from "../components/time-left.tsx";
import { Time } from "../components/time.tsx";
import { Decide } from "../decide/decide.tsx";
import { ActionDecision } from "../grants/action-decision.tsx";
import { act } from "../host/api.ts";
import { hrefOf } from "../state/address.ts";
import { RequestLine, StateTag } from "./effect-line.tsx";
import { ExactRequest } from "./exact-request.tsx";
import { Fields } from "./field-table.tsx";
import { Fold } from "./fold.tsx";
import { Outcome } from "./outcome.tsx";
import { Picture } from "./picture.tsx";

const UNHEARD = "The page never heard the answer.";
const NOT_YOURS = "Under this host’s policy, an approver decides it.";
const MOST_PLACE_CHARACTERS = 200;
const SHOWS = { "look-up": "where it would show", page: "the page that sent it", origin: "its start page" };

/** What the signed-in person may do. */
export interface Rights {
  readonly decides: boolean;
  /** The operator has the lanes' own pages. */
  readonly watches: boolean;
}

interface CardProps extends Rights {
  readonly effect: OpenEffect;
  /** It waits no more, and only keeps its place. */
  readonly gone: boolean;
  /** Whether it stands among other lanes' effects. */
  readonly named: boolean;
}

/** An effect that waits for a person. All that lies above its buttons comes with the list, so that they never move. */
export function EffectCard(props: CardProps): VNode {
  const { effect, gone, named, watches } = props;
  const { id, state, title, method, cause, held, laneName = effect.lane, fields = [] } = effect;
  const place = held?.place ?? effect.url.replace(/\?.*/, "");
  const cut = place.length - MOST_PLACE_CHARACTERS;
  const url = cut > 0 ? `${place.slice(0, -cut)}… (${counted(cut, "more character")})` : place;
  const lane = <PageText text={laneName} />;
  return (
    <article class="effect-card" data-state={state} aria-label={`${title}: ${method} ${url}`}>
      <header>
        {held && <Picture id={id} gone={gone} />}
        <h4>
          <a href={hrefOf({ section: "effects", path: [id] })}>
            <PageText text={title} />
          </a>
        </h4>
        <p class="cause">
          {cause !== undefined && <PageText text={cause} />}
          {named && (
            <span>
              Lane {watches ? <a href={hrefOf({ section: "lanes", path: [effect.lane] })}>{lane}</a> : lane}
            </span>
          )}
        </p>
      </header>
      <RequestLine effect={{ ...effect, url }} />
      <Fields fields={fields} />
      {state === "held" ? <Approval {...props} /> : <Doubt {...props} />}
    </article>
  );
}

function Approval({ effect, gone, decides }: CardProps): VNode {
  const { id, method, sentAs = method, held, heldUntil, warning, fields = [] } = effect;
  const path = `/v1/effects/${id}`;
  const shortened = fields.some(({ cut, omitted }) => cut ?? omitted);
  return (
    <>
      {held?.body !== undefined && (
        <p class="body">
          <PageText text={held.body} />
          {held.cut !== 0 && <small> {counted(held.cut ?? 0, "more character")}</small>}
        </p>
      )}
      {warning !== undefined && <p class="notice warning">{warning}</p>}
      {held?.complete === false && <p class="hint warning">Part of this request is not shown.</p>}
      <div class="buttons">
        {gone ? (
          <Outcome id={id} />
        ) : (
          <span class="hint">
            Not sent yet. {heldUntil !== undefined && <TimeLeft until={heldUntil} />}
            {!decides && ` ${NOT_YOURS}`}
            {decides && !held && " It waits at another host."}
          </span>
        )}
        {decides && (
          <>
            <Decide subject={`${id} Deny`} onDecide={() => act(`${path}/deny`)}>
              Deny
            </Decide>
            <Decide
              subject={`${id} Approve`}
              class="primary"
              disabled={!held}
              onDecide={() => act(`${path}/approve`)}
            >
              Approve
            </Decide>
          </>
        )}
      </div>
      <footer>
        {held && !gone && (
          <Fold summary={shortened ? "Exact request, and its fields in full" : "Exact request"}>
            <ExactRequest id={id} method={sentAs} decoded={shortened} />
          </Fold>
        )}
        {decides && held && <ActionDecision effect={effect} />}
      </footer>
    </>
  );
}

function Doubt({ effect, gone, decides }: CardProps): VNode {
  const { id, epoch, createdAt, reason = UNHEARD, site } = effect;
  const button = (label: string, outcome: string): VNode => (
    <Decide subject={`${id} ${label}`} onDecide={() => act(`/v1/effects/${id}/reconcile`, { outcome })}>
      {label}
    </Decide>
  );
  return (
    <>
      <p class="hint">
        <StateTag effect={effect} /> <PageText text={reason} />
      </p>
      <p class="when">
        <Time at={createdAt} />
        <span>epoch {epoch}</span>
        <code>{id}</code>
      </p>
      {site && (
        <p class="look hint">
          <a href={site.url} target="_blank" rel="noopener noreferrer">
            Open the site
          </a>{" "}
          at {SHOWS[site.shows]}: <code>{site.url.replace(/^https:\/\//, "")}</code>
          {site.find !== undefined && (
            <>
              , and look for{" "}
              <q>
                <PageText text={site.find} />
              </q>
            </>
          )}
        </p>
      )}
      <div class="buttons reconcile">
        {decides && button("Applied", "applied")}
        {decides && button("Not applied", "not-applied")}
        {gone ? <Outcome id={id} /> : !decides && <span class="hint">{NOT_YOURS}</span>}
      </div>
    </>
  );
}

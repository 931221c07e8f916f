import type { AuditEntry, PolicyStatus } from "@laneproof/core";
import type { VNode } from "preact";
import { Time } from "../components/time.tsx";
import { hrefOf } from "../state/address.ts";
import { hrefOfVersion } from "./history-section.tsx";

/** An entry is written before its act, so these say what was begun. Any other kind is shown by its name alone. */
export const KINDS: Readonly<Record<string, string>> = {
  "actor.invited": "Pairing code given",
  "actor.paired": "Actor paired",
  "actor.revoked": "Actor revoked",
  "actor.rotated": "Actor rotated",
  "audit.pruned": "Old entries dropped",
  "audit.restarted": "Log begun anew",
  "call.refused": "Call refused",
  "call.refused-more": "More calls refused",
  "credential.rotated": "Own credential replaced",
  "device.created": "Device created",
  "device.enrolled": "Policy key taken",
  "effect.decided": "Effect decided",
  "effect.deciding": "Deciding an effect",
  "grant.decided": "Grant decided",
  "grant.deciding": "Deciding a grant",
  "lane.holder": "Lane got a holder",
  "lane.stopped": "Lane stopped",
  "person.invited": "Invitation code given",
  "person.joined": "Person joined",
  "policy.applied": "Version taken",
  "policy.approved": "Draft approved",
  "policy.drafted": "Draft written",
  "policy.founded": "Policy founded",
  "policy.published": "Draft published",
  "policy.refused": "Version refused",
  "policy.rejected": "Draft rejected",
  "store.loss-accepted": "Loss of data accepted",
};

/** Digests and keys, which nobody reads to their end. */
const LONG_DETAILS = new Set(["sha256", "hash", "publicKey"]);

type Caller = PolicyStatus["caller"];

export function AuditTable({ entries, caller }: { entries: readonly AuditEntry[]; caller: Caller }): VNode {
  return (
    <table class="entries" aria-label="Audit entries">
      <thead>
        <tr>
          {[
            "Entry",
            `Time (${Intl.DateTimeFormat().resolvedOptions().timeZone})`,
            "Kind",
            "Who",
            "Details",
          ].map((heading) => (
            <th key={heading} scope="col">
              {heading}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {entries.map(({ position, at, kind, by, details = {} }) => (
          <tr key={position}>
            <td>{position}</td>
            <td>
              <Time at={at} />
            </td>
            <td>
              {KINDS[kind]} <code>{kind}</code>
            </td>
            <td>
              <Value name="by" text={by} caller={caller} />
            </td>
            <td>
              {Object.entries(details).map(
                ([name, value]) =>
                  value !== null && (
                    <span key={name} class="detail">
                      <span>{name.replaceAll(/[A-Z]/g, (one) => ` ${one.toLowerCase()}`)}:</span>{" "}
                      <Value name={name} text={String(value)} caller={caller} />{" "}
                    </span>
                  ),
              )}
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function Value({ name, text, caller }: { name: string; text: string; caller: Caller }): VNode {
  const href = linkOf(name, text, caller);
  if (href !== undefined) return <a href={href}>{text}</a>;
  if (LONG_DETAILS.has(name)) return <code title={text}>{text.replace(/^-.*\n/, "").slice(0, 12)}…</code>;
  // A page or a caller chose some of these, and a character that cannot be seen could disguise the rest.
  return (
    <bdi>
      {text.replaceAll(/(?!\n)[\p{Cc}\p{Cf}]/gu, (one) => `\\u{${one.codePointAt(0)?.toString(16)}}`)}
    </bdi>
  );
}

/** Only the operator has a page for a lane. For others, its link leads to its entries. */
function linkOf(name: string, text: string, { kind }: Caller): string | undefined {
  const id = name === "by" ? text.replace(/^lease:/, "") : text;
  if (!["lane", "draft", "version", "restores", "id", "by"].includes(name) || !/^[\w-]+$/.test(id))
    return undefined;
  if (name === "lane" || id.startsWith("lane-"))
    return hrefOf(
      kind === "operator"
        ? { section: "lanes", path: [id, "timeline"] }
        : { section: "audit", query: { q: id } },
    );
  if (kind === "operator") return undefined;
  if (id.startsWith("draft-")) return hrefOf({ section: "reviews", path: [id] });
  return name === "version" || name === "restores" ? hrefOfVersion(Number(id)) : undefined;
}

import type { VersionView } from "@laneproof/core";
import type { VNode } from "preact";
import { act, useAnswer } from "../host/api.ts";
import type { HostView } from "../host/host-view.ts";
import { go } from "../state/address.ts";
import { AdminPage } from "./admin-page.tsx";
import { DifferenceTable } from "./difference-table.tsx";

export function HistorySection({ status }: HostView): VNode | null {
  const versions = useAnswer<{ versions: VersionView[] }>("/v1/policy/versions")?.versions;
  if (versions === undefined) return null;
  const restore = async (restores: number): Promise<void> => {
    if (await act("/v1/policy/drafts", { restores })) go({ section: "reviews" });
  };
  return (
    <AdminPage title="History" status={status}>
      {versions.map(({ version, issuedAt, change, difference }, at) => (
        <section class="card" key={version} aria-label={`Version ${version}`}>
          <header>
            <h2>Version {version}</h2>
            <span class="facts">
              <time dateTime={issuedAt}>{new Date(issuedAt).toLocaleString()}</time>
              <span>{change.author === undefined ? change.kind : `by ${change.author}`}</span>
              {change.reviewer !== undefined && <span>approved by {change.reviewer}</span>}
              {change.restores !== undefined && <span>restores version {change.restores}</span>}
            </span>
            {at === 0 ? (
              <span class="tag applied">in force</span>
            ) : (
              <button onClick={() => void restore(version)}>Restore</button>
            )}
          </header>
          {change.note && <bdi>{change.note}</bdi>}
          <DifferenceTable difference={difference} />
        </section>
      ))}
    </AdminPage>
  );
}

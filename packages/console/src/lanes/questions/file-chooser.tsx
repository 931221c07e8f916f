import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { QuestionCard, type QuestionProps } from "./question-card.tsx";

/** A longer list gets a field to search it. */
const FEW = 8;

export function FileChooser({
  question: { origin, multiple, files, note },
  reply,
}: QuestionProps<"files">): VNode {
  const [chosen, setChosen] = useState<readonly number[]>([]);
  const [search, setSearch] = useState("");
  const title = multiple ? "Choose files" : "Choose a file";
  if (files.length === 0)
    return (
      <QuestionCard title={title} reply={reply} cancel="Close">
        <p>{note}</p>
      </QuestionCard>
    );
  const toggle = (at: number, on: boolean): void =>
    setChosen([...(multiple ? chosen.filter((one) => one !== at) : []), ...(on ? [at] : [])]);
  // What is chosen stays in view, so that no file is given unseen.
  const shown = [...files.entries()].filter(
    ([at, { name }]) => chosen.includes(at) || name.toLowerCase().includes(search.trim().toLowerCase()),
  );
  return (
    <QuestionCard
      title={title}
      reply={reply}
      accept="Choose"
      mayAccept={chosen.length > 0}
      answer={() => ({ chosen: [...chosen] })}
    >
      <p class="hint">From this lane’s folders, for {origin || "the page"}.</p>
      {note !== undefined && <p class="notice warning">{note}</p>}
      {files.length > FEW && (
        <input
          type="search"
          aria-label="Search the files"
          placeholder="Search"
          data-first
          onInput={({ currentTarget }) => setSearch(currentTarget.value)}
        />
      )}
      <div class="files" role="group" aria-label="Files" data-many={files.length > FEW}>
        {shown.map(([at, { name, bytes }]) => (
          <label key={at}>
            <input
              type={(multiple ? "checkbox" : "radio") as "radio"}
              name="file"
              data-first
              checked={chosen.includes(at)}
              onChange={({ currentTarget }) => toggle(at, currentTarget.checked)}
            />
            <bdi>{name}</bdi>
            <span class="hint">
              {bytes < 1000 ? `${bytes} B` : `${Math.round(bytes / 1000).toLocaleString()} kB`}
            </span>
          </label>
        ))}
        {shown.length === 0 && <p class="hint">No file has that in its name.</p>}
      </div>
    </QuestionCard>
  );
}

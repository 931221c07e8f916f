import type { ControlBox, PageOption } from "@laneproof/core";
import type { VNode } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { QuestionCard, type QuestionProps } from "./question-card.tsx";

/** Letters that follow each other this closely spell the start of one label. */
const SPELLING_MS = 1000;
const STEPS: Readonly<Record<string, number>> = {
  ArrowDown: 1,
  ArrowUp: -1,
  PageDown: 10,
  PageUp: -10,
  End: Infinity,
  Home: -Infinity,
};

/** The list of a page's `<select>`. A single choice drops down from the control, as it would in a browser. */
export function OptionList({ question, reply }: QuestionProps<"options">): VNode {
  const { options, multiple, more, box, label } = question;
  const usable = options.flatMap(({ disabled }, at) => (disabled ? [] : [at]));
  const [chosen, setChosen] = useState(options.flatMap(({ selected }, at) => (selected ? [at] : [])));
  const [active, setActive] = useState(usable.find((at) => chosen.includes(at)) ?? usable[0]);
  const [spelled] = useState({ text: "", at: 0 });
  const list = useRef<HTMLDivElement>(null);
  const id = useId();
  useLayoutEffect(() => {
    if (!multiple && list.current) dropFrom(box, list.current.parentElement as HTMLElement);
  }, [box, multiple]);
  useLayoutEffect(
    () => document.getElementById(`${id}-${active}`)?.scrollIntoView({ block: "nearest" }),
    [id, active],
  );

  const take = (at: number | undefined): void => {
    if (at === undefined || !usable.includes(at)) return;
    setActive(at);
    if (multiple) setChosen(chosen.includes(at) ? chosen.filter((one) => one !== at) : [...chosen, at]);
    else reply({ accept: true, chosen: [at] });
  };
  const spell = (letter: string, now: number): void => {
    spelled.text = (now - spelled.at < SPELLING_MS ? spelled.text : "") + letter.toLowerCase();
    spelled.at = now;
    // One letter, also when it is repeated, goes to the next label that begins with it.
    const cycles = spelled.text.replaceAll(letter.toLowerCase(), "") === "";
    const start = cycles ? letter.toLowerCase() : spelled.text;
    const matching = usable.filter((at) => options[at]?.label.toLowerCase().startsWith(start));
    setActive(matching.find((at) => at >= (active ?? 0) + Number(cycles)) ?? matching[0] ?? active);
  };
  const onKey = (event: KeyboardEvent): void => {
    const { key, repeat, timeStamp } = event;
    const step = STEPS[key];
    const spelling = timeStamp - spelled.at < SPELLING_MS && spelled.text !== "";
    if (step !== undefined)
      setActive(usable[Math.max(0, Math.min(usable.length - 1, usable.indexOf(active ?? 0) + step))]);
    else if ((key === " " && !spelling) || (key === "Enter" && !multiple)) {
      if (!repeat) take(active);
    } else if (key.length === 1 && !event.ctrlKey && !event.metaKey) spell(key, timeStamp);
    else if (!multiple && (key === "Escape" || key === "Tab")) reply({ accept: false });
    else return;
    event.preventDefault();
  };

  const row = ([at, option]: [number, PageOption]): VNode => (
    <div
      key={at}
      id={`${id}-${at}`}
      role="option"
      aria-selected={chosen.includes(at)}
      aria-disabled={option.disabled}
      data-active={at === active}
      // The second half of a double click on the control was not aimed at this.
      onClick={({ detail }) => (multiple || detail <= 1) && take(at)}
    >
      <bdi>{option.label}</bdi>
    </div>
  );
  const listbox = (
    <>
      <div
        ref={list}
        class="options"
        role="listbox"
        tabIndex={0}
        data-first
        aria-label={label || "Options"}
        aria-multiselectable={multiple}
        aria-activedescendant={active === undefined ? undefined : `${id}-${active}`}
        onKeyDown={onKey}
      >
        {runsOf(options).map(({ group, rows }, at) =>
          group === undefined ? (
            rows.map(row)
          ) : (
            <div key={`group ${at}`} role="group" aria-label={group}>
              <bdi aria-hidden="true">{group}</bdi>
              {rows.map(row)}
            </div>
          ),
        )}
      </div>
      {more > 0 && <p class="hint">{more} more are not listed. Close this, and type the start of one.</p>}
    </>
  );
  if (!multiple) return <div class="question drop-down">{listbox}</div>;
  return (
    <QuestionCard title="Choose any of these" reply={reply} accept="OK" answer={() => ({ chosen })}>
      {listbox}
    </QuestionCard>
  );
}

/** The options with their places, cut where the group changes. */
function runsOf(
  options: readonly PageOption[],
): { group: string | undefined; rows: [number, PageOption][] }[] {
  const runs: ReturnType<typeof runsOf> = [];
  for (const [at, option] of options.entries()) {
    if (runs.length === 0 || runs.at(-1)?.group !== option.group)
      runs.push({ group: option.group, rows: [] });
    runs.at(-1)?.rows.push([at, option]);
  }
  return runs;
}

/** Puts the list below its control, or above it where there is more room. A held page is shown at its own size. */
function dropFrom({ x, y, width, height }: ControlBox, list: HTMLElement): void {
  const { clientWidth, clientHeight } = list.parentElement as HTMLElement;
  const within = (value: number): number => Math.max(0, Math.min(clientHeight, value));
  const [above, below] = [within(y), clientHeight - within(y + height)];
  list.style.minWidth = `${Math.min(width, clientWidth)}px`;
  const drops = list.offsetHeight <= below || below >= above;
  list.style.maxHeight = `${Math.max(80, (drops ? below : above) - 4)}px`;
  list.style.top = `${Math.max(0, Math.min(clientHeight - list.offsetHeight, drops ? y + height : y - list.offsetHeight))}px`;
  list.style.left = `${Math.max(0, Math.min(x, clientWidth - list.offsetWidth))}px`;
}

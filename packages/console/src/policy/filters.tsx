import type { ComponentChildren, VNode } from "preact";
import { useId } from "preact/hooks";
import { address, filterBy, hrefOf } from "../state/address.ts";
import { useCell } from "../state/cell.ts";
import { useTypedFilter } from "../state/typed-filter.ts";

/** The filters of a list. They live in the address, and apply as they are typed. */
export function Filters({ what, children }: { what: string; children: ComponentChildren }): VNode {
  const { section, query } = useCell(address);
  return (
    <search class="list-filters" aria-label={`Filter ${what}`}>
      {children}
      <a href={hrefOf({ section })} data-unused={Object.keys(query).every((name) => name === "before")}>
        Clear
      </a>
    </search>
  );
}

interface FilterProps {
  /** In the address and in the API. */
  readonly name: string;
  readonly label: string;
}

export function TextFilter(
  props: FilterProps & { placeholder?: string; suggestions?: readonly string[] },
): VNode {
  const { name, label, placeholder, suggestions } = props;
  const list = useId();
  return (
    <label>
      <span>{label}</span>
      <input
        {...useTypedFilter(name)}
        list={suggestions && list}
        placeholder={placeholder}
        spellcheck={false}
        autocapitalize="off"
      />
      {suggestions && (
        <datalist id={list}>
          {suggestions.map((one) => (
            <option key={one} value={one} />
          ))}
        </datalist>
      )}
    </label>
  );
}

export function ChoiceFilter({
  name,
  label,
  choices,
}: FilterProps & { choices: Record<string, string> }): VNode {
  const id = useId();
  return (
    <div>
      <label for={id}>{label}</label>
      <select
        id={id}
        value={useCell(address).query[name] ?? ""}
        onChange={({ currentTarget }) => filterBy({ [name]: currentTarget.value })}
      >
        {Object.entries({ "": "Any", ...choices }).map(([value, text]) => (
          <option key={value} value={value}>
            {text}
          </option>
        ))}
      </select>
    </div>
  );
}

/** A minute in the reader's time zone. The address has it in UTC, so that it means the same to everybody. */
export function TimeFilter({ name, label, end }: FilterProps & { end: "first" | "last" }): VNode {
  const at = new Date(useCell(address).query[name] ?? "");
  const local = new Date(at.getTime() - at.getTimezoneOffset() * 60_000);
  const choose = (minute: string): void => {
    const chosen = new Date(`${minute}:${end === "first" ? "00" : "59.999"}`);
    filterBy({ [name]: minute === "" ? undefined : (chosen.toJSON() ?? undefined) });
  };
  return (
    <label class="moment">
      <span>{label}</span>
      <input
        type="datetime-local"
        max="9999-12-31T23:59"
        value={local.toJSON()?.slice(0, 16) ?? ""}
        // A time that is half typed has no value, and setting that would empty the field.
        onChange={({ currentTarget }) => currentTarget.validity.badInput || choose(currentTarget.value)}
      />
    </label>
  );
}

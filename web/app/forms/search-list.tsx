import "./search-list.css";
import { Check } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Autocomplete, Input, ListBox, ListBoxItem, TextField } from "react-aria-components";

export interface Suggestion {
  /** Unique in its list. */
  readonly id: string;
  readonly label: string;
  /** Other names that a search finds it by. */
  readonly aliases?: readonly string[];
  readonly note?: string;
  /** Goes under the label. */
  readonly description?: string;
  readonly isChosen?: boolean;
  /** A `FilteredList` leaves it out until something is typed. */
  readonly needsSearch?: boolean;
  onPick(): void;
}

const MOST_SHOWN = 100;

/** A search box over suggestions, for a `Flyout`. The caller narrows them, so that they can come from the server. */
export function SearchList({
  label,
  text,
  onText,
  suggestions,
  status = "Nothing matches.",
}: {
  label: string;
  text: string;
  onText(text: string): void;
  suggestions: readonly Suggestion[];
  /** Stands in for an empty list. */
  status?: string;
}): ReactNode {
  const shown = suggestions.slice(0, MOST_SHOWN);
  return (
    <div className="search-list">
      <Autocomplete inputValue={text} onInputChange={onText}>
        <TextField aria-label={label} autoFocus>
          <Input className="input" placeholder={label} />
        </TextField>
        <ListBox
          className="choices"
          aria-label="Suggestions"
          onAction={(key) => shown.find(({ id }) => id === key)?.onPick()}
          renderEmptyState={() => <p className="muted">{status}</p>}
        >
          {shown.map(({ id, label, note, description, isChosen }) => (
            <ListBoxItem key={id} id={id} className="choice" textValue={label}>
              <span className="clipped" title={label}>
                {label}
              </span>
              {isChosen && <Check aria-label="chosen" aria-hidden={false} role="img" />}
              {note && <span className="muted small numeric note">{note}</span>}
              {description && (
                <span className="muted small description" title={description}>
                  {description}
                </span>
              )}
            </ListBoxItem>
          ))}
        </ListBox>
      </Autocomplete>
      {suggestions.length > shown.length && <p className="muted small">Type to find the rest.</p>}
    </div>
  );
}

/** For suggestions that are all at hand. With `typed`, text that matches none exactly can be picked too. */
export function FilteredList({
  label,
  suggestions,
  typed,
}: {
  label: string;
  suggestions: readonly Suggestion[];
  typed?(text: string): void;
}): ReactNode {
  const [text, setText] = useState("");
  const wanted = text.trim();
  const place = ({ label }: Suggestion): number => label.toLowerCase().indexOf(wanted.toLowerCase());
  const isExact = ({ label }: Suggestion): boolean => label === wanted;
  const rank = (suggestion: Suggestion): number => (isExact(suggestion) ? 0 : place(suggestion) === 0 ? 1 : 2);
  const isMatch = ({ label, aliases = [], needsSearch }: Suggestion): boolean =>
    !(needsSearch && wanted === "") &&
    [label, ...aliases].some((name) => name.toLowerCase().includes(wanted.toLowerCase()));
  const matches = suggestions.filter(isMatch).sort((a, b) => rank(a) - rank(b));
  if (typed && wanted !== "" && !matches.some(isExact)) matches.push(asTyped(wanted, typed));
  return <SearchList label={label} text={text} onText={setText} suggestions={matches} />;
}

export function asTyped(text: string, pick: (text: string) => void): Suggestion {
  return { id: "typed", label: text, note: "use as typed", onPick: () => pick(text) };
}

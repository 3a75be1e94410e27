import "./web-page.css";
import { Globe } from "lucide-react";
import type { ReactNode } from "react";
import type { Vocabulary } from "../../../../src/library/project.ts";
import { useGlossary } from "../../api/definitions.ts";
import { useProject } from "../../api/project.ts";
import { type Names, useNames, useVocabulary } from "../../api/vocabulary.ts";
import { RangePicker, useDatesOf } from "../../builder/date-controls.tsx";
import { LinkButton } from "../../kit/button.tsx";
import { Page } from "../../kit/layout.tsx";
import { Empty, Loaded, Notice } from "../../kit/states.tsx";
import { useAddressState } from "../../lib/address-state.ts";
import { startingRange } from "../../lib/date-ranges.ts";
import { dateIn } from "../../lib/dates.ts";
import { useHref } from "../../lib/location.ts";
import { stateSchema } from "./address.ts";
import { ConversionsCard } from "./conversions-card.tsx";
import { likelyGoals, pageViewNames } from "./event-names.ts";
import { FilterChips } from "./filter-chips.tsx";
import { Headlines } from "./headlines.tsx";
import { ListCard } from "./list-card.tsx";
import { CARDS } from "./questions.ts";
import { VisitorsNow } from "./visitors-now.tsx";

const TITLE = "Web";
const REFRESH_MS = 60_000;

export function WebPage(): ReactNode {
  const vocabulary = useVocabulary({ everyMs: REFRESH_MS }).data;
  const glossary = useGlossary();
  const pageViews = vocabulary && glossary ? pageViewNames(vocabulary, glossary) : [];
  return (
    <Loaded query={useNames()} height="32rem">
      {(names) =>
        vocabulary && pageViews.length > 0 ? <Site {...{ vocabulary, names, pageViews }} /> : <NoPageViews />
      }
    </Loaded>
  );
}

interface SiteProps {
  readonly vocabulary: Vocabulary;
  readonly names: Names;
  readonly pageViews: string[];
}

function Site({ vocabulary, names, pageViews }: SiteProps): ReactNode {
  const { timezone } = useProject();
  const [inAddress, setState] = useAddressState(stateSchema);
  const state =
    inAddress && !(inAddress instanceof Error) ? inAddress : { range: startingRange(vocabulary, timezone).range };
  const dates = useDatesOf(timezone)(state);
  const view = {
    ...{ pageViews, dates, timezone, range: state.range },
    goals: state.goals ?? likelyGoals(names, pageViews),
    filters: { ...state.filters, goal: state.goal },
  };
  const part = { view, state, everyMs: dates.to >= dateIn(timezone) ? REFRESH_MS : undefined };
  const actions = (
    <>
      <VisitorsNow view={view} />
      <RangePicker timezone={timezone} value={state} onChange={(choice) => setState({ ...state, ...choice })} />
    </>
  );
  return (
    <Page title={TITLE} actions={actions}>
      {inAddress instanceof Error && (
        <Notice tone="warning">This address could not be read, so the page has no filters. {inAddress.message}</Notice>
      )}
      <FilterChips state={state} />
      <Headlines {...part} />
      <div className="web-cards">
        <ListCard title="Sources" facets={CARDS.sources} {...part} />
        <ListCard title="Pages" facets={CARDS.pages} {...part} />
        <ListCard title="Countries" facets={CARDS.countries} {...part} />
        <ListCard title="Devices" facets={CARDS.devices} {...part} />
        <ConversionsCard {...part} />
      </div>
    </Page>
  );
}

function NoPageViews(): ReactNode {
  const href = useHref();
  const action = useProject().can("admin") && (
    <>
      <LinkButton tone="primary" href={href("start", { way: "snippet" })}>
        Send page views
      </LinkButton>
      <LinkButton href={href("data", { tab: "events" })}>Rename an event</LinkButton>
    </>
  );
  return (
    <Page title={TITLE}>
      <div className="card">
        <Empty icon={Globe} title="No page views yet" action={action}>
          Put Footfall's tag on your site, or point the SDK that you have at Footfall. If your page views are here under
          a name of your own, rename that event to <code>page</code>.
        </Empty>
      </div>
    </Page>
  );
}

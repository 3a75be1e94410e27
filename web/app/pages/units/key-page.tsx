import "../people/person-page.css";
import { Trash2 } from "lucide-react";
import type { ReactNode } from "react";
import type { ListedUnit } from "../../../../src/query/browse.ts";
import type { ListedKey } from "../../../../src/query/people.ts";
import { useRead } from "../../api/hooks.ts";
import { useProject } from "../../api/project.ts";
import { useNouns } from "../../api/units.ts";
import { Button, LinkButton } from "../../kit/button.tsx";
import { Card, Page } from "../../kit/layout.tsx";
import { useDialog } from "../../kit/overlays.tsx";
import { Loaded } from "../../kit/states.tsx";
import { capitalised, joinWithDots } from "../../lib/format.ts";
import { useHref, useLocation } from "../../lib/location.ts";
import { attemptIn } from "../../people/attempt.ts";
import { useTitles } from "../../people/keys.ts";
import { PropertyList } from "../people/property-list.tsx";
import { Timeline } from "../people/timeline.tsx";
import { ActivityCard } from "./activity-card.tsx";
import { EraseRecordDialog } from "./erase-record-dialog.tsx";
import { PeopleCard } from "./people-card.tsx";
import { WithUnit } from "./with-unit.tsx";

/** One key of a unit, such as one company. */
export function KeyPage(): ReactNode {
  const { params } = useLocation();
  // An address leaves out what is empty, and a key may be.
  const key = params.get("key") ?? "";
  return (
    <WithUnit name={params.get("unit")} scope={params.get("scope")}>
      {(unit) => <WithRecord key={JSON.stringify([unit, key])} unit={unit} own={key} />}
    </WithUnit>
  );
}

function WithRecord({ unit, own: key }: { unit: ListedUnit; own: string }): ReactNode {
  return (
    <Loaded query={useRead("GET /api/record", { unit: unit.property, key })} height="32rem">
      {(record) => <Profile {...{ unit, record }} />}
    </Loaded>
  );
}

function Profile({ unit, record }: { unit: ListedUnit; record: ListedKey }): ReactNode {
  const href = useHref();
  const { params } = useLocation();
  const { singular, plural } = useNouns(unit);
  const [title, { key, properties }] = [useTitles(unit).of(record), record];
  const { can } = useProject();
  const [dialog, open] = useDialog();
  const request = { unit: unit.property, key };
  const erase = (): void =>
    open((close) => <EraseRecordDialog {...{ request }} noun={singular} name={title} onClose={close} />);
  return (
    <Page
      title={title}
      subtitle={<span className="breakable">{joinWithDots(capitalised(singular), title !== key && key)}</span>}
      actions={
        <>
          <LinkButton href={href("unit", { name: unit.property })}>All {plural}</LinkButton>
          {can("admin") && key !== "" && (
            <Button icon={Trash2} onPress={erase}>
              Erase record
            </Button>
          )}
        </>
      }
    >
      <div className="person-layout">
        <div className="stack">
          <Card title="Properties">
            <PropertyList properties={properties} none={`No properties have been set for this ${singular}.`} />
          </Card>
          <PeopleCard {...{ unit, title }} own={key} />
        </div>
        <div className="stack">
          <ActivityCard filter={{ ...unit, op: "eq", value: key }} />
          <Timeline of={{ unit: unit.property, scope: unit.scope, key }} noun={singular} attempt={attemptIn(params)} />
        </div>
      </div>
      {dialog}
    </Page>
  );
}

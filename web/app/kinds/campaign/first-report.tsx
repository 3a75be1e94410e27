import { Megaphone } from "lucide-react";
import type { ReactNode } from "react";
import type { CampaignQuestion } from "../../../../src/query/kinds/campaign/schema.ts";
import { PAGE_VIEWS } from "../../../../src/query/sessions/names.ts";
import type { Names } from "../../api/vocabulary.ts";
import { LinkButton } from "../../kit/button.tsx";
import { Empty } from "../../kit/states.tsx";
import type { FirstReport, ProjectData } from "../report-kind.ts";

/** What projects usually call each event and property, the likeliest first. */
const USUAL = {
  impression: ["email_sent", "email_delivered", "ad_impression", "impression"],
  open: ["email_open"],
  click: ["email_click", "ad_click"],
  pageView: PAGE_VIEWS,
  conversion: ["purchase", "Order Completed", "order_completed", "signup", "sign_up", "Signed Up"],
  spend: ["ad_spend"],
  dimension: ["campaign", "utm_campaign", "channel", "category", "utm_source", "domain"],
  utm: ["utm_campaign", "utm_source", "utm_medium"],
  revenue: ["revenue", "$revenue", "total", "amount"],
  cost: ["cost", "spend"],
};

const LIMIT = 25;

export function firstCampaign({ vocabulary, range }: ProjectData): FirstReport<"campaign"> {
  const guess = guessCampaign(vocabulary);
  return {
    question: guess ?? plainCampaign(vocabulary),
    display: { range },
    Fallback: guess ? undefined : NoCampaigns,
  };
}

/** From the project's messages, or else its tagged page views. `undefined` if it has neither. */
function guessCampaign({ events, properties }: Names): CampaignQuestion | undefined {
  const among = (
    known: readonly { name: string; aliases?: readonly string[] }[],
    names: readonly string[],
  ): string | undefined =>
    names.flatMap((wanted) => known.filter(({ name, aliases }) => name === wanted || aliases?.includes(wanted)))[0]
      ?.name;
  const [conversion, spend, cost] = [
    among(events, USUAL.conversion),
    among(events, USUAL.spend),
    among(properties, USUAL.cost),
  ];
  const outcome = {
    kind: "campaign",
    conversion,
    revenue: conversion && among(properties, USUAL.revenue),
    cost: spend && cost ? { event: spend, property: cost } : undefined,
    limit: LIMIT,
  } as const;

  const [impression, click] = [among(events, USUAL.impression), among(events, USUAL.click)];
  if (impression || click) {
    const by = [among(properties, USUAL.dimension) ?? USUAL.dimension[0]];
    const sort = impression ? "impressions" : "clicks";
    return { ...outcome, by, impression, open: among(events, USUAL.open), click, sort };
  }
  const [event, property] = [among(events, USUAL.pageView), among(properties, USUAL.utm)];
  if (!event || !property) return undefined;
  // Without the filter, the next page of a visit would take the credit from the one that the campaign led to.
  return { ...outcome, by: [property], click: { event, filters: [{ property, op: "set" }] }, sort: "clicks" };
}

/** Something to edit from, where nothing can be guessed. */
function plainCampaign({ events, properties }: Names): CampaignQuestion {
  const by = [properties[0]?.name ?? USUAL.dimension[0]];
  return { kind: "campaign", by, impression: events[0]?.name, limit: LIMIT };
}

function NoCampaigns({ href }: { href: string }): ReactNode {
  return (
    <Empty
      icon={Megaphone}
      title="No campaigns found"
      action={<LinkButton href={href}>Choose the events yourself</LinkButton>}
    >
      This page credits purchases and other conversions to the e-mails, ads or links that led to them. It starts by
      itself once the project has e-mail events, as SendGrid and Mailgun send them, or page views with a utm_campaign.
    </Empty>
  );
}

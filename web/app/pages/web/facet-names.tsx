import {
  BadgeDollarSign,
  CircleDashed,
  CornerDownRight,
  Link,
  type LucideIcon,
  Mail,
  MessagesSquare,
  Monitor,
  Play,
  Search,
  ShoppingBag,
  Smartphone,
  Tablet,
} from "lucide-react";
import type { ReactNode } from "react";
import { capitalised } from "../../lib/format.ts";
import type { Facet } from "./questions.ts";

export const FACET_NAMES: Readonly<Record<Facet, { tab: string; one: string }>> = {
  page: { tab: "Top", one: "Page" },
  entry: { tab: "Entries", one: "Entry page" },
  exit: { tab: "Exits", one: "Exit page" },
  channel: { tab: "Channels", one: "Channel" },
  source: { tab: "Sources", one: "Source" },
  campaign: { tab: "Campaigns", one: "Campaign" },
  country: { tab: "Countries", one: "Country" },
  browser: { tab: "Browsers", one: "Browser" },
  os: { tab: "Systems", one: "System" },
  device: { tab: "Types", one: "Device" },
};

const COUNTRY_CODE = /^[A-Z]{2}$/;
const COUNTRIES = new Intl.DisplayNames("en", { type: "region" });

const ICONS: Partial<Record<Facet, readonly (readonly [RegExp, LucideIcon])[]>> = {
  channel: [
    [/^Paid|^Display|^Cross/, BadgeDollarSign],
    [/^Direct/, CornerDownRight],
    [/Search/, Search],
    [/Social/, MessagesSquare],
    [/Video/, Play],
    [/Shopping/, ShoppingBag],
    [/Email/, Mail],
    [/Referral|Affiliates/, Link],
  ],
  device: [
    [/^desktop$/i, Monitor],
    [/^(mobile|phone)$/i, Smartphone],
    [/^tablet$/i, Tablet],
  ],
};

export function valueLabel(facet: Facet, value: string | null): string {
  if (value === null) return "(not set)";
  if (facet === "country" && COUNTRY_CODE.test(value)) return COUNTRIES.of(value) ?? value;
  return facet === "device" ? capitalised(value) : value;
}

/** What stands before a row's name. A country has its code, since some systems draw no flags. */
export function ValueIcon({ facet, value }: { facet: Facet; value: string | null }): ReactNode {
  if (facet === "country")
    return <span className="country-code" data-code={COUNTRY_CODE.test(value ?? "") ? value : "?"} aria-hidden />;
  const icons = ICONS[facet];
  const [, Icon = CircleDashed] = icons?.find(([pattern]) => pattern.test(value ?? "")) ?? [];
  return icons && <Icon />;
}

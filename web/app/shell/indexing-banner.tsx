import { useIsFetching } from "@tanstack/react-query";
import { type ReactNode, useEffect, useState } from "react";
import { quoted } from "../../../src/model/text.ts";
import { useRead } from "../api/hooks.ts";
import { Progress } from "../kit/progress.tsx";

/** An answer that takes less shows nothing. */
const PATIENCE_MS = 700;
const POLL_MS = 500;

/** Says how far the index is, while an answer on the page is slow to come. */
export function IndexingBanner(): ReactNode {
  const isAsking = useIsFetching({ predicate: ({ queryKey }) => queryKey.includes("POST /api/query") }) > 0;
  const [isSlow, setSlow] = useState(false);
  useEffect(() => {
    const timer = isAsking ? setTimeout(() => setSlow(true), PATIENCE_MS) : undefined;
    return () => {
      clearTimeout(timer);
      setSlow(false);
    };
  }, [isAsking]);
  return isSlow && <IndexProgress />;
}

function IndexProgress(): ReactNode {
  const { data, isFetchedAfterMount } = useRead("GET /api/index", {}, { everyMs: POLL_MS });
  if (!data?.building || !isFetchedAfterMount) return null;
  const { property, share } = data.building;
  const label = property === null ? "Indexing events" : `Indexing the property ${quoted(property)}`;
  return (
    <div className="indexing" role="status">
      <Progress label={label} share={share} />
    </div>
  );
}

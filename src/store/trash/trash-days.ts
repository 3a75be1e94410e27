/** How long a deletion or a backfill can be undone. The dashboard states it too, so this file imports nothing. */
export const TRASH_DAYS = 30;

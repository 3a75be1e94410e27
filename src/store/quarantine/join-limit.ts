import sql, { type Sql } from "sql-template-tag";
import { UserGroups } from "../../identity/user-groups.ts";
import type { Link, Merge } from "../../model/facts.ts";
import { LIMITS } from "../../model/limits.ts";
import type { Commit } from "../catalog.ts";
import type { Connection } from "../database.ts";
import { numberColumn } from "../number-columns.ts";
import type { SignedIn } from "../signed-in.ts";
import { LIVE_BATCH } from "../snapshot.ts";
import { OWN_SOURCES } from "../traffic.ts";
import { QuarantineRows } from "./rows.ts";

// Only a merge, or a link from a user id, can put two users in one person: an anonymous id follows one link, and no link
// leads to it. Both are called joins here. A refused link counts as well, since a later change may have it followed.

/** A link from a user id, or a merge. */
export interface Join {
  readonly fact: Link | Merge;
  readonly source: string;
  /** The numbers of its ids: a link's from and to, or a merge's low and high. */
  readonly ids: readonly [number, number];
}

const STANDING_JOINS = sql`(
  select 'link' as type, from_id as a, to_id as b from links anti join removed_links using (from_id, to_id)
  where from_id in (select id from ids where kind = 'user')
  union all select 'merge', low_id, high_id from merges anti join removed_merges using (low_id, high_id))`;

/** Keeps traffic from outside from putting too many signed-in users in one person. Discard it if a commit fails. */
export class JoinLimit {
  readonly #signedIn: SignedIn;
  /** Read when first needed, so that plain traffic does not pay for it. */
  #groups: UserGroups | undefined;
  #identityRevision = 0;

  constructor(signedIn: SignedIn) {
    this.#signedIn = signedIn;
  }

  /** At the start of a live commit. An admin may have merged or unlinked since the last. */
  begin({ state }: Commit): void {
    if (state.identityRevision !== this.#identityRevision) this.#groups = undefined;
  }

  end({ state }: Commit): void {
    this.#identityRevision = state.identityRevision;
  }

  /**
   * Counts the ids that this commit has signed in. A join that was harmless while its id might have been a device's
   * can now be one too many, as when it named users before they had come. Those are removed, and given back to be held.
   */
  async noteSignIns(commit: Commit, ids: readonly number[]): Promise<Join[]> {
    if (this.#groups) for (const id of ids) this.#groups.addUsers(id, 1);
    // The stored count of ids is still that of the last commit, and a new id has no joins.
    const seenBefore = ids.filter((id) => id <= commit.state.idCount);
    if (seenBefore.length === 0) return [];
    const groups = await this.#read(commit.db);
    const surplus: number[] = [];
    for (const id of seenBefore.reverse()) {
      if (groups.usersWith(id) <= LIMITS.signedInUsersPerPerson) continue;
      surplus.push(id);
      groups.addUsers(id, -1);
    }
    if (surplus.length === 0) return [];
    const removed = await removeJoinsFromOutside(commit, surplus);
    if (removed.length > 0) this.#groups = undefined;
    else for (const id of surplus) groups.addUsers(id, 1);
    return removed;
  }

  /** Judges a commit's joins in order, and gives those that must be held. The others are taken to be stored. */
  async findExcess<J extends Join>(
    db: Connection,
    joins: readonly J[],
    isFromOutside: (join: J) => boolean,
  ): Promise<Set<J>> {
    const groups = joins.some(isFromOutside) ? await this.#read(db) : this.#groups;
    const excess = new Set<J>();
    if (!groups) return excess;
    const inCrowds: J[] = [];
    for (const join of joins) {
      const [a, b] = join.ids;
      const sides = groups.areJoined(a, b) ? [groups.usersWith(a)] : [groups.usersWith(a), groups.usersWith(b)];
      const isTooMany = !sides.includes(0) && sides[0] + (sides[1] ?? 0) > LIMITS.signedInUsersPerPerson;
      if (!isTooMany || !isFromOutside(join)) groups.join(a, b);
      else {
        excess.add(join);
        if (sides.length === 1) inCrowds.push(join);
      }
    }
    // One that an admin or an import has let in may be sent again.
    for (const join of await storedAmong(db, inCrowds)) excess.delete(join);
    return excess;
  }

  async #read(db: Connection): Promise<UserGroups> {
    if (this.#groups) return this.#groups;
    const groups = new UserGroups();
    for (const id of this.#signedIn) groups.addUsers(id, 1);
    for await (const chunk of db.chunks(sql`select a, b from ${STANDING_JOINS}`)) {
      const [a, b] = [0, 1].map((column) => numberColumn(chunk, column, Uint32Array));
      for (let row = 0; row < a.length; row++) groups.join(a[row], b[row]);
    }
    this.#groups = groups;
    return groups;
  }
}

/** `JoinLimit.noteSignIns` for a commit that is not live. `signedIn` has the ids already. */
export async function holdJoinsOf(commit: Commit, signedIn: SignedIn, ids: readonly number[]): Promise<void> {
  const rows = new QuarantineRows(commit);
  for (const { fact, source } of await new JoinLimit(signedIn).noteSignIns(commit, ids)) rows.add(fact, source);
  await rows.store();
}

function pairsOf(joins: readonly Join[], type: Join["fact"]["type"]): Sql {
  const ofType = joins.filter(({ fact }) => fact.type === type);
  if (ofType.length === 0) return sql`(select 0 as a, 0 as b where false)`;
  return sql`(select unnest(${ofType.map(({ ids }) => ids[0])}) as a, unnest(${ofType.map(({ ids }) => ids[1])}) as b)`;
}

async function storedAmong<J extends Join>(db: Connection, joins: readonly J[]): Promise<J[]> {
  if (joins.length === 0) return [];
  const stored = await db.rows<{ key: string }>(sql`
    select distinct concat_ws(',', type, a, b) as key from ${STANDING_JOINS}
    semi join (select 'link' as type, * from ${pairsOf(joins, "link")} union all select 'merge', * from ${pairsOf(joins, "merge")})
      using (type, a, b)`);
  const keys = new Set(stored.map(({ key }) => key));
  return joins.filter(({ fact, ids }) => keys.has(`${fact.type},${ids}`));
}

/** Removes the joins of these ids that only traffic from outside has made, as an admin's unlink would. */
async function removeJoinsFromOutside({ db, state }: Commit, ids: readonly number[]): Promise<Join[]> {
  type Row = {
    type: "link" | "merge";
    a: number;
    b: number;
    first: string;
    second: string;
    source: string;
    time: number;
  };
  const chosen = sql`(select unnest(${ids}))`;
  const rows = await db.rows<Row>(sql`
    with theirs as (
      select distinct type, a, b, one.text as first, other.text as second
      from ${STANDING_JOINS} join ids as one on one.id = a join ids as other on other.id = b
      where a in ${chosen} or b in ${chosen})
    select type, a, b, first, second, arg_min(source, time) as source, min(time) as time from (
      select theirs.*, batch, source, time from theirs
      join stated_links on type = 'link' and from_kind = 'user' and from_text = first and user_id = second
      union all select theirs.*, batch, source, time from theirs join merges on type = 'merge' and low_id = a and high_id = b)
    group by all having bool_and(batch = ${LIVE_BATCH} and source is not null and not list_contains(${OWN_SOURCES}, source))`);
  const joins = rows.map(({ type, a, b, first, second, source, time }): Join => {
    const fact: Link | Merge =
      type === "link"
        ? { type, from: { kind: "user", text: first }, userId: second, time }
        : { type, userIds: [first, second], time };
    return { fact, source, ids: [a, b] };
  });
  if (joins.length === 0) return joins;
  await db.run(sql`insert into removed_links select ${state.revision}, * from ${pairsOf(joins, "link")}`);
  await db.run(sql`insert into removed_merges from ${pairsOf(joins, "merge")}`);
  state.identityRevision = state.revision;
  return joins;
}

/** A join that an admin takes in overrides an earlier removal, as their own merge does. Resolves to whether there was any. */
export async function liftRemovals({ db, state }: Commit, joins: readonly Join[]): Promise<boolean> {
  if (joins.length === 0) return false;
  const links = await db.run(
    sql`delete from removed_links using ${pairsOf(joins, "link")} where from_id = a and to_id = b`,
  );
  const merges = await db.run(
    sql`delete from removed_merges using ${pairsOf(joins, "merge")} where low_id = a and high_id = b`,
  );
  if (links + merges === 0) return false;
  // Readers look only at the links of ids that have a newer row.
  await db.run(sql`
    insert into links select batch, ${state.revision}, from_id, to_id, user_id, min(time)
    from links semi join ${pairsOf(joins, "link")} on from_id = a and to_id = b group by all`);
  state.identityRevision = state.revision;
  return true;
}

import type { CheckContext } from '../target/context.ts';

/** `targetId` and `url` are null for a record that the target does not have: it failed, or the run was a dry run. */
export type CopiedRecord = { sourceId: string; targetId: string | null; url: string | null };

/** What became of the records that `sf subset copy` was given. Undefined for any other import. */
export function copiedRecords({ plan, stage, org }: CheckContext): CopiedRecord[] | undefined {
  return plan.sets[0]?.subset?.namedRecords?.map((sourceId) => {
    const [row] = stage.staged.withSourceId(stage.tables, sourceId);
    if (!row?.target) return { sourceId, targetId: null, url: null };
    const object = stage.tableOf(row).describe.name;
    return {
      sourceId,
      targetId: row.target,
      url: `${org.http.session.origin}/lightning/r/${object}/${row.target}/view`,
    };
  });
}

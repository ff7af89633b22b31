/** What `exclude` takes besides the records that it names. */
import { bundle } from '../../core/messages.ts';
import type { IdList } from '../cache/idList.ts';
import { idPrefixIn, objectNamed } from '../plan/boundSet.ts';
import type { DerivedColumn } from '../plan/derivedColumns.ts';
import { excludableObjects, requiredLookups } from '../plan/excludable.ts';
import type { SetReader } from './setReader.ts';

const messages = bundle('sourceFolder');

/** Drops the selected records that require an excluded one, and those that require these. True if there were any. */
export function dropOrphans(reader: SetReader): boolean {
  const { bound, cache } = reader;
  const dropped = requiredLookups(bound).map((lookup) =>
    cache.rejections.dropOrphans(objectNamed(bound, lookup.child), lookup),
  );
  if (dropped.every((count) => count === 0)) return false;
  dropOrphans(reader);
  return true;
}

/** A record is left out with a parent that it requires. If a folder lacks that parent, nothing tells whether it is excluded. */
export function refuseChildrenOfMissingParents({ context, bound, cache }: SetReader): void {
  if (!context.source.mayBeIncomplete || !cache.rejections.hasAbsent) return;
  const excludable = excludableObjects(bound);
  for (const { child, field, edges } of requiredLookups(bound).filter(({ flag }) => !flag)) {
    for (const { parent } of edges.filter((edge) => excludable.has(edge.parent.name))) {
      const outside = cache.queries.scratchList();
      cache.records.listOutsideParents(outside, objectNamed(bound, child), field.name, idPrefixIn(field, parent));
      const id = Iterator.from(outside).find((candidate) => cache.rejections.reasonFor(candidate) === 'absent');
      if (id)
        throw messages.createError(
          'error.excludableParentMissing',
          [child, field.name, id, parent.name],
          [child, field.name, id],
        );
    }
  }
}

/**
 * A derived column may show a record that no traversal has met, such as the parent of an account that is outside the
 * set. This asks the source which of those are excluded. `listIds` adds the ids that the records have at a path.
 */
export async function rejectExcludedSources(
  reader: SetReader,
  columns: DerivedColumn[],
  listIds: (list: IdList, path: string, prefix: string) => void,
): Promise<void> {
  const sources = columns.flatMap((column) => column.sources);
  const reads = reader.bound.objects
    .filter((object) => reader.hasExclusions(object))
    .map((object) => {
      const ids = reader.cache.queries.scratchList();
      const paths = sources.filter(({ parents }) => parents.includes(object.name)).flatMap(({ path }) => path ?? []);
      for (const path of new Set(paths)) listIds(ids, path, object.describe.keyPrefix ?? '');
      return reader.rejectExcludedAmong(object, ids);
    });
  await Promise.all(reads);
}

/**
 * Some cells name an object: a polymorphic lookup's `_type`, and a record type's `SobjectType`. Where the target calls
 * that object something else, through a field mapping or a namespace, this gives the cell the target's name.
 */
import type { Row } from '../core/row.ts';
import type { OrgClient } from '../org/client.ts';
import { targetObject } from '../plan/fieldMapping.ts';
import { differOnlyInNamespace, inOtherNamespace } from '../plan/namespaces.ts';
import type { ObjectSet } from '../plan/plan.ts';
import { sameName } from '../schema/describe.ts';
import { replaceCell, type FileRow } from './cellReader.ts';
import { typeColumnOf, type Column } from './columns.ts';
import type { ImportFile, ImportStep, RowTransform } from './rowTransform.ts';

export const objectNames: RowTransform = {
  prepareImport: () => ({ bind: bindObjectNames }),
};

/** A package's record types have its namespace too, which is part of their key. */
export const recordTypeNamespaces: RowTransform = {
  prepareImport: ({ org }) => ({ bind: (file) => bindRecordTypeNamespaces(org, file) }),
};

function bindObjectNames({ set, columns }: ImportFile): ImportStep | undefined {
  const naming = columns.filter((column) => isTypeColumn(column) || column.name.endsWith('SobjectType'));
  if (naming.length === 0) return undefined;
  const rename = (fileRow: FileRow, column: Column): void => {
    const cell = fileRow.row[column.name];
    if (!cell) return;
    const parents = isTypeColumn(column) ? column.lookup!.referenceTo : [];
    // The object is the last part of a record type's `$$` cell, as in `Wood;Kiln__c`.
    const renamed = cell.replace(/[^;]+$/, (object) => objectInTarget(set, object, parents));
    if (renamed !== cell) replaceCell(fileRow, column.name, renamed);
  };
  return {
    apply(rows) {
      for (const fileRow of rows) for (const column of naming) rename(fileRow, column);
    },
  };
}

const isTypeColumn = (column: Column): boolean => column.name === typeColumnOf(column);

/** `parents` are the objects that the cell's lookup can point at, which may include some that no entry lists. */
function objectInTarget({ entries }: ObjectSet, object: string, parents: string[]): string {
  const [mapped, ...others] = new Set(entries.filter((entry) => sameName(entry.object, object)).map(targetObject));
  if (mapped === undefined) return inOtherNamespace(object, parents, entries.map(targetObject)) ?? object;
  return others.length === 0 && !sameName(mapped, object) ? mapped : object;
}

async function bindRecordTypeNamespaces(
  org: OrgClient,
  { set, describe, columns }: ImportFile,
): Promise<ImportStep | undefined> {
  const prefix = describe.name === 'RecordType' ? '' : 'RecordType.';
  const column = `${prefix}NamespacePrefix`;
  if (!columns.some(({ name }) => name === column) || !usesOtherNamespace(set)) return undefined;
  const recordTypes = await org.read.all({
    object: 'RecordType',
    fields: ['DeveloperName', 'NamespacePrefix', 'SobjectType'],
  });
  const namesakesOf = (row: Row): Row[] =>
    recordTypes.filter(
      ({ DeveloperName, SobjectType }) =>
        DeveloperName === row[`${prefix}DeveloperName`] &&
        SobjectType === (row[`${prefix}SobjectType`] ?? describe.name),
    );
  return {
    apply(rows) {
      for (const fileRow of rows) {
        const [only, another] = namesakesOf(fileRow.row);
        if (only && !another && only.NamespacePrefix !== fileRow.row[column])
          replaceCell(fileRow, column, only.NamespacePrefix);
      }
    },
  };
}

const usesOtherNamespace = ({ entries }: ObjectSet): boolean =>
  entries.some(
    (entry) =>
      differOnlyInNamespace(entry.object, targetObject(entry)) ||
      Object.entries(entry.fieldMapping.fields).some(([from, to]) => differOnlyInNamespace(from, to)),
  );

/** Reads how the org's admins have classified its fields, under Compliance Categorization and Data Sensitivity Level. */
import type { Row } from '../core/row.ts';
import type { OrgClient } from '../org/client.ts';
import { ignoreRefusal } from '../org/faults.ts';
import { SetupApi } from '../org/setup/setupApi.ts';
import { quote, type Select } from '../org/soql.ts';
import type { OrgClassification } from '../privacy/classify.ts';

/** An object's classified fields, by their API names. */
export type ClassifiedFields = Map<string, OrgClassification>;

/** By object. An object is missing if the user may not read its field definitions. */
export async function readOrgClassification(org: OrgClient, objects: string[]): Promise<Map<string, ClassifiedFields>> {
  const setup = new SetupApi(org);
  const reads = objects.map(async (object) => {
    // FieldDefinition mishandles OR, so each object has a query of its own, for all its fields.
    const select: Select = {
      object: 'FieldDefinition',
      fields: ['QualifiedApiName', 'ComplianceGroup', 'SecurityClassification'],
      where: `EntityDefinition.QualifiedApiName = ${quote(object)}`,
    };
    // Both APIs have the object, and a user may be refused by one of them.
    const definitions =
      (await setup.query(select).catch(ignoreRefusal)) ??
      (await setup.query({ ...select, tooling: true }).catch(ignoreRefusal));
    return definitions ? [[object, classifiedFields(definitions)] as const] : [];
  });
  return new Map((await Promise.all(reads)).flat());
}

function classifiedFields(definitions: Row[]): ClassifiedFields {
  const classified = definitions.filter((row) => row.ComplianceGroup ?? row.SecurityClassification);
  return new Map(
    classified.map(({ QualifiedApiName, ComplianceGroup, SecurityClassification }) => [
      QualifiedApiName!,
      { complianceGroups: ComplianceGroup?.split(';') ?? [], sensitivity: SecurityClassification ?? undefined },
    ]),
  );
}
